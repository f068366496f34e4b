/* The report's tables, each as the struct of one row. schema.c maps them to
 * datasets and describes every field.
 *
 * A missing real is NaN, a missing integer is JM_NONE and missing text is "".
 * A `*_row` is an index into another table, and may be JM_NONE only where a
 * comment says so. A `step` is a step's id or a JM_STEP_ constant. A `*quality`
 * is an enum jm_quality. Text is the user's: it may hold any byte.
 */
#ifndef AGG_REPORT_SCHEMA_H
#define AGG_REPORT_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jm/record.h"

#define REPORT_FORMAT "joulemark-report"
#define REPORT_VERSION 1

/* The field of a row of jm/metric_table.h. */
#define REPORT_METRIC_FIELD(id, name, ...) double name;

/* The rows of REPORT_RANK_PHASES are struct report_rank_phase, and so on. */
enum report_table {
    REPORT_JOB,
    REPORT_NODES,
    REPORT_STEPS,
    REPORT_WORLDS,
    REPORT_BINDINGS,
    REPORT_PHASES,
    REPORT_CALLS,
    REPORT_EVENTS,
    REPORT_NOTES,
    REPORT_ENERGY_POINTS,
    REPORT_FUNCTIONS,
    REPORT_CALL_SITES,
    REPORT_FRAMES,
    /* From here on, tables are sorted by their first field: see report_find. */
    REPORT_RANKS,
    REPORT_CPUS,
    REPORT_CPU_COUNTERS,
    REPORT_GPUS,
    REPORT_METERS,
    REPORT_METER_POINTS,
    REPORT_RANK_PHASES,
    REPORT_RANK_CALLS,
    REPORT_RANK_COUNTERS,
    REPORT_RANK_POINTS,
    REPORT_PHASE_COUNTERS,
    REPORT_MESSAGE_SIZES,
    REPORT_PEERS,
    REPORT_SPANS,
    REPORT_RANK_FUNCTIONS,
    REPORT_THREADS,
    REPORT_TABLE_COUNT,
};

enum report_state {
    REPORT_STATE_UNKNOWN = 0,
    REPORT_STATE_RUNNING = 1,
    REPORT_STATE_COMPLETED = 2,
    REPORT_STATE_FAILED = 3,
    REPORT_STATE_CANCELLED = 4, /* also any step that Slurm ended */
    /* But for OUT_OF_MEMORY, only a job ends in these. */
    REPORT_STATE_TIMEOUT = 5,
    REPORT_STATE_OUT_OF_MEMORY = 6,
    REPORT_STATE_NODE_FAIL = 7,
    REPORT_STATE_REQUEUED = 8,
    REPORT_STATE_PREEMPTED = 9,
};

/* Where a rank's DRAM traffic comes from, best first. */
enum report_bandwidth_method {
    REPORT_BANDWIDTH_NONE = 0,
    REPORT_BANDWIDTH_MBM = 1,
    REPORT_BANDWIDTH_SOCKET_SHARE = 2, /* the socket's, shared out by fills */
    REPORT_BANDWIDTH_CORE_EVENTS = 3,  /* its fills alone, without writes */
};

/* At most one of exit_code and signal is not missing. */
struct report_ending {
    int32_t state; /* enum report_state */
    int32_t exit_code;
    int32_t signal;
};

struct report_energy {
    double joules;
    int32_t quality;
    bool partial; /* some nodes, meters or time were not measured */
};

