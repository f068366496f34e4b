/* What a report says, for parts that are built record by record. */
#include <signal.h>

#include "agg/merge/merge.h"
#include "tests/parts/synthetic.h"
#include "tests/unit/report_fixture.h"

#define ADD(type, row_type, ...)                                               \
    records_add(&part, JM_RECORD_##type, (row_type[]){__VA_ARGS__},            \
                sizeof(row_type),                                              \
                sizeof((row_type[]){__VA_ARGS__}) / sizeof(row_type))
#define EXITED(code) ((code) << 8)

static struct records part;
static char part_path[64];

static void begin(const char *node)
{
    snprintf(part_path, sizeof(part_path), "%s.part", node);
    records_add_part_header(&part);
    records_add(&part, JM_RECORD_JOB, NULL, 0, 0);
    records_add_attribute(&part, JM_KEY_NODE, "%s", node);
}

static void end(void)
{
    assert_int_equal(synthetic_save(&part, part_path), 0);
    records_release(&part);
}

static const struct report_job *merge(void)
{
    struct merge_request request = {(const char *[]){"."}, 1, "r.h5"};

    assert_int_equal(merge_parts(&request, &error), MERGE_DONE);
    return open_report("r.h5");
}

static void sampler(double start_s, double end_s, uint32_t flags)
{
    ADD(SAMPLER, struct jm_sampler, {start_s, end_s, 1, 0, flags});
}

static void meter(enum jm_domain domain, double joules, double measured_s)
{
    ADD(METER, struct jm_meter,
        {JM_METER_ENERGY, domain, 0, JM_NONE, .total = joules,
         .measured_s = measured_s});
}

static void step(int id, int node_count, int status, double start_s,
                 double end_s)
{
    ADD(STEP, struct jm_step, {id, node_count, 1, status, start_s, end_s});
}

static void task(int id, int pid, uint32_t flags, int status, double cpu_s)
{
    ADD(TASK, struct jm_task,
        {id, pid, flags | JM_TASK_ENDED, status, 0, 0, 0, 10, cpu_s, 1});
}

static void segment(int rank, uint32_t flags)
{
    static const char names[] = "world\0outer\0in\xffner\0MPI_Send";

    records_add(&part, JM_RECORD_NAMES, names, 1, sizeof(names));
    ADD(RANK, struct jm_rank, {rank, 3, 0, flags, 3, 0, 1, .end_time_s = 10});
}

static void phases_nest_and_share_the_energy(void **state)
{
    const struct report_rank_phase *by_rank;
    const struct report_phase *phases;
    const struct report_rank *ranks;
    const struct report_call *send;

    (void)state;
    begin("n1");
    step(0, 1, 0, 0, 10);
    for (int rank = 1; rank >= 0; rank--) {
        task(rank, 100 + rank, 0, 0, rank ? 6 : 2);
        segment(rank, 0);
        ADD(PHASES, struct jm_phase, {JM_NONE, 1, .count = 1, .time_s = 8},
            {0, 2, .count = 5, .time_s = 4 + rank});
        ADD(CALLS, struct jm_call, {JM_NONE, 3, 0, 0, 1, 10, 0.5},
            {0, 3, 0, 0, 2, 20, 1}, {1, 3, 0, 0, 4, 40, 2});
    }
    sampler(0, 10, 0);
    meter(JM_DOMAIN_PACKAGE, 400, 10);
    end();
    assert_true(merge()->complete);

    ranks = rows_of(REPORT_RANKS, 2);
    assert_int_equal(ranks[0].rank, 0);
    assert_near(ranks[0].mpi_s, 3.5);
    assert_near(ranks[0].compute_s, 6.5);
    assert_near(ranks[0].energy_j, 100);
    assert_near(ranks[1].energy_j, 300);
    assert_int_equal(ranks[1].energy_quality, JM_QUALITY_ESTIMATED);
    assert_int_equal(ranks[1].mem_bw_quality, JM_QUALITY_MISSING);
    by_rank = rows_of(REPORT_RANK_PHASES, 4);
    assert_near(by_rank[0].mpi_s, 3);
    assert_near(by_rank[1].mpi_s, 2);
    assert_near(by_rank[1].energy_j, 40);
    phases = rows_of(REPORT_PHASES, 2);
    assert_string_equal(phases[ranks[0].last_phase_row].path, "outer/in?ner");
    assert_near(phases[1].time_s, 9);
    assert_int_equal(phases[1].slowest_rank_row, 1);
    send = rows_of(REPORT_CALLS, 1);
    assert_int_equal(send->rank_count, 2);
    assert_int_equal(send->count, 14);
    assert_int_equal(send->bytes, 140);
    assert_near(send->time_max_s, 3.5);
}

