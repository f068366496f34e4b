/* The part file: what one node knows about one attempt of one job.
 *
 * A part is a struct jm_part_header followed by records. A record is a struct
 * jm_record_header followed by `row_count` rows of `row_size` bytes. Numbers
 * are little-endian. A part is readable up to its last whole record.
 *
 * JOB, SAMPLER, STEP and TASK each open a scope, and the records that follow
 * belong to it. A TASK belongs to the STEP before it. Scopes are written as
 * they end, so their order says nothing about time.
 *
 * Within a version, record types, attribute keys and metrics may be added, and
 * a row may gain fields at its end. A reader skips what it does not know. Where
 * a row is shorter than it knows, it sets all bits of the rest, which reads as
 * NaN or JM_NONE. So a new field must be a number for which that means missing.
 * Existing fields never change.
 *
 * A `*_time_s` is Unix time. A missing double is NaN, and a missing integer is
 * JM_NONE. A job can write its parts, so readers trust nothing in them, not
 * even that text is terminated or is UTF-8.
 */
#ifndef JM_RECORD_H
#define JM_RECORD_H

#include <assert.h>
#include <stdint.h>

#include "jm/metrics.h"

#define JM_PART_MAGIC "JOULEPRT"
#define JM_PART_VERSION 1
#define JM_RECORD_BYTES_MAX (16u << 20)
#define JM_NONE (-1)

/* A job's report is joulemark-JOBID.h5. Parts that are kept in files are
 * NAME.part in the directory joulemark-JOBID.parts, and may be compressed with
 * gzip.
 */
#define JM_NAME_PREFIX "joulemark-"
#define JM_ATTEMPT_PREFIX "-r" /* and the restart count, after a requeue */
#define JM_REPORT_SUFFIX ".h5"
#define JM_PARTS_SUFFIX ".parts"
#define JM_PART_SUFFIX ".part"
/* In a site's archive. It holds CLUSTER.UID.joulemark-JOBID.parts directories.
 */
#define JM_ARCHIVE_INBOX ".incoming"

/* The exit status of `joulemark merge` when the parts were good but the report
 * could not be written, so that another directory is worth a try.
 */
#define JM_EXIT_CANNOT_WRITE 3
/* And with --keep-nodes, when the report that is there has all of these nodes
 * and more.
 */
#define JM_EXIT_SUPERSEDED 4
/* A shell or mpirun passes on a child's death as this plus the signal. */
#define JM_EXIT_SIGNAL_BASE 128

struct jm_part_header {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
};

struct jm_record_header {
    uint32_t type;
    uint32_t row_size;
    uint32_t row_count;
    uint32_t crc32; /* zlib's, of the three fields above and then the rows */
};

enum jm_record_type {
    /* In any scope. */
    JM_RECORD_ATTRIBUTES = 1, /* bytes: "key=value\0" repeated */
    JM_RECORD_NOTES = 2,      /* struct jm_note */

    /* One struct jm_gathering. Only as the first record of a part. */
    JM_RECORD_GATHERING = 3,

    /* No rows. May repeat: a later attribute replaces an earlier one. */
    JM_RECORD_JOB = 10,

    JM_RECORD_SAMPLER = 20,      /* one struct jm_sampler */
    JM_RECORD_CPUS = 21,         /* struct jm_cpu */
    JM_RECORD_SAMPLE_TIMES = 22, /* double: the times of the meters' points */
    JM_RECORD_METER = 23,        /* one struct jm_meter */
    JM_RECORD_METER_POINTS = 24, /* struct jm_meter_point, of the last METER */
    /* One double: the last METER's highest reading. It precedes the points. */
    JM_RECORD_METER_PEAK = 25,
    JM_RECORD_GPUS = 26,          /* struct jm_gpu */
    JM_RECORD_GPU_PROCESSES = 27, /* struct jm_gpu_process */
    JM_RECORD_METER_BILLS = 29,   /* struct jm_meter_bill */

    /* One struct jm_step. Repeats if the step outlived a collector. */
    JM_RECORD_STEP = 30,
    JM_RECORD_COUNTERS = 31, /* struct jm_counter, of a STEP or of a TASK */

