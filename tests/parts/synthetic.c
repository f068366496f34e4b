#include "tests/parts/synthetic.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define START_TIME_S 1.8e9
#define ELAPSED_S 100.0
#define SLOW_RANK 1
#define ADD(records, type, rows, count)                                        \
    records_add(records, type, rows, sizeof(*(rows)), (size_t)(count))

enum {
    NAME_WORLD,
    NAME_INIT,
    NAME_SEND,
    NAME_ALLREDUCE,
    NAME_FIRST_PHASE
};

/* Within 2% of 1, and noisy in every digit, as measurements are. */
static double jitter(unsigned short *seed)
{
    return 0.98 + 0.04 * erand48(seed);
}

static void add_job(struct records *records, const struct synthetic_job *job,
                    int node)
{
    records_add(records, JM_RECORD_JOB, NULL, 0, 0);
    records_add_attribute(records, JM_KEY_JOB_ID, "4242");
    records_add_attribute(records, JM_KEY_JOB_NAME, "synthetic");
    records_add_attribute(records, JM_KEY_USER, "alice");
    records_add_attribute(records, JM_KEY_NODE_LIST, "n[1-%d]",
                          job->node_count);
    records_add_attribute(records, JM_KEY_NODE_COUNT, "%d", job->node_count);
    records_add_attribute(records, JM_KEY_NODE, "n%d", node + 1);
    records_add_attribute(records, JM_KEY_ALLOCATED_CPUS, "%d",
                          job->ranks_per_node);
}

static void add_meter(struct records *records, int count, enum jm_domain domain,
                      int index, double watts, unsigned short *seed)
{
    struct jm_meter_point points[SYNTHETIC_POINTS_MAX] = {{0, 0}};
    struct jm_meter meter = {.domain = domain,
                             .index = index,
                             .channel = JM_NONE,
                             .measured_s = ELAPSED_S,
                             .source = "synthetic"};
    double interval_s = ELAPSED_S / (count - 1);

    for (int i = 1; i < count; i++) {
        meter.total += watts * interval_s * jitter(seed);
        points[i] = (struct jm_meter_point){meter.total, i * interval_s};
    }
    ADD(records, JM_RECORD_METER, &meter, 1);
    ADD(records, JM_RECORD_METER_POINTS, points, count);
}

static void add_watch(struct records *records, const struct synthetic_job *job,
                      unsigned short *seed)
{
    struct jm_watch watch = {
        START_TIME_S, START_TIME_S + ELAPSED_S, 1, 0.05, 0, 0};
    struct jm_note note = {JM_TOPIC_ENERGY, "this synthetic node has no meter",
                           "ask for meter points"};
    double times[SYNTHETIC_POINTS_MAX];

    ADD(records, JM_RECORD_WATCH, &watch, 1);
    for (int i = 0; i < job->ranks_per_node; i++) {
        struct jm_cpu cpu = {i, 2 * i / job->ranks_per_node, i, true,
                             95 * jitter(seed)};

        ADD(records, JM_RECORD_CPUS, &cpu, 1);
    }
    if (job->meter_points < 2) {
        ADD(records, JM_RECORD_NOTES, &note, 1);
        return;
    }
    for (int i = 0; i < job->meter_points; i++)
        times[i] = START_TIME_S + ELAPSED_S * i / (job->meter_points - 1);
    ADD(records, JM_RECORD_SAMPLE_TIMES, times, job->meter_points);
    for (int package = 0; package < 2; package++) {
        add_meter(records, job->meter_points, JM_DOMAIN_PACKAGE, package, 110,
                  seed);
        add_meter(records, job->meter_points, JM_DOMAIN_CORE, package, 80,
                  seed);
        add_meter(records, job->meter_points, JM_DOMAIN_DRAM, package, 15,
                  seed);
    }
}

static void add_task(struct records *records, const struct synthetic_job *job,
                     int rank, unsigned short *seed)
{
    int cpu = rank % job->ranks_per_node;
    struct jm_task task = {
        .id = rank,
        .pid = 1000 + cpu,
        .flags = JM_TASK_ENDED,
        .package = 2 * cpu / job->ranks_per_node,
        .start_time_s = START_TIME_S,
        .end_time_s = START_TIME_S + ELAPSED_S,
        .cpu_s = 95 * jitter(seed),
        .peak_rss_bytes = 4096 * floor(1e5 * jitter(seed)),
    };
    struct jm_counter counters[] = {
        {JM_COUNTER_CPU_TIME, "s", JM_NONE, JM_QUALITY_MEASURED, task.cpu_s, 1},
        {JM_COUNTER_CYCLES, "", JM_NONE, JM_QUALITY_MEASURED,
         floor(3e9 * task.cpu_s), 1},
        {JM_COUNTER_INSTRUCTIONS, "", JM_NONE, JM_QUALITY_MEASURED,
         floor(5e11 * jitter(seed)), 1},
    };
    struct jm_task_point points[SYNTHETIC_POINTS_MAX];

    for (int i = 0; i < job->rank_points; i++) {
        double done = (i + 1.0) / job->rank_points;
        double late = (1.02 - jitter(seed)) / job->rank_points;

        points[i] = (struct jm_task_point){(float)(done * ELAPSED_S),
                                           (float)((done - late) * task.cpu_s),
                                           (float)task.peak_rss_bytes, NAN};
    }
    ADD(records, JM_RECORD_TASK, &task, 1);
    records_add_attribute(records, JM_KEY_CPU_LIST, "%d", cpu);
    ADD(records, JM_RECORD_COUNTERS, counters, JM_COUNT(counters));
    ADD(records, JM_RECORD_TASK_POINTS, points, job->rank_points);
}

