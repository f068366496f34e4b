/* Each test plants one fault in the report of a healthy job: 8 ranks on two
 * nodes, for 100 s.
 */
#include <signal.h>

#include "agg/findings/findings.h"
#include "agg/findings/rules.h"
#include "agg/report/columns.h"
#include "agg/report/writer.h"
#include "common/array.h"
#include "tests/unit/report_fixture.h"

enum {
    RANKS = 8,
    NODES = 2,
    PER_NODE = RANKS / NODES
};
enum {
    SETUP,
    SOLVE,
    STENCIL
};
enum {
    ALLREDUCE,
    RECV,
    FINALIZE,
    TEST
};

#define RUN_S 100.0
#define GIB 0x1p30

static struct array tables[REPORT_TABLE_COUNT];
static struct report_job *job;
static struct report_node *nodes;
static struct report_rank *ranks;
static struct jm_config config;
static struct diagnosis diagnosis;

static void *add(enum report_table table)
{
    void *row =
        array_append(&tables[table], NULL, column_tables[table].row_size, 1);

    column_clear_row(table, row);
    return row;
}

static void compute_for(int rank, double compute_s)
{
    ranks[rank].compute_s = compute_s;
    ranks[rank].mpi_s = ranks[rank].elapsed_s - compute_s;
}

static void run_for(double elapsed_s, double compute_s)
{
    for (int i = 0; i < RANKS; i++) {
        ranks[i].elapsed_s = ranks[i].cpu_s = ranks[i].on_cpu_s = elapsed_s;
        ranks[i].cpu_wait_s = 0;
        nodes[i / PER_NODE].watched_s = elapsed_s;
        compute_for(i, compute_s);
    }
}

static void add_names(void)
{
    static const char *const phases[] = {"setup", "solve", "solve/stencil"};
    static const char *const calls[] = {"MPI_Allreduce", "MPI_Recv",
                                        "MPI_Finalize", "MPI_Test"};
    static const char *const cpus[] = {"0", "1", "2", "3", "0-3"};

    for (int i = SETUP; i <= STENCIL; i++)
        *(struct report_phase *)add(REPORT_PHASES) = (struct report_phase){
            .path = phases[i], .parent_row = i == STENCIL ? SOLVE : JM_NONE};
    for (int i = ALLREDUCE; i <= TEST; i++)
        *(struct report_call *)add(REPORT_CALLS) =
            (struct report_call){.name = calls[i], .setup = i == FINALIZE};
    for (size_t i = 0; i < JM_COUNT(cpus); i++)
        *(struct report_binding *)add(REPORT_BINDINGS) =
            (struct report_binding){cpus[i]};
    *(struct report_world *)add(REPORT_WORLDS) =
        (struct report_world){"world", RANKS, RANKS};
}

static void add_rank(int number)
{
    struct report_rank *rank = add(REPORT_RANKS);

    rank->node_row = number / PER_NODE;
    rank->rank = number;
    rank->binding_row = number % PER_NODE;
    rank->step = rank->world_row = 0;
    rank->start_time_s = rank->cpu_wait_s = rank->mpi_setup_s = 0;
    rank->peak_rss_bytes = GIB;
    rank->collective_count = 10;
    rank->last_call_row = ALLREDUCE;
    rank->last_phase_row = SOLVE;
    rank->clock_hz = 3e9;
    rank->ipc = 2;
    rank->mem_bytes = 1e11;
}

