// Loads a synthetic code object, and launches built-in kernels in ways that the real runtimes here do not.
#include "helpers.h"

#include <elf.h>

// A code object with one kernel, whose single segment is the whole file.
struct code_object {
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  Elf64_Shdr sections[5];
  Elf64_Sym symbols[2];
  Elf64_Rela relocation;
  uint64_t relocated;
  char descriptor[64];
  char names[64];
  Elf64_Nhdr note;
  char owner[8];
  unsigned char metadata[1024];
};
#define AT(member) offsetof(struct code_object, member)
#define SECTION(type, member, link)                                                                                    \
  { .sh_type = type, .sh_flags = SHF_ALLOC, .sh_offset = AT(member), .sh_size = sizeof code.member, .sh_link = link }

enum { ARGUMENT_SLOT = 8, FIXMAP = 0x80, FIXARRAY = 0x90, STR8 = 0xd9 };

static unsigned char *pack_text(unsigned char *end, const char *text) {
  *end++ = STR8;
  *end++ = strlen(text);
  return mempcpy(end, text, strlen(text));
}

static unsigned char *pack_field(unsigned char *end, const char *key, unsigned char value_or_head) {
  end = pack_text(end, key);
  *end = value_or_head;
  return end + 1;
}

static struct code_object code_object_for(const char *name, const char *signature) {
  struct code_object code = {
      .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
                 .e_machine = EM_AMDGPU,
                 .e_phoff = AT(segment),
                 .e_phnum = 1,
                 .e_shoff = AT(sections),
                 .e_shnum = 5},
      .segment = {.p_type = PT_LOAD, .p_filesz = sizeof code, .p_memsz = sizeof code},
      .sections = {[1] = SECTION(SHT_DYNSYM, symbols, 2),
                   SECTION(SHT_STRTAB, names, 0),
                   SECTION(SHT_RELA, relocation, 1),
                   {.sh_type = SHT_NOTE, .sh_offset = AT(note), .sh_size = sizeof code - AT(note)}},
      .symbols[1] = {.st_info = STT_OBJECT, .st_shndx = 1, .st_value = AT(descriptor), .st_size = 64},
      .relocation = {.r_offset = AT(relocated), .r_info = ELF64_R_INFO(1, 3), .r_addend = 5},
      .note = {.n_namesz = 7, .n_descsz = sizeof code.metadata, .n_type = 32},
      .owner = "AMDGPU",
  };
  snprintf(code.names, sizeof code.names, "%s.kd", name);
  code.metadata[0] = FIXMAP + 1;
  unsigned char *end = pack_field(code.metadata + 1, "amdhsa.kernels", FIXARRAY + 1);
  *end++ = FIXMAP + 2;
  end = pack_field(end, ".args", FIXARRAY + strlen(signature));
  for (size_t i = 0; signature[i]; i++) {
    *end++ = FIXMAP + 3;
    end = pack_field(pack_field(end, ".offset", i * ARGUMENT_SLOT), ".size", signature[i] == 'i' ? 4 : 8);
    end = pack_text(pack_text(end, ".value_kind"), signature[i] == 'p' ? "global_buffer" : "by_value");
  }
  pack_text(pack_text(end, ".symbol"), code.names);
  return code;
}

static hsa_status_t load(const struct code_object *code, size_t size, hsa_executable_t *executable) {
  hsa_code_object_reader_t reader;
  OK(hsa_code_object_reader_create_from_memory(code, size, &reader));
  OK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, executable));
  hsa_status_t status = hsa_executable_load_agent_code_object(*executable, gpu, reader, NULL, NULL);
  OK(hsa_code_object_reader_destroy(reader));
  return status;
}

static void launch_from(const struct code_object *code, uint32_t grid, const uint64_t *arguments, size_t count) {
  static hsa_queue_t *queue;
  if (!queue) queue = new_queue();
  hsa_executable_t executable;
  hsa_executable_symbol_t symbol;
  OK(load(code, sizeof *code, &executable));
  OK(hsa_executable_get_symbol_by_name(executable, code->names, &gpu, &symbol));
  hsa_kernel_dispatch_packet_t packet = {.header = HSA_PACKET_TYPE_KERNEL_DISPATCH,
                                         .setup = 1,
                                         .workgroup_size_x = 4,
                                         .grid_size_x = grid,
                                         .kernarg_address = allocate(host_pool, PAGE),
                                         .completion_signal = new_signal(1)};
  memcpy(packet.kernarg_address, arguments, count * ARGUMENT_SLOT);
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet.kernel_object));
  EQUAL(*(uint64_t *)(packet.kernel_object - sizeof code->relocated), packet.kernel_object + 5);
  submit(queue, &packet);
  await_zero(packet.completion_signal);
  OK(hsa_amd_memory_pool_free(packet.kernarg_address));
  OK(hsa_executable_destroy(executable));
}

static void launch(const char *name, const char *signature, uint32_t grid, const uint64_t *arguments) {
  struct code_object code = code_object_for(name, signature);
  launch_from(&code, grid, arguments, strlen(signature));
}

