/* Automatic phases, the timeline, phases' counters and the table of peers. */
#include <linux/perf_event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#include "pmpi/automatic.h"
#include "pmpi/phase.h"
#include "pmpi/traffic.h"
#include "tests/unit/scene.h"

#define WORLD_SIZE 1000
#define SPIN_NS 100000000

static double total_s(const struct decoded *decoded)
{
    double sum_s = 0;

    for (size_t i = 0; i < decoded->phase_count; i++)
        sum_s += decoded->phases[i].time_s;
    return sum_s;
}

static void start_and_finish(void (*middle)(void))
{
    start_mpi();
    automatic_end_startup();
    middle();
    rank_segment->header.end_ticks = rank_ticks();
    automatic_end_shutdown(rank_segment->header.end_ticks);
    rank_set_flag(JM_RANK_FINALIZED);
}

static void cut_at_many_places(void)
{
    for (word offset = 1; offset <= 300; offset++) {
        make_call(0, NULL);
        automatic_end_phase((word)cut_at_many_places + offset, rank_ticks());
    }
}

static void run_with_many_places(void)
{
    start_and_finish(cut_at_many_places);
}

static void places_past_the_limit_go_to_other(void **state)
{
    const struct decoded *decoded = play(run_with_many_places);
    double run_s = decoded->rank->end_time_s - decoded->rank->start_time_s;

    (void)state;
    assert_true(decoded->rank->flags & JM_RANK_TABLE_FULL);
    assert_int_equal(decoded_call("cut_at_many_places+0x1", "a")->count, 1);
    assert_int_equal(decoded_phase(JM_SEGMENT_OTHER)->count, 300 - 256);
    assert_int_equal(decoded_call(JM_SEGMENT_OTHER, "a")->bytes,
                     8 * (300 - 256));
    assert_float_equal(total_s(decoded), run_s, 0.001 * run_s + 1e-6);
}

static void cut_then_mark(void)
{
    cut_at_many_places();
    joulemark_phase_begin("own");
    make_call(0, NULL);
    automatic_end_phase((word)cut_then_mark, rank_ticks());
    joulemark_phase_end("own");
}

static void run_with_a_late_mark(void)
{
    start_and_finish(cut_then_mark);
}

static void one_mark_voids_the_automatic_phases(void **state)
{
    const struct decoded *decoded = play(run_with_a_late_mark);

    (void)state;
    assert_int_equal(decoded->phase_count, 1);
    assert_int_equal(decoded_call("own", "a")->count, 1);
    assert_int_equal(decoded_call("", "a")->count, 300);
}

static void mark(const char *name, void (*inside)(void))
{
    joulemark_phase_begin(name);
    if (inside)
        inside();
    joulemark_phase_end(name);
}

static void flicker(void)
{
    for (int i = 0; i < 20000; i++)
        mark("brief", NULL);
}

static void doze(void)
{
    usleep(100000);
}

static void flicker_around_a_long_phase(void)
{
    mark("before", flicker);
    mark("long", doze);
    mark("after", flicker);
}

static double shown_s(const struct decoded *decoded, const char *path)
{
    double sum_s = 0;

    assert_in_range(decoded->span_count, 2, JM_SEGMENT_SPANS_MAX + 1);
    for (size_t i = 0; i < decoded->span_count; i++) {
        if (&decoded->phases[decoded->spans[i].phase] == decoded_phase(path))
            sum_s += decoded->spans[i].duration_s;
    }
    return sum_s;
}

static void full_timeline_keeps_its_long_phase(void **state)
{
    const struct decoded *decoded = play(flicker_around_a_long_phase);

    (void)state;
    assert_float_equal(shown_s(decoded, "long"), decoded_phase("long")->time_s,
                       total_s(decoded) / 32);
}

static void cut_briefly(void)
{
    for (int i = 0; i < 20000; i++)
        automatic_end_phase((word)cut_briefly + 1 + i % 2, rank_ticks());
}

static void cut_around_a_long_phase(void)
{
    cut_briefly();
    doze();
    automatic_end_phase((word)doze + 1, rank_ticks());
    cut_briefly();
}

static void run_with_a_long_phase(void)
{
    start_and_finish(cut_around_a_long_phase);
}

static void timeline_hears_of_all_automatic_visits(void **state)
{
    const struct decoded *decoded = play(run_with_a_long_phase);

    (void)state;
    assert_float_equal(shown_s(decoded, "doze+0x1"),
                       decoded_phase("doze+0x1")->time_s,
                       total_s(decoded) / 32);
}

