// These scenarios call the model directly, through ROCm's own headers.
#pragma once

#include "../scenario.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#define REFUSED(call, error) EQUAL(call, HSA_STATUS_ERROR_##error)

extern hsa_agent_t cpu, gpu, second_gpu;
extern hsa_amd_memory_pool_t host_pool, device_pool;

// open_system starts the model and finds the agents and their coarse-grained pools.
void open_system(void);
size_t available(void);
char *allocate(hsa_amd_memory_pool_t pool, size_t size);
hsa_signal_t new_signal(hsa_signal_value_t value);
void await_zero(hsa_signal_t signal);
// copy copies on the first GPU's engine and waits.
void copy(void *to, const void *from, size_t size);
hsa_queue_t *new_queue(void);
// submit puts a 64-byte packet on a queue that other threads may share.
void submit(hsa_queue_t *queue, const void *packet);