    JM_RECORD_TASK = 40,         /* one struct jm_task */
    JM_RECORD_TASK_POINTS = 41,  /* struct jm_task_point */
    JM_RECORD_TASK_METRICS = 42, /* struct jm_metric_value */
    /* float: a running sum of time in MPI, for each of the TASK_POINTS. */
    JM_RECORD_TASK_MPI_POINTS = 49,

    /* Of a TASK that has a shared segment. NAMES comes first, and the fields
     * called `name` below are indexes into it.
     */
    JM_RECORD_NAMES = 50,          /* bytes: "text\0" repeated */
    JM_RECORD_RANK = 51,           /* one struct jm_rank */
    JM_RECORD_PHASES = 52,         /* struct jm_phase */
    JM_RECORD_CALLS = 53,          /* struct jm_call */
    JM_RECORD_PHASE_COUNTERS = 54, /* struct jm_phase_counter */
    JM_RECORD_MESSAGE_SIZES = 55,  /* struct jm_message_size */
    JM_RECORD_PEERS = 56,          /* struct jm_peer */
    JM_RECORD_TIMELINE = 57,       /* struct jm_span */
    JM_RECORD_SYNCS = 58,          /* struct jm_sync */

    /* Of a TASK, after its PHASES. */
    JM_RECORD_SAMPLES = 70,    /* struct jm_samples */
    JM_RECORD_THREADS = 71,    /* struct jm_thread */
    JM_RECORD_CALL_SITES = 72, /* struct jm_call_site */

    /* In any scope, since names are found later. A place in code is four texts,
     * each ended by a NUL and empty if unknown: the program or library, the
     * function, the source file and the line.
     */
    JM_RECORD_LOCATIONS =
        75,                /* bytes: a hexadecimal id and a place, repeated */
    JM_RECORD_STACK = 76,  /* one struct jm_stack */
    JM_RECORD_FRAMES = 77, /* bytes: the places of the last STACK */
};

/* What the gatherer knows of a part that another node sent it. */
struct jm_gathering {
    double clock_offset_s; /* to add to each of the part's times */
    uint32_t flags;
    uint32_t reserved;
};

enum jm_gathering_flag {
    /* The node did not answer, so this is an older copy of its part. */
    JM_GATHERING_STALE = 1 << 0,
};

/* Attributes of JOB. Any may be absent. Numbers are decimal. */
#define JM_KEY_JOB_ID "job_id" /* absent under `joulemark run` */
#define JM_KEY_RESTART_COUNT "restart_count"
#define JM_KEY_ARRAY_JOB_ID "array_job_id"
#define JM_KEY_ARRAY_TASK_ID "array_task_id"
#define JM_KEY_CLUSTER "cluster"
#define JM_KEY_JOB_NAME "job_name"
#define JM_KEY_UID "uid"
#define JM_KEY_USER "user"
#define JM_KEY_ACCOUNT "account"
#define JM_KEY_PARTITION "partition"
#define JM_KEY_WORK_DIR "work_dir"
#define JM_KEY_NODE_LIST "node_list"
#define JM_KEY_NODE_COUNT "node_count"
#define JM_KEY_SUBMIT_TIME "submit_time_s"
/* As sacct spells it. Absent where the steps' statuses tell it all. */
#define JM_KEY_STATE "state"
#define JM_KEY_SYSROOT "sysroot" /* absent if it is "/" */
/* The site's rates when the job ran. These may have a fraction. */
#define JM_KEY_PRICE_PER_KWH "price_per_kwh"
#define JM_KEY_CURRENCY "currency"
#define JM_KEY_PUE "pue"
#define JM_KEY_CO2_KG_PER_KWH "co2_kg_per_kwh"
/* What the job asked Slurm for. The memory is that of one node. It is absent if
 * the job has whole nodes, and JM_KEY_WHOLE_NODES is then 1.
 */
