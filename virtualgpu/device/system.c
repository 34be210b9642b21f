// Start-up, shut-down, and what the system as a whole reports.
#include "wait.h"

#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int open_count;

static struct listener {
  hsa_amd_system_event_callback_t callback;
  void *data;
  struct listener *next;
} * listeners;

bool system_is_open(void) { return __atomic_load_n(&open_count, __ATOMIC_SEQ_CST) > 0; }

hsa_status_t hsa_init(void) {
  HOLD(&lock);
  if (config.gpus == 0) {
    config_load();
    crash_handler_install();
  }
  __atomic_add_fetch(&open_count, 1, __ATOMIC_SEQ_CST);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down(void) {
  {
    HOLD(&lock);
    REQUIRE_OPEN();
    if (__atomic_sub_fetch(&open_count, 1, __ATOMIC_SEQ_CST) > 0) return HSA_STATUS_SUCCESS;
  }
  handlers_stop();
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **out) {
  REQUIRE(out, INVALID_ARGUMENT);
  *out = status == HSA_STATUS_SUCCESS ? "success" : "the virtual GPU refused the call";
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  switch (attribute) {
  case HSA_SYSTEM_INFO_VERSION_MAJOR:
  case HSA_SYSTEM_INFO_VERSION_MINOR: return ANSWER(out, uint16_t, 1);
  case HSA_SYSTEM_INFO_TIMESTAMP: return ANSWER(out, uint64_t, host_now());
  case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return ANSWER(out, uint64_t, SECOND);
  case HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED:
  case HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED:
  case HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED: return ANSWER(out, bool, true);
  case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
  case HSA_AMD_SYSTEM_INFO_XNACK_ENABLED: return ANSWER(out, bool, config.pageable);
  default: return note_unknown_query("system", attribute);
  }
}

hsa_status_t hsa_system_extension_supported(uint16_t extension, uint16_t major, uint16_t minor, bool *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  bool known = extension == HSA_EXTENSION_AMD_LOADER || (extension == HSA_EXTENSION_IMAGES && agent_has_images());
  *out = known && major == 1 && minor == 0;
  return HSA_STATUS_SUCCESS;
}

// Code objects are loaded where the host can read them.
static hsa_status_t query_host_address(const void *device_address, const void **out) {
  REQUIRE(device_address && out, INVALID_ARGUMENT);
  *out = device_address;
  return HSA_STATUS_SUCCESS;
}

static void other_loader_function(void) { note_skip("does not model queries of the code object loader"); }

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t major, size_t size, void *table) {
  REQUIRE_OPEN();
  REQUIRE(table && size > 0, INVALID_ARGUMENT);
  if (extension != HSA_EXTENSION_AMD_LOADER) note_skip("does not model the HSA extension %#x", extension);
  if (major != 1) return HSA_STATUS_ERROR;
  typedef void (*entry)(void);
  entry *entries = table;
  for (size_t i = 0; i < size / sizeof(entry); i++) entries[i] = i ? other_loader_function : (entry)query_host_address;
  return HSA_STATUS_SUCCESS;
}

// The model keeps no log of its own.
hsa_status_t hsa_amd_enable_logging(uint8_t *flags, void *file) {
  (void)flags;
  (void)file;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback, void *data) {
  REQUIRE_OPEN();
  REQUIRE(callback, INVALID_ARGUMENT);
  struct listener *listener = host_allocate(sizeof *listener);
  HOLD(&lock);
  *listener = (struct listener){.callback = callback, .data = data, .next = listeners};
  __atomic_store_n(&listeners, listener, __ATOMIC_RELEASE);
  return HSA_STATUS_SUCCESS;
}

void system_memory_fault(int gpu, uintptr_t address, uint32_t reason) {
  note_provisional("the virtual GPU raised a memory access fault");
  doing_device_work = false;
  hsa_amd_event_t event = {
      .event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT,
      .memory_fault = {.agent = agent_handle(gpu),
                       .virtual_address = round_down(address, PAGE),
                       .fault_reason_mask = reason},
  };
  bool handled = false;
  for (const struct listener *each = __atomic_load_n(&listeners, __ATOMIC_ACQUIRE); each; each = each->next) {
    handled |= each->callback(&event, each->data) == HSA_STATUS_SUCCESS;
  }
  if (handled) pthread_exit(NULL); // The queue is dead: its work never completes.

  fprintf(stderr, "Memory access fault by GPU node-%d (virtual) on address %#lx. Reason: %s.\n", gpu,
          (unsigned long)event.memory_fault.virtual_address,
          reason == HSA_AMD_MEMORY_FAULT_READ_ONLY ? "Write access to a read-only page" : "Page not present");
  abort();
}
