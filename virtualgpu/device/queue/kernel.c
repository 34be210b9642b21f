#include "kernel.h"

#include "../core/guard.h"
#include "../core/pages.h"

#include <elf.h>

enum { DESCRIPTOR_SIZE = 64, AMDGPU_METADATA_NOTE = 32 };

static uint64_t generation = 1;

// An image is a loaded code object, from its ELF header to the end of its mapping. It may hold anything.
struct image {
  const unsigned char *bytes;
  uint64_t size;
};

static bool holds(struct image image, uint64_t offset, uint64_t size) {
  return offset <= image.size && size <= image.size - offset;
}

static bool read_at(struct image image, uint64_t offset, void *to, size_t size) {
  if (!holds(image, offset, size)) return false;
  memcpy(to, image.bytes + offset, size);
  return true;
}

// find_segment gives the part of an image that the first segment of a type covers. It is empty if there is none.
static struct image find_segment(struct image image, uint32_t type) {
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  if (!read_at(image, 0, &header, sizeof header)) return (struct image){0};
  for (size_t i = 0; i < header.e_phnum; i++) {
    if (!read_at(image, header.e_phoff + i * sizeof segment, &segment, sizeof segment)) break;
    if (segment.p_type == type && holds(image, segment.p_vaddr, segment.p_memsz)) {
      return (struct image){image.bytes + segment.p_vaddr, segment.p_memsz};
    }
  }
  return (struct image){0};
}

static uint64_t find_table(struct image dynamic, int64_t tag) {
  Elf64_Dyn entry;
  for (size_t i = 0; read_at(dynamic, i * sizeof entry, &entry, sizeof entry) && entry.d_tag != DT_NULL; i++) {
    if (entry.d_tag == tag) return entry.d_un.d_ptr;
  }
  return 0;
}

// find_symbol gives the name of the object at an offset in an image, or NULL.
static const char *find_symbol(struct image image, uint64_t offset) {
  struct image dynamic = find_segment(image, PT_DYNAMIC);
  uint64_t symbols = find_table(dynamic, DT_SYMTAB), names = find_table(dynamic, DT_STRTAB);
  uint64_t hash = find_table(dynamic, DT_HASH);
  uint32_t count; // The second word of the hash table counts the symbols.
  if (hash == 0 || !read_at(image, hash + sizeof count, &count, sizeof count)) return NULL;
  Elf64_Sym symbol;
  for (size_t i = 0; i < count && read_at(image, symbols + i * sizeof symbol, &symbol, sizeof symbol); i++) {
    uint64_t name = names + symbol.st_name;
    if (symbol.st_value != offset || symbol.st_size == 0 || name >= image.size) continue;
    if (memchr(image.bytes + name, '\0', image.size - name)) return (const char *)image.bytes + name;
  }
  return NULL;
}

static void read_parameters(struct image image, const char *symbol, struct parameters *parameters) {
  struct image notes = find_segment(image, PT_NOTE);
  Elf64_Nhdr note;
  for (uint64_t offset = 0; read_at(notes, offset, &note, sizeof note); offset += round_up(note.n_descsz, 4)) {
    offset += sizeof note + round_up(note.n_namesz, 4);
    if (note.n_type == AMDGPU_METADATA_NOTE && holds(notes, offset, note.n_descsz)) {
      metadata_parameters(notes.bytes + offset, note.n_descsz, symbol, parameters);
    }
  }
}

static void describe(struct image image, uint64_t offset, struct kernel *kernel) {
  static const char suffix[] = ".kd";
  const char *symbol = find_symbol(image, offset);
  if (!symbol) return;
  size_t length = strlen(symbol);
  if (length > strlen(suffix) && strcmp(symbol + length - strlen(suffix), suffix) == 0) length -= strlen(suffix);
  memcpy(kernel->name, symbol, smaller(length, sizeof kernel->name - 1));
  read_parameters(image, symbol, &kernel->parameters);
}

static struct kernel identify(int gpu, uint64_t descriptor) {
  struct pin *pin = pages_pin(gpu, descriptor);
  if (!pin) guard_abandon((struct fault){.address = descriptor});
  struct kernel kernel = {0};
  uint64_t offset = descriptor - pin->start;
  for (uint64_t after = round_down(offset, PAGE) + PAGE; after > 0; after -= PAGE) {
    uint64_t base = after - PAGE;
    struct image image = {(const unsigned char *)pin->bytes + base, pin->size - base};
    if (memcmp(image.bytes, ELFMAG, SELFMAG) != 0) continue;
    describe(image, offset - base, &kernel);
    break;
  }
  pages_unpin(pin);
  return kernel;
}

const struct kernel *kernel_at(struct kernel_cache *cache, int gpu, uint64_t descriptor) {
  uint64_t now = __atomic_load_n(&generation, __ATOMIC_SEQ_CST);
  struct cached_kernel *entry = &cache->entries[descriptor / DESCRIPTOR_SIZE % LENGTH(cache->entries)];
  if (entry->descriptor != descriptor || entry->generation != now) {
    *entry = (struct cached_kernel){descriptor, now, identify(gpu, descriptor)};
  }
  return &entry->kernel;
}

void kernels_forget(void) { __atomic_add_fetch(&generation, 1, __ATOMIC_SEQ_CST); }
