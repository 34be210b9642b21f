// A queue is a ring of packets in memory, which one thread works through in order.
#pragma once

#include "../core/progress.h"
#include "kernel.h"

enum queue_kind {
  QUEUE_AQL,  // kernels and barriers
  QUEUE_SDMA, // a copy engine
};

// All addresses are the GPU's.
struct queue {
  int gpu;
  enum queue_kind kind;
  uint64_t ring, ring_size;
  uint64_t read_pointer, write_pointer; // These count packets on an AQL queue, and bytes on an SDMA queue.
  uint64_t save_area;                   // where a GPU would keep its waves while the queue is preempted
  uint64_t position;                    // the read pointer's value
  bool stopping;                        // The queue is being destroyed. Read it atomically.
  struct kernel_cache kernels;
};

// These are for the queue's own thread.

// QUEUE_AWAIT sleeps until a condition holds. If the queue is destroyed meanwhile, its work is abandoned.
#define QUEUE_AWAIT(queue, condition)                                                                                  \
  for (struct pace pace = pace_start(); !(condition);) queue_sleep(queue, &pace)
void queue_sleep(const struct queue *queue, struct pace *pace);

// queue_note_busy tells a supervisor, a few times a second at most, that the GPU is getting through its work.
void queue_note_busy(void);
// queue_begin_work comes before each copy, fill or kernel. It takes time only under the profile slow.
void queue_begin_work(void);

// queue_delay_failure comes before ROCr is told of a fault or an exception, which may end the process. The program
// then has time to leave the call that started the work, so the call that a crash names does not depend on a race.
void queue_delay_failure(void);

// Each of these runs the next packet, and gives false if there is none.
bool aql_run_packet(struct queue *queue);
bool sdma_run_packet(struct queue *queue);
