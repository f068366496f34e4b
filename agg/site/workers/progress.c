#include "agg/site/workers/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define PERIOD_S 0.25
#define LINE_WIDTH 60

void progress_show(struct progress *progress, size_t more)
{
    struct timespec clock;
    double now_s;

    clock_gettime(CLOCK_MONOTONIC, &clock);
    now_s = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now_s < progress->next_s)
        return;
    /* The cursor goes back, so that a warning overwrites the line. */
    if (progress->next_s > 0 && isatty(STDERR_FILENO)) {
        char line[LINE_WIDTH + 1];

        snprintf(line, sizeof(line), "joulemark: %zu of %zu %s",
                 progress->done + more, progress->total, progress->what);
        fprintf(stderr, "%-*s\r", LINE_WIDTH, line);
        progress->shown = true;
    }
    progress->next_s = now_s + PERIOD_S;
}

void progress_end(struct progress *progress)
{
    if (progress->shown)
        fprintf(stderr, "%*s\r", LINE_WIDTH, "");
    progress->shown = false;
}
