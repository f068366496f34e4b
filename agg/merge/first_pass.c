/* The first pass over a part. It reads the node's meters, CPUs and steps, and
 * notes where each task's records are.
 */
#include <math.h>
#include <string.h>

#include "agg/analysis/known.h"
#include "agg/merge/gpus.h"
#include "agg/merge/node.h"
#include "agg/merge/places.h"
#include "agg/merge/traffic.h"
#include "agg/report/columns.h"

struct first_pass {
    struct node *node;
    struct job_tables *job;
    enum jm_record_type scope;
    const char *component_id;
    int64_t component_node_count;
    struct jm_sampler sampler;
    double last_sampler_end_s;
    struct array sample_times;
    struct charge_meter *meter; /* if it may still get its peak and points */
    struct node_step *step;
    off_t step_offset;
    struct node_task *task;
};

static void take_job_attribute(struct first_pass *pass, const char *key,
                               const char *value)
{
    struct report_node *row = &pass->node->row;
    int64_t number = part_decimal(value);

    if (strcmp(key, JM_KEY_CPU_MODEL) == 0)
        row->cpu_model = job_text(pass->job, value);
    else if (strcmp(key, JM_KEY_ALLOCATED_CPUS) == 0)
        row->allocated_cpus = number <= INT32_MAX ? (int32_t)number : JM_NONE;
    else if (strcmp(key, JM_KEY_NODE_CPUS) == 0)
        row->total_cpus = number <= INT32_MAX ? (int32_t)number : JM_NONE;
    else if (strcmp(key, JM_KEY_NODE_COUNT) == 0)
        pass->component_node_count = number;
    else if (strcmp(key, JM_KEY_COMPONENT_ID) == 0)
        pass->component_id = job_text(pass->job, value);
    else if (strcmp(key, JM_KEY_MEMORY_LIMIT_BYTES) == 0)
        row->memory_limit_bytes = number;
    else if (strcmp(key, JM_KEY_PEAK_BANDWIDTH) == 0)
        row->peak_bandwidth_bytes_per_s = number > 0 ? (double)number : NAN;
    else if (strcmp(key, JM_KEY_PEAK_FLOPS) == 0)
        row->peak_flops_per_s = number > 0 ? (double)number : NAN;
    else
        job_set_attribute(pass->job, key, value);
}

static void take_step_attribute(struct first_pass *pass, const char *key,
                                const char *value)
{
    struct report_step *row = &pass->step->row;
    double *peak_bytes = &pass->node->row.job_memory_peak_bytes;

    if (strcmp(key, JM_KEY_COMMAND) == 0)
        row->command = job_text(pass->job, value);
    else if (strcmp(key, JM_KEY_PROGRAM) == 0)
        row->program = job_text(pass->job, value);
    else if (strcmp(key, JM_KEY_PROGRAM_BUILD) == 0)
        row->program_build = job_text(pass->job, value);
    else if (strcmp(key, JM_KEY_MPI_LIBRARY) == 0)
        row->mpi_library = job_text(pass->job, value);
    else if (strcmp(key, JM_KEY_JOB_MEMORY_PEAK) == 0)
        *peak_bytes =
            fmax(*peak_bytes, part_amount((double)part_decimal(value)));
}

static void take_attributes(struct first_pass *pass, struct part_record *record)
{
    const char *key, *value;

    while (part_take_attribute(record, &key, &value)) {
        if (pass->scope == JM_RECORD_JOB)
            take_job_attribute(pass, key, value);
        else if (pass->scope == JM_RECORD_STEP && pass->step)
            take_step_attribute(pass, key, value);
    }
}

static void take_notes(struct first_pass *pass, struct jm_note *notes,
                       size_t count)
{
    for (struct jm_note *note = notes; note < notes + count; note++) {
        job_note(pass->job, pass->node->index,
                 part_clean_text(note->topic, sizeof(note->topic)),
                 part_clean_text(note->cause, sizeof(note->cause)),
                 part_clean_text(note->remedy, sizeof(note->remedy)));
        if (pass->scope == JM_RECORD_STEP && pass->step)
            pass->step->has_unseen_mpi |=
                strcmp(note->topic, JM_TOPIC_MPI) == 0;
    }
}

static void widen(double *start_s, double *end_s, double from_s, double to_s)
{
    *start_s = fmin(*start_s, part_amount(from_s));
    *end_s = fmax(*end_s, part_amount(to_s));
}

