/* The nodes have two sockets, each of 1,000 GFLOP/s and 100 GB/s. */
#include "agg/analysis/roofline.h"
#include "agg/report/columns.h"
#include "agg/report/writer.h"
#include "common/array.h"
#include "tests/unit/report_fixture.h"

#define GIGA 1e9
#define NODE_CPUS 8

enum {
    CYCLES,
    FLOPS
};

static struct array tables[REPORT_TABLE_COUNT];
static struct jm_source source;
static struct roofline_point *points;

static void *add(enum report_table table)
{
    void *row =
        array_append(&tables[table], NULL, column_tables[table].row_size, 1);

    column_clear_row(table, row);
    return row;
}

static int32_t last_row(enum report_table table)
{
    return (int32_t)tables[table].count - 1;
}

static struct report_node *add_node(int32_t allocated_cpus)
{
    struct report_node *node = add(REPORT_NODES);

    node->name = "n";
    node->allocated_cpus = allocated_cpus;
    node->total_cpus = NODE_CPUS;
    node->peak_flops_per_s = 1000 * GIGA;
    node->peak_bandwidth_bytes_per_s = 100 * GIGA;
    for (int32_t cpu = 0; cpu < NODE_CPUS; cpu++)
        *(struct report_cpu *)add(REPORT_CPUS) =
            (struct report_cpu){last_row(REPORT_NODES), cpu, cpu % 2};
    return node;
}

/* On the last node, for 10 s. */
static struct report_rank *add_rank(int32_t package, double gigaflops_per_s,
                                    double gigabytes_per_s)
{
    struct report_rank *rank = add(REPORT_RANKS);

    rank->node_row = last_row(REPORT_NODES);
    rank->rank = last_row(REPORT_RANKS);
    rank->step = rank->world_row = 0;
    rank->package = package;
    rank->elapsed_s = 10;
    rank->flops_per_s = gigaflops_per_s * GIGA;
    rank->mem_bw_bytes_per_s = gigabytes_per_s * GIGA;
    return rank;
}

/* For the last rank, with 1 GB of traffic. NaN leaves the count's row out. */
static void add_phase(int32_t phase_row, double time_s, double gigaflops)
{
    int32_t rank_row = last_row(REPORT_RANKS);

    *(struct report_rank_phase *)add(REPORT_RANK_PHASES) =
        (struct report_rank_phase){rank_row, phase_row, .time_s = time_s,
                                   .mem_bytes = GIGA};
    if (!isnan(gigaflops))
        *(struct report_phase_counter *)add(REPORT_PHASE_COUNTERS) =
            (struct report_phase_counter){rank_row, phase_row, FLOPS,
                                          gigaflops * GIGA};
    *(struct report_phase_counter *)add(REPORT_PHASE_COUNTERS) =
        (struct report_phase_counter){rank_row, phase_row, CYCLES, 7};
}

static int start(void **state)
{
    add(REPORT_JOB);
    for (int i = CYCLES; i <= FLOPS; i++) {
        *(struct report_event *)add(REPORT_EVENTS) = (struct report_event){
            i == FLOPS ? JM_COUNTER_FLOPS : JM_COUNTER_CYCLES, "count"};
        *(struct report_phase *)add(REPORT_PHASES) =
            (struct report_phase){.path = "phase", .parent_row = JM_NONE};
        ((struct report_world *)add(REPORT_WORLDS))->name = "world";
    }
    return enter_scratch(state);
}

static int stop(void **state)
{
    for (size_t i = 0; i < REPORT_TABLE_COUNT; i++)
        array_release(&tables[i]);
    free(points);
    points = NULL;
    jm_source_close(&source);
    return leave_scratch(state);
}

static void place(unsigned detail, size_t expected_count)
{
    struct writer *writer = writer_open("report.h5");
    size_t count;

    for (enum report_table i = 0; i < REPORT_TABLE_COUNT; i++)
        for (size_t row = 0; row < tables[i].count; row++)
            writer_add(writer, i,
                       (char *)tables[i].items
                           + row * column_tables[i].row_size);
    assert_int_equal(writer_close(writer), 0);
    assert_int_equal(
        jm_source_load(&source, report_open("report.h5", &error), &error), 0);
    points = roofline_place(&source, detail, &count, &error);
    assert_string_equal(points ? "" : error.text, "");
    assert_int_equal(count, expected_count);
}

