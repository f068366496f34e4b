#include "agg/cli/roofline.h"

#include "agg/analysis/roofline.h"
#include "common/array.h"

#define NO_POINTS                                                              \
    "the roofline needs FLOPs and memory bandwidth; run the job with "         \
    "--joulemark-events=flops, or see 'joulemark show --all'"
#define NO_PHASES                                                              \
    "no phase has both FLOPs and memory bandwidth; 'joulemark counters "       \
    "--by-phase' shows what was counted"

// clang-format off
#define FIGURES \
    {"time_s", JM_KIND_SECONDS}, \
    {"flops_per_s", JM_KIND_FLOPS_PER_S}, \
    {"mem_bw_bytes_per_s", JM_KIND_BYTES_PER_S}, \
    {"intensity", JM_KIND_NUMBER}, \
    {"peak_flops_per_s", JM_KIND_FLOPS_PER_S}, \
    {"peak_bw_bytes_per_s", JM_KIND_BYTES_PER_S}, \
    {"of_peak_flops", JM_KIND_SHARE}, \
    {"of_peak_bw", JM_KIND_SHARE}, \
    {"roof", JM_KIND_TEXT}, \
    {"of_roof", JM_KIND_SHARE}, \
    {"estimated", JM_KIND_FLAG}
// clang-format on
#define BRIEF "flops,mem_bw,intensity,roof,of_roof"

/* The tables of whole runs lack the last column. */
static const struct jm_column step_columns[] = {
    {"step", JM_KIND_INTEGER},
    {"rank_count", JM_KIND_INTEGER},
    FIGURES,
    {"phase", JM_KIND_TEXT},
};

static const struct jm_column rank_columns[] = {
    {"step", JM_KIND_INTEGER}, {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},    FIGURES,
    {"phase", JM_KIND_TEXT},
};

static void get_figures(const struct jm_source *source,
                        const struct roofline_point *point,
                        struct jm_value *values)
{
    bool estimated = point->flops_estimated || point->bytes_estimated;

    *values++ = jm_number(point->time_s / point->rank_count);
    *values++ = jm_estimate(point->flops_per_s, point->flops_estimated);
    *values++ = jm_estimate(point->bytes_per_s, point->bytes_estimated);
    *values++ = jm_estimate(point->flops_per_s / point->bytes_per_s, estimated);
    *values++ = jm_number(point->peak_flops_per_s);
    *values++ = jm_number(point->peak_bytes_per_s);
    *values++ = jm_estimate(point->flops_per_s / point->peak_flops_per_s,
                            point->flops_estimated);
    *values++ = jm_estimate(point->bytes_per_s / point->peak_bytes_per_s,
                            point->bytes_estimated);
    *values++ = jm_string(roofline_roof_name(point));
    *values++ = jm_estimate(roofline_share(point), estimated);
    *values++ = jm_number(estimated);
    *values = jm_phase_value(source, point->phase_row);
}

static const struct roofline_point *point_at(const struct jm_rows *rows,
                                             size_t row)
{
    return (const struct roofline_point *)rows->rows + row;
}

static void get_step(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct roofline_point *point = point_at(rows, row);

    *values++ = jm_step_value(point->rank->step);
    *values++ = jm_natural(point->rank_count);
    get_figures(&rows->source, point, values);
}

static void get_rank(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct roofline_point *point = point_at(rows, row);

    *values++ = jm_step_value(point->rank->step);
    *values++ = jm_natural(point->rank->rank);
    *values++ = jm_node_value(&rows->source, point->rank->node_row);
    get_figures(&rows->source, point, values);
}

/* The table, and then why it has no roof, if so. */
static int write_text(const struct jm_view *view, FILE *out)
{
    bool lacks_flops = false, lacks_bandwidth = false;

    if (jm_view_write_text(view, out) < 0 || fflush(out) != 0)
        return -1;
    for (size_t i = 0; i < jm_view_row_count(view); i++) {
        const struct roofline_point *point =
            point_at(view->table->source, jm_view_row_at(view, i));

        lacks_flops |= isnan(point->peak_flops_per_s);
        lacks_bandwidth |= isnan(point->peak_bytes_per_s);
    }
    if (lacks_flops || lacks_bandwidth)
        jm_command_say("a roof is missing; the site must set [node] %s%s%s in "
                       "joulemark.conf before a job runs",
                       lacks_flops ? "peak_flops" : "",
                       lacks_flops && lacks_bandwidth ? " and " : "",
                       lacks_bandwidth ? "peak_bandwidth" : "");
    return 0;
}

static void *place_steps(const struct jm_source *source, size_t *count,
                         struct jm_error *error)
{
    return roofline_place(source, 0, count, error);
}

static void *place_phases(const struct jm_source *source, size_t *count,
                          struct jm_error *error)
{
    return roofline_place(source, ROOFLINE_BY_PHASE, count, error);
}

static void *place_ranks(const struct jm_source *source, size_t *count,
                         struct jm_error *error)
{
    return roofline_place(source, ROOFLINE_BY_RANK, count, error);
}

static void *place_rank_phases(const struct jm_source *source, size_t *count,
                               struct jm_error *error)
{
    return roofline_place(source, ROOFLINE_BY_RANK | ROOFLINE_BY_PHASE, count,
                          error);
}

const struct jm_table_spec jm_roofline_steps = {
    .table = {.columns = step_columns,
              .column_count = JM_COUNT(step_columns) - 1,
              .brief_format = "step,rank_count," BRIEF,
              .get_row = get_step},
    .default_keys = "step",
    .top_keys = "-time",
    .when_empty = NO_POINTS,
    .derive = place_steps,
    .write_prose = write_text,
};

const struct jm_table_spec jm_roofline_phases = {
    .table = {.columns = step_columns,
              .column_count = JM_COUNT(step_columns),
              .brief_format = "step,phase," BRIEF,
              .get_row = get_step},
    .default_keys = "step,phase",
    .top_keys = "-time",
    .when_empty = NO_PHASES,
    .derive = place_phases,
    .write_prose = write_text,
};

const struct jm_table_spec jm_roofline_ranks = {
    .table = {.columns = rank_columns,
              .column_count = JM_COUNT(rank_columns) - 1,
              .brief_format = "step,rank,node," BRIEF,
              .get_row = get_rank},
    .default_keys = "step,rank",
    .top_keys = "-flops",
    .when_empty = NO_POINTS,
    .derive = place_ranks,
    .write_prose = write_text,
};

const struct jm_table_spec jm_roofline_rank_phases = {
    .table = {.columns = rank_columns,
              .column_count = JM_COUNT(rank_columns),
              .brief_format = "phase,rank," BRIEF,
              .get_row = get_rank},
    .default_keys = "step,phase,rank",
    .top_keys = "-flops",
    .when_empty = NO_PHASES,
    .derive = place_rank_phases,
    .write_prose = write_text,
};
