// Shared virtual memory: attributes of the program's own pages, among them which GPUs may reach them. Managed memory
// and registered host memory are built on it. The rules follow Linux's amdkfd/kfd_svm.c, but no page ever migrates.
#include "kfd.h"

#include "../core/notes.h"
#include "../core/pages.h"
#include "host_maps.h"

#define UNDEFINED ((uint32_t)KFD_IOCTL_SVM_LOCATION_UNDEFINED)
enum { DEFAULT_GRANULARITY = 9, LARGEST_GRANULARITY = 63 };

static struct svm_range fresh_range(uint64_t start, uint64_t end) {
  return (struct svm_range){.range = {start, end},
                            .preferred_location = UNDEFINED,
                            .prefetch_location = UNDEFINED,
                            .flags = KFD_IOCTL_SVM_FLAG_HOST_ACCESS | KFD_IOCTL_SVM_FLAG_COHERENT,
                            .granularity = DEFAULT_GRANULARITY,
                            .access = xnack_enabled ? UINT32_MAX : 0};
}

static void cut_at_both_ends(uint64_t start, uint64_t end) {
  ranges_cut(&svm_ranges, start, sizeof(struct svm_range));
  ranges_cut(&svm_ranges, end, sizeof(struct svm_range));
}

void kfd_svm_forget(uint64_t start, uint64_t end) {
  cut_at_both_ends(start, end);
  for (struct svm_range *range; (range = ranges_first(&svm_ranges, start, end));) {
    ranges_remove(&svm_ranges, &range->range);
    free(range);
    pages_withdraw();
  }
}

// Only pages of the program's own have attributes, and buffers have none.
static int check_range(uint64_t start, uint64_t end) {
  if (!host_range_is_mapped(start, end - start) || host_maps_overlap(start, end)) return -EFAULT;
  for (int gpu = 0; gpu < config.gpus; gpu++) {
    if (pages_first(gpu, start, end)) return -EADDRINUSE;
  }
  return 0;
}

static bool can_set(struct kfd_ioctl_svm_attribute attribute) {
  bool is_gpu = gpu_with_id(attribute.value) != NO_GPU;
  bool is_place = is_gpu || attribute.value == KFD_IOCTL_SVM_LOCATION_SYSMEM;
  switch (attribute.type) {
  case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC: return is_place || attribute.value == UNDEFINED;
  case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC: return is_place;
  case KFD_IOCTL_SVM_ATTR_ACCESS:
  case KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE:
  case KFD_IOCTL_SVM_ATTR_NO_ACCESS: return is_gpu;
  default: return attribute.type <= KFD_IOCTL_SVM_ATTR_GRANULARITY;
  }
}

static void set_access(struct svm_range *range, struct kfd_ioctl_svm_attribute attribute) {
  uint32_t gpu = GPU_BIT(gpu_with_id(attribute.value));
  range->access &= ~gpu;
  range->access_in_place &= ~gpu;
  if (attribute.type == KFD_IOCTL_SVM_ATTR_ACCESS) range->access |= gpu;
  if (attribute.type == KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE) range->access_in_place |= gpu;
}

static void apply(struct svm_range *range, struct kfd_ioctl_svm_attribute attribute) {
  switch (attribute.type) {
  case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC: range->preferred_location = attribute.value; break;
  case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC: range->prefetch_location = attribute.value; break;
  case KFD_IOCTL_SVM_ATTR_SET_FLAGS: range->flags |= attribute.value; break;
  case KFD_IOCTL_SVM_ATTR_CLR_FLAGS: range->flags &= ~attribute.value; break;
  case KFD_IOCTL_SVM_ATTR_GRANULARITY: range->granularity = smaller(attribute.value, LARGEST_GRANULARITY); break;
  default: set_access(range, attribute);
  }
  range->read_only = range->flags & KFD_IOCTL_SVM_FLAG_GPU_RO;
}

// range_from gives the range that starts at an address, after filling the gap if there is one.
static struct svm_range *range_from(uint64_t start, uint64_t end) {
  struct svm_range *next = ranges_first(&svm_ranges, start, end);
  if (next && next->range.start == start) return next;
  struct svm_range *gap = host_allocate(sizeof *gap);
  *gap = fresh_range(start, next ? next->range.start : end);
  ranges_insert(&svm_ranges, &gap->range);
  return gap;
}

