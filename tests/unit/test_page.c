/* The decoder, on pages written by hand and at random. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "jm/rank_page.h"
#include "tests/unit/decoded.h"

#define SECOND 1000000000ULL
/* Far more than a loaded machine can come between two readings of the clock. */
#define SLACK_S 50

enum {
    SEND,
    BARRIER
};

static int fd;
static struct jm_page *page;

static uint32_t add_text(const char *text)
{
    uint32_t offset = page->header.text_bytes;

    memcpy(page->text + offset, text, strlen(text) + 1);
    page->header.text_bytes += strlen(text) + 1;
    return offset;
}

static uint64_t ago(uint64_t seconds)
{
    return jm_page_monotonic_ns() - seconds * SECOND;
}

/* Rank 1 of 4, 1,000 s old, with the phases "outer" and "outer/inner". */
static void write_page(void)
{
    page->header = (struct jm_page_header){
        .version = JM_PAGE_VERSION,
        .rank = 1,
        .world_size = 4,
        .marks_phases = true,
        .call_count = 2,
        .phase_count = 3,
        .cell_count = 4,
        .start_ticks = ago(1000),
        .world_name = "world",
    };
    page->calls[SEND].name = add_text("MPI_Send");
    page->calls[BARRIER] = (struct jm_page_call){
        add_text("MPI_Barrier"),
        JM_PAGE_CALL_COLLECTIVE | JM_PAGE_CALL_SYNCHRONISES};
    page->phases[1] = (struct jm_page_phase){0, add_text("outer"), 1, 0, 0};
    page->phases[2] =
        (struct jm_page_phase){1, add_text("inner"), 5, 9 * SECOND, 0};
    page->cells[1] = (struct jm_page_cell){3, 30, SECOND, 0, 2, SEND, 0};
    page->cells[2] = (struct jm_page_cell){4, 40, 2 * SECOND, 0, 2, SEND, 1};
    page->cells[3] = (struct jm_page_cell){6, 0, 0, 0, 1, BARRIER, 0};
}

static int create_page(void **state)
{
    (void)state;
    fd = page_create();
    page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return page == MAP_FAILED ? -1 : 0;
}

static int destroy_page(void **state)
{
    (void)state;
    munmap(page, sizeof(*page));
    return close(fd);
}

static void size_is_sealed(void **state)
{
    (void)state;
    assert_int_equal(ftruncate(fd, 0), -1);
    assert_int_equal(ftruncate(fd, 2 * sizeof(*page)), -1);
}

static void unwritten_page_adds_nothing(void **state)
{
    (void)state;
    assert_null(decode_page(fd, 10, 0)->rank);
    write_page();
    page->header.version++;
    assert_null(decode_page(fd, 10, 0)->rank);
}

static void threads_are_summed(void **state)
{
    const struct decoded *decoded;
    const struct jm_call *send;

    (void)state;
    write_page();
    decoded = decode_page(fd, 2000, 0);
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
    write_page();
    page->header.phase = 1;
    page->phases[1].entry_ticks = ago(900);
    page->header.thread_count = 3;
    page->threads[0] = (struct jm_page_thread){-(int64_t)ago(800), 1, 2};
    page->threads[1] = (struct jm_page_thread){(int64_t)ago(700), 3, 3};
    page->threads[2] = (struct jm_page_thread){(int64_t)ago(300), 2, 0};
    decoded = decode_page(fd, 2000, 200);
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
    write_page();
    page->header.flags = JM_RANK_FINALIZED;
    page->header.end_ticks = page->header.start_ticks + 400 * SECOND;
    rank = decode_page(fd, 2000, 0)->rank;
    assert_float_equal((rank->end_time_s - rank->start_time_s), 400, 1e-3);
}

static void estimate_is_no_longer_than_its_phase(void **state)
{
    const struct jm_call *call;

    (void)state;
    write_page();
    page->cells[2] = (struct jm_page_cell){0};
    page->cells[1].untimed_count = 1;
    page->cells[1].ticks = 20 * SECOND;
    decode_page(fd, 2000, 0);
    call = decoded_call("outer/inner", "MPI_Send");
    assert_int_equal(call->time_quality, JM_QUALITY_ESTIMATED);
    assert_float_equal(call->time_s, 9, 1e-6);
}

static void cycles_become_seconds(void **state)
{
    uint64_t outer_ns = jm_page_monotonic_ns();
    uint64_t cycles = jm_page_cycles();
    double time_s;

    (void)state;
    usleep(50000);
    write_page();
    page->phases[2].ticks = jm_page_cycles() - cycles;
    outer_ns = jm_page_monotonic_ns() - outer_ns;
    page->header.clock = JM_PAGE_CLOCK_CYCLES;
    page->header.start_ticks = cycles - page->phases[2].ticks;
    decode_page(fd, 2000, 0);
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

static void random_pages_give_valid_records(void **state)
{
    unsigned short seed[3] = {1, 2, 3};
    size_t call_count = 0;

    (void)state;
    for (int round = 0; round < 60; round++) {
        for (size_t at = 0; at < sizeof(*page); at += sizeof(uint32_t)) {
            uint32_t word = random_word(seed);

            memcpy((char *)page + at, &word, sizeof(word));
        }
        if (round % 4 == 0)
            memset(page->text, 'x', sizeof(page->text));
        page->header.version = JM_PAGE_VERSION;
        page->header.marks_phases = round % 2;
        page->header.counter_count = 1;
        call_count += decode_page(fd, 2000, 1)->call_count;
    }
    assert_true(call_count > 0);
}

static void damaged_pages_give_valid_records(void **state)
{
    unsigned short seed[3] = {4, 5, 6};
    char *const targets[] = {(char *)&page->header.clock, (char *)page->threads,
                             (char *)page->calls, (char *)&page->phases[1],
                             (char *)&page->cells[1]};

    (void)state;
    for (int round = 0; round < 2000; round++) {
        write_page();
        page->header.thread_count = 1;
        page->threads[0] = (struct jm_page_thread){(int64_t)ago(1), 1, 0};
        for (int i = 0; i < 4; i++) {
            uint32_t word = random_word(seed);
            char *target = targets[nrand48(seed) % 5];

            memcpy(target + nrand48(seed) % 16 * sizeof(word), &word,
                   sizeof(word));
        }
        assert_non_null(decode_page(fd, 2000, 0)->rank);
    }
}

static void page_of_ones_gives_valid_records(void **state)
{
    (void)state;
    memset(page, 0xff, sizeof(*page));
    page->header.version = JM_PAGE_VERSION;
    assert_int_equal(decode_page(fd, 2000, 0)->call_count, 0);
}

#define TEST(name)                                                             \
    cmocka_unit_test_setup_teardown(name, create_page, destroy_page)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(size_is_sealed),
        TEST(unwritten_page_adds_nothing),
        TEST(threads_are_summed),
        TEST(what_is_open_counts_until_the_rank_ended),
        TEST(finalize_ends_the_rank),
        TEST(estimate_is_no_longer_than_its_phase),
        TEST(cycles_become_seconds),
        TEST(random_pages_give_valid_records),
        TEST(damaged_pages_give_valid_records),
        TEST(page_of_ones_gives_valid_records),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
