#include "agg/analysis/growth.h"

#include <math.h>

#include "agg/analysis/highlights.h"
#include "common/dict.h"

#define GROWN_MIN_FACTOR 1.1
#define RUN_MIN_SHARE 0.01

/* The times of one run, as they are added to those of both. */
struct adding {
    struct dict *times;
    size_t side;
    double rank_count;
    bool out_of_memory;
};

static void add(struct adding *adding, enum growth_kind kind, const char *name,
                double time_s)
{
    const char *is_new;
    struct growth *growth = dict_get(adding->times, kind, name, &is_new);

    adding->out_of_memory |= !growth;
    if (!growth)
        return;
    growth->kind = kind;
    growth->name = name;
    growth->time_s[adding->side] += time_s / adding->rank_count;
}

static void add_run(struct adding *adding, const struct jm_source *run)
{
    double cpu_wait_s = 0;

    adding->rank_count = fmax(highlight_rank_count(run), 1);
    for (size_t i = 0; i < report_count(run->report, REPORT_CALLS); i++)
        add(adding, GROWTH_CALL, run->calls[i].name, run->calls[i].time_s);
    for (size_t i = 0; i < report_count(run->report, REPORT_PHASES); i++)
        if (run->phases[i].origin == JM_PHASE_MARKED)
            add(adding, GROWTH_PHASE, run->phases[i].path,
                run->phases[i].time_s);
    for (size_t i = 0; i < report_count(run->report, REPORT_RANKS); i++)
        cpu_wait_s += fmax(run->ranks[i].cpu_wait_s, 0);
    add(adding, GROWTH_CPU_WAIT, "", cpu_wait_s);
}

/* Samples in MPI and in OpenMP's runtime are waiting, and no function's work.
 */
static int add_functions(struct adding *adding, const struct jm_source *run,
                         struct jm_error *error)
{
    const struct report_function *functions =
        report_rows(run->report, REPORT_FUNCTIONS, error);

    for (size_t i = 0;
         functions && i < report_count(run->report, REPORT_FUNCTIONS); i++)
        add(adding, GROWTH_FUNCTION,
            *functions[i].name ? functions[i].name : functions[i].object,
            functions[i].work_s);
    return functions ? 0 : -1;
}

static double added_s(const struct growth *growth)
{
    return growth->time_s[1] - growth->time_s[0];
}

static int compare_growths(const void *left, const void *right)
{
    return ARRAY_ORDER(added_s(right), added_s(left));
}

int growth_find(const struct jm_source runs[2], struct array *found,
                struct jm_error *error)
{
    struct dict times = {.row_size = sizeof(struct growth)};
    struct adding adding = {.times = &times};
    /* If one run has no samples, all of the other's would look like growth. */
    bool has_samples = report_count(runs[0].report, REPORT_FUNCTIONS) > 0
                       && report_count(runs[1].report, REPORT_FUNCTIONS) > 0;

    for (adding.side = 0; adding.side < 2; adding.side++) {
        add_run(&adding, &runs[adding.side]);
        if (has_samples
            && add_functions(&adding, &runs[adding.side], error) < 0) {
            dict_release(&times);
            return -1;
        }
    }
    for (size_t i = 0; i < times.rows.count; i++) {
        const struct growth *growth = dict_at(&times, i);

        if (growth->time_s[1] > GROWN_MIN_FACTOR * growth->time_s[0]
            && added_s(growth) > RUN_MIN_SHARE * runs[1].job->elapsed_s)
            adding.out_of_memory |=
                !array_append(found, growth, sizeof(*growth), 1);
    }
    dict_release(&times);
    array_sort(found, sizeof(struct growth), compare_growths);
    return adding.out_of_memory
               ? jm_fail(error, "not enough memory to compare the runs")
               : 0;
}