static int set_attributes(const struct kfd_ioctl_svm_args *request, uint64_t start, uint64_t end) {
  for (uint32_t i = 0; i < request->nattr; i++) {
    if (!can_set(request->attrs[i])) return -EINVAL;
  }
  // Without XNACK the driver maps the pages at once, and so finds out if they cannot be read.
  if (!xnack_enabled && !host_range_is_readable(start, end - start)) {
    note_provisional("the virtual GPU refused to lock memory that is not mapped");
    return -EFAULT;
  }
  cut_at_both_ends(start, end);
  while (start < end) {
    struct svm_range *range = range_from(start, end);
    for (uint32_t i = 0; i < request->nattr; i++) apply(range, request->attrs[i]);
    start = range->range.end;
  }
  pages_withdraw();
  return 0;
}

// What the ranges of a query have in common. As in Linux, the gaps between them do not count.
struct summary {
  struct svm_range all;
  uint32_t flags_of_any;
};

static struct summary summarise(uint64_t start, uint64_t end) {
  const struct svm_range *range = ranges_first(&svm_ranges, start, end);
  struct svm_range all = range ? *range : fresh_range(start, end);
  uint32_t flags_of_any = all.flags;
  for (; range; range = ranges_first(&svm_ranges, range->range.end, end)) {
    if (range->preferred_location != all.preferred_location) all.preferred_location = UNDEFINED;
    if (range->prefetch_location != all.prefetch_location) all.prefetch_location = UNDEFINED;
    all.access &= range->access;
    all.access_in_place &= range->access_in_place;
    all.granularity = smaller(all.granularity, range->granularity);
    all.flags &= range->flags;
    flags_of_any |= range->flags;
  }
  return (struct summary){all, flags_of_any};
}

// The answer to a query of a GPU's access replaces the attribute's type.
static int answer_access(const struct svm_range *all, struct kfd_ioctl_svm_attribute *attribute) {
  int gpu = gpu_with_id(attribute->value);
  if (gpu == NO_GPU) return -EINVAL;
  if (all->access & GPU_BIT(gpu)) return 0;
  bool in_place = all->access_in_place & GPU_BIT(gpu);
  attribute->type = in_place ? KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE : KFD_IOCTL_SVM_ATTR_NO_ACCESS;
  return 0;
}

static int answer(const struct summary *summary, struct kfd_ioctl_svm_attribute *attribute) {
  switch (attribute->type) {
  case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC: attribute->value = summary->all.preferred_location; return 0;
  case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC: attribute->value = summary->all.prefetch_location; return 0;
  case KFD_IOCTL_SVM_ATTR_SET_FLAGS: attribute->value = summary->all.flags; return 0;
  case KFD_IOCTL_SVM_ATTR_CLR_FLAGS: attribute->value = ~summary->flags_of_any; return 0;
  case KFD_IOCTL_SVM_ATTR_GRANULARITY: attribute->value = summary->all.granularity; return 0;
  case KFD_IOCTL_SVM_ATTR_ACCESS: return answer_access(&summary->all, attribute);
  default: return -EINVAL;
  }
}

static int get_attributes(struct kfd_ioctl_svm_args *request, uint64_t start, uint64_t end) {
  note_provisional("the virtual GPU's driver answered a query about managed memory");
  struct summary summary = summarise(start, end);
  int error = 0;
  for (uint32_t i = 0; i < request->nattr && !error; i++) error = answer(&summary, &request->attrs[i]);
  return error;
}

int kfd_svm(struct kfd_ioctl_svm_args *request) {
  uint64_t start = request->start_addr, end = start + request->size;
  if (start == 0 || end <= start || (start | end) % PAGE != 0 || request->op > KFD_IOCTL_SVM_OP_GET_ATTR)
    return -EINVAL;
  HOLD(&memory_lock);
  int error = check_range(start, end);
  if (error) {
    note_provisional("the virtual GPU refused to manage memory that is not the program's own");
    return error;
  }
  if (request->op == KFD_IOCTL_SVM_OP_SET_ATTR) return set_attributes(request, start, end);
  return get_attributes(request, start, end);
}