static void take_sampler(struct first_pass *pass,
                         const struct jm_sampler *sampler)
{
    struct node *node = pass->node;
    struct report_node *row = &node->row;
    bool cut_short = sampler->flags & JM_SAMPLER_CUT_SHORT;

    pass->sampler = *sampler;
    pass->sample_times.count = 0;
    widen(&row->start_time_s, &row->end_time_s, sampler->start_time_s,
          sampler->end_time_s);
    known_add(&row->watched_s,
              part_amount(sampler->end_time_s - sampler->start_time_s));
    known_add(&row->collector_cpu_s, part_amount(sampler->collector_cpu_s));
    row->interval_s = fmax(row->interval_s, part_amount(sampler->interval_s));
    node->cut_short |= cut_short;
    if (sampler->end_time_s >= pass->last_sampler_end_s) {
        pass->last_sampler_end_s = sampler->end_time_s;
        node->end_lost = cut_short;
    }
}

static void take_cpus(struct first_pass *pass, const struct jm_cpu *cpus,
                      size_t count)
{
    for (const struct jm_cpu *cpu = cpus; cpu < cpus + count; cpu++) {
        const char *is_new;
        struct report_cpu *row =
            job_get(pass->job, &pass->node->cpus, cpu->cpu, "", &is_new);

        if (!row)
            return;
        if (is_new)
            *row = (struct report_cpu){pass->node->index,
                                       part_id(cpu->cpu),
                                       part_id(cpu->package),
                                       part_id(cpu->core),
                                       false,
                                       NAN};
        row->used_by_job |= cpu->used_by_job != 0;
        known_add(&row->busy_s, part_amount(cpu->busy_s));
    }
}

/* A node may have several samplers, which come in any order. So during this
 * pass a point holds only the increase since the point before it. At the end,
 * accumulate_points() sorts the points and turns them into running sums.
 */
static void add_increase(struct first_pass *pass, double time_s, double total,
                         double measured_s)
{
    struct charge_point point = {time_s, total, measured_s};

    job_append(pass->job, &pass->meter->points, &point, sizeof(point), 1);
}

static struct charge_meter *find_meter(struct first_pass *pass,
                                       struct jm_meter *meter)
{
    struct charge_meter *found;
    const char *is_new;
    char key[64];

    snprintf(key, sizeof(key), "%u %u %d", meter->kind, meter->domain,
             part_id(meter->channel));
    found = job_get(pass->job, &pass->node->meters, meter->index, key, &is_new);
    if (found && is_new) {
        column_clear_row(REPORT_METERS, &found->row);
        found->foreign = meter->domain == JM_DOMAIN_GPU;
        found->row.node_row = pass->node->index;
        found->row.kind = (int32_t)meter->kind;
        found->row.domain = (int32_t)meter->domain;
        found->row.index = part_id(meter->index);
        found->row.channel = part_id(meter->channel);
        found->row.source = job_text(
            pass->job, part_clean_text(meter->source, sizeof(meter->source)));
    }
    if (found && !(meter->flags & JM_METER_FOREIGN))
        found->foreign = false;
    if (found && meter->flags & JM_METER_FAULTY)
        found->faulty = true;
    return found;
}

static void take_meter(struct first_pass *pass, struct jm_meter *meter)
{
    int32_t quality = part_quality(meter->quality, meter->total);
    double start_s = part_amount(pass->sampler.start_time_s);
    double end_s = part_amount(pass->sampler.end_time_s);
    double measured_s = part_amount(meter->measured_s);
    struct charge_meter *found;

    pass->meter = NULL;
    if (meter->kind >= JM_METER_KIND_COUNT
        || meter->domain >= JM_DOMAIN_COUNT) {
        job_note_unknown(pass->job, pass->node->index,
                         "a meter of kind %u and domain %u", meter->kind,
                         meter->domain);
        return;
    }
    found = find_meter(pass, meter);
    if (!found || quality == JM_QUALITY_MISSING)
        return;
    if (isnan(found->row.total) || quality > found->row.quality)
        found->row.quality = quality;
    known_add(&found->row.total, meter->total);
    known_add(&found->row.measured_s, measured_s);
    if (!(start_s <= end_s))
        return;
    /* The sampler's two ends are the series, unless a finer one follows. */
    pass->meter = found;
    add_increase(pass, start_s, 0, 0);
    add_increase(pass, end_s, meter->total, measured_s);
}