static void add_names(struct records *records, int phase_count)
{
    static const char fixed[] = "world\0MPI_Init\0MPI_Send\0MPI_Allreduce";
    char names[sizeof(fixed) + SYNTHETIC_PHASES_MAX * sizeof("phase255")];
    size_t size = sizeof(fixed);

    memcpy(names, fixed, sizeof(fixed));
    for (int i = 0; i < phase_count; i++)
        size +=
            (size_t)snprintf(names + size, sizeof(names) - size, "phase%d", i)
            + 1;
    ADD(records, JM_RECORD_NAMES, names, size);
}

static void add_phases(struct records *records, int count, double wait_share,
                       unsigned short *seed)
{
    struct jm_phase phases[SYNTHETIC_PHASES_MAX];
    struct jm_span spans[SYNTHETIC_PHASES_MAX];
    struct jm_call calls[1 + 2 * SYNTHETIC_PHASES_MAX] = {
        {JM_NONE, NAME_INIT, 0, JM_CALL_SETUP, 1, 0, 0.5 * jitter(seed)}};
    double start_s = 1;

    for (int i = 0; i < count; i++) {
        double own_s = 96.0 / count * jitter(seed);

        phases[i] = (struct jm_phase){i % 2 ? i - 1 : JM_NONE,
                                      NAME_FIRST_PHASE + i,
                                      JM_PHASE_MARKED,
                                      0,
                                      1,
                                      own_s};
        if (i % 2)
            phases[i - 1].time_s += own_s;
        spans[i] = (struct jm_span){i, (float)start_s, (float)own_s};
        start_s += own_s;
        calls[1 + 2 * i] = (struct jm_call){
            i, NAME_SEND, 0, 0, 100, 102400, 0.02 * own_s * jitter(seed)};
        calls[2 + 2 * i] = (struct jm_call){i,
                                            NAME_ALLREDUCE,
                                            0,
                                            JM_CALL_SYNCHRONISES,
                                            10,
                                            80,
                                            wait_share * own_s * jitter(seed)};
    }
    ADD(records, JM_RECORD_PHASES, phases, count);
    ADD(records, JM_RECORD_CALLS, calls, 1 + 2 * count);
    ADD(records, JM_RECORD_TIMELINE, spans, count);
}

static void add_page(struct records *records, const struct synthetic_job *job,
                     int rank, unsigned short *seed)
{
    int world_size = job->node_count * job->ranks_per_node;
    uint64_t sends = 100 * (uint64_t)job->phase_count;
    struct jm_rank page = {
        .rank = rank,
        .world_size = world_size,
        .world_name = NAME_WORLD,
        .flags = JM_RANK_FINALIZED,
        .last_call_name = NAME_ALLREDUCE,
        .last_peer = JM_NONE,
        .last_phase = job->phase_count - 1,
        .collective_count = 10 * (uint64_t)job->phase_count,
        .start_time_s = START_TIME_S,
        .end_time_s = START_TIME_S + ELAPSED_S,
        .in_call_s = NAN,
        .overhead_s = 0.001 * jitter(seed),
        .peak_rss_bytes = NAN,
    };
    struct jm_message_size size = {1024, sends};
    struct jm_peer peer = {(rank + 1) % world_size, 0, sends, 1024 * sends};

    add_names(records, job->phase_count);
    ADD(records, JM_RECORD_RANK, &page, 1);
    add_phases(records, job->phase_count, rank == SLOW_RANK ? 0.01 : 0.25,
               seed);
    ADD(records, JM_RECORD_MESSAGE_SIZES, &size, 1);
    ADD(records, JM_RECORD_PEERS, &peer, 1);
}

void synthetic_part(struct records *records, const struct synthetic_job *job,
                    int node)
{
    unsigned short seed[3] = {0x330e, (unsigned short)node, 0x4a4d};
    struct jm_step step = {
        0, job->node_count, job->node_count * job->ranks_per_node,
        0, START_TIME_S,    START_TIME_S + ELAPSED_S};

    records_add_part_header(records);
    add_job(records, job, node);
    ADD(records, JM_RECORD_STEP, &step, 1);
    records_add_attribute(records, JM_KEY_COMMAND, "./solver --size 1000");
    for (int i = 0; i < job->ranks_per_node; i++) {
        add_task(records, job, node * job->ranks_per_node + i, seed);
        add_page(records, job, node * job->ranks_per_node + i, seed);
    }
    add_watch(records, job, seed);
}

int synthetic_save(const struct records *records, const char *path)
{
    FILE *file = records->failed ? NULL : fopen(path, "we");
    bool written;

    if (!file)
        return -1;
    written = fwrite(records->data, 1, records->size, file) == records->size;
    return fclose(file) == 0 && written ? 0 : -1;
}

int synthetic_folder(const struct synthetic_job *job, const char *folder)
{
    struct records records = {0};
    int status = mkdir(folder, 0777) < 0 && errno != EEXIST ? -1 : 0;

    for (int node = 0; node < job->node_count && status == 0; node++) {
        char path[PATH_MAX];

        snprintf(path, sizeof(path), "%s/n%d" JM_PART_SUFFIX, folder, node + 1);
        records_clear(&records);
        synthetic_part(&records, job, node);
        status = synthetic_save(&records, path);
    }
    records_release(&records);
    return status;
}
