#include "spank/collector/profile/rings.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/array.h"
#include "spank/system/loop.h"

/* Enough for the mappings of a program with some hundred libraries. */
#define RING_BYTES 65536
#define RECORD_BYTES_MAX 8192

/* The bits are those of asm/perf_regs.h. A function that calls no other has its
 * return address in a register, or else at the top of the stack.
 */
#if defined __x86_64__
#define USER_REGISTERS (1ULL << 8)
#define USER_STACK_BYTES (RING_CALLER_WORDS * sizeof(uint64_t))
#elif defined __aarch64__
#define USER_REGISTERS (1ULL << 30 | 1ULL << 32)
#define USER_STACK_BYTES 0
#else
#error "name this processor's program counter and return address"
#endif

struct sample_record {
    uint32_t pid, tid;
    uint64_t time_ns;
    uint64_t abi; /* 0 for a thread of the kernel, and then nothing follows */
#if defined __x86_64__
    uint64_t address, stack_bytes, callers[RING_CALLER_WORDS];
#else
    uint64_t callers[RING_CALLER_WORDS], address;
#endif
};

struct map_record {
    uint32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct task_record {
    uint32_t pid, parent, tid, parent_tid;
};

/* A followed task's event hangs up when the task ends. So the buffer belongs to
 * an event of our own that counts nothing, and the others write into it.
 */
struct ring {
    struct loop_source source;
    struct perf_event_mmap_page *page; /* NULL until the CPU is followed */
    bool follows_all;
};

struct rings {
    uint64_t period_ns;
    bool excludes_kernel;
    void (*on_filling)(void *);
    void *context;
    struct array fds;    /* int */
    struct array events; /* struct ring_event: of the drain under way */
    bool needs_order;
    int cpu_count;
    struct ring rings[];
};

static size_t mapped_bytes(void)
{
    size_t page_bytes = (size_t)getpagesize();

    return page_bytes + MAX((size_t)RING_BYTES, page_bytes);
}

struct rings *rings_create(uint64_t period_ns, void (*on_filling)(void *),
                           void *context)
{
    int cpu_count = (int)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
    struct rings *rings =
        calloc(1, sizeof(*rings) + (size_t)cpu_count * sizeof(struct ring));

    if (rings) {
        rings->period_ns = period_ns;
        rings->on_filling = on_filling;
        rings->context = context;
        rings->cpu_count = cpu_count;
    }
    return rings;
}

void rings_destroy(struct rings *rings)
{
    if (!rings)
        return;
    for (size_t i = 0; i < rings->fds.count; i++)
        close(((int *)rings->fds.items)[i]);
    for (int cpu = 0; cpu < rings->cpu_count; cpu++) {
        struct ring *ring = &rings->rings[cpu];

        if (!ring->page)
            continue;
        loop_remove(&ring->source);
        munmap(ring->page, mapped_bytes());
        close(ring->source.fd);
    }
    array_release(&rings->fds);
    array_release(&rings->events);
    free(rings);
}

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
    attr->size = sizeof(*attr);
    attr->type = PERF_TYPE_SOFTWARE;
    attr->exclude_hv = attr->use_clockid = true;
    attr->clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

static int close_and_fail(int fd)
{
    int saved_errno = errno;

    close(fd);
    errno = saved_errno;
    return -1;
}

static int open_ring(struct rings *rings, int cpu)
{
    struct perf_event_attr attr = {.config = PERF_COUNT_SW_DUMMY,
                                   .disabled = true,
                                   .exclude_kernel = true,
                                   .watermark = true,
                                   .wakeup_watermark = RING_BYTES / 4};
    struct ring *ring = &rings->rings[cpu];
    int fd = open_event(&attr, 0, cpu);
    void *page;

    if (fd < 0)
        return -1;
    page =
        mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return close_and_fail(fd);
    ring->page = page;
    ring->source = (struct loop_source){fd, rings->on_filling, rings->context};
    return loop_add(&ring->source);
}

/* A pid of -1 stands for all processes. */
static int follow(struct rings *rings, pid_t pid, int cpu)
{
    struct perf_event_attr attr = {
        .config =
            rings->period_ns ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = rings->period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME
                       | PERF_SAMPLE_REGS_USER
                       | (USER_STACK_BYTES ? PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = USER_REGISTERS,
        .sample_stack_user = USER_STACK_BYTES,
        .sample_id_all = true,
        .inherit = pid > 0,
        .disabled = pid > 0,
        .enable_on_exec = pid > 0,
        .exclude_idle = true,
        .exclude_kernel = rings->excludes_kernel,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
    };
    struct ring *ring = &rings->rings[cpu];
    int fd = open_event(&attr, pid, cpu);

    /* Most kernels let a user sample only user mode. */
    if (fd < 0 && errno == EACCES && pid > 0 && !attr.exclude_kernel) {
        attr.exclude_kernel = rings->excludes_kernel = true;
        fd = open_event(&attr, pid, cpu);
    }
    if (fd < 0)
        return errno == ENODEV ? 0 : -1; /* The CPU is offline. */
    if ((!ring->page && open_ring(rings, cpu) < 0)
        || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->source.fd) < 0
        || !array_append(&rings->fds, &fd, sizeof(fd), 1))
        return close_and_fail(fd);
    return 0;
}

int rings_follow_process(struct rings *rings, pid_t pid)
{
    for (int cpu = 0; cpu < rings->cpu_count; cpu++)
        if (!rings->rings[cpu].follows_all && follow(rings, pid, cpu) < 0)
            return -1;
    return 0;
}

int rings_follow_cpus(struct rings *rings, const struct cpu_list *cpus)
{
    for (int cpu = cpu_list_next(cpus, -1); cpu >= 0 && cpu < rings->cpu_count;
         cpu = cpu_list_next(cpus, cpu)) {
        if (!rings->rings[cpu].follows_all && follow(rings, -1, cpu) < 0)
            return -1;
        rings->rings[cpu].follows_all = true;
    }
    return 0;
}

static struct ring_map *copy_map(const struct map_record *record)
{
    size_t path_bytes = strlen(record->path) + 1;
    struct ring_map *map = malloc(sizeof(*map) + path_bytes);

