#include "agg/cli/support/table_command.h"

static const struct jm_column columns[] = {
    {"step", JM_KIND_INTEGER},  {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},     {"peer", JM_KIND_INTEGER},
    {"count", JM_KIND_INTEGER}, {"bytes", JM_KIND_BYTES},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_peer *peer =
        (const struct report_peer *)rows->rows + row;
    const struct report_rank *rank = &rows->source.ranks[peer->rank_row];

    *values++ = jm_step_value(rank->step);
    *values++ = jm_natural(rank->rank);
    *values++ = jm_node_value(&rows->source, rank->node_row);
    *values++ = peer->peer < 0 ? jm_string("other") : jm_natural(peer->peer);
    *values++ = jm_natural(peer->count);
    *values = jm_natural(peer->bytes);
}

static const struct jm_table_spec spec = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "step,rank,peer,count,bytes",
              .get_row = get_row},
    .default_keys = "step,rank,-bytes",
    .when_empty = "the report has no point-to-point or one-sided messages",
    .report_table = REPORT_PEERS,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List the ranks to which each rank sent the most bytes, point to "
            "point or\none-sided. The peer \"other\" stands for all the "
            "rest.\n",
        .example = "  joulemark peers 1234 --sort=-bytes\n",
        .specs = {&spec},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_peers = {
    .name = "peers",
    .purpose = "to whom each rank sent the most",
    .run = run,
};
