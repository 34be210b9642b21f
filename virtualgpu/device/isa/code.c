// Decodes instructions when a wave first reaches them, and keeps them by address.
#include "syntax.h"

#include <stdio.h>

static const struct arch archs[] = {
    {"gfx906", 9, false},   {"gfx908", 9, false},  {"gfx90a", 9, true},   {"gfx942", 9, true},
    {"gfx1030", 10, false}, {"gfx1100", 11, true}, {"gfx1101", 11, true}, {"gfx1150", 11, true},
    {"gfx1151", 11, true},  {"gfx1200", 12, true}, {"gfx1201", 12, true},
};

enum { BUCKETS = 1 << 12 };

// The instructions decoded since the cache was last invalidated. Launches that were running then keep the old ones.
struct code {
  u32 holders;
  struct instruction *buckets[BUCKETS]; // Entries are only ever added, so readers need no lock.
};

// The lock guards the list.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct code *current_code[MAX_GPUS];

AFTER_FORK {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  memset(current_code, 0, sizeof current_code);
}

const struct arch *isa_arch(void) {
  for (size_t i = 0; i < LENGTH(archs); i++) {
    if (strcmp(archs[i].name, config.arch) == 0) return &archs[i];
  }
  return NULL;
}

bool isa_knows_arch(void) { return isa_arch() != NULL; }

struct code *isa_code_hold(int gpu) {
  HOLD(&lock);
  if (!current_code[gpu]) {
    current_code[gpu] = host_allocate(sizeof(struct code));
    current_code[gpu]->holders = 1; // the list itself
  }
  __atomic_add_fetch(&current_code[gpu]->holders, 1, __ATOMIC_RELAXED);
  return current_code[gpu];
}

void isa_code_release(struct code *code) {
  if (__atomic_sub_fetch(&code->holders, 1, __ATOMIC_ACQ_REL) > 0) return;
  for (size_t i = 0; i < BUCKETS; i++) {
    while (code->buckets[i]) {
      struct instruction *instruction = code->buckets[i];
      code->buckets[i] = instruction->same_hash;
      free(instruction->permutation);
      free(instruction);
    }
  }
  free(code);
}

void isa_forget_code(int gpu) {
  HOLD(&lock);
  if (current_code[gpu]) isa_code_release(current_code[gpu]);
  current_code[gpu] = NULL;
}

static bool decode_text(struct instruction *instruction, const struct arch *arch, u32 first_word) {
  static decoder *const families[] = {isa_decode_control, isa_decode_scalar, isa_decode_memory, isa_decode_cross_lane,
                                      isa_decode_vector};
  const char *text = instruction->text;
  const char *second_half = strstr(text, "::");
  struct statement statement = {.arch = arch, .first_word = first_word};
  isa_parse(&statement, text, second_half ? (size_t)(second_half - text) : strlen(text));
  bool known = false;
  for (size_t i = 0; i < LENGTH(families) && !known; i++) known = families[i](&statement, instruction);
  if (!known || !isa_understood(&statement)) return false;
  if (!second_half) return true;

  statement = (struct statement){.arch = arch, .first_word = first_word};
  isa_parse(&statement, second_half + 2, strlen(second_half + 2));
  return isa_decode_dual(&statement, instruction) && isa_understood(&statement);
}

// decode never fails for what an instruction says, because no wave may ever run it. It gives one that refuses to run.
static struct instruction *decode(struct worker *worker, u64 address) {
  const struct arch *arch = worker->dispatch->arch;
  u32 words[LONGEST_ENCODING / 4];
  size_t count = 0;
  do {
    isa_read(worker, &words[count], address + 4 * count, 4);
    count++;
  } while (count < LENGTH(words) && isa_find_pin(worker, address + 4 * count));

  char text[TEXT_SIZE] = "";
  size_t size = isa_disassemble(arch, (const u8 *)words, 4 * count, text);
  if (size == 0) snprintf(text, sizeof text, ".long %#010x", words[0]);
  struct instruction *instruction = host_allocate(sizeof *instruction + strlen(text) + 1);
  strcpy(instruction->text, text);
  instruction->address = address;
  instruction->size = size;
  if (size == 0 || !decode_text(instruction, arch, words[0])) {
    instruction->run = isa_refuse;
    instruction->role = NO_ROLE;
    instruction->ends_run = true;
  }
  return instruction;
}

static struct instruction **bucket_of(struct code *code, u64 address) { return &code->buckets[address / 4 % BUCKETS]; }

static struct instruction *find_decoded(struct code *code, u64 address) {
  struct instruction *found = __atomic_load_n(bucket_of(code, address), __ATOMIC_ACQUIRE);
  while (found && found->address != address) found = found->same_hash;
  return found;
}

// Two threads may decode one address at once. Both copies are kept, and mean the same.
static void publish(struct code *code, struct instruction *instruction) {
  struct instruction **bucket = bucket_of(code, instruction->address);
  instruction->same_hash = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
  while (!__atomic_compare_exchange_n(bucket, &instruction->same_hash, instruction, true, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE)) {
    continue;
  }
}

struct instruction *isa_instruction_at(struct worker *worker, u64 address) {
  struct code *code = worker->dispatch->code;
  // A run of instructions is decoded forwards and published backwards, so that each one that can be found is already
  // linked to the next. Until then, same_hash leads to the previous one.
  struct instruction *last = NULL;
  struct instruction *rest = NULL;
  while (!(last && last->ends_run) && !(rest = find_decoded(code, address))) {
    struct instruction *decoded = decode(worker, address);
    decoded->same_hash = last;
    last = decoded;
    address += decoded->size;
  }
  while (last) {
    struct instruction *previous = last->same_hash;
    last->following = rest;
    publish(code, last);
    rest = last;
    last = previous;
  }
  return rest;
}
