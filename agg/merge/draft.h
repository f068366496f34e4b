/* The temporary file that becomes a report by renaming. */
#ifndef AGG_MERGE_DRAFT_H
#define AGG_MERGE_DRAFT_H

#include <limits.h>
#include <stdio.h>

struct draft {
    char path[PATH_MAX];
    int fd; /* holds the lock that marks it as in use */
};

/* Creates an empty file beside `target`, in place of one that a killed merge
 * left on this host. Returns -1 with errno.
 */
int draft_create(struct draft *draft, const char *target);

/* Each ends the draft. A failure discards it, and keeps errno. Only a commit
 * waits for the disk.
 */
int draft_rename(struct draft *draft, const char *target);
int draft_commit(struct draft *draft, const char *target);
void draft_discard(struct draft *draft);

/* All of the above, for a file that `fill` writes. What is not a plain file,
 * such as a pipe or /dev/stdout, is written in place. Returns -1 with errno.
 */
int draft_save(const char *target, int (*fill)(const void *context, FILE *out),
               const void *context);

#endif