#define JM_KEY_TIME_LIMIT "time_limit_s"
#define JM_KEY_MEMORY_REQUEST "memory_request_bytes"
#define JM_KEY_CPU_REQUEST "cpu_request"
#define JM_KEY_GPU_REQUEST "gpu_request"
#define JM_KEY_WHOLE_NODES "whole_nodes"
#define JM_KEY_TARIFF_FILE "tariff_file"
#define JM_KEY_GRID_INTENSITY_FILE "grid_intensity_file"
/* The site's policy, by which the derived meters were made. */
#define JM_KEY_CHARGE "charge"
#define JM_CHARGE_NODE "node"
#define JM_CHARGE_SHARE "share"
/* From Slurm's controller, so only the node that asked has these. */
#define JM_KEY_QOS "qos"
#define JM_KEY_WCKEY "wckey"
#define JM_KEY_JOB_CPUS "job_cpus" /* how many it held at the end */
#define JM_KEY_JOB_GPUS "job_gpus" /* likewise */
#define JM_KEY_SUSPENDED "suspended_s"
#define JM_KEY_RUN                                                             \
    "run_s" /* without suspensions; absent until it has ended                  \
             */
#define JM_KEY_RESIZE_TIME "resize_time_s" /* when it last gave up nodes */
/* These describe the node that wrote the part. */
#define JM_KEY_NODE "node"
/* The id of its component of a heterogeneous job, if that is not the first. */
#define JM_KEY_COMPONENT_ID "component_id"
#define JM_KEY_CPU_MODEL "cpu_model"
#define JM_KEY_ALLOCATED_CPUS "allocated_cpus" /* how many */
#define JM_KEY_NODE_CPUS "node_cpus"           /* how many Slurm has there */
#define JM_KEY_MEMORY_LIMIT_BYTES "memory_limit_bytes"
#define JM_KEY_PEAK_BANDWIDTH "peak_bandwidth" /* of one socket, in B/s */
#define JM_KEY_PEAK_FLOPS "peak_flops"         /* of one socket, in FLOP/s */

/* Attributes of STEP. */
#define JM_KEY_COMMAND "command" /* quoted as for a shell */
/* The program that used most CPU time: its name, its file with that file's size
 * and date, and the path of its MPI library.
 */
#define JM_KEY_PROGRAM "program"
#define JM_KEY_PROGRAM_BUILD "program_build"
#define JM_KEY_MPI_LIBRARY "mpi_library"
/* The most anonymous and shared memory that the whole job had on this node, at
 * one of the step's samples.
 */
#define JM_KEY_JOB_MEMORY_PEAK "job_memory_peak_bytes"

/* Attributes of TASK. */
#define JM_KEY_CPU_LIST "cpu_list" /* its binding, as "0-3,8" */
/* The millionths of its time in which its main thread ran, and waited for a
 * CPU. They come from samples, so a task that was killed has them too.
 */
#define JM_KEY_ON_CPU_PPM "on_cpu_ppm"
#define JM_KEY_CPU_WAIT_PPM "cpu_wait_ppm"

/* From the most to the least reliable. */
enum jm_quality {
    JM_QUALITY_MEASURED = 0,
    JM_QUALITY_SCALED = 1, /* multiplexed */
    JM_QUALITY_ESTIMATED = 2,
    JM_QUALITY_MISSING = 3,
};

/* Why something is missing or doubtful. Cause and remedy are clauses, without
 * a capital or a full stop.
 */
struct jm_note {
    char topic[32];
    char cause[240];
    char remedy[240];
};

#define JM_TOPIC_ENERGY "energy"
#define JM_TOPIC_BANDWIDTH "bandwidth"
#define JM_TOPIC_COUNTERS "counters"
#define JM_TOPIC_COLLECTOR "collector"
#define JM_TOPIC_FUNCTIONS "functions"
#define JM_TOPIC_MPI "mpi"
#define JM_TOPIC_STATISTICS "statistics" /* the kernel's, of the whole node */

/* The life of one collector. A node's samplers never overlap, and the time
 * between them was not measured.
 */
struct jm_sampler {
    double start_time_s;
    double end_time_s; /* of the last sample */
    double interval_s;
    double collector_cpu_s;
    uint32_t flags;
    uint32_t reserved;
};

enum jm_sampler_flag {
    /* The collector was ended before the job was: data after end_time_s is
     * lost.
     */
    JM_SAMPLER_CUT_SHORT = 1 << 0,
};

struct jm_cpu {
    int32_t cpu;
    int32_t package;
    int32_t core;
    uint32_t used_by_job; /* whether a task of the job was allowed on it */
    double busy_s;        /* whoever kept it busy */
};