static int start_healthy(void **state)
{
    for (size_t i = 0; i < REPORT_TABLE_COUNT; i++)
        array_release(&tables[i]);
    jm_config_defaults(&config);
    job = add(REPORT_JOB);
    job->job_id = 1;
    job->node_count = NODES;
    for (int i = 0; i < NODES; i++) {
        struct report_node *node = add(REPORT_NODES);

        node->name = i ? "n2" : "n1";
        node->allocated_cpus = node->rank_count = PER_NODE;
        node->memory_limit_bytes = (int64_t)(16 * GIB);
        node->peak_bandwidth_bytes_per_s = 1e11;
        node->energy.joules = 20000;
        node->complete = true;
    }
    for (int i = 0; i < RANKS; i++)
        add_rank(i);
    nodes = tables[REPORT_NODES].items;
    ranks = tables[REPORT_RANKS].items;
    add_names();
    run_for(RUN_S, 95);
    return enter_scratch(state);
}

/* The ranks' phases follow from their compute time: all but 5 s is stencil. */
static void write_phases(struct writer *writer)
{
    for (int32_t i = 0; (size_t)i < tables[REPORT_RANKS].count; i++) {
        for (int32_t phase = SETUP; phase <= STENCIL; phase++) {
            struct report_rank_phase row = {.rank_row = i, .phase_row = phase};

            row.mpi_s = phase == SOLVE ? ranks[i].mpi_s : 0;
            row.time_s =
                phase == SETUP ? 5 : ranks[i].compute_s - 5 + row.mpi_s;
            writer_add(writer, REPORT_RANK_PHASES, &row);
        }
    }
}

/* Returns the rules that fire, in their order. */
static const char *fired_rules(void)
{
    static char rules[256];
    struct writer *writer = writer_open("report.h5");
    struct jm_source source;

    for (enum report_table i = 0; i < REPORT_TABLE_COUNT; i++)
        for (size_t row = 0; row < tables[i].count; row++)
            writer_add(writer, i,
                       (char *)tables[i].items
                           + row * column_tables[i].row_size);
    write_phases(writer);
    assert_int_equal(writer_close(writer), 0);
    assert_int_equal(
        jm_source_load(&source, report_open("report.h5", &error), &error), 0);
    findings_release(&diagnosis);
    assert_int_equal(findings_diagnose(&source, &config, &diagnosis, &error),
                     0);
    jm_source_close(&source);
    rules[0] = '\0';
    for (size_t i = 0, used = 0; i < diagnosis.finding_count; i++)
        used += (size_t)snprintf(rules + used, sizeof(rules) - used, "%s%s",
                                 i ? " " : "", diagnosis.findings[i].rule);
    return rules;
}

/* Sets one key of [findings]. */
static void configure(const char *line)
{
    struct jm_config_problems problems;
    FILE *file = fopen("test.conf", "we");

    assert_non_null(file);
    fprintf(file, "[findings]\n%s\n", line);
    fclose(file);
    if (jm_config_load(&config, "test.conf", "n1", &problems) < 0)
        fail_msg("%s", problems.list[0].text);
}

#define assert_silent() assert_string_equal(fired_rules(), "")
#define assert_finds(rules, rank_number, node, phase, text)                    \
    do {                                                                       \
        assert_string_equal(fired_rules(), rules);                             \
        assert_int_equal(diagnosis.findings->rank, rank_number);               \
        assert_int_equal(diagnosis.findings->node_row, node);                  \
        assert_int_equal(diagnosis.findings->phase_row, phase);                \
        assert_contains(diagnosis.findings->message, text);                    \
        assert_true(*diagnosis.findings->evidence);                            \
        assert_true(*diagnosis.findings->action);                              \
    } while (0)

static void healthy_and_unknown_jobs_have_no_finding(void **state)
{
    assert_silent();
    assert_near(diagnosis.efficiency.parallel, 0.95);
    for (int i = 0; i < RANKS; i++) {
        column_clear_row(REPORT_RANKS, &ranks[i]);
        ranks[i].node_row = i / PER_NODE;
    }
    assert_silent();
    assert_true(isnan(diagnosis.efficiency.parallel));
}

