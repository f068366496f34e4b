/* Writes a file under a temporary name and then renames it, so that readers see
 * either the old file or the whole new one.
 */
#ifndef COMMON_TEMP_FILE_H
#define COMMON_TEMP_FILE_H

#include <limits.h>
#include <stdio.h>

struct temp_file {
    char path[PATH_MAX];
    int fd; /* holds the lock that marks it as in use */
};

/* Creates an empty file beside `target`, in place of one that a killed merge
 * left on this host. Returns -1 with errno.
 */
int temp_file_create(struct temp_file *temp, const char *target);

/* Each closes the file. A commit waits for the disk and then renames the file.
 * If it fails, it discards the file and returns -1 with errno.
 */
int temp_file_commit(struct temp_file *temp, const char *target);
void temp_file_discard(struct temp_file *temp);

/* All of the above, for a file that `fill` writes. What is not a plain file,
 * such as a pipe or /dev/stdout, is written in place. Returns -1 with errno.
 */
int temp_file_save(const char *target,
                   int (*fill)(const void *context, FILE *out),
                   const void *context);

#endif
