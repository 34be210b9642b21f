// How a queue turns to ROCr in the middle of a packet: for scratch memory, and to report a kernel's failure.
#pragma once

#include "../isa/isa.h"
#include "queue.h"

// queue_structure gives the address of the amd_queue_t that ROCr keeps for an AQL queue.
uint64_t queue_structure(const struct queue *queue);

// scratch_obtain waits until ROCr has given the queue enough scratch for a kernel. If ROCr refuses, it waits until the
// queue is destroyed. The interpreter keeps stacks in its own memory, so the scratch is charged and never touched.
void scratch_obtain(const struct queue *queue, uint32_t bytes_per_lane, unsigned lanes);
// scratch_return gives back scratch that ROCr lent for one kernel only.
void scratch_return(const struct queue *queue);

// exception_raise does what ROCr's trap handler and the driver do between them, and stops the queue for good.
_Noreturn void exception_raise(const struct queue *queue, enum isa_ending ending);