/* A node-wide total that only grows. For a gauge or a peak, it is the integral
 * of the readings over time. The kind is an enum jm_meter_kind, and the domain
 * an enum jm_domain. With index and channel, they are unique within a sampler.
 */
struct jm_meter {
    uint32_t kind;
    uint32_t domain;
    int32_t index;
    int32_t channel; /* of a memory controller; JM_NONE for the whole */
    uint32_t quality;
    uint32_t flags;
    double total;      /* over measured_s; NaN if nothing was measured */
    double measured_s; /* less than the sampler if readings were lost */
    char source[32];
};

enum jm_meter_flag {
    JM_METER_FOREIGN = 1 << 0, /* of a GPU that is not the job's */
    JM_METER_FAULTY = 1 << 1,  /* it went wrong, so its total lacks something */
};

/* Running sums at each of the SAMPLE_TIMES. The first point is zero, and the
 * last is the meter's total. A meter may have no points.
 */
struct jm_meter_point {
    double total;
    double measured_s;
};

#define JM_GPUS_MAX 64 /* on one node */

/* One of the job's GPUs. Its figures are the meters of JM_DOMAIN_GPU that have
 * its index. Text that is not known is empty.
 */
struct jm_gpu {
    int32_t index; /* on its node, as Slurm counts */
    uint32_t reserved;
    double memory_total_bytes;
    char pci_address[16];
    char uuid[64];
    char model[64];
};

/* A process that was seen on one of the job's GPUs. */
struct jm_gpu_process {
    int32_t index;
    int32_t pid;
};

/* What billing needs of the energy meter with that domain and index. */
struct jm_meter_bill {
    uint32_t domain;
    int32_t index;
    /* How much less the job pays under JM_CHARGE_SHARE than under
     * JM_CHARGE_NODE. It may be negative.
     */
    double saving_j;
    /* The time in which the job's tasks were stopped, and what it would have
     * paid for that. Those joules are in JM_METER_OTHERS_ENERGY.
     */
    double stopped_s;
    double stopped_j;
    double least_w; /* the meter's lowest power over a whole interval */
};

#define JM_STEP_BATCH (-2)
#define JM_STEP_INTERACTIVE (-3)

/* A step's part on this node. */
struct jm_step {
    int32_t id; /* from 0, or a JM_STEP_ constant; 0 under `joulemark run` */
    int32_t node_count; /* of the whole step */
    int32_t task_count; /* of the whole step */
    /* As from wait(2): the first failure on this node, else 0; JM_NONE until
     * the step has ended.
     */
    int32_t wait_status;
    double start_time_s;
    double end_time_s; /* or when it was last seen running */
};

/* What a task, with its threads and children, or a CPU counted. */
struct jm_counter {
    char name[96];
    char unit[16];
    int32_t cpu; /* JM_NONE in a TASK */
    uint32_t quality;
    double value;
    double coverage; /* the share of the time that it was counting, 0 to 1 */
};

/* Counters that the aggregator gives a meaning. */
#define JM_COUNTER_CPU_TIME "cpu_time"
#define JM_COUNTER_CYCLES "cycles"
#define JM_COUNTER_INSTRUCTIONS "instructions"
#define JM_COUNTER_FLOPS "flops"
#define JM_COUNTER_CACHE_MISSES "cache_misses"
/* DRAM traffic: reads by core events, and reads and writes by resctrl. */
#define JM_COUNTER_DRAM_FILL_BYTES "dram_fill_bytes"
#define JM_COUNTER_MBM_BYTES "mbm_bytes"

/* A task that Slurm or `joulemark run` started, or a descendant of one that
 * asked for a shared segment.
 */
struct jm_task {
    int32_t id; /* in the step; a descendant has its ancestor's */
    int32_t pid;
    uint32_t flags;
    int32_t wait_status; /* JM_NONE if unknown */
    int32_t package;     /* JM_NONE if its binding spans several */
    uint32_t reserved;
    double start_time_s;
    double end_time_s; /* or when it was last seen running */
    double cpu_s;
    double peak_rss_bytes;
};

