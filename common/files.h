/* Plain file work that the spool and the publisher share. */
#ifndef COMMON_FILES_H
#define COMMON_FILES_H

#include <stddef.h>
#include <sys/types.h>

int files_write_at(int fd, const void *data, size_t size, off_t offset);

/* A file that is too short is an error. */
int files_read_at(int fd, void *data, size_t size, off_t offset);

/* Creates an empty file, or fails with EEXIST. */
int files_create_mark(int dir_fd, const char *name);

/* Removes a directory that holds no directories. */
int files_remove_directory(int parent_fd, const char *path);

/* closefrom(), which glibc has only since 2.34. Fails without /proc. */
int files_close_from(int first_fd);

#endif