    if (map) {
        *map = (struct ring_map){record->start, record->size, record->offset,
                                 record->inode, record->generation};
        memcpy(map->path, record->path, path_bytes);
    }
    return map;
}

/* Returns whether the record is of any use. */
static bool decode(const struct perf_event_header *header, int cpu,
                   struct ring_event *event)
{
    const struct sample_record *sample = (const void *)(header + 1);
    const struct task_record *task = (const void *)(header + 1);

    event->pid = (pid_t)task->pid;
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        if (header->size < sizeof(*header) + sizeof(*sample))
            return false;
        event->type = RING_SAMPLE;
        event->sample = (struct ring_sample){
            .address = sample->address,
            .tid = (pid_t)sample->tid,
            .cpu = (int16_t)cpu,
            .in_kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK)
                         != PERF_RECORD_MISC_USER};
        memcpy(event->sample.callers, sample->callers, sizeof(sample->callers));
        return true;
    case PERF_RECORD_MMAP2:
        event->type = RING_MAP;
        event->map = copy_map((const void *)(header + 1));
        return event->map != NULL;
    case PERF_RECORD_FORK:
        event->type = RING_FORK;
        event->parent = (pid_t)task->parent;
        return task->pid == task->tid;
    case PERF_RECORD_EXIT:
        event->type = RING_EXIT;
        return task->pid == task->tid;
    case PERF_RECORD_COMM:
        event->type = RING_EXEC;
        return header->misc & PERF_RECORD_MISC_COMM_EXEC;
    default:
        event->type = RING_LOST;
        return header->type == PERF_RECORD_LOST;
    }
}

/* All records but samples end with their time. */
static uint64_t time_of(const struct perf_event_header *header)
{
    const uint64_t *words = (const void *)header;

    return header->type == PERF_RECORD_SAMPLE
               ? ((const struct sample_record *)(words + 1))->time_ns
               : words[header->size / sizeof(*words) - 1];
}

/* A record that wraps around the buffer's end is put together in a copy. */
static const struct perf_event_header *
record_at(const struct perf_event_mmap_page *page, uint64_t position)
{
    static uint64_t copy[RECORD_BYTES_MAX / sizeof(uint64_t)];
    const char *data = (const char *)page + page->data_offset;
    size_t offset = position & (page->data_size - 1);
    size_t room = page->data_size - offset;
    const struct perf_event_header *header = (const void *)(data + offset);

    if (header->size <= room)
        return header;
    if (header->size > sizeof(copy))
        return NULL;
    memcpy(copy, header, room);
    memcpy((char *)copy + room, data, header->size - room);
    return (const void *)copy;
}

static void read_ring(struct rings *rings, int cpu, uint64_t until_ns)
{
    struct perf_event_mmap_page *page = rings->rings[cpu].page;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = page->data_tail;

    while (tail < head) {
        const struct perf_event_header *header = record_at(page, tail);
        struct ring_event event;

        if (!header) {
            tail = head;
            break;
        }
        event.time_ns = time_of(header);
        if (event.time_ns > until_ns)
            break;
        tail += header->size;
        if (!decode(header, cpu, &event))
            continue;
        rings->needs_order |= event.type != RING_SAMPLE;
        if (!array_append(&rings->events, &event, sizeof(event), 1)
            && event.type == RING_MAP)
            free(event.map);
    }
    __atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

static int compare_times(const void *left, const void *right)
{
    const struct ring_event *a = left, *b = right;

    return ARRAY_ORDER(a->time_ns, b->time_ns);
}

void rings_drain(struct rings *rings, uint64_t until_ns,
                 void (*take)(void *context, const struct ring_event *event))
{
    rings->events.count = 0;
    rings->needs_order = false;
    for (int cpu = 0; cpu < rings->cpu_count; cpu++)
        if (rings->rings[cpu].page)
            read_ring(rings, cpu, until_ns);
    if (rings->needs_order)
        array_sort(&rings->events, sizeof(struct ring_event), compare_times);
    for (size_t i = 0; i < rings->events.count; i++) {
        struct ring_event *event = (struct ring_event *)rings->events.items + i;

        take(rings->context, event);
        if (event->type == RING_MAP)
            free(event->map);
    }
}
