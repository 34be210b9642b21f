// The copy engines. Each is a thread, started when it gets its first job.
#include "wait.h"
#include "work.h"

struct job {
  struct box box;
  hsa_signal_t completion;
  struct job *next;
  uint32_t unmet; // how many of the dependencies have not yet been seen at zero
  const struct signal *dependencies[];
};

// Guarded by wait_lock.
static struct engine {
  int agent;
  bool started, in_order;
  struct job *jobs, **jobs_end, *taken;
} engines[MAX_GPUS + 1][ENGINES];

static bool is_ready(struct job *job) {
  for (uint32_t i = job->unmet; i-- > 0;) {
    if (signal_value(job->dependencies[i]) == 0) job->dependencies[i] = job->dependencies[--job->unmet];
  }
  return job->unmet == 0;
}

static bool take_ready_job(void *context) {
  struct engine *engine = context;
  for (struct job **link = &engine->jobs; *link; link = &(*link)->next) {
    if (is_ready(*link)) {
      engine->taken = *link;
      *link = engine->taken->next;
      if (!*link) engine->jobs_end = link;
      return true;
    }
    if (engine->in_order) break;
  }
  return false;
}

_Noreturn static void *run_engine(void *context) {
  struct engine *engine = context;
  doing_device_work = true;
  for (;;) {
    wait_until(take_ready_job, engine, NO_DEADLINE);
    struct job *job = engine->taken;
    uint64_t started = host_now();
    device_dawdle();
    device_copy_box(engine->agent, job->box);
    signal_complete(job->completion, started);
    free(job);
  }
}

void engine_submit(int agent, enum engine_id id, struct box box, struct ordering ordering) {
  struct job *job = host_allocate(sizeof *job + ordering.dependency_count * sizeof *job->dependencies);
  job->box = box;
  job->completion = ordering.completion;
  for (uint32_t i = 0; i < ordering.dependency_count; i++) {
    const struct signal *dependency = signal_find(ordering.dependencies[i]);
    if (dependency) job->dependencies[job->unmet++] = dependency;
  }
  {
    HOLD(&wait_lock);
    struct engine *engine = &engines[agent][id];
    if (!engine->started) {
      *engine = (struct engine){
          .agent = agent, .started = true, .in_order = id != ENGINE_ANY_ORDER, .jobs_end = &engine->jobs};
      host_start_thread(run_engine, engine);
    }
    *engine->jobs_end = job;
    engine->jobs_end = &job->next;
  }
  wake_waiters();
}
