// Shared virtual memory, which is what HIP's managed memory is made of: the program's own pages, with attributes.
// Nothing migrates, since all memory is the host's.
#include "memory.h"
#include "work.h"

// An extent is a run of pages whose attributes are all the same. Pages outside any extent have the defaults.
struct extent {
  struct range range;
  uint64_t values[HSA_AMD_SVM_ATTRIB_GPU_EXEC + 1]; // by attribute
  uint32_t access[MAX_GPUS + 1];                    // by agent: HSA_AMD_SVM_ATTRIB_AGENT_*, or 0 for the default
};
static struct range_table extents;

enum { DEFAULT_GRANULARITY = 9, LARGEST_GRANULARITY = 18 }; // as a power of two of pages
static const struct extent defaults = {.values[HSA_AMD_SVM_ATTRIB_MIGRATION_GRANULARITY] = DEFAULT_GRANULARITY};

static uint32_t access_of(const struct extent *extent, int agent) {
  if (extent->access[agent]) return extent->access[agent];
  return agent == CPU || config.pageable ? HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE : HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
}

bool svm_view(uintptr_t address, struct view *view) {
  const struct extent *extent = ranges_containing(&extents, address);
  if (!extent) return false;
  *view = (struct view){.object = extent->range, .mapped = extent->range, .bytes = (char *)extent->range.base};
  for (int agent = CPU; agent <= config.gpus; agent++) {
    if (access_of(extent, agent) != HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS) view->readers |= AGENT_BIT(agent);
  }
  view->writers = extent->values[HSA_AMD_SVM_ATTRIB_READ_ONLY] ? AGENT_BIT(CPU) : view->readers;
  return true;
}

static struct extent *add_extent(const struct extent *like, uintptr_t start, uintptr_t end) {
  struct extent *extent = host_allocate(sizeof *extent);
  *extent = *like;
  extent->range = (struct range){start, end - start};
  ranges_insert(&extents, &extent->range);
  return extent;
}

static void split_at(uintptr_t address) {
  struct extent *extent = ranges_containing(&extents, address);
  if (!extent || extent->range.base == address) return;
  uintptr_t end = range_end(extent->range);
  extent->range.size = address - extent->range.base;
  add_extent(extent, address, end);
}

// next_extent gives the extent that starts at an address, trimmed to the range or made up to fill a gap in it. It
// gives NULL at the end of the range.
static struct extent *next_extent(struct range range, uintptr_t address) {
  uintptr_t end = range_end(range);
  if (address >= end) return NULL;
  split_at(address);
  split_at(end);
  struct extent *extent = ranges_starting_at(&extents, address);
  return extent ? extent : add_extent(&defaults, address, smaller(end, ranges_next_start(&extents, address)));
}

#define FOR_EACH_EXTENT(extent, pages)                                                                                 \
  for (struct extent *extent = next_extent(pages, (pages).base); extent;                                               \
       extent = next_extent(pages, range_end(extent->range)))

void svm_forget(struct range range) {
  if (!ranges_overlap(&extents, range)) return;
  for (struct extent *extent = next_extent(range, range.base); extent;) {
    uintptr_t next = range_end(extent->range);
    ranges_remove(&extents, &extent->range);
    free(extent);
    extent = next_extent(range, next);
  }
}

// The driver takes only pages that the program has mapped, and none that it handed out itself. Locked.
static bool driver_accepts(struct range pages) {
  struct view view;
  bool accepted = !allocation_view(pages.base, &view) && !mapping_view(pages.base, &view) &&
                  host_range_is_readable(pages.base, pages.size);
  if (!accepted) note_provisional("the virtual GPU refused to manage memory that is not the program's own");
  return accepted;
}

static bool is_access(uint64_t attribute) {
  return attribute >= HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE && attribute <= HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
}

static hsa_status_t check_settings(const hsa_amd_svm_attribute_pair_t *settings, size_t count) {
  agent_set agents_seen = 0;
  uint32_t attributes_seen = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t attribute = settings[i].attribute, value = settings[i].value;
    int agent = agent_of((hsa_agent_t){value});
    if (is_access(attribute)) {
      REQUIRE(agent != NO_AGENT, INVALID_AGENT);
      REQUIRE(!(agents_seen & AGENT_BIT(agent)), INCOMPATIBLE_ARGUMENTS);
      agents_seen |= AGENT_BIT(agent);
      continue;
    }
    REQUIRE(attribute <= HSA_AMD_SVM_ATTRIB_GPU_EXEC, INVALID_ARGUMENT);
    REQUIRE(attribute != HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION, INVALID_ARGUMENT);
    REQUIRE(!(attributes_seen & 1u << attribute), INCOMPATIBLE_ARGUMENTS);
    attributes_seen |= 1u << attribute;
    if (attribute == HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG) {
      REQUIRE(value <= HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED, INVALID_ARGUMENT);
    } else if (attribute == HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION) {
      REQUIRE(value == 0 || agent != NO_AGENT, INVALID_AGENT);
    }
  }
  return HSA_STATUS_SUCCESS;
}