struct report_job {
    /* Missing under `joulemark run`. A heterogeneous job has one report, with
     * the id of its first component.
     */
    int64_t job_id;
    int64_t restart_count;
    int64_t array_job_id;
    int64_t array_task_id;
    int64_t uid;
    const char *cluster;
    const char *name;
    const char *user;
    const char *account;
    const char *partition;
    const char *work_dir;
    const char *command; /* of the batch step, else of the first step */
    const char *node_list;
    const char *sysroot; /* missing if it is "/" */
    int32_t node_count;  /* with the nodes that have no row */
    double start_time_s;
    double end_time_s;
    double elapsed_s;
    double submit_time_s;
    struct report_ending ending;
    /* The rank that failed first, by itself or by a signal that was not
     * Slurm's ending the job; else JM_NONE.
     */
    int32_t failed_rank_row;
    bool complete; /* if not, notes with REPORT_TOPIC_REPORT say why */
    struct report_energy energy;
    const char *energy_covers; /* "node", "package+dram", ... */
    double outside_steps_j;    /* the part of the energy that no step has */
    double mpi_energy_j;       /* the part that ranks spent in MPI */
    int32_t shared_node_count; /* nodes that also had other jobs */
    /* The site's rates when the job ran, and what they make of the energy. */
    double price_per_kwh;
    const char *currency;
    double pue;
    double co2_kg_per_kwh;
    double cost; /* this and co2_kg include the PUE, if there is one */
    double co2_kg;
    /* The site's policy, and what the job pays under each. */
    const char *charge;
    double node_charge_j;
    double share_charge_j;
    /* From Slurm's controller. */
    const char *qos;
    const char *wckey;
    int64_t allocated_cpus; /* at the end */
    int64_t allocated_gpus;
    double suspended_s;
    double run_s; /* sacct's Elapsed */
    double resize_time_s;
    double cpu_s; /* of all ranks, and of what launched them */
    /* Sums over the ranks. Tasks without MPI count only if no rank has it. */
    double compute_s;
    double mpi_s;
    double overhead_s;
    double thread_efficiency; /* of the ranks that have one */
    /* What the job asked for. */
    double time_limit_s;
    double memory_request_bytes; /* of one node; missing with whole_nodes */
    int32_t cpu_request;
    int32_t gpu_request;
    bool whole_nodes;
};

/* In natural order of their names. */
struct report_node {
    const char *name;
    const char *cpu_model;
    int32_t allocated_cpus;
    int64_t memory_limit_bytes;
    double peak_bandwidth_bytes_per_s; /* of one socket */
    double peak_flops_per_s;           /* likewise */
    int32_t rank_count;
    double start_time_s;
    double end_time_s;
    double watched_s;
    double interval_s;
    double collector_cpu_s;
    bool complete;
    struct report_energy energy;
    int32_t total_cpus; /* as Slurm counts them */
    double least_power_w;
    double shared_s; /* with other jobs; missing if that was not known */
    double job_memory_peak_bytes; /* without the page cache */
    JM_NODE_METRICS(REPORT_METRIC_FIELD)
};

/* In order of their ids. */
struct report_step {
    int32_t step;
    const char *command;
    const char *program; /* this and the next two: see JM_KEY_PROGRAM */
    const char *program_build;
    const char *mpi_library;
    int32_t node_count;
    int32_t nodes_seen;
    int32_t task_count;
    int32_t rank_count; /* its rows in REPORT_RANKS */
    double start_time_s;
    double end_time_s;
    double elapsed_s;
    struct report_ending ending;
    double cpu_s;
    double energy_j;
    double mpi_energy_j; /* the part of energy_j spent in MPI */
    int32_t energy_quality;
};

/* One MPI_COMM_WORLD. Under mpirun it may span steps. */
struct report_world {
    const char *name;
    int32_t size;
    int32_t rank_count; /* its rows in REPORT_RANKS */
};

struct report_binding {
    const char *cpu_list;
};

/* A phase, summed over the ranks that have it. Parents come first. */
struct report_phase {
    const char *path;   /* "outer/inner" */
    int32_t parent_row; /* JM_NONE at the top */
    int32_t origin;     /* enum jm_phase_origin */
    int32_t rank_count;
    int64_t count;
    double time_s; /* this and the rest include the phase's children */
    double time_min_s;
    double time_max_s;
    int32_t slowest_rank_row;
    double mpi_s;
    double energy_j;
    double mpi_energy_j; /* the part of energy_j spent in MPI */
    int32_t energy_quality;
    double mem_bytes;
    int32_t mem_quality;
};

/* An MPI function, summed over all ranks and phases. */
struct report_call {
    const char *name;
    bool synchronises;
    bool setup;
    int32_t rank_count;
    int64_t count;
    int64_t bytes; /* missing if any rank's are */
    double time_s;
    double time_max_s; /* of one rank */
    int32_t time_quality;
    /* The estimated part of time_s that was waiting for the last rank to enter.
     * Missing unless the function synchronises.
     */
    double wait_s;
    double helper_s; /* the part of time_s that is not in the ranks' mpi_s */
};

