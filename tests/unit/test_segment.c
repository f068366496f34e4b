/* The decoder, on segments that are planted, damaged or random. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#include "jm/segment.h"
#include "tests/unit/decoded.h"

#define SECOND 1000000000ULL
/* Far more than a loaded machine can come between two readings of the clock. */
#define SLACK_S 50

enum {
    SEND,
    BARRIER
};

static int fd;
static struct jm_segment *segment;

static uint32_t add_text(const char *text)
{
    uint32_t offset = segment->header.text_bytes;

    memcpy(segment->text + offset, text, strlen(text) + 1);
    segment->header.text_bytes += strlen(text) + 1;
    return offset;
}

/* The monotonic clock starts at boot, and the tests need times further back
 * than a new machine has. So they and the decoder see it a day ahead.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);

    if (clock == CLOCK_MONOTONIC)
        now->tv_sec += 86400;
    return result;
}

static uint64_t ago(uint64_t seconds)
{
    return jm_segment_monotonic_ns() - seconds * SECOND;
}

/* Rank 1 of 4, 1,000 s old, with the phases "outer" and "outer/inner". */
static void write_segment(void)
{
    segment->header = (struct jm_segment_header){
        .version = JM_SEGMENT_VERSION,
        .rank = 1,
        .world_size = 4,
        .marks_phases = true,
        .call_count = 2,
        .phase_count = 3,
        .record_count = 4,
        .start_ticks = ago(1000),
        .world_name = "world",
    };
    segment->calls[SEND].name = add_text("MPI_Send");
    segment->calls[BARRIER] = (struct jm_segment_call){
        add_text("MPI_Barrier"),
        JM_SEGMENT_CALL_COLLECTIVE | JM_SEGMENT_CALL_SYNCHRONISES};
    segment->phases[1] =
        (struct jm_segment_phase){0, add_text("outer"), 1, 0, 0};
    segment->phases[2] =
        (struct jm_segment_phase){1, add_text("inner"), 5, 9 * SECOND, 0};
    segment->records[1] =
        (struct jm_counter_record){3, 30, SECOND, 0, 2, SEND, 0};
    segment->records[2] =
        (struct jm_counter_record){4, 40, 2 * SECOND, 0, 2, SEND, 1};
    segment->records[3] = (struct jm_counter_record){6, 0, 0, 0, 1, BARRIER, 0};
}

