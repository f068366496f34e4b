#include "agg/merge/samples.h"

#include <math.h>
#include <sys/param.h>

#include "agg/analysis/known.h"
#include "agg/merge/gpus.h"
#include "agg/merge/places.h"

/* The rest of a rank's rows are summed, which keeps the report small. The job's
 * own sums stay whole.
 */
#define RANK_ROWS_MAX 100
/* A thread that never waited in the runtime belongs to the team if it did this
 * share of the busiest thread's work.
 */
#define TEAM_WORK_SHARE 0.05
/* What is left of an energy that is all the GPUs'. */
#define ROUNDING_SHARE 1e-9

static int32_t find_function(struct job_tables *job, const char *name,
                             const char *object)
{
    char key[2 * PART_TEXT_BYTES_MAX + 2];
    struct report_function *row;
    const char *is_new;

    snprintf(key, sizeof(key), "%s/%s", object, name);
    row = job_get(job, &job->functions, 0, key, &is_new);
    if (!row)
        return JM_NONE;
    if (is_new)
        *row = (struct report_function){
            .name = name, .object = object, .energy_j = NAN};
    return dict_index(&job->functions, row);
}

static void add_to_row(struct report_rank_function *sum,
                       const struct report_rank_function *term)
{
    sum->samples =
        (int32_t)MIN((int64_t)sum->samples + term->samples, INT32_MAX);
    sum->time_s += term->time_s;
    sum->work_s += term->work_s;
}

static int compare_keys(const void *left, const void *right)
{
    const struct report_rank_function *a = left, *b = right;

    return a->function_row != b->function_row
               ? ARRAY_ORDER(a->function_row, b->function_row)
               : ARRAY_ORDER(a->phase_row, b->phase_row);
}

static int compare_times(const void *left, const void *right)
{
    const struct report_rank_function *a = left, *b = right;

    return a->time_s != b->time_s ? ARRAY_ORDER(b->time_s, a->time_s)
                                  : compare_keys(left, right);
}

/* Leaves one row for each function and phase. */
static void fold(struct array *array)
{
    struct report_rank_function *rows = array->items;
    size_t kept = 0;

    array_sort(array, sizeof(*rows), compare_keys);
    for (size_t i = 0; i < array->count; i++) {
        if (kept > 0 && compare_keys(&rows[kept - 1], &rows[i]) == 0)
            add_to_row(&rows[kept - 1], &rows[i]);
        else
            rows[kept++] = rows[i];
    }
    array->count = kept;
}

static void keep_largest(struct job_tables *job, struct array *array)
{
    struct report_rank_function *rows = array->items;

    fold(array);
    if (array->count <= RANK_ROWS_MAX)
        return;
    array_sort(array, sizeof(*rows), compare_times);
    for (size_t i = RANK_ROWS_MAX; i < array->count; i++)
        rows[i].function_row = find_function(job, REPORT_OTHER_FUNCTIONS, "");
    fold(array);
}

static double sampled_s(const struct array *records)
{
    const struct jm_samples *samples = records->items;
    double time_s = 0;

    for (size_t i = 0; i < records->count; i++)
        known_add(&time_s, part_amount(samples[i].time_s));
    return time_s;
}

/* Samples of the CPU do not say where a GPU's energy went. */
static double energy_without_gpus_j(const struct rank *rank,
                                    const struct node *node)
{
    double gpu_j = gpus_energy_j(node);
    double share = gpu_j > 0 ? 1 - gpu_j / node->row.energy.joules : 1;

    return share > ROUNDING_SHARE ? share * rank->row.energy_j : NAN;
}

static void add_samples(struct rank *rank, struct node *node,
                        double rank_energy_j, const struct jm_samples *samples,
                        struct array *rows)
{
    struct report_place place = places_find(node, samples->location);
    double time_s = part_amount(samples->time_s);
    struct report_rank_function row = {
        .rank_row = rank->index,
        .phase_row = rank_phase_row(rank, samples->phase),
        .function_row = find_function(rank->job, place.function, place.object),
        .samples = (int32_t)MIN(samples->count, INT32_MAX),
        .time_s = (float)time_s,
        .work_s = samples->activity == JM_ACTIVITY_WORK ? (float)time_s : 0,
    };
    struct report_function *sum;