static void check_sample_threshold(const struct rule *rule)
{
    FILE *sample = fopen(SAMPLE_PATH, "re");
    char line[128], start[64];
    bool found = false;

    assert_non_null(sample);
    snprintf(start, sizeof(start), "#%s = ", rule->threshold_key);
    while (!found && fgets(line, sizeof(line), sample))
        found = strncmp(line, start, strlen(start)) == 0;
    fclose(sample);
    if (!found)
        fail_msg("%s needs a line \"%sDEFAULT\"", SAMPLE_PATH, start);
    configure(line + 1);
    assert_near(jm_config_threshold(&config, rule->threshold_key),
                rule->threshold_default);
}

static void each_threshold_is_a_key_whose_default_the_sample_shows(void **state)
{
    static const struct rule *const rules[] = {FOR_EACH_RULE(RULE_ADDRESS)};

    for (size_t i = 0; i < JM_COUNT(rules); i++)
        if (rules[i]->threshold_key)
            check_sample_threshold(rules[i]);
}

static void a_straggler_is_named_with_its_cause(void **state)
{
    run_for(RUN_S, 50);
    compute_for(5, 90);
    assert_finds("straggler", 5, 1, STENCIL, "more work");
    assert_near(diagnosis.efficiency.load_balance, 55.0 / 90);
    assert_near(diagnosis.efficiency.communication, 0.9);
    assert_near(diagnosis.findings->core_hours, 35.0 * RANKS / 3600);
    assert_near(diagnosis.findings->joules, 0.35 * 40000);
    ranks[5].ipc = 1;
    assert_finds("straggler", 5, 1, STENCIL, "less memory bandwidth");
    ranks[5].clock_hz = 1.6e9;
    assert_finds("straggler", 5, 1, STENCIL, "a lower clock");
    ranks[5].on_cpu_s = 60;
    assert_finds("straggler", 5, 1, STENCIL, "sleep or I/O");
    ranks[5].cpu_wait_s = 40;
    assert_finds("straggler", 5, 1, STENCIL, "a shared CPU");
    configure("straggler = 90%");
    assert_silent();
}

static void noise_is_no_straggler(void **state)
{
    run_for(0.1, 0.03);
    compute_for(5, 0.1);
    assert_silent();
    /* The scheduler kept one rank of a short run off its CPU. */
    run_for(2, 1);
    compute_for(5, 2);
    ranks[5].on_cpu_s = ranks[5].cpu_wait_s = 1;
    assert_silent();
    /* As seen where three ranks had one node's share of a busy machine. */
    run_for(2.91, 1.9);
    for (int i = 0; i < RANKS; i++) {
        ranks[i].on_cpu_s = i < PER_NODE ? 0.24 : 0.74;
        ranks[i].cpu_wait_s = 2.91 - ranks[i].on_cpu_s;
        compute_for(i, i < PER_NODE ? 1.9 : 0.45);
    }
    assert_silent();
    /* The others did not wait, but ended. */
    run_for(50, 50);
    ranks[5].elapsed_s = ranks[5].compute_s = 100;
    assert_silent();
}

static void a_slow_node_is_not_blamed_on_a_rank(void **state)
{
    for (int i = 0; i < PER_NODE; i++)
        compute_for(i, 70);
    assert_finds("slow_node", JM_NONE, 1, STENCIL, "all 4 ranks on n2");
    assert_contains(diagnosis.findings->action, "--exclude=n2");
}

static void wait_in(int rank, int32_t call, int32_t peer)
{
    ranks[rank].last_call_row = call;
    ranks[rank].last_peer = peer;
    ranks[rank].in_call_s = 94;
    compute_for(rank, 6);
}

static void all_wait_but(int late, int32_t call)
{
    for (int i = 0; i < RANKS; i++)
        if (i != late)
            wait_in(i, call, call == RECV ? (i + RANKS - 1) % RANKS : JM_NONE);
}

