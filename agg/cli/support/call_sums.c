#include "agg/cli/support/call_sums.h"

#include <stdlib.h>

struct sums {
    const struct jm_source *source;
    unsigned breakdown;
    struct jm_call_sum *rows;
    size_t count;
    size_t capacity;
};

static int compare_keys(const void *left, const void *right)
{
    const struct jm_call_sum *a = left;
    const struct jm_call_sum *b = right;

    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->phase_row != b->phase_row)
        return a->phase_row < b->phase_row ? -1 : 1;
    return (a->call_row > b->call_row) - (a->call_row < b->call_row);
}

static int64_t add_naturals(int64_t a, int64_t b)
{
    return a < 0 || b < 0 || a > INT64_MAX - b ? JM_NONE : a + b;
}

static void add_to(struct jm_call_sum *sum, const struct jm_call_sum *term)
{
    /* A step that runs mpirun twice may place one rank on two nodes. */
    if (sum->node_row != term->node_row)
        sum->node_row = JM_NONE;
    if (term->time_quality > sum->time_quality)
        sum->time_quality = term->time_quality;
    sum->count = add_naturals(sum->count, term->count);
    sum->bytes = add_naturals(sum->bytes, term->bytes);
    sum->time_s += term->time_s;
}

/* Leaves one row for each key. */
static void fold(struct sums *sums)
{
    size_t kept = 0;

    if (!sums->rows || sums->count == 0)
        return;
    qsort(sums->rows, sums->count, sizeof(*sums->rows), compare_keys);
    for (size_t i = 1; i < sums->count; i++) {
        if (compare_keys(&sums->rows[kept], &sums->rows[i]) == 0)
            add_to(&sums->rows[kept], &sums->rows[i]);
        else
            sums->rows[++kept] = sums->rows[i];
    }
    sums->count = kept + 1;
}

/* Keeps half of the rows free after a fold, so that folds are rare. */
static int make_room(struct sums *sums, size_t count)
{
    struct jm_call_sum *rows;
    size_t capacity;

    if (sums->rows && sums->count + count <= sums->capacity)
        return 0;
    fold(sums);
    capacity = 2 * sums->count + count + 1;
    rows = reallocarray(sums->rows, capacity, sizeof(*rows));
    if (!rows)
        return -1;
    sums->rows = rows;
    sums->capacity = capacity;
    return 0;
}

static struct jm_call_sum make_term(const struct jm_source *source,
                                    const struct report_rank_call *call,
                                    unsigned breakdown)
{
    const struct report_rank *rank = &source->ranks[call->rank_row];
    bool by_rank = breakdown & JM_BY_RANK;

    return (struct jm_call_sum){
        .step = by_rank ? rank->step : JM_NONE,
        .rank = by_rank ? rank->rank : JM_NONE,
        .node_row = by_rank ? rank->node_row : JM_NONE,
        .phase_row = breakdown & JM_BY_PHASE ? call->phase_row : JM_NONE,
        .call_row = call->call_row,
        .time_quality = call->time_quality,
        .count = call->count,
        .bytes = call->bytes,
        .time_s = call->time_s,
    };
}

static int add_calls(void *context, const void *rows, size_t count)
{
    struct sums *sums = context;
    const struct report_rank_call *calls = rows;

    if (make_room(sums, count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        sums->rows[sums->count++] =
            make_term(sums->source, &calls[i], sums->breakdown);
    return 0;
}

struct jm_call_sum *jm_call_sums(const struct jm_source *source,
                                 unsigned breakdown, size_t *count,
                                 struct jm_error *error)
{
    struct sums sums = {.source = source, .breakdown = breakdown};

    if (make_room(&sums, 0) < 0) {
        jm_fail(error, "not enough memory to sum MPI calls");
        return NULL;
    }
    if (jm_source_scan(source, REPORT_RANK_CALLS, add_calls, &sums, error)
        < 0) {
        free(sums.rows);
        return NULL;
    }
    fold(&sums);
    *count = sums.count;
    return sums.rows;
}
