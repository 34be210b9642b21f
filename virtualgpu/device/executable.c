// Executables: sets of loaded code objects, and their symbols.
#include "work.h"

#include <stdio.h>

// The start of a kernel's descriptor, as the compiler writes it.
struct descriptor {
  uint32_t group_segment_size, private_segment_size, kernarg_size;
  uint32_t unread[11];
  uint16_t properties;
};
enum { USES_DYNAMIC_STACK = 1 << 11, KERNARG_ALIGNMENT = 16 };

// A reader refers to the program's memory, which has to outlive it.
struct reader {
  const void *file;
  size_t size;
  struct reader *next;
};

struct executable {
  struct code_object *objects;
  size_t object_count;
  bool frozen;
  struct executable *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct reader *readers;
static struct executable *executables;

static struct reader **link_to_reader(hsa_code_object_reader_t handle) {
  struct reader **link = &readers;
  while (*link && (uintptr_t)*link != handle.handle) link = &(*link)->next;
  return link;
}

static struct executable **link_to_executable(hsa_executable_t handle) {
  struct executable **link = &executables;
  while (*link && (uintptr_t)*link != handle.handle) link = &(*link)->next;
  return link;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *file, size_t size, hsa_code_object_reader_t *out) {
  REQUIRE_OPEN();
  REQUIRE(file && size > 0 && out, INVALID_ARGUMENT);
  struct reader *reader = host_allocate(sizeof *reader);
  HOLD(&lock);
  *reader = (struct reader){.file = file, .size = size, .next = readers};
  readers = reader;
  out->handle = (uintptr_t)reader;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t handle) {
  REQUIRE_OPEN();
  HOLD(&lock);
  struct reader **link = link_to_reader(handle), *reader = *link;
  REQUIRE(reader, INVALID_CODE_OBJECT_READER);
  *link = reader->next;
  free(reader);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *out) {
  (void)rounding;
  (void)options;
  REQUIRE_OPEN();
  REQUIRE(profile <= HSA_PROFILE_FULL && out, INVALID_ARGUMENT);
  struct executable *executable = host_allocate(sizeof *executable);
  HOLD(&lock);
  executable->next = executables;
  executables = executable;
  out->handle = (uintptr_t)executable;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t handle) {
  REQUIRE_OPEN();
  HOLD(&lock);
  struct executable **link = link_to_executable(handle), *executable = *link;
  REQUIRE(executable, INVALID_EXECUTABLE);
  *link = executable->next;
  for (size_t i = 0; i < executable->object_count; i++) code_object_unload(&executable->objects[i]);
  free(executable->objects);
  free(executable);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t handle, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader_handle, const char *options,
                                                   hsa_loaded_code_object_t *out) {
  (void)options;
  REQUIRE_OPEN();
  HOLD(&lock);
  struct executable *executable = *link_to_executable(handle);
  const struct reader *reader = *link_to_reader(reader_handle);
  REQUIRE(executable, INVALID_EXECUTABLE);
  REQUIRE(reader, INVALID_CODE_OBJECT_READER);
  REQUIRE(agent_of(agent) > CPU, INVALID_AGENT);
  REQUIRE(!executable->frozen, FROZEN_EXECUTABLE);
  struct code_object code;
  REQUIRE(code_object_load(&code, agent_of(agent), reader->file, reader->size), INVALID_CODE_OBJECT);
  executable->objects = host_resize(executable->objects, (executable->object_count + 1) * sizeof code);
  executable->objects[executable->object_count++] = code;
  if (out) out->handle = (uintptr_t)code.image;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t handle, const char *options) {
  (void)options;
  REQUIRE_OPEN();
  HOLD(&lock);
  struct executable *executable = *link_to_executable(handle);
  REQUIRE(executable, INVALID_EXECUTABLE);
  REQUIRE(!executable->frozen, FROZEN_EXECUTABLE);
  executable->frozen = true;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name, const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *out) {
  REQUIRE_OPEN();
  REQUIRE(name && out, INVALID_ARGUMENT);
  HOLD(&lock);
  const struct executable *executable = *link_to_executable(handle);
  REQUIRE(executable, INVALID_EXECUTABLE);
  for (size_t i = 0; agent && i < executable->object_count; i++) {
    const struct code_object *code = &executable->objects[i];
    for (size_t j = 0; code->gpu == agent_of(*agent) && j < code->symbol_count; j++) {
      if (strcmp(code->symbols[j].name, name) == 0) return ANSWER(out, uint64_t, (uintptr_t)&code->symbols[j]);
    }
  }
  return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

static const struct executable *find_executable(hsa_executable_t handle) {
  HOLD(&lock);
  return *link_to_executable(handle);
}

// The lock is not held during the visits, which may call back in.
hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t handle,
                                            hsa_status_t (*visit)(hsa_executable_t, hsa_executable_symbol_t, void *),
                                            void *data) {
  REQUIRE_OPEN();
  REQUIRE(visit, INVALID_ARGUMENT);
  const struct executable *executable = find_executable(handle);
  REQUIRE(executable, INVALID_EXECUTABLE);
  hsa_status_t status = HSA_STATUS_SUCCESS;
  for (size_t i = 0; i < executable->object_count; i++) {
    const struct code_object *code = &executable->objects[i];
    for (size_t j = 0; j < code->symbol_count && status == HSA_STATUS_SUCCESS; j++) {
      status = visit(handle, (hsa_executable_symbol_t){(uintptr_t)&code->symbols[j]}, data);
    }
  }
  return status;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle, hsa_executable_symbol_info_t attribute,
                                            void *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  const struct symbol *symbol = (const struct symbol *)handle.handle;
  REQUIRE(symbol, INVALID_EXECUTABLE_SYMBOL);
  struct descriptor descriptor = {0};
  if (symbol->is_kernel) memcpy(&descriptor, symbol->address, sizeof descriptor);
  switch (attribute) {
  case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
    return ANSWER(out, uint32_t, symbol->is_kernel ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
  case HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH: return ANSWER(out, uint32_t, strlen(symbol->name));
  case HSA_EXECUTABLE_SYMBOL_INFO_NAME: memcpy(out, symbol->name, strlen(symbol->name)); return HSA_STATUS_SUCCESS;
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS: return ANSWER(out, uint64_t, (uintptr_t)symbol->address);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE: return ANSWER(out, uint32_t, symbol->size);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST: return ANSWER(out, bool, symbol->is_constant);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE: return ANSWER(out, uint32_t, descriptor.kernarg_size);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT: return ANSWER(out, uint32_t, KERNARG_ALIGNMENT);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
    return ANSWER(out, uint32_t, descriptor.group_segment_size);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
    return ANSWER(out, uint32_t, descriptor.private_segment_size);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
    return ANSWER(out, bool, descriptor.properties &USES_DYNAMIC_STACK);
  default: return note_unknown_query("symbol", attribute);
  }
}

static void describe_kernel(const struct code_object *code, struct symbol *symbol, struct kernel *kernel) {
  if (!symbol->described) metadata_parameters(code->metadata, code->metadata_size, symbol->name, &symbol->parameters);
  symbol->described = true;
  kernel->parameters = symbol->parameters;
  snprintf(kernel->name, sizeof kernel->name, "%.*s", (int)(strlen(symbol->name) - strlen(".kd")), symbol->name);
}

bool executable_find_kernel(uint64_t descriptor, struct kernel *kernel) {
  HOLD(&lock);
  for (const struct executable *executable = executables; executable; executable = executable->next) {
    for (size_t i = 0; i < executable->object_count; i++) {
      const struct code_object *code = &executable->objects[i];
      for (size_t j = 0; j < code->symbol_count; j++) {
        if (!code->symbols[j].is_kernel || (uintptr_t)code->symbols[j].address != descriptor) continue;
        describe_kernel(code, &code->symbols[j], kernel);
        return true;
      }
    }
  }
  return false;
}
