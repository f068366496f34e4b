#include "tests/parts/synthetic.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define EPOCH_S 1.8e9
#define ELAPSED_S 100.0
#define SLOW_RANK 1
#define HANG_S 70.0
#define RANK_FILL_BYTES_PER_S 2e9
#define ADD(records, type, rows, count)                                        \
    records_add(records, type, rows, sizeof(*(rows)), (size_t)(count))

enum {
    NAME_WORLD,
    NAME_INIT,
    NAME_SEND,
    NAME_ALLREDUCE,
    NAME_FIRST_PHASE /* the name of the fills follows the last */
};

/* Within 2% of 1, and noisy in every digit, as measurements are. */
static double jitter(unsigned short *seed)
{
    return 0.98 + 0.04 * erand48(seed);
}

static const char *prefix_of(const struct synthetic_job *job)
{
    return job->prefix ? job->prefix : "";
}

static double start_of(const struct synthetic_job *job)
{
    return EPOCH_S + job->delay_s;
}

/* The share of a phase that a rank waits for the others. */
static double wait_of(const struct synthetic_job *job, int rank)
{
    bool is_slow = job->slow_node
                       ? rank / job->ranks_per_node + 1 == job->slow_node
                       : rank == SLOW_RANK;

    return is_slow || job->balanced ? 0.01 : 0.25;
}

/* How hard the memory works at a time, around 1. */
static double pace_at(const struct synthetic_job *job, double time_s)
{
    int phase = (int)floor((time_s - 1) * job->phase_count / 96);

    if (!job->traffic || job->phase_count == 0)
        return 1;
    return phase % 2 == 0 && phase < job->phase_count ? 1.5 : 0.5;
}

/* The last value of a key counts. */
static void add_attributes(struct records *records,
                           const struct synthetic_job *job)
{
    for (int i = 0; i < SYNTHETIC_ATTRIBUTES_MAX && job->attributes[i]; i++) {
        const char *value = strchr(job->attributes[i], '=') + 1;
        char key[64];

        snprintf(key, sizeof(key), "%.*s",
                 (int)(value - 1 - job->attributes[i]), job->attributes[i]);
        records_add_attribute(records, key, "%s", value);
    }
}

static void add_job(struct records *records, const struct synthetic_job *job,
                    int node)
{
    records_add(records, JM_RECORD_JOB, NULL, 0, 0);
    records_add_attribute(records, JM_KEY_JOB_ID, "4242");
    records_add_attribute(records, JM_KEY_JOB_NAME, "%ssynthetic",
                          prefix_of(job));
    records_add_attribute(records, JM_KEY_USER, "%salice", prefix_of(job));
    records_add_attribute(records, JM_KEY_NODE_LIST, "n[1-%d]",
                          job->node_count);
    records_add_attribute(records, JM_KEY_NODE_COUNT, "%d", job->node_count);
    records_add_attribute(records, JM_KEY_NODE, "%sn%d", prefix_of(job),
                          node + 1);
    records_add_attribute(records, JM_KEY_ALLOCATED_CPUS, "%d",
                          job->ranks_per_node);
    if (job->killed)
        records_add_attribute(records, JM_KEY_STATE, "TIMEOUT");
    add_attributes(records, job);
}

static void add_meter(struct records *records, const struct synthetic_job *job,
                      enum jm_meter_kind kind, enum jm_domain domain, int index,
                      double rate, unsigned short *seed)
{
    int count = job->meter_points;
    struct jm_meter_point points[SYNTHETIC_POINTS_MAX] = {{0, 0}};
    struct jm_meter meter = {.kind = kind,
                             .domain = domain,
                             .index = index,
                             .channel = JM_NONE,
                             .measured_s = ELAPSED_S,
                             .source = "synthetic"};
    double interval_s = ELAPSED_S / (count - 1);

    for (int i = 1; i < count; i++) {
        double pace = pace_at(job, (i - 0.5) * interval_s);

        if (kind == JM_METER_ENERGY)
            pace = (3 + pace) / 4;
        meter.total += rate * interval_s * jitter(seed) * pace;
        points[i] = (struct jm_meter_point){meter.total, i * interval_s};
    }
    ADD(records, JM_RECORD_METER, &meter, 1);
    ADD(records, JM_RECORD_METER_POINTS, points, count);
}

