/* Phases and records. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "joulemark.h"
#include "tests/unit/scene.h"

#define THREADS (JM_SEGMENT_THREADS_MAX + 8)
#define CALLS_PER_THREAD 5000
#define POLLS 200000

static pthread_barrier_t barrier;

static void call_b(void)
{
    make_call(1, NULL);
}

static void nest(void)
{
    char name[] = "inner";

    start_mpi();
    make_call(0, call_b);
    for (int i = 0; i < 3; i++) {
        joulemark_phase_begin("outer");
        joulemark_phase_begin(name);
        make_call(0, NULL);
        usleep(1000);
        joulemark_phase_end("inner");
        joulemark_phase_end("outer");
    }
    joulemark_phase_begin(name);
    name[0] = 'X';
    joulemark_phase_end("inner");
}

static void phases_nest_and_hold_their_calls(void **state)
{
    const struct decoded *decoded = play(nest);

    (void)state;
    assert_int_equal(decoded->rank->flags, 0);
    assert_int_equal(decoded->phase_count, 3);
    assert_int_equal(decoded_phase("outer/inner")->count, 3);
    assert_int_equal(decoded_phase("inner")->count, 1);
    assert_true(decoded_phase("outer/inner")->time_s > 0.0029);
    assert_true(decoded_phase("outer")->time_s
                >= decoded_phase("outer/inner")->time_s);
    assert_int_equal(decoded->call_count, 2);
    assert_int_equal(decoded_call("", "a")->count, 1);
    assert_int_equal(decoded_call("outer/inner", "a")->bytes, 24);
}

static void sleep_in_a_phase(void)
{
    joulemark_phase_begin("sleep");
    usleep(50000);
    joulemark_phase_end("sleep");
    usleep(50000);
}

static void either_clock_gives_seconds(void **state)
{
    (void)state;
    for (int trusted = 0; trusted <= 1; trusted++) {
        uint64_t start_ns = jm_segment_monotonic_ns();
        double most_s;

        cycles_are_trusted = trusted;
        play(sleep_in_a_phase);
        most_s = (double)(jm_segment_monotonic_ns() - start_ns) * 1e-9 - 0.05;
        assert_true(decoded_phase("sleep")->time_s > 0.05 * 0.99);
        assert_true(decoded_phase("sleep")->time_s < most_s * 1.01);
    }
}

static void mismatch(void)
{
    joulemark_phase_end("never begun");
    joulemark_phase_begin("outer");
    joulemark_phase_begin("forgotten");
    joulemark_phase_end("misspelt");
    joulemark_phase_begin(NULL);
    joulemark_phase_end("");
    joulemark_phase_end("outer");
    joulemark_phase_begin("next");
    joulemark_phase_end("next");
}

static void leave_open(void)
{
    joulemark_phase_begin("open");
}

static void unbalanced_marks_are_flagged(void **state)
{
    const struct decoded *decoded = play(mismatch);

    (void)state;
    assert_int_equal(decoded->rank->flags, JM_RANK_UNBALANCED_PHASES);
    assert_int_equal(decoded->rank->last_phase, JM_NONE);
    assert_int_equal(decoded_phase("outer/forgotten/(unnamed)")->count, 1);
    assert_int_equal(decoded_phase("next")->count, 1);
    decoded = play(leave_open);
    assert_int_equal(decoded->rank->flags, JM_RANK_UNBALANCED_PHASES);
    assert_true(decoded_phase("open")->time_s > 0);
}

static void mark_numbered(int count, int width)
{
    char name[1024];

    joulemark_phase_begin("loop");
    start_mpi();
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof(name), "%-*d", width, i);
        joulemark_phase_begin(name);
        for (unsigned call = 0; call < CALL_KINDS; call++)
            make_call(call, NULL);
        joulemark_phase_end(name);
    }
    joulemark_phase_end("loop");
}

static void mark_many(void)
{
    mark_numbered(3000, 1);
}

static void mark_long_names(void)
{
    mark_numbered(3000, 1000);
}

static uint64_t total_calls(const struct decoded *decoded)
{
    uint64_t count = 0;

    for (size_t i = 0; i < decoded->call_count; i++)
        count += decoded->calls[i].count;
    return count;
}

static void full_tables_lose_no_count(void **state)
{
    void (*const scenes[])(void) = {mark_many, mark_long_names};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        const struct decoded *decoded = play(scenes[i]);
        uint64_t visits = 0;
        struct stat status;

        for (size_t row = 0; row < decoded->phase_count; row++)
            visits += decoded->phases[row].count;
        assert_int_equal(decoded->rank->flags, JM_RANK_TABLE_FULL);
        assert_int_equal(visits, 1 + 3000);
        assert_true(decoded_phase("loop/(other)")->count > 0);
        assert_int_equal(total_calls(decoded), 3000 * CALL_KINDS);
        assert_int_equal(fstat(segment_fd, &status), 0);
        assert_true(status.st_blocks * 512 < 700 * 1024);
    }
}

static void recurse(void)
{
    for (int i = 0; i < 5000; i++)
        joulemark_phase_begin("deeper");
    for (int i = 0; i < 5000; i++)
        joulemark_phase_end("deeper");
    joulemark_phase_begin("after");
    joulemark_phase_end("after");
}

static void recursion_leaves_room(void **state)
{
    (void)state;
    assert_int_equal(play(recurse)->rank->flags, JM_RANK_TABLE_FULL);
    assert_int_equal(decoded_phase("after")->count, 1);
}

static void *call_in_team(void *unused)
{
    joulemark_phase_begin("team");
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < CALLS_PER_THREAD; i++)
        make_call(0, NULL);
    pthread_barrier_wait(&barrier);
    joulemark_phase_end("team");
    return unused;
}

static void run_team(unsigned size)
{
    pthread_t threads[THREADS];

    pthread_barrier_init(&barrier, NULL, size);
    for (unsigned i = 0; i < size; i++)
        pthread_create(&threads[i], NULL, call_in_team, NULL);
    for (unsigned i = 0; i < size; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&barrier);
}

static void one_large_team(void)
{
    start_mpi();
    run_team(THREADS);
}

static void many_small_teams(void)
{
    start_mpi();
    for (int i = 0; i < THREADS; i++)
        run_team(2);
}

static void threads_are_counted_exactly(void **state)
{
    const struct decoded *decoded = play(one_large_team);

    (void)state;
    assert_int_equal(decoded->rank->flags, JM_RANK_TABLE_FULL);
    assert_int_equal(total_calls(decoded), THREADS * CALLS_PER_THREAD);
    assert_int_equal(decoded_phase("team")->count, 1);
    assert_int_equal(play(many_small_teams)->rank->flags, 0);
    assert_int_equal(decoded_call("team", "a")->count,
                     2 * THREADS * CALLS_PER_THREAD);
}

static void poll_often(void)
{
    unsigned timed_count = 0;

    start_mpi();
    for (int i = 0; i < POLLS + 10; i++) {
        struct jm_counter_record *record = call_enter(i >= POLLS, CALL_FRAME);

        if (!call_skips_poll(record, JM_NONE)) {
            call_start(JM_NONE);
            call_stop_poll(record);
            timed_count++;
        }
        call_leave(0);
    }
    /* A poll that lost the CPU makes all look slow, and so worth timing. */
    if ((timed_count > POLLS / 4
         && rank_segment->records[1].ticks
                < 4ULL * POLLS * (rank_segment->header.clock_read_ticks + 1))
        || timed_count + rank_segment->records[1].untimed_count < POLLS * 0.999)
        exit(1);
}

