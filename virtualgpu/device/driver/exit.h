// HIP frees finished commands in callbacks, which its own destructors do not wait for. Here the GPU's threads compete
// with the program for processors, so on a busy machine that race would end in crashes of the model's making.
#pragma once

#include "../core/base.h"

// exit_waits_for_queues makes exit wait for the queues and ROCr's callbacks, before it runs the destructors that
// have been registered so far. The wait is bounded, because a program may leave work that never finishes.
void exit_waits_for_queues(void);