/* Something that counters count, summed over all ranks. */
struct report_event {
    const char *name;
    const char *unit;
    double value;
    int32_t quality;
};

/* The topic of the merge's own notes, beside the JM_TOPIC_ ones. */
#define REPORT_TOPIC_REPORT "report"
#define REPORT_TOPIC_RATES "rates"
#define REPORT_TOPIC_SUSPENSION "suspension"

struct report_note {
    const char *topic;
    const char *cause;
    const char *remedy;
    int32_t node_row;   /* the first that it concerns, or JM_NONE */
    int32_t node_count; /* how many it concerns */
};

/* The job's energy over time, on all its nodes. */
struct report_energy_point {
    double elapsed_s; /* since the job's start */
    double energy_j;  /* a running sum */
};

/* An MPI rank, or a task without MPI. Sorted by node, step and rank. */
struct report_rank {
    int32_t node_row;
    int32_t step;
    int32_t rank;      /* the task's id if world_row is JM_NONE */
    int32_t world_row; /* JM_NONE without MPI */
    int32_t task;
    int32_t pid;
    int32_t package;
    int32_t binding_row; /* or JM_NONE */
    double start_time_s;
    double elapsed_s; /* from MPI_Init or the first phase, if there is one */
    /* elapsed_s less mpi_s. Missing if its MPI was not seen, and for a script
     * that waits for steps.
     */
    double compute_s;
    double mpi_s; /* missing if the preload never saw the task */
    double mpi_setup_s;
    double wait_s; /* the estimated part of mpi_s: see struct report_call */
    /* Of its main thread, between MPI_Init and MPI_Finalize. */
    double on_cpu_s;
    double cpu_wait_s;
    double cpu_s;
    double overhead_s;
    double peak_rss_bytes;
    double mem_bw_bytes_per_s;
    int32_t mem_bw_quality;
    int32_t mem_bw_method; /* enum report_bandwidth_method */
    double mem_bytes;      /* of mem_bw_quality */
    double clock_hz;       /* user-mode cycles per second of CPU time */
    double ipc;
    double flops_per_s;
    double energy_j;
    double mpi_energy_j; /* the part of energy_j spent in MPI */
    int32_t energy_quality;
    struct report_ending ending;
    int32_t last_call_row;  /* in REPORT_CALLS, or JM_NONE */
    int32_t last_phase_row; /* in REPORT_PHASES, or JM_NONE */
    int32_t last_peer;
    double in_call_s;
    int64_t collective_count;
    bool finalized;
    bool table_full;
    bool unbalanced_phases;
    double sampled_s; /* the CPU time that its samples stand for */
    /* These two are missing without a team of several OpenMP threads. */
    int32_t team_size;
    double thread_efficiency;
    int32_t stack;        /* its number in REPORT_FRAMES, or JM_NONE */
    int32_t stack_signal; /* missing unless the stack is of a crash */
    bool ended_as_hung;   /* by --joulemark-hang */
    JM_RANK_METRICS(REPORT_METRIC_FIELD)
};

struct report_cpu {
    int32_t node_row;
    int32_t cpu;
    int32_t package;
    int32_t core;
    bool used_by_job;
    double busy_s;
};

struct report_cpu_counter {
    int32_t node_row;
    int32_t step;
    int32_t cpu;
    int32_t event_row;
    double value;
    double coverage;
    int32_t quality;
};

/* A GPU of the job. Its series are the meters of JM_DOMAIN_GPU with its index.
 */
struct report_gpu {
    int32_t node_row;
    int32_t index;
    const char *model;
    const char *uuid;
    const char *pci_address;
    const char *ranks; /* as "0-3,8" */
    double measured_s; /* the time that `utilization` covers */
    double utilization;
    double sm_activity;
    double tensor_activity;
    double memory_peak_bytes;
    double memory_total_bytes;
    double power_w;  /* of the whole GPU */
    double energy_j; /* the job's share */
    int32_t energy_quality;
};

