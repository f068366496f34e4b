/* The directories that Slurm gives a job for itself and removes with it, such
 * as the /tmp of job_container/tmpfs.
 */
#ifndef SPANK_SYSTEM_MOUNTS_H
#define SPANK_SYSTEM_MOUNTS_H

#include <stdbool.h>
#include <stddef.h>

/* Given the text of mountinfo for a task and for the caller, lists the mount
 * points that only the task has, each followed by a space. Those that do not
 * fit are left out.
 */
void mounts_find_private(const char *task_mounts, const char *own_mounts,
                         char *list, size_t size);

/* The same for a task's open mountinfo. Fails for any file outside /proc. */
int mounts_read_private(int mountinfo_fd, char *list, size_t size);

/* Whether the absolute path is at or below a mount point of the list. */
bool mounts_list_covers(const char *list, const char *path);

#endif