static int open_cpu_time(void)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attr),
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .read_format =
            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = true,
    };

    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static void require_perf(void)
{
    int fd = open_cpu_time();

    if (fd < 0)
        skip();
    close(fd);
}

static void spin(void)
{
    struct timespec start, now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec
               - start.tv_nsec
           < SPIN_NS);
}

static void doze_then_spin(void)
{
    mark("doze", doze);
    mark("spin", spin);
}

static void count_in_phases(void)
{
    counter_fd = open_cpu_time();
    mark("outer", doze_then_spin);
    mark("after", flicker);
}

static const struct jm_phase_counter *counter_of(const struct decoded *decoded,
                                                 const char *path)
{
    assert_int_equal(decoded->counter_count, decoded->phase_count);
    return &decoded->counters[decoded_phase(path) - decoded->phases];
}

static void counters_follow_the_phases(void **state)
{
    const struct decoded *decoded;
    double spin_s;

    (void)state;
    require_perf();
    decoded = play(count_in_phases);
    spin_s = counter_of(decoded, "outer/spin")->value;
    assert_true(spin_s > 0.8e-9 * SPIN_NS);
    assert_true(counter_of(decoded, "outer/doze")->value < spin_s / 2);
    assert_true(counter_of(decoded, "outer")->value >= 0.99 * spin_s);
    assert_int_not_equal(counter_of(decoded, "after/brief")->quality,
                         JM_QUALITY_MEASURED);
}

static void reuse_the_descriptor(void)
{
    char text[32] = "the program's own";
    int ends[2];

    counter_fd = open_cpu_time();
    mark("first", NULL);
    if (pipe(ends) < 0 || dup2(ends[0], counter_fd) < 0
        || write(ends[1], text, sizeof(text)) != sizeof(text))
        exit(1);
    close(ends[1]);
    doze_then_spin();
    exit(read(counter_fd, text, sizeof(text)) != sizeof(text));
}

static void a_reused_descriptor_is_left_alone(void **state)
{
    (void)state;
    require_perf();
    assert_int_equal(counter_of(play(reuse_the_descriptor), "spin")->quality,
                     JM_QUALITY_MISSING);
}

/* Two heavy peers come late, by turns, in messages lighter than the first. */
static void send_to_all_then_to_two(void)
{
    struct jm_counter_record *record;

    start_mpi();
    rank_segment->header.world_size = WORLD_SIZE;
    record = call_enter(0, CALL_FRAME);
    for (int peer = 0; peer < WORLD_SIZE; peer++)
        traffic_add_message(record, peer, 64);
    for (int i = 0; i < 4000; i++)
        traffic_add_message(record, i % 2 ? 5 : 517, 7 + i % 2);
    traffic_add_message(record, JM_NONE, 0);
}

static void heavy_peers_stay_and_no_byte_is_lost(void **state)
{
    const struct decoded *decoded = play(send_to_all_then_to_two);
    const struct jm_message_size sizes[] = {
        {0, 1}, {4, 2000}, {8, 2000}, {64, WORLD_SIZE}};
    uint64_t count = 0, bytes = 0;

    (void)state;
    assert_int_equal(decoded->peer_count, JM_SEGMENT_PEERS_MAX + 1);
    assert_int_equal(decoded->peers[0].rank, 5);
    assert_int_equal(decoded->peers[1].rank, 517);
    assert_int_equal(decoded->peers[JM_SEGMENT_PEERS_MAX].rank, JM_NONE);
    for (size_t i = 0; i < decoded->peer_count; i++) {
        count += decoded->peers[i].count;
        bytes += decoded->peers[i].bytes;
    }
    assert_int_equal(count, WORLD_SIZE + 4001);
    assert_int_equal(bytes, decoded_call("startup", "a")->bytes);
    assert_int_equal(decoded->size_count, COUNT_OF(sizes));
    assert_memory_equal(decoded->sizes, sizes, sizeof(sizes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(places_past_the_limit_go_to_other),
        cmocka_unit_test(one_mark_voids_the_automatic_phases),
        cmocka_unit_test(full_timeline_keeps_its_long_phase),
        cmocka_unit_test(timeline_hears_of_all_automatic_visits),
        cmocka_unit_test(counters_follow_the_phases),
        cmocka_unit_test(a_reused_descriptor_is_left_alone),
        cmocka_unit_test(heavy_peers_stay_and_no_byte_is_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
