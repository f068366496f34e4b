/* One line on a terminal that shows how far long work has come. */
#ifndef AGG_SITE_WORKERS_PROGRESS_H
#define AGG_SITE_WORKERS_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed but for the first two. */
struct progress {
    const char *what; /* a plural */
    size_t total;
    size_t done;
    double next_s; /* when the line is next due */
    bool shown;
};

/* Shows `done` and `more`, a few times a second at most, and never at first. */
void progress_show(struct progress *progress, size_t more);

/* Wipes the line. */
void progress_end(struct progress *progress);

#endif
