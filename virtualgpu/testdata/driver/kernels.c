// Loads a synthetic code object, and launches built-in kernels in ways that the real runtimes here do not.
#include "helpers.h"

#include <elf.h>
#include <stddef.h>

// A loaded code object with one kernel.
struct code_object {
  Elf64_Ehdr header;
  Elf64_Phdr segments[2];
  Elf64_Dyn dynamic[4];
  Elf64_Sym symbols[2];
  uint32_t hash[2];
  char descriptor[64];
  char names[64];
  Elf64_Nhdr note;
  char owner[8];
  unsigned char metadata[1024];
};
#define AT(member) offsetof(struct code_object, member)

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
      .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64}, .e_phoff = AT(segments), .e_phnum = 2},
      .segments = {{.p_type = PT_DYNAMIC, .p_vaddr = AT(dynamic), .p_memsz = sizeof code.dynamic},
                   {.p_type = PT_NOTE, .p_vaddr = AT(note), .p_memsz = sizeof code - AT(note)}},
      .dynamic = {{DT_SYMTAB, {AT(symbols)}}, {DT_STRTAB, {AT(names)}}, {DT_HASH, {AT(hash)}}},
      .symbols[1] = {.st_info = STT_OBJECT, .st_value = AT(descriptor), .st_size = 64},
      .hash = {1, 2},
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

static unsigned char *host_page(void) { return (unsigned char *)allocate(PAGE, GTT | WRITABLE).bytes; }

// As ROCr does, this invalidates the instruction cache after it has loaded the code.
static void launch_from(const struct code_object *code, uint32_t grid, const uint64_t *arguments, size_t count) {
  enum { PM4_PACKET = 1 << 16, ACQUIRE_MEM = 0x58 << 8, DISPATCH_IN_GROUPS_OF_4 = 2 | 1 << 16 | UINT64_C(4) << 32 };
  static struct queue *queue;
  static unsigned char *loaded, *kernarg;
  static uint32_t *commands;
  if (!queue) {
    queue = new_queue(0, AQL);
    loaded = host_page();
    kernarg = host_page();
    commands = (uint32_t *)host_page();
    commands[0] = ACQUIRE_MEM;
  }
  memcpy(loaded, code, sizeof *code);
  memcpy(kernarg, arguments, count * ARGUMENT_SLOT);
  __atomic_store_n(&queue->done->value, 1, __ATOMIC_SEQ_CST);
  submit_aql(queue, (uint64_t[8]){PM4_PACKET, (uintptr_t)commands, 2});
  submit_aql(queue, (uint64_t[8]){DISPATCH_IN_GROUPS_OF_4, (uint64_t)grid << 32, 0, 0,
                                  (uintptr_t)loaded + AT(descriptor), (uintptr_t)kernarg, 0, (uintptr_t)queue->done});
  await_zero(queue->done);
}

static void launch(const char *name, const char *signature, uint32_t grid, const uint64_t *arguments) {
  struct code_object code = code_object_for(name, signature);
  launch_from(&code, grid, arguments, strlen(signature));
}

// Every work-item is followed one at a time, on grids and strides that need not cover the range.
SCENARIO(striding_kernels) {
  unsigned char *from = host_page(), *to = host_page();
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
  unsigned char *from = memset(host_page(), 1, PAGE), *to = host_page();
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
  uint64_t *word = (uint64_t *)host_page(), *operations = word + 1;
  memcpy(operations, (uint64_t[12]){4, (uintptr_t)word, 7, 1, [6] = 5, (uintptr_t)word, 7}, 12 * sizeof *operations);
  launch("__amd_rocclr_batchMemOp", "pi", 2, (uint64_t[]){(uintptr_t)operations, 2});
  EQUAL(*word, 7);
}
