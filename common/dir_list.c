#include "common/dir_list.h"

#include <stdlib.h>

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

struct dir_list dir_list_read(int parent_fd, const char *path)
{
    struct dir_list list = {0};
    int count =
        scandirat(parent_fd, path, &list.entries, is_visible, versionsort);

    list.count = count > 0 ? (size_t)count : 0;
    return list;
}

void dir_list_release(struct dir_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i]);
    free(list->entries);
    *list = (struct dir_list){0};
}
