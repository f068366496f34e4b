/* The collector's side of a rank page. The job can write anything into it. */
#ifndef SPANK_COLLECTOR_PAGE_PAGE_H
#define SPANK_COLLECTOR_PAGE_PAGE_H

#include <stdbool.h>
#include <stddef.h>

#include "common/records.h"
#include "jm/welcome.h"

/* What the descriptor at the same place in the welcome counts: one count adds
 * `weight` to the counter called `name`. Several may have the same name.
 */
struct page_counter {
    const char *name;
    double weight;
};

/* What the collector knows of the rank without the page. */
struct page_owner {
    double start_time_s; /* no time in the page is earlier than this */
    double end_time_s;   /* when it ended; the present if it is running */
    struct page_counter counters[JM_WELCOME_COUNTERS_MAX];
    size_t counter_count;
};

/* Returns the descriptor of a new page, or -1 with errno. */
int page_create(void);

/* Adds NAMES, RANK and the records that follow them, in bounded time. Adds
 * nothing if the rank has not written its page.
 */
void page_add_records(int page_fd, const struct page_owner *owner,
                      struct records *records);

#endif