static void polls_are_all_counted_and_few_timed(void **state)
{
    (void)state;
    play(poll_often);
    assert_int_equal(decoded_call("startup", "a")->count, POLLS);
    assert_int_equal(decoded_call("startup", "a")->time_quality,
                     JM_QUALITY_ESTIMATED);
    assert_int_equal(decoded_call("startup", "b")->time_quality,
                     JM_QUALITY_MEASURED);
}

static jmp_buf escape;

static void jump_out(void)
{
    longjmp(escape, 1);
}

static void leave_a_call_by_longjmp(void)
{
    start_mpi();
    if (!setjmp(escape))
        make_call(0, jump_out);
    make_call(1, call_b);
    make_call(1, NULL);
    _exit(0); /* and keeps the last call from being a jump */
}

static void counting_goes_on_after_longjmp(void **state)
{
    (void)state;
    play(leave_a_call_by_longjmp);
    assert_int_equal(decoded_call("startup", "a")->count, 1);
    assert_int_equal(decoded_call("startup", "b")->count, 2);
}

static pid_t forked;

static void fork_inside(void)
{
    forked = fork();
}

static void fork_in_a_call(void)
{
    int status;

    start_mpi();
    joulemark_phase_begin("parent");
    make_call(0, fork_inside);
    if (forked == 0) {
        joulemark_phase_begin("child");
        call_b();
        return;
    }
    if (waitpid(forked, &status, 0) != forked || status != 0)
        exit(1);
    joulemark_phase_end("parent");
}

static void forked_child_writes_nothing(void **state)
{
    const struct decoded *decoded = play(fork_in_a_call);

    (void)state;
    assert_int_equal(decoded->rank->flags, 0);
    assert_int_equal(decoded->phase_count, 1);
    assert_int_equal(decoded->call_count, 1);
    assert_int_equal(decoded_call("parent", "a")->bytes, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phases_nest_and_hold_their_calls),
        cmocka_unit_test(either_clock_gives_seconds),
        cmocka_unit_test(unbalanced_marks_are_flagged),
        cmocka_unit_test(full_tables_lose_no_count),
        cmocka_unit_test(recursion_leaves_room),
        cmocka_unit_test(threads_are_counted_exactly),
        cmocka_unit_test(polls_are_all_counted_and_few_timed),
        cmocka_unit_test(counting_goes_on_after_longjmp),
        cmocka_unit_test(forked_child_writes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