/* Its kind gives the unit and the meaning of `total`: see struct jm_meter. */
struct report_meter {
    int32_t node_row;
    int32_t kind;   /* enum jm_meter_kind */
    int32_t domain; /* enum jm_domain */
    int32_t index;
    int32_t channel;
    const char *source;
    double total;
    double measured_s;
    int32_t quality;
    double job_j;  /* the job's share of an energy meter */
    double idle_j; /* these two are the rest of the total */
    double others_j;
    bool in_total; /* whether job_j is a term of the job's energy */
    /* Of a whole socket's traffic, the ranks' part. The rest is not this job's.
     */
    double job_bytes;
    double peak; /* the highest reading; missing for a counter */
};

struct report_meter_point {
    int32_t meter_row;
    float elapsed_s; /* since the node's start */
    double total;    /* this and measured_s are running sums */
    float measured_s;
};

struct report_rank_phase {
    int32_t rank_row;
    int32_t phase_row;
    int64_t count;
    double time_s; /* this and the rest include the phase's children */
    double mpi_s;
    double energy_j; /* of the rank's energy_quality */
    double mpi_energy_j;
    double mem_bytes;
    int32_t mem_quality;
};

/* The calls that a rank made directly in one phase. */
struct report_rank_call {
    int32_t rank_row;
    int32_t phase_row; /* JM_NONE outside all phases */
    int32_t call_row;
    int64_t count;
    int64_t bytes;
    double time_s;
    int32_t time_quality;
};

struct report_rank_counter {
    int32_t rank_row;
    int32_t event_row;
    double value;
    double coverage;
    int32_t quality;
};

struct report_rank_point {
    int32_t rank_row;
    float elapsed_s; /* since the rank's start: negative before MPI_Init */
    float cpu_s;
    float rss_bytes;
    float memory_bytes;
    float mpi_s;
};

struct report_phase_counter {
    int32_t rank_row;
    int32_t phase_row;
    int32_t event_row;
    double value;
    int32_t quality;
};

struct report_message_size {
    int32_t rank_row;
    int64_t min_bytes;
    int64_t count;
};

struct report_peer {
    int32_t rank_row;
    int32_t peer; /* a rank of the same world; missing for "all others" */
    int64_t count;
    int64_t bytes;
};

struct report_span {
    int32_t rank_row;
    int32_t phase_row; /* JM_NONE outside all phases */
    float start_s;
    float duration_s;
};

/* Takes the rows of a rank that are too small to be kept. */
#define REPORT_OTHER_FUNCTIONS "(other)"

/* The samples in a function, without those in the functions that it calls,
 * summed over all ranks.
 */
struct report_function {
    const char *name;   /* missing for all of an object's code without names */
    const char *object; /* the file name of the program or library */
    int64_t samples;
    double time_s;
    double work_s; /* the part that was for neither MPI nor OpenMP's runtime */
    double mpi_s;
    double energy_j; /* always an estimate */
};

struct report_rank_function {
    int32_t rank_row;
    int32_t phase_row; /* the innermost; JM_NONE if none, or if it is unknown */
    int32_t function_row;
    int32_t samples;
    float time_s;
    float work_s;
};

/* A place in the code. Each field may be missing. */
struct report_place {
    const char *function;
    const char *object;
    const char *file;
    int32_t line;
};

/* The slow calls from one place, summed over all ranks. */
struct report_call_site {
    int32_t call_row;
    struct report_place place;
    double time_s;
};

/* Sorted by stack and frame. Ranks with equal stacks share one. */
struct report_frame {
    int32_t stack;
    int32_t frame; /* 0 is the innermost */
    struct report_place place;
};

struct report_thread {
    int32_t rank_row;
    int32_t thread;
    int32_t tid;
    int32_t cpu; /* missing unless all its samples were on one */
    bool in_team;
    float cpu_s; /* the sum of the next three */
    float work_s;
    float mpi_s;
    float openmp_s;
};

/* The names that the report gives these values; "unknown" for any other. */
const char *report_state_name(int32_t state);
const char *report_quality_name(int32_t quality);
const char *report_domain_name(int32_t domain);
const char *report_bandwidth_method_name(int32_t method);

#endif