static void a_hang_names_the_rank_that_never_arrived(void **state)
{
    all_wait_but(5, ALLREDUCE);
    /* It may have entered more collectives, on another communicator. */
    ranks[5].collective_count = 50;
    assert_finds("hang", 5, 1, SOLVE,
                 "7 ranks waited 94 s in MPI_Allreduce; rank 5 on n2 never "
                 "arrived, last seen in phase solve");
    ranks[2].in_call_s = NAN;
    ranks[2].last_call_row = TEST;
    assert_finds("hang", 5, 1, SOLVE, "6 ranks");
    wait_in(2, FINALIZE, JM_NONE);
    wait_in(5, RECV, 1);
    ranks[5].collective_count = 9;
    assert_finds("hang", 5, 1, SOLVE, "and other calls");
}

static void a_hang_follows_a_chain_of_peers(void **state)
{
    all_wait_but(3, RECV);
    assert_finds("hang", 3, 0, SOLVE, "MPI_Recv; rank 3 on n1 never");
    wait_in(3, RECV, 4);
    assert_finds("hang", 4, 1, SOLVE, "rank 4 on n2 and rank 3 are in a dead");
}

static void a_hang_names_a_rank_that_died_or_vanished(void **state)
{
    all_wait_but(7, ALLREDUCE);
    ranks[1].in_call_s = NAN;
    ranks[7].elapsed_s = ranks[7].compute_s = 6;
    assert_finds("hang", 7, 1, SOLVE, "never arrived");
    assert_contains(diagnosis.findings->evidence, "ended 94.0 s before");
    ranks[1].in_call_s = 94;
    tables[REPORT_RANKS].count--;
    assert_finds("hang", 7, JM_NONE, JM_NONE, "rank 7 left no data");
}

static void usual_waits_are_no_hang(void **state)
{
    struct report_rank_call *call;

    /* A master that waits for its workers. */
    ranks[0].last_call_row = RECV;
    ranks[0].in_call_s = 94;
    assert_silent();
    ranks[0].last_call_row = ALLREDUCE;
    for (int i = 0; i < RANKS - 1; i++)
        ranks[i].in_call_s = 2;
    assert_silent();
    /* Each of five calls has taken as long as the last. */
    for (int i = 0; i < RANKS - 1; i++) {
        ranks[i].in_call_s = 12;
        call = add(REPORT_RANK_CALLS);
        *call = (struct report_rank_call){
            .rank_row = i, .call_row = ALLREDUCE, .count = 5, .time_s = 60};
    }
    assert_silent();
    tables[REPORT_RANK_CALLS].count = 0;
    assert_string_equal(fired_rules(), "hang");
}

static void a_failed_rank_is_no_hang(void **state)
{
    all_wait_but(6, ALLREDUCE);
    job->failed_rank_row = 6;
    ranks[6].ending.signal = SIGSEGV;
    assert_finds("failed_rank", 6, 1, SOLVE, "died of signal 11");
    assert_true(isnan(diagnosis.findings->core_hours));
    ranks[6].ending.state = REPORT_STATE_OUT_OF_MEMORY;
    assert_finds("failed_rank", 6, 1, SOLVE, "ran out of memory");
    ranks[6].elapsed_s = ranks[6].compute_s = 6;
    assert_finds("failed_rank", 6, 1, SOLVE, "the others then waited 94.0 s");
    assert_near(diagnosis.findings->core_hours, 94.0 * RANKS / 3600);
}

static void a_rank_that_left_early_is_no_mismatch(void **state)
{
    all_wait_but(2, ALLREDUCE);
    wait_in(2, FINALIZE, JM_NONE);
    assert_finds("hang", 2, 0, SOLVE, "had already gone to MPI_Finalize");
    assert_contains(diagnosis.findings->action, "an error in rank 2's output");
}

static void starve(int first, int end)
{
    for (int i = first; i < end; i++) {
        ranks[i].cpu_s = ranks[i].on_cpu_s = 30;
        ranks[i].cpu_wait_s = 70;
    }
}

