/* Where a job's report and parts go: the place that the user asked for, then
 * the ones to fall back on.
 */
#ifndef SPANK_COLLECTOR_PUBLISH_DESTINATION_H
#define SPANK_COLLECTOR_PUBLISH_DESTINATION_H

#include "spank/collector/publish/publication.h"

#define DESTINATION_PLACES_MAX 4

struct place {
    char folder[PATH_MAX];
    char report[PATH_MAX];
    char parts[PATH_MAX]; /* a folder */
    bool is_refuge;       /* other nodes do not see it */
};

struct destination {
    struct place places[DESTINATION_PLACES_MAX];
    size_t count;
};

/* The output path, the working directory, the home folder and the refuge. */
void destination_find(struct destination *destination,
                      const struct publication_task *task);

/* Makes the parts folder and those above it. */
int destination_make_folders(const struct place *place);

#endif