static void add_package(struct records *records,
                        const struct synthetic_job *job, int node, int package,
                        unsigned short *seed)
{
    double reads = RANK_FILL_BYTES_PER_S * job->ranks_per_node / 2;

    add_meter(records, job, JM_METER_ENERGY, JM_DOMAIN_PACKAGE, package,
              node + 1 == job->hungry_node ? 132 : 110, seed);
    add_meter(records, job, JM_METER_ENERGY, JM_DOMAIN_CORE, package, 80, seed);
    add_meter(records, job, JM_METER_ENERGY, JM_DOMAIN_DRAM, package, 15, seed);
    if (!job->traffic)
        return;
    add_meter(records, job, JM_METER_READ_BYTES, JM_DOMAIN_DRAM, package, reads,
              seed);
    add_meter(records, job, JM_METER_WRITE_BYTES, JM_DOMAIN_DRAM, package,
              reads / 3, seed);
}

static void add_gpu_meter(struct records *records, enum jm_meter_kind kind,
                          int index, double reading)
{
    struct jm_meter meter = {
        .kind = kind,
        .domain = JM_DOMAIN_GPU,
        .index = index,
        .channel = JM_NONE,
        .total = reading * ELAPSED_S,
        .measured_s = ELAPSED_S,
        .source = "nvml",
    };

    ADD(records, JM_RECORD_METER, &meter, 1);
    if (kind != JM_METER_ENERGY)
        ADD(records, JM_RECORD_METER_PEAK, &reading, 1);
}

static void add_gpus(struct records *records, const struct synthetic_job *job)
{
    const struct jm_gpu gpus[] = {
        {0, 0, 80e9, "0000:17:00.0", "GPU-0a5e", "Some GPU"},
        {1, 0, 80e9, "0000:65:00.0", "GPU-1a5e", "Some GPU"},
    };

    ADD(records, JM_RECORD_GPUS, gpus, JM_COUNT(gpus));
    for (int i = 0; i < job->ranks_per_node; i++) {
        struct jm_gpu_process process = {0, 1000 + i};

        ADD(records, JM_RECORD_GPU_PROCESSES, &process, 1);
    }
    for (int i = 0; i < 2; i++) {
        add_gpu_meter(records, JM_METER_ENERGY, i, i ? 120 : 400);
        add_gpu_meter(records, JM_METER_GPU_UTILIZATION, i, i ? 0 : 0.8);
        add_gpu_meter(records, JM_METER_GPU_MEMORY, i, i ? 0 : 20e9);
    }
}

static void add_sampler(struct records *records,
                        const struct synthetic_job *job, int node,
                        unsigned short *seed)
{
    struct jm_sampler sampler = {
        start_of(job), start_of(job) + ELAPSED_S, 1, 0.05, 0, 0};
    struct jm_note note = {JM_TOPIC_ENERGY, "this synthetic node has no meter",
                           "ask for meter points"};
    double times[SYNTHETIC_POINTS_MAX];

    if (job->killed && node == job->node_count - 1)
        sampler.flags = JM_SAMPLER_CUT_SHORT;
    ADD(records, JM_RECORD_SAMPLER, &sampler, 1);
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
        times[i] = start_of(job) + ELAPSED_S * i / (job->meter_points - 1);
    ADD(records, JM_RECORD_SAMPLE_TIMES, times, job->meter_points);
    for (int package = 0; package < 2; package++)
        add_package(records, job, node, package, seed);
    if (job->gpus)
        add_gpus(records, job);
}

/* The slow rank gets half as much as the others. */
static double fill_bytes_per_s(int rank)
{
    return RANK_FILL_BYTES_PER_S
           * (rank == SLOW_RANK ? 0.5 : 1 + 0.05 * sin(rank));
}

