#include "agg/merge/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/charge.h"
#include "agg/analysis/known.h"
#include "agg/merge/billing.h"
#include "agg/merge/part.h"
#include "agg/report/columns.h"

#define MERGE_AGAIN "the report is made again if that data arrives"

void job_init(struct job_tables *job, const struct merge_request *request)
{
    *job = (struct job_tables){
        .request = request,
        .serial_compute_s = NAN,
        .texts.row_size = sizeof(const char *),
        .components.row_size = sizeof(int64_t),
        .steps.row_size = sizeof(struct job_step),
        .worlds.row_size = sizeof(struct job_world),
        .bindings.row_size = sizeof(struct report_binding),
        .phases.row_size = sizeof(struct report_phase),
        .calls.row_size = sizeof(struct job_call),
        .events.row_size = sizeof(struct job_event),
        .notes.row_size = sizeof(struct job_note),
        .functions.row_size = sizeof(struct report_function),
        .call_sites.row_size = sizeof(struct report_call_site),
        .stacks.row_size = 1,
        .marking_worlds.row_size = sizeof(bool),
        .least_syncs.row_size = sizeof(double),
    };
    column_clear_row(REPORT_JOB, &job->row);
    job->row.complete = true;
}

void job_release(struct job_tables *job)
{
    array_release(&job->nodes);
    array_release(&job->energy_curve.changes);
    dict_release(&job->texts);
    dict_release(&job->components);
    dict_release(&job->steps);
    dict_release(&job->worlds);
    dict_release(&job->bindings);
    dict_release(&job->phases);
    dict_release(&job->calls);
    dict_release(&job->events);
    dict_release(&job->notes);
    dict_release(&job->functions);
    dict_release(&job->call_sites);
    dict_release(&job->stacks);
    dict_release(&job->marking_worlds);
    dict_release(&job->least_syncs);
}

void *job_get(struct job_tables *job, struct dict *dict, int32_t number,
              const char *text, const char **new_text)
{
    void *row = dict_get(dict, number, text, new_text);

    job->out_of_memory |= !row;
    return row;
}

void *job_append(struct job_tables *job, struct array *array, const void *items,
                 size_t item_size, size_t count)
{
    void *first = array_append(array, items, item_size, count);

    job->out_of_memory |= !first;
    return first;
}

const char *job_text(struct job_tables *job, const char *text)
{
    const char *copy;
    const char **row = job_get(job, &job->texts, 0, text, &copy);

    if (!row)
        return "";
    if (copy)
        *row = copy;
    return *row;
}

static double parse_rate(const char *text)
{
    char *end;
    double rate = strtod(text, &end);

    return end == text || *end ? NAN : part_amount(rate);
}

static void set_rate(struct job_tables *job, const char *key, const char *value)
{
    if (strcmp(key, JM_KEY_PRICE_PER_KWH) == 0)
        job->row.price_per_kwh = parse_rate(value);
    else if (strcmp(key, JM_KEY_CURRENCY) == 0)
        job->row.currency = job_text(job, value);
    else if (strcmp(key, JM_KEY_PUE) == 0)
        job->row.pue = parse_rate(value);
    else if (strcmp(key, JM_KEY_CO2_KG_PER_KWH) == 0)
        job->row.co2_kg_per_kwh = parse_rate(value);
}

static void set_request(struct report_job *row, const char *key, int64_t number)
{
    int32_t count = number <= INT32_MAX ? (int32_t)number : JM_NONE;

    if (strcmp(key, JM_KEY_TIME_LIMIT) == 0 && number > 0)
        row->time_limit_s = (double)number;
    else if (strcmp(key, JM_KEY_MEMORY_REQUEST) == 0 && number > 0)
        row->memory_request_bytes = (double)number;
    else if (strcmp(key, JM_KEY_CPU_REQUEST) == 0)
        row->cpu_request = count;
    else if (strcmp(key, JM_KEY_GPU_REQUEST) == 0)
        row->gpu_request = count;
    else if (strcmp(key, JM_KEY_WHOLE_NODES) == 0)
        row->whole_nodes = number == 1;
}

