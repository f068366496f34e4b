/* The names in a directory. */
#ifndef COMMON_DIR_LIST_H
#define COMMON_DIR_LIST_H

#include <dirent.h>
#include <stddef.h>

struct dir_list {
    struct dirent **entries;
    size_t count;
};

/* The entries that do not begin with a dot, in natural order. `path` is
 * relative to `parent_fd`. A directory that cannot be read is empty.
 */
struct dir_list dir_list_read(int parent_fd, const char *path);
void dir_list_release(struct dir_list *list);

#endif
