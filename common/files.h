/* Reading, writing and removing files. These return -1 with errno. */
#ifndef COMMON_FILES_H
#define COMMON_FILES_H

#include <stddef.h>
#include <sys/types.h>

#include "common/records.h"

int files_write_at(int fd, const void *data, size_t size, off_t offset);

/* A file that is too short is an error. */
int files_read_at(int fd, void *data, size_t size, off_t offset);

/* These go on from the descriptor's position, so they suit pipes and sockets.
 */
int files_write_all(int fd, const void *data, size_t size);
int files_read_all(int fd, struct records *content);

/* Appends a whole file to `content`. */
int files_load(int dir_fd, const char *name, struct records *content);

/* Creates or replaces a private file, and returns once it is on the disk if
 * `durably`. A reader sees the old content or the new.
 */
int files_save(int dir_fd, const char *name, const void *data, size_t size,
               bool durably);

/* Removes a directory that holds no directories. */
int files_remove_directory(int parent_fd, const char *path);

/* closefrom(), which glibc has only since 2.34. Fails without /proc. */
int files_close_from(int first_fd);

#endif
