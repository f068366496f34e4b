/* The second pass over a part: a task's records become a rank's rows. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agg/analysis/known.h"
#include "agg/merge/metrics.h"
#include "agg/merge/places.h"
#include "agg/merge/rank.h"
#include "agg/merge/samples.h"
#include "agg/merge/traffic.h"
#include "agg/report/columns.h"

static void take_binding(struct rank *rank, const char *cpu_list)
{
    struct dict *bindings = &rank->job->bindings;
    const char *copy;
    struct report_binding *binding =
        job_get(rank->job, bindings, 0, cpu_list, &copy);

    if (!binding)
        return;
    if (copy)
        binding->cpu_list = copy;
    rank->row.binding_row = dict_index(bindings, binding);
}

static double parse_ppm(const char *text)
{
    double share = part_amount((double)part_decimal(text)) / 1e6;

    return share > 1 ? 1 : share;
}

static void take_attributes(struct rank *rank, struct part_record *record)
{
    const char *key, *value;

    while (part_take_attribute(record, &key, &value)) {
        if (strcmp(key, JM_KEY_CPU_LIST) == 0)
            take_binding(rank, value);
        else if (strcmp(key, JM_KEY_ON_CPU_PPM) == 0)
            rank->on_cpu_share = parse_ppm(value);
        else if (strcmp(key, JM_KEY_CPU_WAIT_PPM) == 0)
            rank->cpu_wait_share = parse_ppm(value);
    }
}

static void index_names(struct rank *rank)
{
    struct array *bytes = &rank->records[JM_RECORD_NAMES];
    struct part_record text = {.count = bytes->count};
    const char *name;

    if (!job_append(rank->job, bytes, "", 1, 1))
        return;
    text.rows = bytes->items;
    while ((name = part_take_text(&text)))
        job_append(rank->job, &rank->names, &name, sizeof(name), 1);
}

static void load_records(struct rank *rank, struct part *part, off_t offset)
{
    struct part_record record;

    for (size_t i = 0; i < JM_COUNT(rank->records); i++)
        rank->records[i].count = 0;
    rank->names.count = 0;
    rank->phases.count = 0;
    rank->on_cpu_share = rank->cpu_wait_share = NAN;
    part_seek(part, offset);
    while (part_next(part, &record) && !part_opens_scope(record.type)) {
        if (record.type == JM_RECORD_ATTRIBUTES)
            take_attributes(rank, &record);
        else if (record.type < JM_COUNT(rank->records))
            job_append(rank->job, &rank->records[record.type], record.rows,
                       record.row_size, record.count);
    }
    index_names(rank);
}

static void add_to_event(struct job_event *sum,
                         const struct report_rank_counter *part)
{
    if (sum->lacks_rank)
        return;
    sum->lacks_rank = part->quality == JM_QUALITY_MISSING;
    if (isnan(sum->row.value) || part->quality > sum->row.quality)
        sum->row.quality = part->quality;
    known_add(&sum->row.value, part->value);
    if (sum->lacks_rank)
        sum->row.value = NAN;
}

static void write_counters(struct rank *rank)
{
    struct array *records = &rank->records[JM_RECORD_COUNTERS];

    for (size_t i = 0; i < records->count; i++) {
        struct jm_counter *counter = (struct jm_counter *)records->items + i;
        struct report_rank_counter row = {
            .rank_row = rank->index,
            .event_row = job_event(
                rank->job,
                part_clean_text(counter->name, sizeof(counter->name)),
                part_clean_text(counter->unit, sizeof(counter->unit))),
            .value = NAN,
            .coverage = part_amount(counter->coverage),
            .quality = part_quality(counter->quality, counter->value),
        };

        if (row.quality != JM_QUALITY_MISSING)
            row.value = counter->value;
        if (row.event_row != JM_NONE)
            add_to_event(dict_at(&rank->job->events, (size_t)row.event_row),
                         &row);
        writer_add(rank->job->writer, REPORT_RANK_COUNTERS, &row);
    }
}

static void write_points(struct rank *rank, double task_start_s)
{
    const struct array *records = &rank->records[JM_RECORD_TASK_POINTS];
    const struct jm_task_point *points = records->items;
    const struct array *mpi = &rank->records[JM_RECORD_TASK_MPI_POINTS];
    const float *mpi_s = mpi->items;
    double shift_s = part_amount(task_start_s) - rank->row.start_time_s;

    for (size_t i = 0; i < records->count; i++) {
        struct report_rank_point row = {
            .rank_row = rank->index,
            .elapsed_s = (float)(part_amount(points[i].elapsed_s) + shift_s),
            .cpu_s = (float)part_amount(points[i].cpu_s),
            .rss_bytes = (float)part_amount(points[i].rss_bytes),
            .memory_bytes = (float)part_amount(
                points[i].memory_bytes * traffic_point_scale(rank->task)),
            .mpi_s = i < mpi->count ? (float)part_amount(mpi_s[i]) : NAN,
        };

        writer_add(rank->job->writer, REPORT_RANK_POINTS, &row);
    }
}

static void describe_task(struct report_rank *row, const struct jm_task *task,
                          const struct node_step *step)
{
    bool running = !(task->flags & JM_TASK_ENDED)
                   && step->row.ending.state == REPORT_STATE_RUNNING;

    column_clear_row(REPORT_RANKS, row);
    row->step = step->row.step;
    row->rank = row->task = part_id(task->id);
    row->pid = part_id(task->pid);
    row->package = part_id(task->package);
    row->start_time_s = part_amount(task->start_time_s);
    row->elapsed_s = part_amount(task->end_time_s - row->start_time_s);
    row->compute_s = row->elapsed_s;
    row->cpu_s = part_amount(task->cpu_s);
    row->peak_rss_bytes = part_amount(task->peak_rss_bytes);
    row->ended_as_hung = task->flags & JM_TASK_HUNG;
    row->ending = ending_of_status(task->wait_status, running);
    if (step->cpu_unknown || step->row.cpu_s == 0)
        row->energy_j =
            charge_share(step->row.energy_j, 1, step->row.rank_count);
    else
        row->energy_j =
            charge_share(step->row.energy_j, row->cpu_s, step->row.cpu_s);
    row->energy_quality = charge_share_quality(row->energy_j);
}

/* A rank reports these times exactly, but only in MPI_Finalize. */
static void estimate_scheduling(struct rank *rank)
{
    struct report_rank *row = &rank->row;
    double active_s = row->elapsed_s - fmax(row->mpi_setup_s, 0);

    if (!isnan(row->on_cpu_s))
        return;
    row->on_cpu_s = part_amount(rank->on_cpu_share * active_s);
    row->cpu_wait_s = part_amount(rank->cpu_wait_share * active_s);
}

