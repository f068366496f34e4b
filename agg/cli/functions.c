#include <stdlib.h>
#include <string.h>

#include "agg/cli/support/table_command.h"

#define NO_SAMPLES                                                             \
    "the report has no samples of functions; 'joulemark show' says why, if "   \
    "they were not turned off"

/* A row of any of these tables. What it is summed over is JM_NONE or empty. */
struct sum {
    int32_t rank_row;
    int32_t phase_row;
    const char *function;
    const char *object;
    double samples;
    double time_s;
    double work_s;
    double energy_j;
    double whole_s; /* of the job, or of the rank */
};

struct sums {
    const struct jm_source *source;
    unsigned breakdown;
    const struct report_function *functions;
    double job_s;
    struct array rows;
    size_t folded_count;
};

static int compare_keys(const void *left, const void *right)
{
    const struct sum *a = left, *b = right;
    int order = strcmp(a->function, b->function);

    if (a->rank_row != b->rank_row)
        return ARRAY_ORDER(a->rank_row, b->rank_row);
    if (a->phase_row != b->phase_row)
        return ARRAY_ORDER(a->phase_row, b->phase_row);
    return order ? order : strcmp(a->object, b->object);
}

/* Leaves one row for each key. */
static void fold(struct sums *sums)
{
    struct sum *rows = sums->rows.items;
    size_t kept = 0;

    array_sort(&sums->rows, sizeof(*rows), compare_keys);
    for (size_t i = 0; i < sums->rows.count; i++) {
        struct sum *last = &rows[kept ? kept - 1 : 0];

        if (kept == 0 || compare_keys(last, &rows[i]) != 0) {
            rows[kept++] = rows[i];
            continue;
        }
        last->samples += rows[i].samples;
        last->time_s += rows[i].time_s;
        last->work_s += rows[i].work_s;
        last->energy_j += rows[i].energy_j;
    }
    sums->folded_count = sums->rows.count = kept;
}

static int add_term(struct sums *sums, struct sum term)
{
    if (sums->breakdown & JM_BY_OBJECT)
        term.function = "";
    return array_append(&sums->rows, &term, sizeof(term), 1) ? 0 : -1;
}

static int add_job_rows(struct sums *sums, size_t count)
{
    for (const struct report_function *row = sums->functions;
         row < sums->functions + count; row++)
        if (row->samples > 0
            && add_term(sums,
                        (struct sum){JM_NONE, JM_NONE, row->name, row->object,
                                     (double)row->samples, row->time_s,
                                     row->work_s, row->energy_j, sums->job_s})
                   < 0)
            return -1;
    return 0;
}

static int add_rank_rows(void *context, const void *given, size_t count)
{
    const struct report_rank_function *rows = given;
    struct sums *sums = context;
    bool by_rank = sums->breakdown & JM_BY_RANK;

    for (const struct report_rank_function *row = rows; row < rows + count;
         row++) {
        const struct report_rank *rank = &sums->source->ranks[row->rank_row];
        const struct report_function *function =
            &sums->functions[row->function_row];
        struct sum term = {
            by_rank ? row->rank_row : JM_NONE,
            sums->breakdown & JM_BY_PHASE ? row->phase_row : JM_NONE,
            function->name,
            function->object,
            row->samples,
            row->time_s,
            row->work_s,
            rank->energy_j * row->time_s / rank->sampled_s,
            by_rank ? rank->sampled_s : sums->job_s,
        };

        if (add_term(sums, term) < 0)
            return -1;
    }
    if (sums->rows.count > 2 * sums->folded_count)
        fold(sums);
    return 0;
}

static void *derive(const struct jm_source *source, unsigned breakdown,
                    size_t *count, struct jm_error *error)
{
    size_t function_count = report_count(source->report, REPORT_FUNCTIONS);
    struct sums sums = {
        .source = source,
        .breakdown = breakdown,
        .functions = report_rows(source->report, REPORT_FUNCTIONS, error)};
    int result;

    if (!sums.functions)
        return NULL;
    for (size_t i = 0; i < function_count; i++)
        sums.job_s += sums.functions[i].time_s;
    jm_fail(error, "not enough memory to sum the functions");
    result = breakdown & (JM_BY_RANK | JM_BY_PHASE)
                 ? jm_source_scan(source, REPORT_RANK_FUNCTIONS, add_rank_rows,
                                  &sums, error)
                 : add_job_rows(&sums, function_count);
    fold(&sums);
    *count = sums.rows.count;
    if (result == 0 && array_append(&sums.rows, NULL, sizeof(struct sum), 0))
        return sums.rows.items;
    array_release(&sums.rows);
    return NULL;
}

