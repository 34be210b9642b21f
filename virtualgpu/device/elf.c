// Loads a code object, so that its variables can be read and written and its kernels recognised. The file comes from
// the program: every offset in it is checked, and nothing in it is assumed to be aligned.
#include "work.h"

#include <elf.h>

enum { MACHINE_AMDGPU = 224, NOTE_AMDGPU_METADATA = 32, RELOCATE_ABS64 = 3, RELOCATE_RELATIVE64 = 13 };
enum { KERNEL_DESCRIPTOR_SIZE = 64 };

struct loader {
  struct code_object *code;
  size_t file_size, image_size;
  Elf64_Ehdr header;
};

static bool fits(uint64_t offset, uint64_t size, uint64_t limit) { return offset <= limit && size <= limit - offset; }

// read_entry copies entry number index of the table at an offset in the file.
static bool read_entry(const struct loader *loader, uint64_t table, uint64_t index, void *out, size_t size) {
  if (table > loader->file_size || !fits(table + index * size, size, loader->file_size)) return false;
  memcpy(out, loader->code->file + table + index * size, size);
  return true;
}

static bool read_section(const struct loader *loader, uint32_t index, Elf64_Shdr *section) {
  return index < loader->header.e_shnum &&
         read_entry(loader, loader->header.e_shoff, index, section, sizeof *section) &&
         (section->sh_type == SHT_NOBITS || fits(section->sh_offset, section->sh_size, loader->file_size));
}

static bool load_segments(struct loader *loader) {
  Elf64_Phdr segment;
  for (size_t i = 0; i < loader->header.e_phnum; i++) {
    if (!read_entry(loader, loader->header.e_phoff, i, &segment, sizeof segment)) return false;
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_filesz > segment.p_memsz || !fits(segment.p_offset, segment.p_filesz, loader->file_size))
      return false;
    if (!fits(segment.p_vaddr, segment.p_memsz, config.memory)) return false;
    if (segment.p_vaddr + segment.p_memsz > loader->image_size) loader->image_size = segment.p_vaddr + segment.p_memsz;
  }
  if (loader->image_size == 0) return false;
  loader->code->image = allocation_for_code(loader->code->gpu, loader->image_size);
  for (size_t i = 0; i < loader->header.e_phnum; i++) {
    if (read_entry(loader, loader->header.e_phoff, i, &segment, sizeof segment) && segment.p_type == PT_LOAD) {
      memcpy(loader->code->image + segment.p_vaddr, loader->code->file + segment.p_offset, segment.p_filesz);
    }
  }
  return true;
}

static bool is_descriptor(const char *name) {
  size_t length = strlen(name);
  return length > 3 && strcmp(name + length - 3, ".kd") == 0;
}

static bool load_symbols(const struct loader *loader, const Elf64_Shdr *table) {
  struct code_object *code = loader->code;
  Elf64_Shdr names;
  if (!read_section(loader, table->sh_link, &names) || names.sh_type != SHT_STRTAB) return false;
  size_t count = table->sh_size / sizeof(Elf64_Sym);
  code->symbols = host_resize(code->symbols, (code->symbol_count + count + 1) * sizeof *code->symbols);
  for (size_t i = 0; i < count; i++) {
    Elf64_Sym entry;
    if (!read_entry(loader, table->sh_offset, i, &entry, sizeof entry) || entry.st_name >= names.sh_size) return false;
    if (entry.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(entry.st_info) != STT_OBJECT) continue;
    const char *name = code->file + names.sh_offset + entry.st_name;
    bool is_kernel = is_descriptor(name);
    if (!fits(entry.st_value, is_kernel ? KERNEL_DESCRIPTOR_SIZE : entry.st_size, loader->image_size)) return false;
    Elf64_Shdr home;
    bool is_constant = read_section(loader, entry.st_shndx, &home) && !(home.sh_flags & SHF_WRITE);
    code->symbols[code->symbol_count++] = (struct symbol){.name = name,
                                                          .address = code->image + entry.st_value,
                                                          .size = entry.st_size,
                                                          .is_kernel = is_kernel,
                                                          .is_constant = is_constant};
  }
  return true;
}

// Only the relocations that put an address into a variable matter, since no code runs.
static bool relocate(const struct loader *loader, const Elf64_Shdr *table) {
  for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Rela); i++) {
    Elf64_Rela entry;
    if (!read_entry(loader, table->sh_offset, i, &entry, sizeof entry)) return false;
    uint64_t address = (uintptr_t)loader->code->image + entry.r_addend;
    if (ELF64_R_TYPE(entry.r_info) == RELOCATE_ABS64) {
      Elf64_Shdr symbols;
      Elf64_Sym target;
      if (!read_section(loader, table->sh_link, &symbols)) return false;
      if (!read_entry(loader, symbols.sh_offset, ELF64_R_SYM(entry.r_info), &target, sizeof target)) return false;
      if (target.st_shndx == SHN_UNDEF) continue;
      address += target.st_value;
    } else if (ELF64_R_TYPE(entry.r_info) != RELOCATE_RELATIVE64) {
      continue;
    }
    if (!fits(entry.r_offset, sizeof address, loader->image_size)) return false;
    memcpy(loader->code->image + entry.r_offset, &address, sizeof address);
  }
  return true;
}

static void find_metadata(const struct loader *loader, const Elf64_Shdr *notes) {
  uint64_t end = notes->sh_offset + notes->sh_size;
  Elf64_Nhdr note;
  for (uint64_t next = notes->sh_offset; next < end && read_entry(loader, next, 0, &note, sizeof note);) {
    uint64_t content = next + sizeof note + round_up(note.n_namesz, 4);
    if (note.n_type == NOTE_AMDGPU_METADATA && fits(content, note.n_descsz, end)) {
      loader->code->metadata = (const unsigned char *)loader->code->file + content;
      loader->code->metadata_size = note.n_descsz;
    }
    next = content + round_up(note.n_descsz, 4);
  }
}

static bool load(struct loader *loader) {
  const Elf64_Ehdr *header = &loader->header;
  if (!read_entry(loader, 0, 0, &loader->header, sizeof *header)) return false;
  if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64) return false;
  if (header->e_machine != MACHINE_AMDGPU || !load_segments(loader)) return false;
  for (uint32_t i = 0; i < header->e_shnum; i++) {
    Elf64_Shdr section;
    if (!read_section(loader, i, &section)) return false;
    if (section.sh_type == SHT_DYNSYM && !load_symbols(loader, &section)) return false;
    if (section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC) && !relocate(loader, &section)) return false;
    if (section.sh_type == SHT_NOTE) find_metadata(loader, &section);
  }
  return true;
}

bool code_object_load(struct code_object *code, int gpu, const void *file, size_t size) {
  // The extra byte ends a name that the file does not.
  *code = (struct code_object){.gpu = gpu, .file = memcpy(host_allocate(size + 1), file, size)};
  if (load(&(struct loader){.code = code, .file_size = size})) return true;
  code_object_unload(code);
  return false;
}

void code_object_unload(struct code_object *code) {
  allocation_release(code->image);
  free(code->symbols);
  free(code->file);
}
