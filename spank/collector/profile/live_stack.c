#include "spank/collector/profile/live_stack.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/text_file.h"
#include "spank/system/process.h"

#define SAMPLE_PERIOD_NS 10000
#define SAMPLE_STACK_BYTES 61440
#define RING_BYTES 65536
/* A thread may fall asleep while we wait for its sample. */
#define TRIES_MAX 40
#define TRY_MS 50

/* The bits of asm/perf_regs.h, and each one's number in DWARF. */
#if defined __x86_64__
#define SAMPLED_REGISTERS 0xff01ffULL
#define SAMPLED_COUNT 17
#define SAMPLED_PROGRAM_COUNTER 8
static const unsigned char dwarf_numbers[SAMPLED_COUNT] = {
    0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
#define DWARF_NUMBER(i) dwarf_numbers[i]
#else
#define SAMPLED_REGISTERS 0x1ffffffffULL
#define SAMPLED_COUNT 33
#define SAMPLED_PROGRAM_COUNTER 32
#define DWARF_NUMBER(i) (i)
#endif

struct sample {
    struct perf_event_header header;
    uint64_t abi;
    uint64_t registers[SAMPLED_COUNT];
    uint64_t room_bytes;
    unsigned char stack[SAMPLE_STACK_BYTES];
    uint64_t stack_bytes;
};

/* The kernel gives the files of a process that has changed its user to root. */
static bool is_debuggable_by(int process_fd, uid_t uid)
{
    struct process_status status;
    struct stat memory;

    return process_read_status(process_fd, &status) == 0 && status.uid == uid
           && fstatat(process_fd, "mem", &memory, 0) == 0
           && memory.st_uid == uid;
}

/* For a thread that sleeps, this file ends with its stack pointer and its
 * program counter.
 */
static bool copy_sleeping(int process_fd, struct jm_stack_copy *copy)
{
    char text[256], *last, *before_last;
    ssize_t size;
    int fd;

    if (text_file_read(process_fd, "syscall", text, sizeof(text)) < 0
        || !(last = strrchr(text, ' '))
        || !(before_last = memrchr(text, ' ', (size_t)(last - text)))
        || (fd = openat(process_fd, "mem", O_RDONLY | O_CLOEXEC)) < 0)
        return false;
    copy->program_counter = strtoull(last, NULL, 16);
    copy->registers[JM_STACK_POINTER] = strtoull(before_last, NULL, 16);
    size = pread(fd, copy->bytes, sizeof(copy->bytes),
                 (off_t)copy->registers[JM_STACK_POINTER]);
    close(fd);
    copy->size = size > 0 ? (uint64_t)size : 0;
    return size > 0;
}

static bool take_sample(const struct sample *sample, struct jm_stack_copy *copy)
{
    if (sample->header.type != PERF_RECORD_SAMPLE
        || sample->header.size != sizeof(*sample)
        || sample->stack_bytes > sizeof(sample->stack))
        return false;
    for (size_t i = 0; i < SAMPLED_COUNT; i++)
        if (DWARF_NUMBER(i) < JM_STACK_REGISTERS)
            copy->registers[DWARF_NUMBER(i)] = sample->registers[i];
    copy->program_counter = sample->registers[SAMPLED_PROGRAM_COUNTER];
    copy->size = sample->stack_bytes;
    memcpy(copy->bytes, sample->stack, copy->size);
    return copy->size > 0;
}

/* The event takes one sample, and then turns itself off. */
static int open_event(pid_t pid)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLE_PERIOD_NS,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = SAMPLED_REGISTERS,
        .sample_stack_user = SAMPLE_STACK_BYTES,
        .wakeup_events = 1,
        .disabled = true,
        .exclude_kernel = geteuid() != 0,
        .exclude_hv = true,
    };

    return (int)syscall(SYS_perf_event_open, &attr, pid, -1, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

static bool copy_running(int process_fd, pid_t pid, struct jm_stack_copy *copy)
{
    size_t page_bytes = (size_t)getpagesize();
    struct pollfd event = {.fd = open_event(pid), .events = POLLIN};
    char *ring = mmap(NULL, page_bytes + RING_BYTES, PROT_READ | PROT_WRITE,
                      MAP_SHARED, event.fd, 0);
    bool has_copy = false;

    if (ring != MAP_FAILED) {
        ioctl(event.fd, PERF_EVENT_IOC_REFRESH, 1);
        for (int i = 0; i < TRIES_MAX && !has_copy; i++)
            has_copy = poll(&event, 1, TRY_MS) > 0
                           ? take_sample((void *)(ring + page_bytes), copy)
                           : copy_sleeping(process_fd, copy);
        munmap(ring, page_bytes + RING_BYTES);
    }
    if (event.fd >= 0)
        close(event.fd);
    return has_copy;
}

/* The descriptor names one process for good. So if that is still the user's
 * afterwards, the pid was not given to another meanwhile.
 */
int live_stack_copy(pid_t pid, uid_t uid, struct jm_stack_copy *copy)
{
    int process_fd = process_open(pid);
    bool has_copy;

    memset(copy, 0, sizeof(*copy));
    if (process_fd < 0)
        return -1;
    has_copy = is_debuggable_by(process_fd, uid)
               && (copy_sleeping(process_fd, copy)
                   || copy_running(process_fd, pid, copy))
               && is_debuggable_by(process_fd, uid);
    close(process_fd);
    if (has_copy)
        return 0;
    memset(copy, 0, sizeof(*copy));
    return -1;
}
