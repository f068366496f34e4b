/* Where a job's report and parts go: the place that the user asked for, then
 * the ones to fall back on.
 */
#ifndef SPANK_COLLECTOR_PUBLISH_DESTINATION_H
#define SPANK_COLLECTOR_PUBLISH_DESTINATION_H

#include "spank/collector/publish/publication.h"

#define DESTINATION_PLACES_MAX 4

struct place {
    char directory[PATH_MAX];
    char report[PATH_MAX];
    char parts[PATH_MAX]; /* a directory */
    bool is_refuge;       /* other nodes do not see it */
};

struct destination {
    struct place places[DESTINATION_PLACES_MAX];
    size_t count;
};

/* The output path, the working directory, the home directory and the refuge. */
void destination_find(struct destination *destination,
                      const struct publication_task *task);

/* Makes the parts directory and those above it. */
int destination_make_directories(const struct place *place);

#endif
