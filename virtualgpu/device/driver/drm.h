// A GPU's render node, /dev/dri/renderD128 and on.
#pragma once

#include "../core/base.h"

enum { DRM_MAJOR = 226, FIRST_RENDER_MINOR = 128 };

// drm_ioctl gives 0 or a negative errno.
int drm_ioctl(int gpu, unsigned number, void *arguments);
