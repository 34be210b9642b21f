// Reads the device's description from the environment.
#include "model.h"

#include <unistd.h>

struct config config;

static const char *setting(const char *name, const char *fallback) {
  const char *value = getenv(name);
  return value && *value ? value : fallback;
}

static int64_t number_setting(const char *name, const char *fallback, int64_t most) {
  const char *text = setting(name, fallback);
  int64_t number = note_number(text);
  if (number < 1 || number > most) {
    note_error("cannot use %s=%s: give a whole number from 1 to %ld", name, text, (long)most);
  }
  return number;
}

static void load_arch(void) {
  const char *arch = setting("HIPMATRIX_VGPU_ARCH", "gfx90a");
  size_t length = strlen(arch);
  if (length < 6 || length > 7 || strncmp(arch, "gfx", 3) != 0 || strspn(arch + 3, "0123456789abcdef") != length - 3) {
    note_error("cannot use HIPMATRIX_VGPU_ARCH=%s: give an arch such as gfx90a", arch);
  }
  memcpy(config.arch, arch, length + 1);
}

static void enable_profile(const char *name, size_t length) {
  static const struct {
    const char *name;
    bool *enabled;
  } profiles[] = {
      {"vmm-fails", &config.vmm_fails}, {"large-spills", &config.large_spills},
      {"pageable", &config.pageable},   {"small-bar", &config.small_bar},
      {"slow", &config.slow},           {"poison", &config.poison},
  };
  for (size_t i = 0; i < LENGTH(profiles); i++) {
    if (strlen(profiles[i].name) == length && strncmp(profiles[i].name, name, length) == 0) {
      *profiles[i].enabled = true;
      return;
    }
  }
  note_error("has no profile '%.*s' (from HIPMATRIX_VGPU_PROFILES)", (int)length, name);
}

static void load_profiles(void) {
  static const char separators[] = ", ";
  const char *rest = setting("HIPMATRIX_VGPU_PROFILES", "");
  for (rest += strspn(rest, separators); *rest; rest += strspn(rest, separators)) {
    size_t length = strcspn(rest, separators);
    enable_profile(rest, length);
    rest += length;
  }
}

// ROCr's own variables would change what a real GPU does, and change nothing here. HSA_PATH is only for compilers.
static void note_ignored_variables(void) {
  for (char **entry = environ; entry && *entry; entry++) {
    bool for_rocr = strncmp(*entry, "HSA_", 4) == 0 || strncmp(*entry, "ROCR_VISIBLE_DEVICES=", 21) == 0;
    if (for_rocr && strncmp(*entry, "HSA_PATH=", 9) != 0) {
      note_provisional("the virtual GPU ignores %.*s", (int)strcspn(*entry, "="), *entry);
    }
  }
}

void config_load(void) {
  if (sysconf(_SC_PAGESIZE) != PAGE) note_error("needs a host with 4 KiB pages");
  load_arch();
  config.memory = number_setting("HIPMATRIX_VGPU_MEMORY_MIB", "8192", 1 << 20) * MIB;
  config.gpus = (int)number_setting("HIPMATRIX_VGPU_DEVICES", "1", MAX_GPUS);
  load_profiles();
  note_ignored_variables();
}