/* The time of a task whose MPI calls were not seen is compute only if it made
 * none, and did not wait for other steps.
 */
static void add_compute(struct rank *rank, const struct node *node)
{
    const struct node_step *step =
        dict_at(&node->steps, (size_t)rank->task->step_index);
    struct report_rank *row = &rank->row;

    if (!isnan(row->mpi_s))
        known_add(&rank->job->row.compute_s, row->compute_s);
    else if (step->has_unseen_mpi
             || (row->step < 0 && node->steps.rows.count > 1))
        row->compute_s = NAN;
    else
        known_add(&rank->job->serial_compute_s, row->compute_s);
}

static void write_rank(struct rank *rank, struct node *node,
                       const struct node_task *task)
{
    const struct array *summaries = &rank->records[JM_RECORD_RANK];
    struct job_tables *job = rank->job;

    rank->index = job->rank_count++;
    rank->task = task;
    describe_task(&rank->row, &task->task,
                  dict_at(&node->steps, (size_t)task->step_index));
    rank->row.node_row = node->index;
    load_records(rank, &node->part, task->offset);
    write_counters(rank);
    metrics_describe_rank(job, &rank->records[JM_RECORD_TASK_METRICS],
                          &rank->row);
    if (summaries->count > 0)
        rank_write_mpi(rank, node,
                       (const struct jm_rank *)summaries->items
                           + summaries->count - 1);
    estimate_scheduling(rank);
    add_compute(rank, node);
    traffic_describe_rank(task, &rank->records[JM_RECORD_COUNTERS], &rank->row);
    samples_write_functions(rank, node);
    samples_write_threads(rank);
    places_describe_rank(rank, node);
    write_points(rank, task->task.start_time_s);
    node_add_to_post_mortem(node, task, &rank->row, rank->index);
    writer_add(job->writer, REPORT_RANKS, &rank->row);
    known_add(&job->row.cpu_s, rank->row.cpu_s);
    known_add(&job->row.mpi_s, rank->row.mpi_s);
    known_add(&job->row.overhead_s, rank->row.overhead_s);
}

static bool may_demangle(const struct part *part)
{
    struct stat status;

    return geteuid() != 0
           || (fstat(fileno(part->file), &status) == 0 && status.st_uid == 0);
}

void node_write_ranks(struct node *node)
{
    const struct node_task *tasks = node->tasks.items;
    struct rank rank = {.job = node->job,
                        .may_demangle = may_demangle(&node->part)};

    for (size_t i = 0; i < node->tasks.count && !rank.job->out_of_memory; i++)
        write_rank(&rank, node, &tasks[i]);
    for (size_t i = 0; i < JM_COUNT(rank.records); i++)
        array_release(&rank.records[i]);
    array_release(&rank.names);
    array_release(&rank.phases);
}