enum jm_task_flag {
    JM_TASK_ENDED = 1 << 0,
    JM_TASK_DESCENDANT = 1 << 1,
    /* It has descendants with TASKs of their own, which its figures include:
     * mpirun, a batch script, a wrapper.
     */
    JM_TASK_LAUNCHER = 1 << 2,
    JM_TASK_OUT_OF_MEMORY = 1 << 3,
    JM_TASK_HUNG = 1 << 8, /* --joulemark-hang ended it */
};

struct jm_task_point {
    float elapsed_s; /* since the task's start */
    float cpu_s;     /* a running sum */
    float rss_bytes;
    float memory_bytes; /* a running sum of mbm_bytes, else of its fills */
};

/* A figure of JM_RANK_METRICS. One that was never read has no row. */
struct jm_metric_value {
    char name[32];
    double value;
};

struct jm_rank {
    int32_t rank; /* in MPI_COMM_WORLD; JM_NONE before or without MPI_Init */
    int32_t world_size;
    /* The same text in all ranks of one MPI_COMM_WORLD, where the launcher
     * gives one; else JM_NONE.
     */
    int32_t world_name;
    uint32_t flags;
    int32_t last_call_name;
    int32_t last_peer;  /* of that call, as a world rank */
    int32_t last_phase; /* a row of PHASES */
    uint32_t reserved;
    uint64_t collective_count; /* entered so far */
    double start_time_s;       /* on entering MPI_Init or the first phase */
    double end_time_s; /* after MPI_Finalize, or when it was last seen */
    double in_call_s;  /* how long it has been in its last call; else NaN */
    double overhead_s; /* the profiler's estimated cost to this rank */
    double peak_rss_bytes;
    /* How long its main thread ran, and waited for a CPU, from MPI_Init to
     * MPI_Finalize. Both are unknown unless the first is above 0.
     */
    double on_cpu_s;
    double cpu_wait_s;
};

enum jm_rank_flag {
    JM_RANK_FINALIZED = 1 << 0,
    JM_RANK_BYTES_UNKNOWN = 1 << 1,     /* an MPI with an unknown ABI */
    JM_RANK_TABLE_FULL = 1 << 2,        /* some went to an "other" row */
    JM_RANK_UNBALANCED_PHASES = 1 << 3, /* an end did not match its begin */
    /* Its MPI is part of the program, so no call was seen. */
    JM_RANK_STATIC_MPI = 1 << 4,
    /* The last call is a helper thread's: see struct jm_call. */
    JM_RANK_HELPER_CALLED_LAST = 1 << 5,
};

enum jm_phase_origin {
    JM_PHASE_MARKED = 0,    /* by the program */
    JM_PHASE_AUTOMATIC = 1, /* cut at collectives */
};

/* Parent and name are unique within a rank. A parent precedes its children. */
struct jm_phase {
    int32_t parent; /* a row of PHASES, or JM_NONE */
    int32_t name;
    uint32_t origin;
    uint32_t reserved;
    uint64_t count;
    double time_s; /* with its children's, and with a visit still open */
};

/* The calls made directly in one phase. Phase and name are unique within a
 * rank. A call that has not returned is included.
 */
struct jm_call {
    int32_t phase; /* a row of PHASES, or JM_NONE outside all phases */
    int32_t name;
    uint32_t time_quality; /* estimated if only a sample was timed */
    uint32_t flags;
    uint64_t count;
    uint64_t bytes; /* sent */
    double time_s;
    /* The part of time_s in helper threads. Such a thread did not start MPI,
     * and spends most of the rank's time in it.
     */
    double helper_s;
};

enum jm_call_flag {
    JM_CALL_SYNCHRONISES = 1 << 0, /* no rank leaves before all have entered */
    JM_CALL_SETUP = 1 << 1,        /* MPI_Init, MPI_Finalize and their kin */
};

struct jm_phase_counter {
    int32_t phase;
    int32_t name; /* of one of the task's COUNTERS */
    uint32_t quality;
    uint32_t reserved;
    double value; /* with the phase's children's */
};

struct jm_message_size {
    uint64_t min_bytes; /* 0 or a power of two, up to the next one */
    uint64_t count;
};

struct jm_peer {
    int32_t rank; /* JM_NONE for all that did not fit */
    uint32_t reserved;
    uint64_t count;
    uint64_t bytes;
};