static void what_was_not_measured_is_missing(void **state)
{
    const struct report_rank *ranks;

    (void)state;
    begin("n1");
    step(0, 1, 0, 0, 10);
    task(0, 100, 0, 0, 1);
    segment(0, JM_RANK_BYTES_UNKNOWN);
    ADD(CALLS, struct jm_call, {JM_NONE, 3, 0, 0, 1, 0, 0.5});
    task(5, 101, 0, 0, 1);
    sampler(0, 10, 0);
    end();
    assert_true(isnan(merge()->energy.joules));
    assert_int_equal(report_job(report)->energy.quality, JM_QUALITY_MISSING);
    ranks = rows_of(REPORT_RANKS, 2);
    assert_int_equal(ranks[1].rank, 5);
    assert_int_equal(ranks[1].world_row, JM_NONE);
    assert_true(isnan(ranks[1].mpi_s) && isnan(ranks[1].energy_j));
    assert_int_equal(
        ((const struct report_call *)rows_of(REPORT_CALLS, 1))->bytes, JM_NONE);
}

static void launchers_are_not_ranks(void **state)
{
    const struct report_rank *ranks;

    (void)state;
    begin("n1");
    step(JM_STEP_BATCH, 1, EXITED(2), 0, 10);
    task(0, 100, JM_TASK_LAUNCHER, EXITED(2), 9);
    for (int rank = 0; rank < 2; rank++) {
        task(0, 101 + rank, JM_TASK_DESCENDANT, JM_NONE, 4);
        segment(rank, 0);
    }
    end();
    begin("n2");
    step(0, 1, EXITED(7), 0, 10);
    task(0, 201, JM_TASK_DESCENDANT, JM_NONE, 4);
    segment(2, 0);
    task(0, 200, JM_TASK_LAUNCHER, EXITED(7), 5);
    end();
    assert_int_equal(merge()->ending.exit_code, 2);
    ranks = rows_of(REPORT_RANKS, 3);
    assert_int_equal(ranks[0].ending.exit_code, JM_NONE);
    assert_int_equal(ranks[2].ending.exit_code, 7);
    assert_int_equal(
        ((const struct report_world *)rows_of(REPORT_WORLDS, 1))->rank_count,
        3);
}