static void assert_peaks(size_t i, double gigaflops_per_s,
                         double gigabytes_per_s)
{
    assert_near(points[i].peak_flops_per_s / GIGA, gigaflops_per_s);
    assert_near(points[i].peak_bytes_per_s / GIGA, gigabytes_per_s);
}

static void ranks_divide_the_sockets_that_they_use(void **state)
{
    add_node(NODE_CPUS);
    add_rank(1, 10, 40);
    add_rank(1, 300, 1);
    add_node(NODE_CPUS);
    for (int i = 0; i < 4; i++)
        add_rank(i % 2, 1, 1);
    add_node(NODE_CPUS);
    add_rank(JM_NONE, 1, 1);
    place(ROOFLINE_BY_RANK, 7);
    assert_peaks(0, 500, 50);
    assert_peaks(2, 500, 50);
    assert_peaks(6, 2000, 200);
    assert_string_equal(roofline_roof_name(&points[0]), "memory");
    assert_near(roofline_share(&points[0]), 0.8);
    assert_string_equal(roofline_roof_name(&points[1]), "compute");
    assert_near(roofline_share(&points[1]), 0.6);
}

static void a_part_of_a_node_lowers_only_the_compute_roof(void **state)
{
    add_node(1);
    add_rank(0, 1, 1);
    place(0, 1);
    assert_peaks(0, 250, 100);
}

static void worlds_and_steps_do_not_divide_each_others_roofs(void **state)
{
    struct report_rank *task;

    add_node(NODE_CPUS);
    add_rank(0, 1, 1);
    add_rank(0, 2, 1)->world_row = 1;
    add_rank(0, 3, 1);
    task = add_rank(0, 4, 1);
    task->world_row = JM_NONE;
    place(0, 3);
    assert_near(points[0].flops_per_s / GIGA, 4);
    assert_peaks(0, 1000, 100);
    assert_int_equal(points[1].rank_count, 2);
    assert_peaks(1, 500, 50);
    assert_peaks(2, 1000, 100);
}

static void what_is_missing_is_not_taken_for_zero(void **state)
{
    add_node(NODE_CPUS);
    add_rank(0, 8, 2);
    add_rank(0, NAN, 50);
    add_rank(0, 50, NAN);
    add_node(NODE_CPUS)->peak_flops_per_s = NAN;
    add_rank(0, 0, 2);
    place(0, 1);
    assert_int_equal(points[0].rank_count, 2);
    assert_near(points[0].flops_per_s / points[0].bytes_per_s, 2);
    assert_true(isnan(points[0].peak_flops_per_s));
    assert_null(roofline_roof_name(&points[0]));
    assert_true(isnan(roofline_share(&points[0])));
}

static void phases_of_many_ranks_are_weighed_by_their_time(void **state)
{
    add_node(NODE_CPUS);
    for (int i = 0; i < 6000; i++) {
        add_rank(0, 1, 1);
        add_phase(1, i % 2 ? 1 : 3, i % 2 ? 6 : 2);
        add_phase(0, 1, i % 3 ? NAN : 5);
    }
    place(ROOFLINE_BY_PHASE, 2);
    assert_int_equal(points[0].rank_count, 2000);
    assert_near(points[0].flops_per_s / GIGA, 5);
    assert_int_equal(points[1].rank_count, 6000);
    assert_int_equal(points[1].rank->rank, 0);
    assert_near(points[1].flops_per_s / GIGA, 2);
    assert_near(points[1].bytes_per_s / GIGA, 0.5);
}

#define PLACED(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PLACED(ranks_divide_the_sockets_that_they_use),
        PLACED(a_part_of_a_node_lowers_only_the_compute_roof),
        PLACED(worlds_and_steps_do_not_divide_each_others_roofs),
        PLACED(what_is_missing_is_not_taken_for_zero),
        PLACED(phases_of_many_ranks_are_weighed_by_their_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