/* A rank's calls of one synchronising function with alike data, on
 * communicators of one size. If no rank were late, they would take the same
 * time on every rank. A kind may have several rows.
 */
struct jm_sync {
    int32_t name;
    int32_t comm_size;
    uint64_t min_bytes; /* as in struct jm_message_size */
    uint64_t count;
    double time_s;
    double least_s; /* of one call */
};

/* One interval of the timeline. */
struct jm_span {
    int32_t phase;
    float start_s; /* since the rank's start */
    float duration_s;
};

/* These two ids are in no LOCATIONS. */
#define JM_LOCATION_UNKNOWN 0
#define JM_LOCATION_KERNEL 1
/* The objects of code that has no file. */
#define JM_OBJECT_KERNEL "[kernel]"
#define JM_OBJECT_JIT "[jit]"

/* Whom a sampled function was working for. */
enum jm_activity {
    JM_ACTIVITY_WORK = 0,
    JM_ACTIVITY_MPI = 1,
    JM_ACTIVITY_OPENMP = 2, /* its runtime, which mostly waits */
    JM_ACTIVITY_COUNT
};

/* Several rows may turn out to be of one function. */
struct jm_samples {
    uint64_t location;
    int32_t phase; /* a row of PHASES, or JM_NONE */
    uint32_t activity;
    uint64_t count;
    double time_s; /* the CPU time that they stand for */
};

/* In order of their ids. The times are those of its samples. */
struct jm_thread {
    int32_t pid;
    int32_t tid;
    int32_t cpu; /* JM_NONE unless all samples were on one */
    uint32_t flags;
    double work_s;
    double mpi_s;
    double openmp_s;
};

enum jm_thread_flag {
    JM_THREAD_OPENMP = 1 << 0, /* it was seen in the runtime */
};

/* The calls from one place that took more than a few microseconds. */
struct jm_call_site {
    uint64_t location;
    int32_t name;
    uint32_t reserved;
    double time_s;
};

/* Of a process's stacks, the latest counts. One without frames takes the
 * earlier ones back: the process has gone on.
 */
struct jm_stack {
    int32_t step;
    int32_t pid;
    int32_t signal; /* 0 if it was taken because MPI made no progress */
    uint32_t reserved;
    double time_s;
};

/* Stored parts depend on these sizes and numbers. */
#define JM_STORED_SIZE(row, bytes)                                             \
    static_assert(sizeof(struct row) == (bytes), #row " is stored in parts")
JM_STORED_SIZE(jm_part_header, 16);
JM_STORED_SIZE(jm_record_header, 16);
JM_STORED_SIZE(jm_gathering, 16);
JM_STORED_SIZE(jm_note, 512);
JM_STORED_SIZE(jm_sampler, 40);
JM_STORED_SIZE(jm_cpu, 24);
JM_STORED_SIZE(jm_meter, 72);
JM_STORED_SIZE(jm_meter_point, 16);
JM_STORED_SIZE(jm_gpu, 160);
JM_STORED_SIZE(jm_gpu_process, 8);
JM_STORED_SIZE(jm_meter_bill, 40);
JM_STORED_SIZE(jm_step, 32);
JM_STORED_SIZE(jm_counter, 136);
JM_STORED_SIZE(jm_task, 56);
JM_STORED_SIZE(jm_task_point, 16);
JM_STORED_SIZE(jm_metric_value, 40);
JM_STORED_SIZE(jm_rank, 96);
JM_STORED_SIZE(jm_phase, 32);
JM_STORED_SIZE(jm_call, 48);
JM_STORED_SIZE(jm_phase_counter, 24);
JM_STORED_SIZE(jm_message_size, 16);
JM_STORED_SIZE(jm_peer, 24);
JM_STORED_SIZE(jm_sync, 40);
JM_STORED_SIZE(jm_span, 12);
JM_STORED_SIZE(jm_samples, 32);
JM_STORED_SIZE(jm_thread, 40);
JM_STORED_SIZE(jm_call_site, 24);
JM_STORED_SIZE(jm_stack, 24);
static_assert(JM_METER_OTHERS_ENERGY == 8 && JM_METER_FS_WRITTEN == 12
                  && JM_DOMAIN_LUSTRE == 10,
              "add metrics and domains only at the end");

#endif
