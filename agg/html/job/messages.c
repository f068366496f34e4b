/* Who sends to whom, and how large the messages are. */
#include <stdlib.h>

#include "agg/html/job/data.h"

#define BINS_MAX 64
/* Zero, and then each power of two. */
#define SIZE_COUNT 64

struct traffic {
    double count;
    double bytes; /* missing if any rank's are */
};

struct matrix {
    const struct page *page;
    int group;
    int64_t bin_width;
    double unlisted_count; /* to peers that the sender had no room for */
    struct traffic cells[BINS_MAX][BINS_MAX];
};

static void add_peer(void *context, const void *row)
{
    struct matrix *matrix = context;
    const struct page *page = matrix->page;
    const struct report_peer *peer = row;
    int32_t sender = page->source->ranks[peer->rank_row].rank;
    struct traffic *cell;

    if (page->group_of[peer->rank_row] != matrix->group || peer->count <= 0)
        return;
    if (peer->peer < 0 || peer->peer >= page->groups[matrix->group].size) {
        matrix->unlisted_count += (double)peer->count;
        return;
    }
    cell = &matrix->cells[sender / matrix->bin_width]
                         [peer->peer / matrix->bin_width];
    cell->count += (double)peer->count;
    cell->bytes += jm_natural(peer->bytes).number;
}

static json_t *describe_matrix(const struct matrix *matrix)
{
    json_t *cells = json_array();

    for (int from = 0; from < BINS_MAX; from++) {
        for (int to = 0; to < BINS_MAX; to++) {
            const struct traffic *cell = &matrix->cells[from][to];

            if (cell->count > 0)
                cells = html_append(cells, json_pack("[iioo]", from, to,
                                                     html_number(cell->count),
                                                     html_number(cell->bytes)));
        }
    }
    return json_pack("{sI so so}", "binWidth", (json_int_t)matrix->bin_width,
                     "unlisted", html_number(matrix->unlisted_count), "cells",
                     cells);
}

json_t *page_peers(const struct page *page, int group)
{
    struct matrix *matrix = calloc(1, sizeof(*matrix));
    json_t *json = NULL;

    if (!matrix)
        return NULL;
    matrix->page = page;
    matrix->group = group;
    matrix->bin_width = page_bin_width(&page->groups[group], BINS_MAX);
    if (page_scan(page, REPORT_PEERS, add_peer, matrix) == 0)
        json = describe_matrix(matrix);
    free(matrix);
    return json;
}

static void add_size(void *context, const void *row)
{
    const struct report_message_size *size = row;
    double *counts = context;
    int power = 0;

    if (size->min_bytes < 0 || size->count <= 0)
        return;
    while (size->min_bytes >> power)
        power++;
    counts[power] += (double)size->count;
}

json_t *page_message_sizes(const struct page *page)
{
    double counts[SIZE_COUNT] = {0};
    json_t *sizes;

    if (page_scan(page, REPORT_MESSAGE_SIZES, add_size, counts) < 0)
        return NULL;
    sizes = json_array();
    for (int power = 0; power < SIZE_COUNT; power++) {
        if (counts[power] > 0)
            sizes = html_append(
                sizes,
                PAGE_RECORD({"bytes", jm_number(floor(ldexp(0.5, power)))},
                            {"count", jm_number(counts[power])}));
    }
    return sizes;
}
