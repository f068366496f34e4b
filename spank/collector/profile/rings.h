/* Samples of the kernel's software clock, and news of processes and mappings.
 * They arrive in one ring buffer for each CPU. No hardware counter is taken,
 * and the program gets no signal.
 */
#ifndef SPANK_COLLECTOR_PROFILE_RINGS_H
#define SPANK_COLLECTOR_PROFILE_RINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "spank/sensors/cpu_list.h"

enum ring_event_type {
    RING_SAMPLE,
    RING_MAP,  /* of executable memory */
    RING_FORK, /* of a process, not of a thread */
    RING_EXEC,
    RING_EXIT,
    RING_LOST, /* a buffer was full */
};

/* On x86-64 this covers the frame of the C library's poll() and its like. */
#if defined __x86_64__
#define RING_CALLER_WORDS 6
#else
#define RING_CALLER_WORDS 1
#endif

struct ring_sample {
    uint64_t address; /* in user mode, or where it entered the kernel */
    /* The first is the return address if the function calls no other. The rest
     * are the next words on the stack.
     */
    uint64_t callers[RING_CALLER_WORDS];
    pid_t tid;
    int16_t cpu;
    bool in_kernel;
};

struct ring_map {
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    uint64_t inode;
    uint64_t generation;
    char path[];
};

struct ring_event {
    uint64_t time_ns; /* of CLOCK_MONOTONIC */
    enum ring_event_type type;
    pid_t pid;
    union {
        struct ring_sample sample;
        struct ring_map *map;
        pid_t parent;
    };
};

struct rings;

/* With a period of 0 there are no samples. The event loop calls `on_filling`
 * when a buffer should be drained soon. Returns NULL with errno.
 */
struct rings *rings_create(uint64_t period_ns, void (*on_filling)(void *),
                           void *context);
void rings_destroy(struct rings *rings);

/* Follows a process from its next exec, with all that it starts. That takes a
 * descriptor for each CPU of the machine. Returns -1 with errno.
 */
int rings_follow_process(struct rings *rings, pid_t pid);

/* Follows all processes on these CPUs, which needs privileges. A CPU may be
 * given again. Returns -1 with errno.
 */
int rings_follow_cpus(struct rings *rings, const struct cpu_list *cpus);

/* Hands over the events up to that time. Samples may come in any order among
 * themselves, but all other events are in their place.
 */
void rings_drain(struct rings *rings, uint64_t until_ns,
                 void (*take)(void *context, const struct ring_event *event));

#endif