static void get_values(const struct jm_rows *rows, size_t row,
                       unsigned breakdown, struct jm_value *values)
{
    const struct sum *sum = (const struct sum *)rows->rows + row;
    double share = sum->time_s / sum->whole_s;

    if (breakdown & JM_BY_RANK) {
        const struct report_rank *rank = &rows->source.ranks[sum->rank_row];

        *values++ = jm_step_value(rank->step);
        *values++ = jm_natural(rank->rank);
        *values++ = jm_node_value(&rows->source, rank->node_row);
    }
    if (breakdown & JM_BY_PHASE)
        *values++ = jm_phase_value(&rows->source, sum->phase_row);
    *values++ = jm_string(sum->function);
    *values++ = jm_string(sum->object);
    *values++ = jm_number(sum->time_s);
    *values++ = jm_number(share);
    /* The standard error of a binomial share. */
    *values++ = jm_number(share * sqrt(fmax(1 - share, 0) / sum->samples));
    *values++ = jm_number(sum->work_s);
    *values++ = jm_estimate(sum->energy_j, true);
    *values = jm_number(sum->samples);
}

// clang-format off
#define RANK_COLUMNS {"step", JM_KIND_INTEGER}, {"rank", JM_KIND_INTEGER}, \
    {"node", JM_KIND_TEXT},
#define PHASE_COLUMN {"phase", JM_KIND_TEXT},

/* Defines the table of one breakdown, whose last argument is its first columns. */
#define TABLE(name, breakdown, brief, keys, ...) \
    static const struct jm_column name##_columns[] = { \
        __VA_ARGS__ \
        {"function", JM_KIND_TEXT}, {"object", JM_KIND_TEXT}, \
        {"time_s", JM_KIND_SECONDS}, {"share", JM_KIND_SHARE}, \
        {"share_error", JM_KIND_SHARE}, {"work_s", JM_KIND_SECONDS}, \
        {"energy_j", JM_KIND_JOULES}, {"samples", JM_KIND_INTEGER}, \
    }; \
    static void name##_get(const void *rows, size_t row, \
                           struct jm_value *values) \
    { \
        get_values(rows, row, breakdown, values); \
    } \
    static void *name##_derive(const struct jm_source *source, size_t *count, \
                               struct jm_error *error) \
    { \
        return derive(source, breakdown, count, error); \
    } \
    static const struct jm_table_spec name = { \
        .table = {.columns = name##_columns, \
                  .column_count = JM_COUNT(name##_columns), \
                  .brief_format = (brief), .get_row = name##_get}, \
        .default_keys = (keys), .top_keys = "-time", .when_empty = NO_SAMPLES, \
        .derive = name##_derive, .exclusive_phases = true, \
    };

TABLE(totals, 0, "share,time,work,energy,object,function", "-time", )
TABLE(by_rank, JM_BY_RANK, "step,rank,share,time,object,function",
      "step,rank,-time", RANK_COLUMNS)
TABLE(by_phase, JM_BY_PHASE, "phase,share,time,object,function", "phase,-time",
      PHASE_COLUMN)
TABLE(by_both, JM_BY_RANK | JM_BY_PHASE, "step,rank,phase,time,function",
      "step,rank,phase,-time", RANK_COLUMNS PHASE_COLUMN)
TABLE(objects, JM_BY_OBJECT, "share,time,work,energy,object", "-time", )
TABLE(objects_by_rank, JM_BY_OBJECT | JM_BY_RANK, "step,rank,share,time,object",
      "step,rank,-time", RANK_COLUMNS)
TABLE(objects_by_phase, JM_BY_OBJECT | JM_BY_PHASE, "phase,share,time,object",
      "phase,-time", PHASE_COLUMN)
// clang-format on

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List the functions in which the job's CPU time was sampled. Work "
            "is the part\n"
            "that was not spent in, or for, MPI or the OpenMP runtime.\n",
        .own_options =
            "      --by-rank      a row for each rank and function\n"
            "      --by-phase     a row for each phase and function\n"
            "      --by-object    a row for each program or library\n",
        .example = "  joulemark functions 1234 --top=10\n",
        .specs = {[0] = &totals,
                  [JM_BY_RANK] = &by_rank,
                  [JM_BY_PHASE] = &by_phase,
                  [JM_BY_RANK | JM_BY_PHASE] = &by_both,
                  [JM_BY_OBJECT] = &objects,
                  [JM_BY_OBJECT | JM_BY_RANK] = &objects_by_rank,
                  [JM_BY_OBJECT | JM_BY_PHASE] = &objects_by_phase},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_functions = {
    .name = "functions",
    .purpose = "time and energy of each function and library",
    .run = run,
};