void job_set_attribute(struct job_tables *job, const char *key,
                       const char *value)
{
    struct report_job *row = &job->row;
    const struct {
        const char *key;
        const char **text;
        int64_t *number;
    } fields[] = {
        {JM_KEY_JOB_ID, NULL, &row->job_id},
        {JM_KEY_RESTART_COUNT, NULL, &row->restart_count},
        {JM_KEY_ARRAY_JOB_ID, NULL, &row->array_job_id},
        {JM_KEY_ARRAY_TASK_ID, NULL, &row->array_task_id},
        {JM_KEY_UID, NULL, &row->uid},
        {JM_KEY_CLUSTER, &row->cluster, NULL},
        {JM_KEY_JOB_NAME, &row->name, NULL},
        {JM_KEY_USER, &row->user, NULL},
        {JM_KEY_ACCOUNT, &row->account, NULL},
        {JM_KEY_PARTITION, &row->partition, NULL},
        {JM_KEY_WORK_DIR, &row->work_dir, NULL},
        {JM_KEY_NODE_LIST, &row->node_list, NULL},
        {JM_KEY_SYSROOT, &row->sysroot, NULL},
    };
    int64_t number = part_decimal(value);

    if (strcmp(key, JM_KEY_STATE) == 0)
        post_mortem_add_state(&job->post_mortem, value);
    if (strcmp(key, JM_KEY_SUBMIT_TIME) == 0 && number > 0)
        row->submit_time_s = (double)number;
    set_rate(job, key, value);
    billing_set_attribute(job, key, value);
    set_request(row, key, number);
    for (size_t i = 0; i < JM_COUNT(fields); i++) {
        if (strcmp(key, fields[i].key) != 0)
            continue;
        if (fields[i].text)
            *fields[i].text = job_text(job, value);
        else
            *fields[i].number = number;
    }
}

void job_add_component(struct job_tables *job, const char *id,
                       int64_t node_count)
{
    const char *is_new;
    int64_t *known = job_get(job, &job->components, 0, id, &is_new);
    int64_t sum = 0;

    if (known && (is_new || node_count > *known))
        *known = node_count > 0 && node_count <= INT32_MAX ? node_count : 0;
    for (size_t i = 0; i < job->components.rows.count; i++)
        sum += *(const int64_t *)dict_at(&job->components, i);
    if (sum > 0 && sum <= INT32_MAX)
        job->row.node_count = (int32_t)sum;
}

int32_t job_event(struct job_tables *job, const char *name, const char *unit)
{
    const char *copy;
    struct report_event *event = job_get(job, &job->events, 0, name, &copy);

    if (!event)
        return JM_NONE;
    if (copy)
        *event = (struct report_event){copy, "", NAN, JM_QUALITY_MISSING};
    if (!*event->unit && *unit)
        event->unit = job_text(job, unit);
    return dict_index(&job->events, event);
}

void job_note(struct job_tables *job, int32_t node_row, const char *topic,
              const char *cause, const char *remedy)
{
    char key[2048];
    const char *is_new;
    struct job_note *note;

    snprintf(key, sizeof(key), "%s\n%s\n%s", topic, cause, remedy);
    note = job_get(job, &job->notes, 0, key, &is_new);
    if (!note)
        return;
    if (is_new)
        *note = (struct job_note){
            .row = {job_text(job, topic), job_text(job, cause),
                    job_text(job, remedy), node_row, 0},
            .last_node_row = JM_NONE,
        };
    note->row.node_count += node_row != note->last_node_row;
    note->last_node_row = node_row;
}

