// Leads the runtime's calls of its compiler to the memo. Some releases link with comgr, and so meet the wrapper here.
// The others ask dlsym for it, and wrap_dlsym.c gives them the same. Any other caller gets comgr itself.
#include "wrap.h"

#include "../memo/memo.h"

__asm__(".symver dladdr,dladdr@GLIBC_2.2.5");
__asm__(".symver dlvsym,dlvsym@GLIBC_2.2.5");

static bool is_in_runtime(const void *address) {
  Dl_info library;
  return dladdr(address, &library) && has_prefix(basename(library.dli_fname), "libamdhip64.so");
}

WRAPPER(int, amd_comgr_do_action, int action, handle settings, handle input, handle output) {
  const struct comgr *comgr = comgr_find();
  if (comgr->is_whole && memo_is_wanted() && is_in_runtime(__builtin_return_address(0))) {
    return memo_do_action(action, settings, input, output);
  }
  return comgr->do_action(action, settings, input, output);
}

typedef void *lookup(void *library, const char *name);

// A sanitizer calls dlsym while it starts, before its own checks and its strcmp work.
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

UNCHECKED static lookup *real_dlsym(void) {
  static lookup *cached;
  lookup *found = __atomic_load_n(&cached, __ATOMIC_ACQUIRE);
  if (!found) {
    found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    __atomic_store_n(&cached, found, __ATOMIC_RELEASE);
  }
  return found;
}

static void *look_up_action(void *library, const char *name) {
  void *function = real_dlsym()(library, name);
  return function && function == comgr_find()->do_action ? wrap_amd_comgr_do_action : function;
}

UNCHECKED static bool is_action(const char *name) {
  const volatile char *wanted = "amd_comgr_do_action";
  for (; *name == *wanted; name++, wanted++) {
    if (!*name) return true;
  }
  return false;
}

// choose_lookup returns the function that answers one call of dlsym.
UNCHECKED lookup *choose_lookup(const void *caller, const char *name) {
  return is_action(name) && memo_is_wanted() && is_in_runtime(caller) ? look_up_action : real_dlsym();
}
