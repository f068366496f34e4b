/* Gives parts to one recipient, in a worker that has become the job's user or
 * the archive's. So root never touches a path that a user named, and a file
 * system that hangs never holds up the collector.
 */
#ifndef SPANK_COLLECTOR_GATHER_DELIVERY_H
#define SPANK_COLLECTOR_GATHER_DELIVERY_H

#include "spank/collector/exchange/bundle.h"
#include "spank/collector/output/outcome.h"
#include "spank/system/worker.h"

enum recipient {
    TO_REPORT,   /* the user's */
    TO_ARCHIVE,  /* the site's */
    TO_CALLBACK, /* a command that reads the running job */
};

/* What it points to must last until the delivery is released. */
struct delivery_order {
    enum recipient recipient;
    struct bundle_choice parts;
    bool is_last; /* else more parts follow, and these are only put aside */

    /* For TO_REPORT. See struct destination and struct report_order. */
    const char *step_output;
    const char *step_directory;
    bool has_parts_directory;
    bool keeps_parts_directory;
    /* Optional. A report of these very parts, which is not written again while
     * its directory is there.
     */
    const struct outcome *earlier;

    const struct callback *callback; /* for TO_CALLBACK */
};

enum delivery_state {
    DELIVERY_IDLE,
    DELIVERY_RUNNING,
    DELIVERY_DONE,
    DELIVERY_FAILED,
};

/* Starts zeroed, and must stay in place until it is released. */
struct delivery {
    const struct context *context;
    struct delivery_order order;
    enum delivery_state state;
    struct worker worker;
    int try_count;
    double retry_time_s;
    char fallback[PATH_MAX];
    struct records bundle; /* only in the worker */
    struct outcome outcome;
};

void delivery_start(struct delivery *delivery, const struct context *context,
                    const struct delivery_order *order);

/* Tries a few times if the worker or its merge is killed, as by a site's epilog
 * that ends all of the user's processes. Logs each retry and each warning. Call
 * before each wait.
 */
enum delivery_state delivery_advance(struct delivery *delivery);

/* Ends it if it is running, and makes it idle. */
void delivery_release(struct delivery *delivery);

#endif