static void the_state_comes_from_the_steps(void **state)
{
    static const struct {
        int status[2], node_count;
        uint32_t sampler_flags;
        struct report_ending ending;
        bool complete;
    } cases[] = {
        {{0, 0}, 1, 0, {REPORT_STATE_COMPLETED, 0, JM_NONE}, true},
        {{EXITED(3), 0}, 1, 0, {REPORT_STATE_FAILED, 3, JM_NONE}, true},
        {{EXITED(3), SIGKILL},
         1,
         0,
         {REPORT_STATE_FAILED, JM_NONE, SIGKILL},
         true},
        {{JM_NONE, 0}, 1, 0, {REPORT_STATE_RUNNING, JM_NONE, JM_NONE}, false},
        {{JM_NONE, 0},
         1,
         JM_SAMPLER_CUT_SHORT,
         {REPORT_STATE_UNKNOWN, JM_NONE, JM_NONE},
         false},
        {{0, 0},
         1,
         JM_SAMPLER_CUT_SHORT,
         {REPORT_STATE_COMPLETED, 0, JM_NONE},
         false},
        {{0, 0}, 2, 0, {REPORT_STATE_UNKNOWN, JM_NONE, JM_NONE}, false},
    };

    (void)state;
    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        const struct report_job *job;

        begin("n1");
        step(0, cases[i].node_count, cases[i].status[0], 0, 10);
        step(1, 1, cases[i].status[1], 1, 5);
        sampler(0, 10, cases[i].sampler_flags);
        meter(JM_DOMAIN_NODE, 100, 10);
        end();
        job = merge();
        assert_memory_equal(&job->ending, &cases[i].ending,
                            sizeof(job->ending));
        assert_int_equal(job->complete, cases[i].complete);
        assert_int_equal(job->energy.partial, !cases[i].complete);
        assert_int_equal(report_count(report, REPORT_NOTES) == 0,
                         cases[i].complete);
    }
}

static void a_step_outlives_its_collector(void **state)
{
    const struct report_meter_point *points;
    const struct report_job *job;

    (void)state;
    begin("n1");
    step(0, 1, JM_NONE, 0, 4);
    task(0, 100, 0, JM_NONE, 4);
    segment(0, 0);
    step(0, 1, 0, 0, 10);
    task(0, 100, 0, 0, 10);
    sampler(6, 10, 0);
    meter(JM_DOMAIN_PACKAGE, 30, 4);
    sampler(0, 4, JM_SAMPLER_CUT_SHORT);
    ADD(SAMPLE_TIMES, double, 0, 1, 4);
    meter(JM_DOMAIN_PACKAGE, 50, 4);
    ADD(METER_POINTS, struct jm_meter_point, {0, 0}, {20, 1}, {50, 4});
    end();
    job = merge();
    assert_near(job->energy.joules, 80);
    assert_true(job->energy.partial && !job->complete);
    assert_near(
        ((const struct report_step *)rows_of(REPORT_STEPS, 1))->energy_j, 80);
    assert_int_equal(((const struct report_rank *)rows_of(REPORT_RANKS, 1))
                         ->ending.exit_code,
                     0);
    points = rows_of(REPORT_METER_POINTS, 5);
    assert_near(points[1].total, 20);
    assert_near(points[3].elapsed_s, 6);
    assert_near(points[4].total, 80);
}

static void nodes_sort_naturally_and_share_notes(void **state)
{
    const struct report_node *nodes;

    (void)state;
    assert_int_equal(
        synthetic_directory(&(struct synthetic_job){11, 1, 1}, "."), 0);
    assert_true(merge()->complete);
    nodes = rows_of(REPORT_NODES, 11);
    assert_string_equal(nodes[1].name, "n2");
    assert_string_equal(nodes[9].name, "n10");
    assert_int_equal(
        ((const struct report_note *)rows_of(REPORT_NOTES, 1))->node_count, 11);
}

static void the_more_recent_part_of_a_node_counts(void **state)
{
    (void)state;
    for (int newer = 0; newer < 2; newer++) {
        for (int i = 0; i < 2; i++) {
            begin("n1");
            part_path[0] = (char)('a' + i);
            step(0, 1, 0, 0, i == newer ? 20 : 10);
            end();
        }
        assert_near(merge()->elapsed_s, 20);
        rows_of(REPORT_NODES, 1);
    }
}

