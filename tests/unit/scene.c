#include "tests/unit/scene.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "pmpi/attach.h"
#include "pmpi/join.h"
#include "pmpi/kernel.h"

static const struct call_description calls[CALL_KINDS] = {
    {"a"}, {"b"}, {"c"}, {"d"}, {"e"}, {"f"}, {"g"}, {"h"}};

int segment_fd = -1;
bool cycles_are_trusted = true;
int counter_fd = -1;
bool kernel_sandboxed;

bool kernel_trusts_cycles(void)
{
    return cycles_are_trusted;
}

struct jm_segment *join_collector(struct join_counters *counters)
{
    *counters = (struct join_counters){counter_fd >= 0, {counter_fd}};
    return mmap(NULL, sizeof(struct jm_segment), PROT_READ | PROT_WRITE,
                MAP_SHARED, segment_fd, 0);
}

const struct decoded *play(void (*scene)(void))
{
    int status;
    pid_t child;

    if (segment_fd >= 0)
        close(segment_fd);
    segment_fd = segment_create();
    fflush(NULL);
    child = fork();
    if (child == 0) {
        scene();
        exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    return decode_segment(segment_fd, 1000, 0);
}

void start_mpi(void)
{
    attach();
    call_enable(calls, CALL_KINDS);
}

void make_call(unsigned call, void (*inside)(void))
{
    struct jm_counter_record *record = call_enter(call, CALL_FRAME);

    if (!record)
        return;
    call_start(JM_NONE);
    if (inside)
        inside();
    call_stop(record);
    call_add(record, &record->bytes, 8);
    call_leave(0);
}
