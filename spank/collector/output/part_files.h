/* Turns parts, as a message holds them, into the files that the merge reads. */
#ifndef SPANK_COLLECTOR_OUTPUT_PART_FILES_H
#define SPANK_COLLECTOR_OUTPUT_PART_FILES_H

#include "spank/protocol/message.h"

/* Moves `parts` past the next one, and replaces `file` with its file. Returns
 * 1, 0 after the last, or -1 with errno.
 */
int part_files_next(struct byte_span *parts, struct part_info *info,
                    struct records *file);

enum part_files_backups {
    BACKUPS_REPLACE,
    /* To a file that is there, which the node itself may have written. */
    BACKUPS_GIVE_WAY,
};

/* Writes them all into a directory, which is made unless it is there. */
int part_files_save(struct byte_span parts, const char *directory,
                    enum part_files_backups backups);

#endif