static void waiting_for_a_cpu_explains_other_symptoms(void **state)
{
    run_for(RUN_S, 40);
    assert_string_equal(fired_rules(), "mpi_time");
    assert_true(diagnosis.findings->is_upper_bound);
    starve(PER_NODE, RANKS);
    assert_finds("cpu_starved", JM_NONE, 1, JM_NONE,
                 "the 4 ranks on n2 waited for a CPU 70% of the time");
    assert_contains(diagnosis.findings->action, "other work");
    starve(0, RANKS);
    /* As under mpirun, where the world is still one. */
    for (int i = 0; i < PER_NODE; i++)
        ranks[i].step = JM_STEP_BATCH;
    nodes[0].allocated_cpus = nodes[1].allocated_cpus = 1;
    assert_finds("cpu_starved", JM_NONE, 0, JM_NONE, "70%");
    assert_contains(diagnosis.findings->action, "than the 1 CPU there");
    assert_true(isnan(diagnosis.findings->core_hours));
}

static void a_finding_names_its_step(void **state)
{
    run_for(RUN_S, 40);
    for (int32_t i = 0; i < 2; i++)
        ((struct report_step *)add(REPORT_STEPS))->step = i;
    assert_finds("mpi_time", JM_NONE, JM_NONE, JM_NONE, "in step 0, even");
}

static void unseen_ranks_give_no_efficiency_and_no_verdict(void **state)
{
    struct report_world *world = tables[REPORT_WORLDS].items;

    run_for(RUN_S, 40);
    world->size++;
    assert_silent();
    assert_true(isnan(diagnosis.efficiency.parallel));
    world->size--;
    run_for(RUN_S, 95);
    ((struct report_note *)add(REPORT_NOTES))->topic = JM_TOPIC_MPI;
    assert_silent();
    assert_true(isnan(diagnosis.efficiency.parallel));
}

static void complete_with(double time_limit_s, double memory_bytes)
{
    job->complete = true;
    job->ending.state = REPORT_STATE_COMPLETED;
    job->elapsed_s = RUN_S;
    job->time_limit_s = time_limit_s;
    nodes[0].job_memory_peak_bytes = memory_bytes / 2;
    nodes[1].job_memory_peak_bytes = memory_bytes;
}

static void an_oversized_request_gets_its_options(void **state)
{
    complete_with(300, 8 * GIB);
    assert_silent();
    complete_with(86400, 2 * GIB);
    assert_finds("oversized_request", JM_NONE, JM_NONE, JM_NONE,
                 "of its memory and 0.1% of its time limit");
    assert_contains(diagnosis.findings->action, "--time=00:04:00 --mem=2816M");
    job->whole_nodes = true;
    assert_finds("oversized_request", JM_NONE, JM_NONE, JM_NONE, "only 0.1%");
    assert_null(strstr(diagnosis.findings->action, "--mem"));
    /* A job that failed does not show what it needs. */
    job->ending.state = REPORT_STATE_FAILED;
    assert_silent();
}

static void a_tight_time_limit_is_found_unless_the_job_hung(void **state)
{
    complete_with(105, 8 * GIB);
    assert_finds("time_limit", JM_NONE, JM_NONE, JM_NONE, "95% of its time");
    job->time_limit_s = 86400;
    job->ending.state = REPORT_STATE_TIMEOUT;
    assert_finds("time_limit", JM_NONE, JM_NONE, JM_NONE, "Slurm ended");
    assert_contains(diagnosis.findings->action, "--time=2-00:00:00");
    all_wait_but(5, ALLREDUCE);
    assert_string_equal(fired_rules(), "hang");
}

static void ranks_on_one_cpu_are_named(void **state)
{
    ranks[7].binding_row = ranks[5].binding_row;
    ranks[5].cpu_s = ranks[5].cpu_wait_s = 50;
    assert_finds("shared_cpu", 5, 1, JM_NONE,
                 "2 ranks are bound to CPU 1: rank 5 on n2 and rank 7");
    for (int i = 0; i < RANKS; i++)
        ranks[i].binding_row = PER_NODE;
    assert_silent();
}

