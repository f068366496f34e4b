#include "agg/cli/support/energy_rows.h"

#include <stdlib.h>

#include "agg/analysis/charge.h"

#define REMAINDER "(remainder)"
#define ROUNDING_SHARE 1e-10

#define FIGURE_COLUMNS                                                         \
    {"energy_j", JM_KIND_JOULES}, {"kwh", JM_KIND_NUMBER},                     \
        {"share", JM_KIND_SHARE}, {"mpi_energy_j", JM_KIND_JOULES},            \
        {"cost", JM_KIND_NUMBER}, {"currency", JM_KIND_TEXT},                  \
        {"co2_kg", JM_KIND_NUMBER}, {"quality", JM_KIND_TEXT},                 \
        {"partial", JM_KIND_FLAG}, {"remainder", JM_KIND_FLAG},

/* One for each row of a table of the report, and then the remainder. */
struct energy_row {
    double joules;
    double mpi_j;
};

static bool is_remainder(const struct jm_rows *rows, size_t row)
{
    return row == rows->count - 1;
}

static void get_figures(const struct jm_rows *rows, size_t row,
                        struct jm_value *values)
{
    const struct energy_row *share =
        (const struct energy_row *)rows->rows + row;
    const struct report_job *job = rows->source.job;
    int32_t quality = charge_share_quality(share->joules);

    *values++ = jm_figure(share->joules, quality);
    *values++ = jm_figure(share->joules / CHARGE_JOULES_PER_KWH, quality);
    *values++ = jm_number(share->joules / job->energy.joules);
    *values++ = jm_figure(share->mpi_j, quality);
    *values++ = jm_figure(charge_cost(job, share->joules), quality);
    *values++ = jm_string(job->currency);
    *values++ = jm_figure(charge_co2_kg(job, share->joules), quality);
    *values++ = jm_quality_value(quality);
    *values++ = jm_number(job->energy.partial);
    *values = jm_number(is_remainder(rows, row));
}

static struct energy_row *make_rows(const struct jm_source *source,
                                    enum report_table table, size_t *count,
                                    struct jm_error *error)
{
    struct energy_row *shares;

    *count = report_count(source->report, table);
    shares = calloc(*count + 1, sizeof(*shares));
    if (!shares)
        jm_fail(error, "not enough memory for %zu rows", *count);
    return shares;
}

/* Rounding must leave neither a crumb nor less than nothing. */
static void take_away(double *whole, double part)
{
    if (!isnan(part))
        *whole = *whole < part * (1 + ROUNDING_SHARE) ? 0 : *whole - part;
}

static void *add_remainder(const struct report_job *job,
                           struct energy_row *shares, size_t *count)
{
    struct energy_row *rest;

    if (!shares)
        return NULL;
    rest = &shares[*count];
    *rest = (struct energy_row){job->energy.joules, job->mpi_energy_j};
    for (const struct energy_row *share = shares; share < rest; share++) {
        take_away(&rest->joules, share->joules);
        take_away(&rest->mpi_j, share->mpi_j);
    }
    *count = isnan(job->energy.joules) ? 0 : *count + 1;
    return shares;
}

static void *list_steps(const struct jm_source *source, size_t *count,
                        struct jm_error *error)
{
    struct energy_row *shares = make_rows(source, REPORT_STEPS, count, error);

    for (size_t i = 0; shares && i < *count; i++)
        shares[i] = (struct energy_row){source->steps[i].energy_j,
                                        source->steps[i].mpi_energy_j};
    return add_remainder(source->job, shares, count);
}

static void get_step_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_step *step = &rows->source.steps[row];
    bool rest = is_remainder(rows, row);

    *values++ = rest ? jm_string(REMAINDER) : jm_step_value(step->step);
    *values++ = jm_string(rest ? NULL : step->command);
    get_figures(rows, row, values);
}

static const struct jm_column step_columns[] = {
    {"step", JM_KIND_INTEGER}, {"command", JM_KIND_TEXT}, FIGURE_COLUMNS};

const struct jm_table_spec jm_energy_by_step = {
    .table = {.columns = step_columns,
              .column_count = JM_COUNT(step_columns),
              .brief_format = "step,energy,kwh,share,mpi_energy,command",
              .get_row = get_step_row},
    .when_empty = JM_NO_ENERGY,
    .derive = list_steps,
};

static void *list_ranks(const struct jm_source *source, size_t *count,
                        struct jm_error *error)
{
    struct energy_row *shares = make_rows(source, REPORT_RANKS, count, error);

    for (size_t i = 0; shares && i < *count; i++)
        shares[i] = (struct energy_row){source->ranks[i].energy_j,
                                        source->ranks[i].mpi_energy_j};
    return add_remainder(source->job, shares, count);
}

static void get_rank_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_rank *rank = &rows->source.ranks[row];
    bool rest = is_remainder(rows, row);

    *values++ = rest ? jm_string(REMAINDER) : jm_step_value(rank->step);
    *values++ = jm_natural(rest ? JM_NONE : rank->rank);
    *values++ = jm_node_value(&rows->source, rest ? JM_NONE : rank->node_row);
    get_figures(rows, row, values);
}

static const struct jm_column rank_columns[] = {{"step", JM_KIND_INTEGER},
                                                {"rank", JM_KIND_INTEGER},
                                                {"node", JM_KIND_TEXT},
                                                FIGURE_COLUMNS};

const struct jm_table_spec jm_energy_by_rank = {
    .table = {.columns = rank_columns,
              .column_count = JM_COUNT(rank_columns),
              .brief_format = "step,rank,node,energy,kwh,share,mpi_energy",
              .get_row = get_rank_row},
    .default_keys = "remainder,step,rank",
    .when_empty = JM_NO_ENERGY,
    .derive = list_ranks,
};

static void *list_phases(const struct jm_source *source, size_t *count,
                         struct jm_error *error)
{
    struct energy_row *shares = make_rows(source, REPORT_PHASES, count, error);

    for (size_t i = 0; shares && i < *count; i++) {
        const struct report_phase *phase = &source->phases[i];

        shares[i] = (struct energy_row){phase->energy_j, phase->mpi_energy_j};
        if (phase->parent_row == JM_NONE)
            continue;
        take_away(&shares[phase->parent_row].joules, phase->energy_j);
        take_away(&shares[phase->parent_row].mpi_j, phase->mpi_energy_j);
    }
    return add_remainder(source->job, shares, count);
}

static void get_phase_row(const void *context, size_t row,
                          struct jm_value *values)
{
    const struct jm_rows *rows = context;

    *values++ = jm_string(
        is_remainder(rows, row) ? REMAINDER : rows->source.phases[row].path);
    get_figures(rows, row, values);
}

static const struct jm_column phase_columns[] = {{"phase", JM_KIND_TEXT},
                                                 FIGURE_COLUMNS};

const struct jm_table_spec jm_energy_by_phase = {
    .table = {.columns = phase_columns,
              .column_count = JM_COUNT(phase_columns),
              .brief_format = "phase,energy,kwh,share,mpi_energy",
              .get_row = get_phase_row},
    .when_empty = JM_NO_ENERGY,
    .derive = list_phases,
    .exclusive_phases = true,
};
