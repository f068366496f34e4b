/* How nodes find out which of them is last, without waiting for each other and
 * in a constant number of file operations.
 *
 * A roll is an empty file in the parts directory, and each node on it is a hard
 * link to that file, so the link count is the head count. Of nodes that are
 * last together, the one that removes the file wins.
 */
#ifndef SPANK_COLLECTOR_PUBLISH_ROLL_H
#define SPANK_COLLECTOR_PUBLISH_ROLL_H

#include <stdbool.h>
#include <stdint.h>

/* A node is on this roll from its first step until its epilog. */
#define ROLL_OF_NODES "nodes"

/* Signing twice is signing once. */
int roll_sign(int dir_fd, const char *roll, const char *node);

/* Signs, and returns whether that made `node_count`. Without hard links every
 * node is last, since a needless merge is better than none.
 */
bool roll_sign_last(int dir_fd, const char *roll, const char *node,
                    uint32_t node_count);

/* Strikes the node off, and returns whether no other is left. */
bool roll_leave_last(int dir_fd, const char *roll, const char *node);

#endif