static void time_in_mpi_is_put_down_to_a_call_or_to_sizes(void **state)
{
    run_for(RUN_S, 40);
    compute_for(2, 41);
    *(struct report_rank_call *)add(REPORT_RANK_CALLS) =
        (struct report_rank_call){
            .rank_row = 2, .phase_row = SOLVE, .call_row = RECV, .time_s = 50};
    assert_finds("mpi_time", JM_NONE, JM_NONE, SOLVE, "59% of its time");
    *(struct report_message_size *)add(REPORT_MESSAGE_SIZES) =
        (struct report_message_size){2, 8, 10000000};
    assert_finds("tiny_messages", JM_NONE, JM_NONE, SOLVE, "MPI_Recv");
}

static void idle_cpus_and_nodes_are_found(void **state)
{
    nodes[0].allocated_cpus = 16;
    nodes[1].allocated_cpus = 32;
    assert_finds("idle_cpus", JM_NONE, 1, JM_NONE, "8.0 of its 48 CPUs");
    for (int i = 0; i < PER_NODE; i++)
        ranks[i].cpu_s = 0.1;
    assert_string_equal(fired_rules(), "idle_cpus idle_nodes");
    nodes[1].allocated_cpus = PER_NODE;
    assert_finds("idle_nodes", JM_NONE, 0, JM_NONE, "did no work: n1");
    assert_near(diagnosis.findings->joules, 20000);
}

static struct report_meter *add_meter(int32_t kind, int32_t domain,
                                      double total)
{
    struct report_meter *meter = add(REPORT_METERS);

    meter->node_row = meter->index = 1;
    meter->kind = kind;
    meter->domain = domain;
    meter->total = meter->job_j = total;
    meter->measured_s = RUN_S;
    return meter;
}

static void a_gpu_is_idle_by_its_activity_and_not_its_power(void **state)
{
    struct report_gpu *gpu = add(REPORT_GPUS);

    gpu->node_row = gpu->index = 1;
    gpu->measured_s = RUN_S;
    gpu->power_w = 60;
    assert_silent();
    gpu->utilization = 0.5;
    assert_silent();
    gpu->power_w = 140;
    gpu->utilization = 0.001;
    assert_finds("idle_gpus", JM_NONE, 1, JM_NONE, "1 of the job's 1 GPU");
}

static void a_saturated_socket_is_named(void **state)
{
    struct report_phase *phases = tables[REPORT_PHASES].items;

    job->compute_s = RANKS * RUN_S;
    job->mpi_s = 0;
    phases[STENCIL].time_s = job->compute_s / 2;
    phases[STENCIL].mem_bytes = 8e12;
    add_meter(JM_METER_READ_BYTES, JM_DOMAIN_DRAM, 6e12);
    assert_silent();
    add_meter(JM_METER_WRITE_BYTES, JM_DOMAIN_DRAM, 2e12);
    assert_finds("bandwidth_saturation", JM_NONE, 1, STENCIL,
                 "socket 1 of n2 ran at 80%");
    nodes[1].peak_bandwidth_bytes_per_s = NAN;
    assert_silent();
}

static void neighbours_that_take_the_bandwidth_are_blamed(void **state)
{
    add_meter(JM_METER_BYTES, JM_DOMAIN_DRAM, 8e12)->job_bytes = 2e12;
    assert_finds("bandwidth_saturation", JM_NONE, 1, JM_NONE, "ran at 80%");
    nodes[1].shared_s = RUN_S;
    assert_finds("bandwidth_saturation", JM_NONE, 1, JM_NONE,
                 "other jobs caused 75%");
    assert_contains(diagnosis.findings[0].evidence, "up to 80.0 s");
    nodes[1].shared_s = 60;
    assert_finds("bandwidth_saturation", JM_NONE, 1, JM_NONE, "other jobs");
    assert_contains(diagnosis.findings[0].evidence, "up to 60.0 s");
}