static void what_is_unknown_is_skipped_with_a_note(void **state)
{
    const struct report_note *notes;

    (void)state;
    begin("n1");
    records_add(&part, 999, "later", 1, 5);
    records_add_attribute(&part, "later", "release");
    sampler(0, 10, 0);
    ADD(METER, struct jm_meter, {200, JM_DOMAIN_NODE, .total = 1});
    ADD(METER_PEAK, double, 1);
    step(0, 1, 0, 0, 10);
    task(0, 100, 0, 0, 1);
    ADD(TASK_METRICS, struct jm_metric_value, {"later_s", 1}, {"threads", 7});
    task(1, 101, 0, 0, 1);
    ADD(TASK_METRICS, struct jm_metric_value, {"threads", 1e20});
    end();
    assert_true(merge()->complete);
    rows_of(REPORT_METERS, 0);
    assert_near(((const struct report_rank *)rows_of(REPORT_RANKS, 2))->threads,
                7);
    assert_true(isnan(
        ((const struct report_rank *)rows_of(REPORT_RANKS, 2))[1].threads));
    notes = rows_of(REPORT_NOTES, 3);
    assert_contains(notes[0].cause,
                    "a meter of kind 200 and domain 0 is unknown");
    assert_contains(notes[1].cause, "a record type or a field is unknown");
    assert_contains(notes[2].cause, "the rank metric 'later_s' is unknown");
}

static void rows_may_be_longer_or_shorter(void **state)
{
    const struct {
        struct jm_cpu known;
        double later;
    } longer[] = {{{0, 0, 0, 1, 2.5}, 9}, {{1, 0, 1, 1, 3.5}, 9}};
    const struct jm_task shorter = {.flags = JM_TASK_ENDED,
                                    .end_time_s = 10,
                                    .cpu_s = 4,
                                    .peak_rss_bytes = 1};
    const struct report_rank *rank;
    const struct report_cpu *cpus;

    (void)state;
    begin("n1");
    sampler(0, 10, 0);
    records_add(&part, JM_RECORD_CPUS, longer, sizeof(longer[0]), 2);
    step(0, 1, 0, 0, 10);
    records_add(&part, JM_RECORD_TASK, &shorter,
                offsetof(struct jm_task, peak_rss_bytes), 1);
    end();
    assert_true(merge()->complete);
    cpus = rows_of(REPORT_CPUS, 2);
    assert_near(cpus[0].busy_s, 2.5);
    assert_near(cpus[1].busy_s, 3.5);
    rank = rows_of(REPORT_RANKS, 1);
    assert_near(rank->cpu_s, 4);
    assert_true(isnan(rank->peak_rss_bytes));
    rows_of(REPORT_NOTES, 1);
}

static void a_nodes_figure_needs_all_its_meters(void **state)
{
    const struct report_node *node;

    (void)state;
    begin("n1");
    sampler(0, 10, 0);
    ADD(METER, struct jm_meter,
        {JM_METER_NET_SENT, JM_DOMAIN_ETHERNET, 0, JM_NONE, .total = 5});
    ADD(METER, struct jm_meter,
        {JM_METER_NET_SENT, JM_DOMAIN_SLINGSHOT, 0, JM_NONE, .total = 70});
    ADD(METER, struct jm_meter,
        {JM_METER_FS_READ, JM_DOMAIN_NFS, 0, JM_NONE, .total = 5});
    ADD(METER, struct jm_meter,
        {JM_METER_FS_READ, JM_DOMAIN_LUSTRE, 0, JM_NONE, .total = NAN});
    step(0, 1, 0, 0, 10);
    end();
    merge();
    node = rows_of(REPORT_NODES, 1);
    assert_near(node->net_sent_bytes, 75);
    assert_true(isnan(node->fs_read_bytes) && isnan(node->net_received_bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(phases_nest_and_share_the_energy),
        SCRATCH_TEST(what_was_not_measured_is_missing),
        SCRATCH_TEST(launchers_are_not_ranks),
        SCRATCH_TEST(the_state_comes_from_the_steps),
        SCRATCH_TEST(a_step_outlives_its_collector),
        SCRATCH_TEST(nodes_sort_naturally_and_share_notes),
        SCRATCH_TEST(the_more_recent_part_of_a_node_counts),
        SCRATCH_TEST(what_is_unknown_is_skipped_with_a_note),
        SCRATCH_TEST(rows_may_be_longer_or_shorter),
        SCRATCH_TEST(a_nodes_figure_needs_all_its_meters),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