static void take_meter_peak(struct first_pass *pass, const double *peak)
{
    if (pass->meter)
        pass->meter->row.peak = fmax(pass->meter->row.peak, part_amount(*peak));
}

static void take_meter_points(struct first_pass *pass,
                              const struct jm_meter_point *points, size_t count)
{
    const double *times = pass->sample_times.items;
    struct jm_meter_point last = {0, 0};

    if (!pass->meter || count < 2 || count != pass->sample_times.count)
        return;
    pass->meter->points.count -= 2;
    for (size_t i = 0; i < count; i++) {
        double total = part_amount(points[i].total - last.total);

        if (isnan(total) || isnan(part_amount(times[i])))
            continue;
        add_increase(pass, times[i], total,
                     part_amount(points[i].measured_s - last.measured_s));
        last = points[i];
    }
    pass->meter = NULL;
}

static void take_bills(struct first_pass *pass,
                       const struct jm_meter_bill *bills, size_t count)
{
    if (count == 0)
        return;
    known_add(&pass->node->stopped_s, part_amount(bills->stopped_s));
    job_append(pass->job, &pass->node->bills, bills, sizeof(*bills), count);
}

static int compare_points(const void *left, const void *right)
{
    const struct charge_point *a = left, *b = right;

    return a->time_s != b->time_s ? ARRAY_ORDER(a->time_s, b->time_s)
                                  : ARRAY_ORDER(b->total, a->total);
}

static void accumulate_points(struct charge_meter *meter)
{
    struct charge_point *points = meter->points.items;

    array_sort(&meter->points, sizeof(*points), compare_points);
    for (size_t i = 1; i < meter->points.count; i++) {
        points[i].total += points[i - 1].total;
        points[i].measured_s += points[i - 1].measured_s;
    }
}

static void take_step(struct first_pass *pass, const struct jm_step *step)
{
    struct node *node = pass->node;
    const char *is_new;
    struct node_step *found =
        job_get(pass->job, &node->steps, step->id, "", &is_new);

    pass->step = found;
    pass->step_offset = node->part.offset;
    if (!found)
        return;
    if (is_new) {
        column_clear_row(REPORT_STEPS, &found->row);
        found->row.step = step->id;
        found->row.nodes_seen = 1;
        found->row.rank_count = 0;
        found->wait_status = JM_NONE;
    }
    if (step->node_count > 0)
        found->row.node_count = step->node_count;
    if (step->task_count > 0)
        found->row.task_count = step->task_count;
    if (found->wait_status <= 0 && step->wait_status >= 0)
        found->wait_status = step->wait_status;
    widen(&found->row.start_time_s, &found->row.end_time_s, step->start_time_s,
          step->end_time_s);
    widen(&node->row.start_time_s, &node->row.end_time_s, step->start_time_s,
          step->end_time_s);
}

static void take_cpu_counters(struct first_pass *pass,
                              struct jm_counter *counters, size_t count)
{
    for (struct jm_counter *counter = counters; counter < counters + count;
         counter++) {
        int32_t quality = part_quality(counter->quality, counter->value);
        struct report_cpu_counter row = {
            .node_row = pass->node->index,
            .step = pass->step->row.step,
            .cpu = part_id(counter->cpu),
            .event_row = job_event(
                pass->job,
                part_clean_text(counter->name, sizeof(counter->name)),
                part_clean_text(counter->unit, sizeof(counter->unit))),
            .value = quality == JM_QUALITY_MISSING ? NAN : counter->value,
            .coverage = part_amount(counter->coverage),
            .quality = quality,
        };

        writer_add(pass->job->writer, REPORT_CPU_COUNTERS, &row);
    }
}

static void take_task(struct first_pass *pass, const struct jm_task *task)
{
    struct node *node = pass->node;
    struct node_task entry = {
        .task = *task,
        .offset = node->part.offset,
        .step_offset = pass->step_offset,
        .step_index = dict_index(&node->steps, pass->step),
        .step = pass->step->row.step,
        .rank = JM_NONE,
        .peak_rss_bytes = part_amount(task->peak_rss_bytes),
        .traffic = {.fill_bytes = NAN, .mbm_bytes = NAN},
    };

    pass->task = job_append(pass->job, &node->tasks, &entry, sizeof(entry), 1);
}

