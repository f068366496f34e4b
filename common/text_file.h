/* The kernel's small text files. */
#ifndef COMMON_TEXT_FILE_H
#define COMMON_TEXT_FILE_H

#include <stddef.h>

/* Reads as much as fits, and drops trailing white space. */
int text_file_read(int dir_fd, const char *path, char *text, size_t size);

/* In lines of "name: value", where the value of `name` begins; else NULL. */
const char *text_file_field(const char *text, const char *name);

#endif