    if (row.function_row == JM_NONE || isnan(time_s))
        return;
    sum = dict_at(&rank->job->functions, (size_t)row.function_row);
    sum->samples += row.samples;
    sum->time_s += time_s;
    sum->work_s += row.work_s;
    if (samples->activity == JM_ACTIVITY_MPI)
        sum->mpi_s += time_s;
    known_add(&sum->energy_j, rank_energy_j * time_s / rank->row.sampled_s);
    job_append(rank->job, rows, &row, sizeof(row), 1);
}

void samples_write_functions(struct rank *rank, struct node *node)
{
    const struct array *records = &rank->records[JM_RECORD_SAMPLES];
    double energy_j = energy_without_gpus_j(rank, node);
    struct array rows = {0};

    if (records->count == 0)
        return;
    rank->row.sampled_s = sampled_s(records);
    for (size_t i = 0; i < records->count; i++)
        add_samples(rank, node, energy_j,
                    (const struct jm_samples *)records->items + i, &rows);
    if (rows.items)
        keep_largest(rank->job, &rows);
    for (size_t i = 0; i < rows.count; i++)
        writer_add(rank->job->writer, REPORT_RANK_FUNCTIONS,
                   (const struct report_rank_function *)rows.items + i);
    array_release(&rows);
}

static const struct jm_thread *find_busiest(const struct jm_thread *threads,
                                            size_t count)
{
    const struct jm_thread *busiest = threads;

    for (size_t i = 0; i < count; i++)
        if (threads[i].work_s > busiest->work_s)
            busiest = &threads[i];
    return busiest;
}

static bool uses_openmp(const struct jm_thread *threads, size_t count,
                        int32_t pid)
{
    for (size_t i = 0; i < count; i++)
        if (threads[i].pid == pid && threads[i].flags & JM_THREAD_OPENMP)
            return true;
    return false;
}

/* MPI's own threads are not in the team. */
static bool is_in_team(const struct jm_thread *thread,
                       const struct jm_thread *busiest)
{
    return thread->pid == busiest->pid
           && (thread->flags & JM_THREAD_OPENMP || thread->tid == thread->pid
               || thread->work_s >= TEAM_WORK_SHARE * busiest->work_s);
}

static void describe_team(struct rank *rank, int32_t size, double work_s,
                          double longest_s)
{
    if (size < 2 || !(longest_s > 0))
        return;
    rank->row.team_size = size;
    rank->row.thread_efficiency = part_amount(work_s / (size * longest_s));
    if (isnan(rank->row.thread_efficiency))
        return;
    rank->job->team_work_s += work_s;
    rank->job->team_available_s += size * longest_s;
}

void samples_write_threads(struct rank *rank)
{
    const struct jm_thread *threads = rank->records[JM_RECORD_THREADS].items;
    size_t count = rank->records[JM_RECORD_THREADS].count;
    const struct jm_thread *busiest = find_busiest(threads, count);
    bool has_team = count > 0 && uses_openmp(threads, count, busiest->pid);
    double work_s = 0, longest_s = 0;
    int32_t size = 0;

    for (size_t i = 0; i < count; i++) {
        struct report_thread row = {
            .rank_row = rank->index,
            .thread = (int32_t)i,
            .tid = part_id(threads[i].tid),
            .cpu = part_id(threads[i].cpu),
            .in_team = has_team && is_in_team(&threads[i], busiest),
            .work_s = (float)part_amount(threads[i].work_s),
            .mpi_s = (float)part_amount(threads[i].mpi_s),
            .openmp_s = (float)part_amount(threads[i].openmp_s),
        };

        row.cpu_s = row.work_s + row.mpi_s + row.openmp_s;
        writer_add(rank->job->writer, REPORT_THREADS, &row);
        if (!row.in_team)
            continue;
        size++;
        work_s += row.work_s;
        /* A worker also waits while the main thread is in MPI. */
        longest_s = fmax(longest_s, threads[i].tid == threads[i].pid
                                        ? row.work_s + row.openmp_s
                                        : row.work_s);
    }
    describe_team(rank, size, work_s, longest_s);
}