static void apply(struct extent *extent, hsa_amd_svm_attribute_pair_t setting) {
  if (is_access(setting.attribute)) {
    extent->access[agent_of((hsa_agent_t){setting.value})] = setting.attribute;
  } else if (setting.attribute == HSA_AMD_SVM_ATTRIB_MIGRATION_GRANULARITY) {
    extent->values[setting.attribute] = smaller(setting.value, LARGEST_GRANULARITY);
  } else {
    extent->values[setting.attribute] = setting.value;
  }
}

hsa_status_t hsa_amd_svm_attributes_set(void *start, size_t size, hsa_amd_svm_attribute_pair_t *settings,
                                        size_t count) {
  REQUIRE_OPEN();
  hsa_status_t status = check_settings(settings, count);
  if (status != HSA_STATUS_SUCCESS) return status;
  struct range pages = range_pages((uintptr_t)start, size);
  HOLD(&memory_lock);
  if (!driver_accepts(pages)) return HSA_STATUS_ERROR;
  FOR_EACH_EXTENT(extent, pages) {
    for (size_t i = 0; i < count; i++) apply(extent, settings[i]);
  }
  return HSA_STATUS_SUCCESS;
}

static uint64_t answer_for(const struct extent *extent, hsa_amd_svm_attribute_pair_t query) {
  if (query.attribute != HSA_AMD_SVM_ATTRIB_ACCESS_QUERY) return extent->values[query.attribute];
  return access_of(extent, agent_of((hsa_agent_t){query.value}));
}

// answer_for_range gives the value that all the pages share, or the one that stands for "they differ".
static uint64_t answer_for_range(struct range pages, hsa_amd_svm_attribute_pair_t query) {
  uint64_t shared = answer_for(next_extent(pages, pages.base), query);
  FOR_EACH_EXTENT(extent, pages) {
    if (answer_for(extent, query) == shared) continue;
    if (query.attribute == HSA_AMD_SVM_ATTRIB_ACCESS_QUERY) return HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
    return query.attribute == HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG ? HSA_AMD_SVM_GLOBAL_FLAG_INDETERMINATE : 0;
  }
  return shared;
}

hsa_status_t hsa_amd_svm_attributes_get(void *start, size_t size, hsa_amd_svm_attribute_pair_t *queries, size_t count) {
  REQUIRE_OPEN();
  note_provisional("reached %s", __func__); // The answers are the driver's.
  for (size_t i = 0; i < count; i++) {
    if (queries[i].attribute == HSA_AMD_SVM_ATTRIB_ACCESS_QUERY) {
      REQUIRE(agent_of((hsa_agent_t){queries[i].value}) != NO_AGENT, INVALID_AGENT);
    } else {
      REQUIRE(queries[i].attribute <= HSA_AMD_SVM_ATTRIB_READ_MOSTLY, INVALID_ARGUMENT);
    }
  }
  struct range pages = range_pages((uintptr_t)start, size);
  HOLD(&memory_lock);
  if (!driver_accepts(pages)) return HSA_STATUS_ERROR;
  for (size_t i = 0; i < count; i++) {
    uint64_t answer = answer_for_range(pages, queries[i]);
    // An access query is answered in place of the attribute, beside the agent that it asked about.
    *(queries[i].attribute == HSA_AMD_SVM_ATTRIB_ACCESS_QUERY ? &queries[i].attribute : &queries[i].value) = answer;
  }
  return HSA_STATUS_SUCCESS;
}

// ROCr reports the destination from the moment of the request, and ignores a refusal by the driver.
hsa_status_t hsa_amd_svm_prefetch_async(void *start, size_t size, hsa_agent_t destination, uint32_t dependency_count,
                                        const hsa_signal_t *dependencies, hsa_signal_t completion) {
  REQUIRE_OPEN();
  REQUIRE(agent_of(destination) != NO_AGENT, INVALID_AGENT);
  struct range pages = range_pages((uintptr_t)start, size);
  {
    HOLD(&memory_lock);
    if (driver_accepts(pages)) {
      FOR_EACH_EXTENT(extent, pages) extent->values[HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION] = destination.handle;
    }
  }
  engine_submit(CPU, ENGINE_ANY_ORDER, (struct box){0}, (struct ordering){dependency_count, dependencies, completion});
  return HSA_STATUS_SUCCESS;
}