// Every work-item is followed one at a time, on grids and strides that need not cover the range.
SCENARIO(striding_kernels) {
  open_system();
  unsigned char *from = (unsigned char *)allocate(host_pool, PAGE), *to = (unsigned char *)allocate(host_pool, PAGE);
  unsigned char model[PAGE] = {0};
  uint64_t source = (uintptr_t)from, target = (uintptr_t)to;
  for (int round = 0; round < 150; round++) {
    random_bytes(from, PAGE);
    uint64_t grid = 1 + random_below(12), stride = 1 + random_below(12), width = random_below(2) ? 4 : 16;
    uint64_t size = random_below(1000), rest = size % width, whole = size - rest, end = target + whole;
    if (round % 3 == 0)
      launch("__amd_rocclr_copyBuffer", "ppliili", grid, (uint64_t[]){source, target, size, rest, width, end, stride});
    if (round % 3 == 1)
      launch("__amd_rocclr_copyBuffer", "ppliilii", grid,
             (uint64_t[]){source, target, size, rest, width, end, stride, 4});
    if (round % 3 == 2)
      launch("__amd_rocclr_copyBuffer", "ppllliili", grid,
             (uint64_t[]){source - 32, target - 64, 32, 64, size, rest, width, end, stride});
    for (size_t item = 0; item < grid; item++) {
      for (size_t at = item * width; at < whole; at += stride * width) memcpy(model + at, from + at, width);
    }
    memcpy(model + whole, from + whole, rest);
    OK(memcmp(to, model, PAGE));

    uint64_t items = 1 + random_below(4), pointers[5] = {0}, log_width = random_below(5);
    width = 1 << log_width, stride *= items, end = target + size;
    pointers[log_width] = target - 3 * width;
    if (round % 3 == 0)
      launch("__amd_rocclr_fillBufferAligned", "ppiili", grid, (uint64_t[]){target, source, items, width, end, stride});
    if (round % 3 == 1)
      launch("__amd_rocclr_fillBufferAligned", "ppiilii", grid,
             (uint64_t[]){target, source, items, width, end, stride, 4});
    if (round % 3 == 2)
      launch(
          "__amd_rocclr_fillBufferAligned", "ppppppilli", grid,
          (uint64_t[]){pointers[0], pointers[1], pointers[2], pointers[3], pointers[4], source, items, 3, end, stride});
    for (size_t item = 0; item < grid; item++) {
      for (size_t at = item * items * width; at < size; at += stride * width) memcpy(model + at, from, items * width);
    }
    OK(memcmp(to, model, PAGE));
  }
}

SCENARIO(short_grids) {
  open_system();
  char *from = memset(allocate(host_pool, PAGE), 1, PAGE), *to = allocate(host_pool, PAGE);
  uint64_t source = (uintptr_t)from, target = (uintptr_t)to;
  launch("__amd_rocclr_copyBuffer", "ppllli", 3, (uint64_t[]){source, target, 0, 0, 10, 2});
  CHECK(all_bytes_are(to, 12, 1) && to[12] == 0);
  launch("__amd_rocclr_fillBufferAligned", "pppppill", 9, (uint64_t[]){0, target, 0, 0, source, 1, 0, 20});
  CHECK(all_bytes_are(to, 18, 1) && to[18] == 0);
  launch("__amd_rocclr_copyBufferAligned", "ppllli", 2, (uint64_t[]){source, target, 0, 1, 5, 16});
  CHECK(all_bytes_are(to, 48, 1) && to[48] == 0);
}

// The wait comes first in the batch, and only the write after it can end it.
SCENARIO(batch) {
  open_system();
  uint64_t *word = (uint64_t *)allocate(host_pool, PAGE), *operations = word + 1;
  memcpy(operations, (uint64_t[12]){4, (uintptr_t)word, 7, 1, [6] = 5, (uintptr_t)word, 7}, 12 * sizeof *operations);
  launch("__amd_rocclr_batchMemOp", "pi", 2, (uint64_t[]){(uintptr_t)operations, 2});
  EQUAL(*word, 7);
}

// A damaged file is refused or loaded; the sanitizers judge the rest.
SCENARIO(damaged_code_objects) {
  open_system();
  int refused = 0;
  for (int round = 0; round < 3000; round++) {
    struct code_object code = code_object_for("kernel", "pi");
    for (int i = 0; i < 4; i++)
      ((unsigned char *)&code)[random_below(AT(metadata))] = random_below(2) ? 0xff : random_below(256);
    hsa_executable_t executable;
    hsa_status_t status = load(&code, round % 8 ? sizeof code : 1 + random_below(sizeof code), &executable);
    CHECK(status == HSA_STATUS_SUCCESS || status == HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
    refused += status != HSA_STATUS_SUCCESS;
    OK(hsa_executable_destroy(executable));
  }
  CHECK(refused > 0 && refused < 3000);
}

SCENARIO(unknown_signature) { launch("__amd_rocclr_copyBuffer", "ppl", 1, (uint64_t[3]){0}); }

SCENARIO(awkward_kernel_name) { launch("a\"b\\c\nd\xff", "", 1, (uint64_t[1]){0}); }

// An array that claims four billion arguments, in a note that ends long before.
SCENARIO(damaged_metadata) {
  struct code_object code = code_object_for("__amd_rocclr_gwsInit", "i");
  memset((char *)memmem(code.metadata, sizeof code.metadata, ".args", 5) + 5, 0xdd, 200);
  launch_from(&code, 1, (uint64_t[1]){0}, 1);
}
