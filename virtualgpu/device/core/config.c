#include "config.h"

#include "host.h"
#include "notes.h"

enum { FIRST_GPU_ID = 4660 };

struct config config;

static const char *setting(const char *name, const char *fallback) {
  const char *value = getenv(name);
  return value && *value ? value : fallback;
}

static int64_t number_setting(const char *name, int64_t fallback, int64_t most) {
  const char *text = setting(name, NULL);
  int64_t number = text ? note_number(text) : fallback;
  if (number < 1 || number > most) {
    note_error("cannot use %s=%s: give a whole number from 1 to %ld", name, text, (long)most);
  }
  return number;
}

static uint32_t hex_digit(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

// An arch is "gfx", the generation in decimal, and a hexadecimal digit each for the minor version and the stepping.
static void load_arch(void) {
  const char *arch = setting("HIPMATRIX_VGPU_ARCH", "gfx90a");
  size_t length = strlen(arch);
  if (length < 6 || length > 7 || !has_prefix(arch, "gfx") || strspn(arch + 3, "0123456789abcdef") != length - 3) {
    note_error("cannot use HIPMATRIX_VGPU_ARCH=%s: give an arch such as gfx90a", arch);
  }
  memcpy(config.arch, arch, length + 1);
  config.generation = length == 6 ? hex_digit(arch[3]) : 10 * hex_digit(arch[3]) + hex_digit(arch[4]);
  config.version = 10000 * config.generation + 100 * hex_digit(arch[length - 2]) + hex_digit(arch[length - 1]);
  config.product = product_for(config.version);
}

static void load_kfd(void) {
  const char *version = setting("HIPMATRIX_VGPU_KFD", "1.17");
  int64_t minor = has_prefix(version, "1.") ? note_number(version + 2) : -1;
  if (minor < KFD_OLDEST || minor > KFD_NEWEST) {
    note_error("cannot use HIPMATRIX_VGPU_KFD=%s: give a version from 1.%d to 1.%d", version, KFD_OLDEST, KFD_NEWEST);
  }
  config.kfd_minor = (int)minor;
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

static void load(void) {
  load_arch();
  load_kfd();
  load_profiles();
  config.gpus = (int)number_setting("HIPMATRIX_VGPU_DEVICES", 1, MAX_GPUS);
  config.memory = number_setting("HIPMATRIX_VGPU_MEMORY_MIB", config.product->memory_gib * KIB, 1 << 20) * MIB;
  // The host's size does not follow the real one, so that results do not.
  config.host_memory = larger((config.product->is_apu ? 2 : 8) * config.memory, GIB);
}

void config_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
}

uint32_t gpu_id_of(int gpu) { return FIRST_GPU_ID + gpu; }

int gpu_with_id(uint32_t id) { return id - FIRST_GPU_ID < (uint32_t)config.gpus ? (int)(id - FIRST_GPU_ID) : NO_GPU; }

uint64_t gpu_clock(void) { return host_now() / (SECOND / GPU_CLOCK_RATE); }
