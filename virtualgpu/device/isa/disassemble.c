// Turns machine code into text with comgr, the library through which the release itself uses LLVM. So the interpreter
// needs no tables of encodings, and reads each release's code as that release's compiler meant it.
#include "syntax.h"

#include <dlfcn.h>
#include <stdio.h>

// The lock guards comgr's disassembler.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

AFTER_FORK { lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

struct request {
  const u8 *bytes;
  size_t size;
  char *text;
};

static u64 supply_bytes(u64 offset, char *to, u64 size, void *context) {
  const struct request *request = context;
  if (offset >= request->size) return 0;
  size = smaller(size, request->size - offset);
  memcpy(to, request->bytes + offset, size);
  return size;
}

static void receive_text(const char *text, void *context) {
  const struct request *request = context;
  snprintf(request->text, TEXT_SIZE, "%s", text + strspn(text, " \t"));
}

static void ignore_address(u64 address, void *context) {
  (void)address;
  (void)context;
}

typedef int create_function(const char *target, typeof(supply_bytes) *, typeof(receive_text) *,
                            typeof(ignore_address) *, u64 *disassembler);
typedef int disassemble_function(u64 disassembler, u64 address, void *context, u64 *size);

// open_comgr prefers the copy that HIP has loaded to whichever the search path has.
static void *open_comgr(void) {
  static const char *const names[] = {"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"};
  static const int ways[] = {RTLD_LAZY | RTLD_NOLOAD, RTLD_LAZY};
  for (size_t way = 0; way < LENGTH(ways); way++) {
    for (size_t i = 0; i < LENGTH(names); i++) {
      void *library = dlopen(names[i], ways[way]);
      if (library) return library;
    }
  }
  note_skip("needs the release's libamd_comgr to run kernels, and cannot find it");
}

size_t isa_disassemble(const struct arch *arch, const u8 *bytes, size_t size, char text[TEXT_SIZE]) {
  static disassemble_function *disassemble;
  static u64 disassembler;

  HOLD(&lock);
  if (!disassemble) {
    void *comgr = open_comgr();
    create_function *create = (create_function *)dlsym(comgr, "amd_comgr_create_disassembly_info");
    disassemble = (disassemble_function *)dlsym(comgr, "amd_comgr_disassemble_instruction");
    char target[64];
    snprintf(target, sizeof target, "amdgcn-amd-amdhsa--%s", arch->name);
    if (!create || !disassemble || create(target, supply_bytes, receive_text, ignore_address, &disassembler) != 0) {
      note_skip("cannot run kernels, because the release's libamd_comgr does not disassemble %s", arch->name);
    }
  }
  struct request request = {bytes, size, text};
  u64 used = 0;
  return disassemble(disassembler, 0, &request, &used) == 0 ? used : 0;
}