void job_note_unknown(struct job_tables *job, int32_t node_row,
                      const char *format, ...)
{
    const char *remedy = "merge the parts with the release that wrote them";
    char thing[128];
    struct jm_error cause, warning;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(thing, sizeof(thing), format, arguments);
    va_end(arguments);
    jm_fail(&cause, "%s is unknown to this release, and was left out", thing);
    job_note(job, node_row, REPORT_TOPIC_REPORT, cause.text, remedy);
    jm_fail(&warning, "%s; %s", cause.text, remedy);
    if (job->request->warn && !job->has_warned_of_unknown)
        job->request->warn(warning.text, job->request->context);
    job->has_warned_of_unknown = true;
}

void job_lose_part(struct job_tables *job, int32_t node_row, const char *path,
                   const char *what)
{
    struct jm_error line;

    jm_fail(&line, "%s %s; the report is incomplete", path, what);
    if (job->request->warn)
        job->request->warn(line.text, job->request->context);
    jm_fail(&line, "%s %s", basename(path), what);
    job_note(job, node_row, REPORT_TOPIC_REPORT,
             part_clean_text(line.text, sizeof(line.text)),
             "merge again with a good copy of it");
    job->row.complete = false;
}

void job_add_step(struct job_tables *job, const struct report_step *part)
{
    const char *is_new;
    struct job_step *step = job_get(job, &job->steps, part->step, "", &is_new);
    struct report_step *row;

    if (!step)
        return;
    if (is_new) {
        *step = (struct job_step){*part, part->end_time_s};
        return;
    }
    row = &step->row;
    if (!*row->command)
        row->command = part->command;
    if (!*row->program) {
        row->program = part->program;
        row->program_build = part->program_build;
        row->mpi_library = part->mpi_library;
    }
    if (part->node_count > row->node_count)
        row->node_count = part->node_count;
    if (part->task_count > row->task_count)
        row->task_count = part->task_count;
    row->nodes_seen++;
    row->rank_count += part->rank_count;
    row->start_time_s = fmin(row->start_time_s, part->start_time_s);
    row->end_time_s = fmax(row->end_time_s, part->end_time_s);
    known_add(&row->cpu_s, part->cpu_s);
    known_add(&row->energy_j, part->energy_j);
    known_add(&row->mpi_energy_j, part->mpi_energy_j);
    ending_fold(&row->ending, &step->failure_time_s, part->ending,
                part->end_time_s);
}

