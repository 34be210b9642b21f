// What every part of the model shares. Include it first.
#pragma once

#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

// glibc 2.34 gave these functions new versions when it took in libpthread. Binding the old ones lets a library built
// on a new host start in an image with glibc 2.31.
__asm__(".symver pthread_create,pthread_create@GLIBC_2.2.5");
__asm__(".symver pthread_join,pthread_join@GLIBC_2.2.5");
__asm__(".symver pthread_mutex_trylock,pthread_mutex_trylock@GLIBC_2.2.5");
__asm__(".symver pthread_condattr_setclock,pthread_condattr_setclock@GLIBC_2.3.3");

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define PAGE (4 * KIB)
#define MILLISECOND UINT64_C(1000000) // The model's clock ticks in nanoseconds.
#define SECOND (1000 * MILLISECOND)
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// REQUIRE returns HSA_STATUS_ERROR_<error> from the calling function unless the condition holds.
#define REQUIRE(condition, error)                                                                                      \
  do {                                                                                                                 \
    if (!(condition)) return HSA_STATUS_ERROR_##error;                                                                 \
  } while (0)
#define REQUIRE_OPEN() REQUIRE(system_is_open(), NOT_INITIALIZED)

// ANSWER stores a value of the given type through a query's output pointer and gives success.
#define ANSWER(out, type, ...) (memcpy((out), &(type){__VA_ARGS__}, sizeof(type)), HSA_STATUS_SUCCESS)

// HOLD locks a mutex until the end of the enclosing block.
#define HOLD(mutex) pthread_mutex_t *held __attribute__((cleanup(unlock_held), unused)) = lock_held(mutex)
static inline pthread_mutex_t *lock_held(pthread_mutex_t *mutex) {
  pthread_mutex_lock(mutex);
  return mutex;
}
static inline void unlock_held(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t round_down(uint64_t value, uint64_t unit) { return value - value % unit; }
static inline uint64_t round_up(uint64_t value, uint64_t unit) { return round_down(value + unit - 1, unit); }

// config.c: the device, as the HIPMATRIX_VGPU_* variables describe it. Constant after the first hsa_init.

enum { MAX_GPUS = 16 };
struct config {
  char arch[16];
  size_t memory; // of each GPU
  int gpus;
  bool vmm_fails, large_spills, pageable, small_bar, slow, poison;
};
extern struct config config;
void config_load(void);

// notes.c: reports to whoever supervises the process.

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))
// note_skip ends the process because it needs something that is not modelled. The text continues "the virtual GPU".
_Noreturn void note_skip(const char *format, ...) PRINTF_LIKE;
// note_error ends the process because the model itself failed. The text continues "the virtual GPU".
_Noreturn void note_error(const char *format, ...) PRINTF_LIKE;
// note_provisional says, once for each text, that the outcome rests on the model rather than on HIP.
void note_provisional(const char *format, ...) PRINTF_LIKE;
// note_unknown_query answers a query of an attribute that the model does not know, as an older ROCr would.
hsa_status_t note_unknown_query(const char *subject, uint32_t attribute);
// note_write writes one note and is safe in a signal handler.
void note_write(const char *event, const char *text);
// note_number parses a decimal number, or gives -1. glibc 2.38 renames strtol, which an older one cannot then supply.
int64_t note_number(const char *text);
enum { EXIT_SKIP = 77, EXIT_MODEL_ERROR = 70 };

// crash.c: tells the model's crashes from the program's.

void crash_handler_install(void);
// doing_device_work is set while a thread works as the GPU; any crash on it is then the model's.
extern _Thread_local bool doing_device_work __attribute__((tls_model("initial-exec")));

// host.c: the host's resources. A refusal is a fault of the model, so none of these returns failure.

void *host_allocate(size_t size); // zeroed
void *host_resize(void *block, size_t size);
// host_map maps untouched anonymous pages; flags is MAP_PRIVATE or MAP_SHARED, with MAP_FIXED to replace a range.
char *host_map(uintptr_t address, size_t size, int protection, int flags);
char *host_map_aligned(size_t size, size_t alignment, int protection);
void host_unmap(void *start, size_t size);
pthread_t host_start_thread(void *(*run)(void *), void *argument);
uint64_t host_now(void);
void host_sleep(uint64_t duration);
// host_range_is_readable reports whether the program has the whole range mapped and both its ends readable.
bool host_range_is_readable(uintptr_t start, size_t size);
// host_require_room ends the process with an error if writing the pages would run the host out of memory.
void host_require_room(char *start, size_t size);

// system.c

bool system_is_open(void);
// system_memory_fault does what ROCr does when a GPU touches memory that it may not. It ends the calling thread.
_Noreturn void system_memory_fault(int gpu, uintptr_t address, uint32_t reason);

// agent.c: agents are numbered as the driver's nodes, the CPU first and then the GPUs from 1.

enum { CPU = 0, NO_AGENT = -1, MAX_QUEUE_PACKETS = 1 << 17 };
typedef uint32_t agent_set; // one bit for each agent
#define AGENT_BIT(agent) ((agent_set)1 << (agent))
#define EVERY_AGENT (~(agent_set)0)
hsa_agent_t agent_handle(int agent);
int agent_of(hsa_agent_t handle);
// agent_set_of gives the set of the listed agents, or the empty set if any of them is invalid.
agent_set agent_set_of(const hsa_agent_t *handles, size_t count);
bool agent_has_images(void);