static void add_fills(struct records *records, int cpu, int rank)
{
    struct jm_counter fills = {JM_COUNTER_DRAM_FILL_BYTES,
                               "B",
                               cpu,
                               JM_QUALITY_MEASURED,
                               floor(fill_bytes_per_s(rank) * ELAPSED_S),
                               1};

    ADD(records, JM_RECORD_COUNTERS, &fills, 1);
}

/* Rank N does N + 1 GFLOP/s. */
static void add_flops(struct records *records, int rank)
{
    struct jm_counter flops = {JM_COUNTER_FLOPS,
                               "",
                               JM_NONE,
                               JM_QUALITY_MEASURED,
                               (rank + 1) * 1e9 * ELAPSED_S,
                               1};

    ADD(records, JM_RECORD_COUNTERS, &flops, 1);
}

static void add_task(struct records *records, const struct synthetic_job *job,
                     int rank, unsigned short *seed)
{
    int cpu = rank % job->ranks_per_node;
    struct jm_task task = {
        .id = rank,
        .pid = 1000 + cpu,
        .flags = JM_TASK_ENDED,
        .wait_status = job->killed ? SIGKILL : 0,
        .package = 2 * cpu / job->ranks_per_node,
        .start_time_s = start_of(job),
        .end_time_s = start_of(job) + ELAPSED_S,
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
    if (job->traffic)
        add_fills(records, JM_NONE, rank);
    if (job->flops)
        add_flops(records, rank);
    ADD(records, JM_RECORD_TASK_POINTS, points, job->rank_points);
}

static void add_names(struct records *records, const struct synthetic_job *job)
{
    static const char fixed[] = "world\0MPI_Init\0MPI_Send\0MPI_Allreduce";
    char names[sizeof(fixed) + sizeof(JM_COUNTER_DRAM_FILL_BYTES)
               + SYNTHETIC_PHASES_MAX
                     * (SYNTHETIC_PREFIX_MAX + sizeof("phase255"))];
    size_t size = sizeof(fixed);

    memcpy(names, fixed, sizeof(fixed));
    for (int i = 0; i < job->phase_count; i++)
        size += (size_t)snprintf(names + size, sizeof(names) - size,
                                 "%sphase%d", prefix_of(job), i)
                + 1;
    if (job->traffic)
        size += (size_t)snprintf(names + size, sizeof(names) - size,
                                 JM_COUNTER_DRAM_FILL_BYTES)
                + 1;
    ADD(records, JM_RECORD_NAMES, names, size);
}

static void add_phases(struct records *records, int count, double wait_share,
                       unsigned short *seed)
{
    struct jm_phase phases[SYNTHETIC_PHASES_MAX];
    struct jm_span spans[SYNTHETIC_PHASES_MAX];
    struct jm_call calls[1 + 2 * SYNTHETIC_PHASES_MAX] = {
        {JM_NONE, NAME_INIT, 0, JM_CALL_SETUP, 1, 0, 0.5 * jitter(seed), 0}};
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
            i, NAME_SEND, 0, 0, 100, 102400, 0.02 * own_s * jitter(seed), 0};
        calls[2 + 2 * i] = (struct jm_call){i,
                                            NAME_ALLREDUCE,
                                            0,
                                            JM_CALL_SYNCHRONISES,
                                            10,
                                            80,
                                            wait_share * own_s * jitter(seed),
                                            0};
    }
    ADD(records, JM_RECORD_PHASES, phases, count);
    ADD(records, JM_RECORD_CALLS, calls, 1 + 2 * count);
    ADD(records, JM_RECORD_TIMELINE, spans, count);
}

static void add_phase_fills(struct records *records,
                            const struct synthetic_job *job, int rank)
{
    struct jm_phase_counter fills[SYNTHETIC_PHASES_MAX];

    for (int i = 0; i < job->phase_count; i++) {
        double own_s = 96.0 / job->phase_count;
        double bytes = floor(fill_bytes_per_s(rank) * own_s
                             * pace_at(job, 1 + (i + 0.5) * own_s));

        fills[i] =
            (struct jm_phase_counter){i, NAME_FIRST_PHASE + job->phase_count,
                                      JM_QUALITY_MEASURED, 0, bytes};
        if (i % 2)
            fills[i - 1].value += bytes;
    }
    ADD(records, JM_RECORD_PHASE_COUNTERS, fills, job->phase_count);
}