static void finish_step(struct job_tables *job, struct job_step *step)
{
    struct report_step *row = &step->row;

    row->elapsed_s = part_amount(row->end_time_s - row->start_time_s);
    row->energy_quality = charge_share_quality(row->energy_j);
    if (row->node_count > job->row.node_count)
        job->row.node_count = row->node_count;
    if (row->nodes_seen < row->node_count) {
        job->row.complete = false;
        job_note(job, JM_NONE, REPORT_TOPIC_REPORT,
                 "some nodes that ran a step left no data of it", MERGE_AGAIN);
        ending_fold(&row->ending, &step->failure_time_s,
                    ending_of_status(JM_NONE, false), NAN);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const struct job_step *a = left, *b = right;

    return ARRAY_ORDER(a->row.step, b->row.step);
}

static void finish_steps(struct job_tables *job)
{
    struct job_step *steps = job->steps.rows.items;
    const struct report_step *batch = NULL;
    double failure_time_s = NAN, last_end_time_s = NAN;

    array_sort(&job->steps.rows, sizeof(*steps), compare_steps);
    if (job->steps.rows.count > 0) {
        job->row.ending = ending_of_status(0, false);
    } else {
        job->row.complete = false;
        job_note(job, JM_NONE, REPORT_TOPIC_REPORT, "the parts hold no step",
                 MERGE_AGAIN);
    }
    for (size_t i = 0; i < job->steps.rows.count; i++)
        last_end_time_s = fmax(last_end_time_s, steps[i].row.end_time_s);
    for (size_t i = 0; i < job->steps.rows.count; i++) {
        const struct report_step *step = &steps[i].row;

        finish_step(job, &steps[i]);
        post_mortem_settle_step(&job->post_mortem, &steps[i].row,
                                last_end_time_s);
        ending_fold(&job->row.ending, &failure_time_s, step->ending,
                    steps[i].failure_time_s);
        if (step->step == JM_STEP_BATCH)
            batch = step;
        if (!*job->row.command || (step == batch && *step->command))
            job->row.command = step->command;
    }
    if (batch)
        job->row.ending = batch->ending;
    post_mortem_settle_job(&job->post_mortem, &job->row);
}

static void finish_nodes(struct job_tables *job)
{
    const struct report_node *nodes = job->nodes.items;
    struct report_job *row = &job->row;
    char covers[64];

    for (size_t i = 0; i < job->nodes.count; i++) {
        row->start_time_s = fmin(row->start_time_s, nodes[i].start_time_s);
        row->end_time_s = fmax(row->end_time_s, nodes[i].end_time_s);
        row->complete &= nodes[i].complete;
        writer_add(job->writer, REPORT_NODES, &nodes[i]);
    }
    row->elapsed_s = part_amount(row->end_time_s - row->start_time_s);
    if (row->node_count < (int32_t)job->nodes.count)
        row->node_count = (int32_t)job->nodes.count;
    row->energy =
        charge_sum_nodes(nodes, job->nodes.count, (size_t)row->node_count);
    row->energy.partial |= !row->complete && !isnan(row->energy.joules);
    charge_name_domains(job->energy_domains, covers, sizeof(covers));
    row->energy_covers = job_text(job, covers);
}

/* Fills in what follows from the job's total energy. */
static void finish_energy(struct job_tables *job)
{
    const struct job_step *steps = job->steps.rows.items;
    const struct report_node *nodes = job->nodes.items;
    struct report_job *row = &job->row;
    double steps_j = 0;

    for (size_t i = 0; i < job->steps.rows.count; i++) {
        known_add(&steps_j, steps[i].row.energy_j);
        known_add(&row->mpi_energy_j, steps[i].row.mpi_energy_j);
    }
    for (size_t i = 0; i < job->nodes.count; i++) {
        if (!isnan(nodes[i].shared_s) && row->shared_node_count == JM_NONE)
            row->shared_node_count = 0;
        row->shared_node_count += nodes[i].shared_s > 0;
    }
    if (!isnan(row->energy.joules))
        row->outside_steps_j = fmax(row->energy.joules - steps_j, 0);
    billing_finish(job);
    row->cost = charge_cost(row, row->energy.joules);
    row->co2_kg = charge_co2_kg(row, row->energy.joules);
}

static void write_dict(struct job_tables *job, enum report_table table,
                       const struct dict *dict)
{
    for (size_t i = 0; i < dict->rows.count; i++)
        writer_add(job->writer, table, dict_at(dict, i));
}

void job_finish(struct job_tables *job)
{
    finish_steps(job);
    finish_nodes(job);
    finish_energy(job);
    if (isnan(job->row.compute_s))
        job->row.compute_s = job->serial_compute_s;
    job->row.thread_efficiency =
        part_amount(job->team_work_s / job->team_available_s);
    writer_add(job->writer, REPORT_JOB, &job->row);
    write_dict(job, REPORT_STEPS, &job->steps);
    write_dict(job, REPORT_WORLDS, &job->worlds);
    write_dict(job, REPORT_BINDINGS, &job->bindings);
    write_dict(job, REPORT_PHASES, &job->phases);
    write_dict(job, REPORT_CALLS, &job->calls);
    write_dict(job, REPORT_EVENTS, &job->events);
    write_dict(job, REPORT_FUNCTIONS, &job->functions);
    write_dict(job, REPORT_CALL_SITES, &job->call_sites);
    write_dict(job, REPORT_NOTES, &job->notes);
}
