/* One copying of the node's part into the user's directory, and what follows.
 */
#ifndef SPANK_COLLECTOR_PUBLISH_PUBLICATION_H
#define SPANK_COLLECTOR_PUBLISH_PUBLICATION_H

#include "spank/collector/spool/job.h"

enum publication_kind {
    PUBLISH_PROGRESS,    /* the part alone, unasked */
    PUBLISH_STEP,        /* the part alone, at a step's end */
    PUBLISH_STEP_REPORT, /* the step's last node also merges */
    PUBLISH_OWN_REPORT,  /* likewise, but apart, and it removes those parts */
    PUBLISH_JOB_END,     /* the job's last node merges and removes the parts */
    PUBLISH_COMMAND,     /* the end of a step that is the whole job */
};

struct publication {
    enum publication_kind kind;
    struct jm_step_start step;
    char output[PATH_MAX]; /* for PUBLISH_OWN_REPORT */
    bool with_summary;
    struct jm_error trouble; /* a warning for one of the step's nodes to give */
};

/* The bytes of a part: the start of a file, then some in memory. */
struct part_source {
    int log_fd;
    off_t log_bytes;
    struct records rest;
};

struct publication_task {
    const struct publication *publication;
    const struct job *job;
    const struct part_source *part; /* NULL if it is already published */
    const char *refuge;             /* a last directory to try, or empty */
    int reply_fd;
};

enum publication_result {
    PUBLICATION_DONE = 0,
    PUBLICATION_FAILED,
    PUBLICATION_NO_DIRECTORY, /* nothing was done: try again with a refuge */
};

/* Runs as the job's user. A merge goes on in a child, which holds `reply_fd`
 * until it has finished.
 */
enum publication_result publication_run(const struct publication_task *task);

#endif