static void a_socket_that_only_neighbours_used_is_not_named(void **state)
{
    struct report_meter *meter =
        add_meter(JM_METER_BYTES, JM_DOMAIN_DRAM, 9e12);

    nodes[1].shared_s = RUN_S;
    meter->job_bytes = 0;
    assert_silent();
    meter->job_bytes = NAN;
    assert_finds("bandwidth_saturation", JM_NONE, 1, JM_NONE, "ran at 90%");
    assert_contains(diagnosis.findings[0].evidence, "other jobs may have");
}

static void memory_near_its_limit_is_found(void **state)
{
    ranks[6].peak_rss_bytes = 12 * GIB;
    assert_finds("memory_limit", 6, 1, JM_NONE, "94% of its 16.0 GiB on n2");
    /* The ranks share most of that. */
    nodes[1].job_memory_peak_bytes = 13 * GIB;
    assert_silent();
}

static void steady_growth_is_found_but_not_one_jump(void **state)
{
    struct report_rank_point *points;

    ranks[3].peak_rss_bytes = 2 * GIB;
    for (int i = 0; i <= 20; i++)
        *(struct report_rank_point *)add(REPORT_RANK_POINTS) =
            (struct report_rank_point){.rank_row = 3,
                                       .elapsed_s = 5.0F * (float)i,
                                       .rss_bytes =
                                           (float)(GIB + GIB * i / 20)};
    assert_finds("memory_growth", 3, 0, JM_NONE, "614 MiB a minute");
    points = tables[REPORT_RANK_POINTS].items;
    points[20].rss_bytes = (float)(GIB / 100);
    assert_finds("memory_growth", 3, 0, JM_NONE, "614 MiB a minute");
    for (int i = 0; i <= 20; i++)
        points[i].rss_bytes = (float)(i < 12 ? GIB : 2 * GIB);
    assert_silent();
}

#define PLANTED(name)                                                          \
    cmocka_unit_test_setup_teardown(name, start_healthy, leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PLANTED(healthy_and_unknown_jobs_have_no_finding),
        PLANTED(each_threshold_is_a_key_whose_default_the_sample_shows),
        PLANTED(a_straggler_is_named_with_its_cause),
        PLANTED(noise_is_no_straggler),
        PLANTED(a_slow_node_is_not_blamed_on_a_rank),
        PLANTED(a_hang_names_the_rank_that_never_arrived),
        PLANTED(a_hang_follows_a_chain_of_peers),
        PLANTED(a_hang_names_a_rank_that_died_or_vanished),
        PLANTED(usual_waits_are_no_hang),
        PLANTED(a_failed_rank_is_no_hang),
        PLANTED(a_rank_that_left_early_is_no_mismatch),
        PLANTED(waiting_for_a_cpu_explains_other_symptoms),
        PLANTED(a_finding_names_its_step),
        PLANTED(unseen_ranks_give_no_efficiency_and_no_verdict),
        PLANTED(an_oversized_request_gets_its_options),
        PLANTED(a_tight_time_limit_is_found_unless_the_job_hung),
        PLANTED(ranks_on_one_cpu_are_named),
        PLANTED(time_in_mpi_is_put_down_to_a_call_or_to_sizes),
        PLANTED(idle_cpus_and_nodes_are_found),
        PLANTED(a_gpu_is_idle_by_its_activity_and_not_its_power),
        PLANTED(a_saturated_socket_is_named),
        PLANTED(neighbours_that_take_the_bandwidth_are_blamed),
        PLANTED(a_socket_that_only_neighbours_used_is_not_named),
        PLANTED(memory_near_its_limit_is_found),
        PLANTED(steady_growth_is_found_but_not_one_jump),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
