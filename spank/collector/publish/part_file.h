#ifndef SPANK_COLLECTOR_PUBLISH_PART_FILE_H
#define SPANK_COLLECTOR_PUBLISH_PART_FILE_H

#include "spank/collector/publish/publication.h"

/* Writes NODE.part. A small one is replaced atomically. Of a large one only the
 * end is rewritten, so that a step costs the same however many came before.
 */
int part_file_write(int dir_fd, const char *node,
                    const struct part_source *source);

#endif
