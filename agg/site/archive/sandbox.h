/* Runs the code that parses a job's files in a child without privileges.
 *
 * Parts and reports hold text and symbols that the job chose, so a bug in the
 * merge, the demangler or HDF5 must not give the job root's rights. The child
 * becomes the archive's owner for good, and runs under limits_of_merge. If the
 * owner is root, the child becomes `nobody` instead. It then cannot enter the
 * archive, so it works on copies of its input in a directory of its own.
 */
#ifndef AGG_SITE_ARCHIVE_SANDBOX_H
#define AGG_SITE_ARCHIVE_SANDBOX_H

#include <jansson.h>

#include "agg/report/reader.h"
#include "agg/site/archive/archive.h"

struct sandbox_task {
    const struct archive *archive;
    const char *input;  /* a report, or a directory of parts */
    const char *output; /* a file that `run` makes, or NULL */
    /* Runs in the child, and returns a new JSON object or NULL. It must use the
     * paths of the task that it is given, which may be those of copies.
     */
    json_t *(*run)(const struct sandbox_task *task, struct jm_error *error);
};

/* Returns what `run` returned, as a new reference, or NULL. After a success the
 * output is on the disk, and belongs to the caller.
 */
json_t *sandbox_run(const struct sandbox_task *task, struct jm_error *error);

/* A report that is open, or that waits in the archive to be opened. */
struct sandbox_report {
    struct report *report;
    char path[PATH_MAX]; /* "" unless it is the archive's */
};

/* Opens each report that has a path. Root first gives up its rights in this
 * very process, as the child would, and its working directory may change. The
 * caller closes the reports, even after a failure.
 */
int sandbox_open_reports(const struct archive *archive,
                         struct sandbox_report *reports, size_t count,
                         struct jm_error *error);

/* Removes the copies that a killed command left behind. */
void sandbox_remove_stale(const struct archive *archive);

#endif
