// Takes the requests of the driver's nodes. As in the kernel, only a request's number says what it is, and its
// arguments are copied and padded with zeros, because their structures grow from one version to the next.
#include "wrap.h"

#include "../core/guard.h"
#include "../core/notes.h"
#include "../queue/scheduler.h"
#include "drm.h"
#include "kfd.h"
#include "nodes.h"

#include <linux/ioctl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KFD_REQUESTS = 'K', DRM_REQUESTS = 'd', LARGEST_STRUCTURE = 512 };

static int serve(const struct node *node, uint32_t request, void *arguments) {
  bool is_kfd = node->file->kind == KFD_NODE;
  if (_IOC_TYPE(request) != (is_kfd ? KFD_REQUESTS : DRM_REQUESTS)) return -ENOTTY;
  if (node->inherited && is_kfd) {
    note_provisional("the virtual GPU's driver refused a forked process the use of its parent's GPU");
    return -EBADF;
  }
  size_t size = _IOC_SIZE(request);
  if (size > 0 && !arguments) return -EFAULT;

  // libhsakmt adds the length of a list of attributes to the size, so the copy can be larger than any structure.
  uint64_t copy[round_up(larger(size, LARGEST_STRUCTURE), sizeof(uint64_t)) / sizeof(uint64_t)];
  memset(copy, 0, sizeof copy);
  if (size > 0 && _IOC_DIR(request) & _IOC_WRITE) memcpy(copy, arguments, size);
  int result = is_kfd ? kfd_ioctl(_IOC_NR(request), copy) : drm_ioctl(node->file->gpu, _IOC_NR(request), copy);
  if (size > 0 && _IOC_DIR(request) & _IOC_READ) memcpy(arguments, copy, size);
  return result;
}

WRAPPER(int, ioctl, int descriptor, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *arguments = va_arg(rest, void *);
  va_end(rest);
  const struct node *node = node_of(descriptor);
  if (!node) return (int)syscall(SYS_ioctl, descriptor, request, arguments);

  int saved = errno;
  scheduler_check_doorbells();
  guard_in_driver = true;
  int result = serve(node, (uint32_t)request, arguments);
  guard_in_driver = false;
  errno = saved;
  return result < 0 ? fail_with(-result) : 0;
}
