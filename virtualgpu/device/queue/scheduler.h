// Gives each queue a thread, and wakes it when its doorbell has been rung.
#pragma once

#include "queue.h"

struct runner;

// scheduler_start starts a queue. The doorbell must stay valid. Of a wider one, the lower half is enough.
struct runner *scheduler_start(struct queue queue, uint32_t *doorbell, bool paused);
// A paused queue starts no further packet.
void scheduler_pause(struct runner *runner, bool paused);
// scheduler_stop abandons a queue's work, and returns when its thread has ended. It must not hold memory_lock.
void scheduler_stop(struct runner *runner);

// A doorbell is rung by a plain store, which nothing reports, so a thread looks at them all every few milliseconds.
// scheduler_check_doorbells looks now. It is called wherever one has probably just been rung.
void scheduler_check_doorbells(void);

bool scheduler_has_queues(void);
// scheduler_is_idle says whether every queue has run out of packets or has stopped at a fault.
bool scheduler_is_idle(void);