static void take_rank(struct node_task *task, const struct jm_rank *rank)
{
    task->has_rank_record = true;
    task->rank = part_id(rank->rank);
    task->peak_rss_bytes =
        fmax(task->peak_rss_bytes, part_amount(rank->peak_rss_bytes));
}

static void take_task_metrics(struct node_task *task,
                              const struct jm_metric_value *values,
                              size_t count)
{
    const char *wanted = jm_rank_metrics[JM_RANK_METRIC_PEAK_SHARED].name;

    for (size_t i = 0; i < count; i++)
        if (strncmp(values[i].name, wanted, sizeof(values[i].name)) == 0)
            task->peak_shared_bytes = fmax(part_amount(values[i].value), 0);
}

static void take_sampler_record(struct first_pass *pass,
                                struct part_record *record)
{
    switch (record->type) {
    case JM_RECORD_SAMPLER:
        take_sampler(pass, record->rows);
        break;
    case JM_RECORD_CPUS:
        take_cpus(pass, record->rows, record->count);
        break;
    case JM_RECORD_GPUS:
        gpus_take(pass->node, record->rows, record->count);
        break;
    case JM_RECORD_GPU_PROCESSES:
        job_append(pass->job, &pass->node->gpu_processes, record->rows,
                   sizeof(struct jm_gpu_process), record->count);
        break;
    case JM_RECORD_SAMPLE_TIMES:
        pass->sample_times.count = 0;
        job_append(pass->job, &pass->sample_times, record->rows, sizeof(double),
                   record->count);
        break;
    case JM_RECORD_METER:
        take_meter(pass, record->rows);
        break;
    case JM_RECORD_METER_PEAK:
        take_meter_peak(pass, record->rows);
        break;
    case JM_RECORD_METER_BILLS:
        take_bills(pass, record->rows, record->count);
        break;
    case JM_RECORD_METER_POINTS:
        take_meter_points(pass, record->rows, record->count);
        break;
    default:
        break;
    }
}

/* A record outside the scope where it has a meaning is ignored. */
static void take_record(struct first_pass *pass, struct part_record *record)
{
    enum jm_record_type type = record->type;

    if (part_opens_scope(type)) {
        pass->scope = type;
        pass->meter = NULL;
        pass->task = NULL;
    }
    if (type == JM_RECORD_ATTRIBUTES) {
        take_attributes(pass, record);
    } else if (type == JM_RECORD_NOTES) {
        take_notes(pass, record->rows, record->count);
    } else if (type == JM_RECORD_LOCATIONS) {
        places_take_locations(pass->node, record);
    } else if (type == JM_RECORD_STACK) {
        places_take_stack(pass->node, record->rows);
    } else if (type == JM_RECORD_FRAMES) {
        places_take_frames(pass->node, record);
    } else if (pass->scope == JM_RECORD_SAMPLER) {
        take_sampler_record(pass, record);
    } else if (type == JM_RECORD_STEP) {
        take_step(pass, record->rows);
    } else if (type == JM_RECORD_COUNTERS && pass->scope == JM_RECORD_STEP
               && pass->step) {
        take_cpu_counters(pass, record->rows, record->count);
    } else if (type == JM_RECORD_COUNTERS && pass->task) {
        traffic_take_counters(pass->task, record->rows, record->count);
    } else if (type == JM_RECORD_TASK && pass->step) {
        take_task(pass, record->rows);
    } else if (type == JM_RECORD_RANK && pass->task) {
        take_rank(pass->task, record->rows);
    } else if (type == JM_RECORD_TASK_METRICS && pass->task) {
        take_task_metrics(pass->task, record->rows, record->count);
    }
}

void node_first_pass(struct node *node)
{
    struct first_pass pass = {
        .node = node, .job = node->job, .component_id = ""};
    struct part_record record;

    while (!node->job->out_of_memory && part_next(&node->part, &record))
        take_record(&pass, &record);
    if (node->part.has_unknown)
        job_note_unknown(node->job, node->index, "a record type or a field");
    job_add_component(node->job, pass.component_id, pass.component_node_count);
    for (size_t i = 0; i < node->meters.rows.count; i++)
        accumulate_points(dict_at(&node->meters, i));
    array_release(&pass.sample_times);
}
