#include <stdlib.h>

#include "agg/cli/support/table_command.h"

#define NO_MESSAGES "the report has no point-to-point or one-sided messages"
#define CLASSES 64
#define BATCH_ROWS ((size_t)1024)

struct size_sum {
    int64_t min_bytes;
    double count;
    double share;
};

static struct jm_value max_bytes(int64_t min_bytes)
{
    return min_bytes > 0 ? jm_number(2 * (double)min_bytes - 1)
                         : jm_natural(min_bytes);
}

static const struct jm_column columns[] = {
    {"min_bytes", JM_KIND_BYTES},
    {"max_bytes", JM_KIND_BYTES},
    {"count", JM_KIND_INTEGER},
    {"share", JM_KIND_SHARE},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct size_sum *sum = (const struct size_sum *)rows->rows + row;

    *values++ = jm_natural(sum->min_bytes);
    *values++ = max_bytes(sum->min_bytes);
    *values++ = jm_number(sum->count);
    *values = jm_number(sum->share);
}

static int add_all(struct report *report, struct size_sum *sums,
                   struct jm_error *error)
{
    size_t total = report_count(report, REPORT_MESSAGE_SIZES);
    struct report_message_size batch[BATCH_ROWS];

    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        size_t count = total - first < BATCH_ROWS ? total - first : BATCH_ROWS;

        if (report_read(report, REPORT_MESSAGE_SIZES, first, count, batch,
                        error)
            < 0)
            return -1;
        for (size_t i = 0; i < count; i++) {
            struct size_sum *sum;

            if (batch[i].min_bytes < 0 || batch[i].count < 0)
                continue;
            sum = &sums[__builtin_ffsll(batch[i].min_bytes)];
            sum->min_bytes = batch[i].min_bytes;
            sum->count += (double)batch[i].count;
        }
    }
    return 0;
}

static void *sum_ranks(const struct jm_source *source, size_t *count,
                       struct jm_error *error)
{
    struct size_sum *sums = calloc(CLASSES, sizeof(*sums));
    double all_count = 0;

    if (!sums) {
        jm_fail(error, "not enough memory to sum message sizes");
        return NULL;
    }
    if (add_all(source->report, sums, error) < 0) {
        free(sums);
        return NULL;
    }
    *count = 0;
    for (size_t i = 0; i < CLASSES; i++) {
        all_count += sums[i].count;
        if (sums[i].count > 0)
            sums[(*count)++] = sums[i];
    }
    for (size_t i = 0; i < *count; i++)
        sums[i].share = sums[i].count / all_count;
    return sums;
}

static const struct jm_table_spec totals = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "min_bytes,max_bytes,count,share",
              .get_row = get_row},
    .when_empty = NO_MESSAGES,
    .derive = sum_ranks,
};

static const struct jm_column rank_columns[] = {
    {"step", JM_KIND_INTEGER},    {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},       {"min_bytes", JM_KIND_BYTES},
    {"max_bytes", JM_KIND_BYTES}, {"count", JM_KIND_INTEGER},
};

static void get_rank_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_message_size *size =
        (const struct report_message_size *)rows->rows + row;
    const struct report_rank *rank = &rows->source.ranks[size->rank_row];

    *values++ = jm_step_value(rank->step);
    *values++ = jm_natural(rank->rank);
    *values++ = jm_node_value(&rows->source, rank->node_row);
    *values++ = jm_natural(size->min_bytes);
    *values++ = max_bytes(size->min_bytes);
    *values = jm_natural(size->count);
}

static const struct jm_table_spec by_rank = {
    .table = {.columns = rank_columns,
              .column_count = JM_COUNT(rank_columns),
              .brief_format = "step,rank,min_bytes,max_bytes,count",
              .get_row = get_rank_row},
    .default_keys = "step,rank",
    .when_empty = NO_MESSAGES,
    .report_table = REPORT_MESSAGE_SIZES,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List how many point-to-point and one-sided messages of "
                       "each size were sent.\n",
        .own_options = "      --by-rank      a row for each rank and size\n",
        .example = "  joulemark sizes 1234 --by-rank --csv > sizes.csv\n",
        .specs = {[0] = &totals, [JM_BY_RANK] = &by_rank},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_sizes = {
    .name = "sizes",
    .purpose = "how many messages of each size were sent",
    .run = run,
};