static int create_segment(void **state)
{
    (void)state;
    fd = segment_create();
    segment =
        mmap(NULL, sizeof(*segment), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return segment == MAP_FAILED ? -1 : 0;
}

static int destroy_segment(void **state)
{
    (void)state;
    munmap(segment, sizeof(*segment));
    return close(fd);
}

static void size_is_sealed(void **state)
{
    (void)state;
    assert_int_equal(ftruncate(fd, 0), -1);
    assert_int_equal(ftruncate(fd, 2 * sizeof(*segment)), -1);
}

static void unwritten_segment_adds_nothing(void **state)
{
    (void)state;
    assert_null(decode_segment(fd, 10, 0)->rank);
    write_segment();
    segment->header.version++;
    assert_null(decode_segment(fd, 10, 0)->rank);
}

static void threads_are_summed(void **state)
{
    const struct decoded *decoded;
    const struct jm_call *send;

    (void)state;
    write_segment();
    decoded = decode_segment(fd, 2000, 0);
    send = decoded_call("outer/inner", "MPI_Send");
    assert_int_equal(send->count, 7);
    assert_int_equal(send->bytes, 70);
    assert_float_equal(send->time_s, 3, 1e-6);
    assert_int_equal(send->time_quality, JM_QUALITY_MEASURED);
    assert_int_equal(decoded_call("outer", "MPI_Barrier")->flags,
                     JM_CALL_SYNCHRONISES);
    assert_float_equal(decoded_phase("outer/inner")->time_s, 9, 1e-6);
    assert_int_equal(decoded->rank->collective_count, 6);
    assert_string_equal(decoded->names[decoded->rank->world_name], "world");
    assert_true(isnan(decoded->rank->in_call_s));
    assert_true(isnan(decoded->rank->peak_rss_bytes));
}

static void what_is_open_counts_until_the_rank_ended(void **state)
{
    const struct decoded *decoded;

    (void)state;
    write_segment();
    segment->header.phase = 1;
    segment->phases[1].entry_ticks = ago(900);
    segment->header.thread_count = 3;
    segment->threads[0] = (struct jm_segment_thread){-(int64_t)ago(800), 1, 2};
    segment->threads[1] = (struct jm_segment_thread){(int64_t)ago(700), 3, 3};
    segment->threads[2] = (struct jm_segment_thread){(int64_t)ago(300), 2, 0};
    decoded = decode_segment(fd, 2000, 200);
    assert_string_equal(decoded->names[decoded->rank->last_call_name],
                        "MPI_Barrier");
    assert_int_equal(decoded->rank->last_peer, 3);
    assert_ptr_equal(&decoded->phases[decoded->rank->last_phase],
                     decoded_phase("outer"));
    assert_float_equal(decoded->rank->in_call_s, 500, SLACK_S);
    assert_float_equal(decoded_call("outer", "MPI_Barrier")->time_s, 500,
                       SLACK_S);
    assert_float_equal(decoded_phase("outer")->time_s, 700, SLACK_S);
}

static void finalize_ends_the_rank(void **state)
{
    const struct jm_rank *rank;

    (void)state;
    write_segment();
    segment->header.flags = JM_RANK_FINALIZED;
    segment->header.end_ticks = segment->header.start_ticks + 400 * SECOND;
    rank = decode_segment(fd, 2000, 0)->rank;
    assert_float_equal((rank->end_time_s - rank->start_time_s), 400, 1e-3);
}

static void estimate_is_no_longer_than_its_phase(void **state)
{
    const struct jm_call *call;

    (void)state;
    write_segment();
    segment->records[2] = (struct jm_counter_record){0};
    segment->records[1].untimed_count = 1;
    segment->records[1].ticks = 20 * SECOND;
    decode_segment(fd, 2000, 0);
    call = decoded_call("outer/inner", "MPI_Send");
    assert_int_equal(call->time_quality, JM_QUALITY_ESTIMATED);
    assert_float_equal(call->time_s, 9, 1e-6);
}

static void cycles_become_seconds(void **state)
{
    uint64_t outer_ns = jm_segment_monotonic_ns();
    uint64_t cycles = jm_segment_cycles();
    double time_s;

    (void)state;
    usleep(50000);
    write_segment();
    segment->phases[2].ticks = jm_segment_cycles() - cycles;
    outer_ns = jm_segment_monotonic_ns() - outer_ns;
    segment->header.clock = JM_SEGMENT_CLOCK_CYCLES;
    segment->header.start_ticks = cycles - segment->phases[2].ticks;
    decode_segment(fd, 2000, 0);
    time_s = decoded_phase("outer/inner")->time_s;
    assert_true(time_s > 0.05 * 0.99 && time_s < outer_ns * 1e-9 * 1.01);
}

/* Small numbers pass the first checks, and so reach the later ones. */
static uint32_t random_word(unsigned short seed[3])
{
    static const uint32_t limits[] = {2, 8, 600, 7000, 70000, UINT32_MAX};
    uint32_t limit = limits[nrand48(seed) % 6];

    return (uint32_t)jrand48(seed) % limit;
}

static void random_segments_give_valid_records(void **state)
{
    unsigned short seed[3] = {1, 2, 3};
    size_t call_count = 0;

    (void)state;
    for (int round = 0; round < 60; round++) {
        for (size_t at = 0; at < sizeof(*segment); at += sizeof(uint32_t)) {
            uint32_t word = random_word(seed);

            memcpy((char *)segment + at, &word, sizeof(word));
        }
        if (round % 4 == 0)
            memset(segment->text, 'x', sizeof(segment->text));
        segment->header.version = JM_SEGMENT_VERSION;
        segment->header.marks_phases = round % 2;
        segment->header.counter_count = 1;
        call_count += decode_segment(fd, 2000, 1)->call_count;
    }
    assert_true(call_count > 0);
}

static void damaged_segments_give_valid_records(void **state)
{
    unsigned short seed[3] = {4, 5, 6};
    char *const targets[] = {(char *)&segment->header.clock,
                             (char *)segment->threads, (char *)segment->calls,
                             (char *)&segment->phases[1],
                             (char *)&segment->records[1]};

    (void)state;
    for (int round = 0; round < 2000; round++) {
        write_segment();
        segment->header.thread_count = 1;
        segment->threads[0] = (struct jm_segment_thread){(int64_t)ago(1), 1, 0};
        for (int i = 0; i < 4; i++) {
            uint32_t word = random_word(seed);
            char *target = targets[nrand48(seed) % 5];

            memcpy(target + nrand48(seed) % 16 * sizeof(word), &word,
                   sizeof(word));
        }
        assert_non_null(decode_segment(fd, 2000, 0)->rank);
    }
}

static void segment_of_ones_gives_valid_records(void **state)
{
    (void)state;
    memset(segment, 0xff, sizeof(*segment));
    segment->header.version = JM_SEGMENT_VERSION;
    assert_int_equal(decode_segment(fd, 2000, 0)->call_count, 0);
}

#define TEST(name)                                                             \
    cmocka_unit_test_setup_teardown(name, create_segment, destroy_segment)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(size_is_sealed),
        TEST(unwritten_segment_adds_nothing),
        TEST(threads_are_summed),
        TEST(what_is_open_counts_until_the_rank_ended),
        TEST(finalize_ends_the_rank),
        TEST(estimate_is_no_longer_than_its_phase),
        TEST(cycles_become_seconds),
        TEST(random_segments_give_valid_records),
        TEST(damaged_segments_give_valid_records),
        TEST(segment_of_ones_gives_valid_records),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