/* Most messages go to the next rank, and with traffic some go far. */
static void add_messages(struct records *records,
                         const struct synthetic_job *job, int rank)
{
    int world_size = job->node_count * job->ranks_per_node;
    uint64_t sends = 100 * (uint64_t)job->phase_count;
    uint64_t far = job->traffic && world_size > 3 ? sends / 4 : 0;
    struct jm_message_size size = {1024, sends};
    struct jm_peer peers[] = {
        {(rank + 1) % world_size, 0, sends - far, 1024 * (sends - far)},
        {(rank + world_size / 2) % world_size, 0, far, 1024 * far},
    };

    ADD(records, JM_RECORD_MESSAGE_SIZES, &size, 1);
    ADD(records, JM_RECORD_PEERS, peers, far ? 2 : 1);
}

static void leave_hanging(struct jm_rank *segment)
{
    segment->flags = 0;
    if (segment->rank == SLOW_RANK)
        segment->collective_count -= segment->collective_count > 0;
    else
        segment->in_call_s = HANG_S;
}

static void add_segment(struct records *records,
                        const struct synthetic_job *job, int rank,
                        unsigned short *seed)
{
    int world_size = job->node_count * job->ranks_per_node;
    struct jm_rank segment = {
        .rank = rank,
        .world_size = world_size,
        .world_name = NAME_WORLD,
        .flags = JM_RANK_FINALIZED,
        .last_call_name = NAME_ALLREDUCE,
        .last_peer = JM_NONE,
        .last_phase = job->phase_count - 1,
        .collective_count = 10 * (uint64_t)job->phase_count,
        .start_time_s = start_of(job),
        .end_time_s = start_of(job) + ELAPSED_S,
        .in_call_s = NAN,
        .overhead_s = 0.001 * jitter(seed),
        .peak_rss_bytes = NAN,
    };

    if (job->killed)
        leave_hanging(&segment);
    add_names(records, job);
    ADD(records, JM_RECORD_RANK, &segment, 1);
    add_phases(records, job->phase_count, wait_of(job, rank), seed);
    if (job->traffic)
        add_phase_fills(records, job, rank);
    add_messages(records, job, rank);
}

void synthetic_part(struct records *records, const struct synthetic_job *job,
                    int node)
{
    unsigned short seed[3] = {0x330e, (unsigned short)node, 0x4a4d};
    struct jm_step step = {0,
                           job->node_count - job->stepless_node_count,
                           job->node_count * job->ranks_per_node,
                           job->killed ? SIGKILL : 0,
                           start_of(job),
                           start_of(job) + ELAPSED_S};

    records_add_part_header(records);
    add_job(records, job, node);
    ADD(records, JM_RECORD_STEP, &step, 1);
    records_add_attribute(records, JM_KEY_COMMAND, "%s",
                          job->command ? job->command : "./solver --size 1000");
    for (int cpu = 0; job->traffic && cpu < job->ranks_per_node; cpu++)
        add_fills(records, cpu, node * job->ranks_per_node + cpu);
    for (int i = 0; i < job->ranks_per_node; i++) {
        add_task(records, job, node * job->ranks_per_node + i, seed);
        add_segment(records, job, node * job->ranks_per_node + i, seed);
    }
    add_sampler(records, job, node, seed);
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

int synthetic_directory(const struct synthetic_job *job, const char *directory)
{
    struct records records = {0};
    int status = mkdir(directory, 0777) < 0 && errno != EEXIST ? -1 : 0;

    for (int node = 0; node < job->node_count && status == 0; node++) {
        char path[PATH_MAX];

        snprintf(path, sizeof(path), "%s/n%d" JM_PART_SUFFIX, directory,
                 node + 1);
        records_clear(&records);
        synthetic_part(&records, job, node);
        status = synthetic_save(&records, path);
    }
    records_release(&records);
    return status;
}
