#include "spank/probe/kernels.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"

/* Several times the L3 cache of a core, and of a small socket. */
#define BYTES_PER_CPU_MIN ((size_t)32 << 20)
#define BYTES_IN_ALL_MIN ((size_t)256 << 20)
#define SWEEPS 6

typedef double line __attribute__((vector_size(64)));

struct lane {
    pthread_t thread;
    int cpu;
    line *lines; /* two arrays, one after the other */
    size_t line_count;
};

struct stream {
    size_t lane_count;
    struct lane lanes[];
};

double kernels_instructions(double count)
{
    uint64_t turns = (uint64_t)(count / 2);

#if defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#endif
    return turns == 0 ? count : NAN;
}

/* Each step needs the last, so the compiler can neither skip nor widen it. */
double kernels_flops(double count)
{
    volatile double seed = 0.5;
    const double factor = seed, term = seed;
    double value = seed;

    for (uint64_t turns = (uint64_t)(count / 2); turns > 0; turns--)
        value = value * factor + term;
    return value > 0 ? count : NAN;
}

static void *map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return memory == MAP_FAILED ? NULL : memory;
}

double kernels_page_faults(double count)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = (size_t)count * page_size;
    void *memory = map(size);
    volatile char *bytes = memory;

    if (!memory)
        return NAN;
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page_size)
        bytes[offset] = 1;
    munmap(memory, size);
    return count;
}

double kernels_cpu_time(double seconds)
{
    double start_s = clock_cpu_s();

    while (clock_cpu_s() - start_s < seconds)
        kernels_flops(1e5);
    return clock_cpu_s() - start_s;
}

static void *touch(void *context)
{
    struct lane *lane = context;

    /* The first to write a page decides whose memory it is in. */
    memset(lane->lines, 1, 2 * lane->line_count * sizeof(line));
    return NULL;
}

/* It stores only to lines that it has loaded, so the traffic is the same with
 * and without write-allocation.
 */
static void *sweep(void *context)
{
    const struct lane *lane = context;
    line *sums = lane->lines;
    const line *terms = sums + lane->line_count;

    for (int round = 0; round < SWEEPS; round++) {
        for (size_t i = 0, count = lane->line_count; i < count; i++)
            sums[i] += terms[i];
        __asm__ volatile("" : : : "memory");
    }
    return NULL;
}

static int start_lane(struct lane *lane, void *(*work)(void *))
{
    cpu_set_t cpus[CPU_LIST_MAX / CPU_SETSIZE] = {0};
    pthread_attr_t attributes;
    int result;

    CPU_SET_S((size_t)lane->cpu, sizeof(cpus), cpus);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof(cpus), cpus);
    result = pthread_create(&lane->thread, &attributes, work, lane);
    pthread_attr_destroy(&attributes);
    return result == 0 ? 0 : -1;
}

static int run_lanes(struct stream *stream, void *(*work)(void *))
{
    size_t started = 0;

    while (started < stream->lane_count
           && start_lane(&stream->lanes[started], work) == 0)
        started++;
    for (size_t i = 0; i < started; i++)
        pthread_join(stream->lanes[i].thread, NULL);
    return started == stream->lane_count ? 0 : -1;
}

struct stream *stream_create(const struct cpu_list *cpus)
{
    size_t count = cpu_list_count(cpus);
    struct stream *stream =
        count ? calloc(1, sizeof(*stream) + count * sizeof(struct lane)) : NULL;
    size_t bytes = BYTES_PER_CPU_MIN;

    if (!stream)
        return NULL;
    if (count * bytes < BYTES_IN_ALL_MIN)
        bytes = BYTES_IN_ALL_MIN / count;
    for (int cpu = -1; (cpu = cpu_list_next(cpus, cpu)) >= 0;) {
        struct lane lane = {.cpu = cpu, .line_count = bytes / 2 / sizeof(line)};

        lane.lines = map(2 * lane.line_count * sizeof(line));
        if (lane.lines)
            stream->lanes[stream->lane_count++] = lane;
    }
    if (stream->lane_count == count && run_lanes(stream, touch) == 0)
        return stream;
    stream_destroy(stream);
    return NULL;
}

void stream_destroy(struct stream *stream)
{
    for (size_t i = 0; i < stream->lane_count; i++)
        munmap(stream->lanes[i].lines,
               2 * stream->lanes[i].line_count * sizeof(line));
    free(stream);
}

double stream_run(struct stream *stream)
{
    size_t line_count = stream->lane_count * stream->lanes[0].line_count;

    return run_lanes(stream, sweep) == 0
               ? (double)(2 * line_count * sizeof(line) * SWEEPS)
               : NAN;
}
