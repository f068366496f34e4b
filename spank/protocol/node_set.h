/* Some of a job's nodes, in order. */
#ifndef SPANK_PROTOCOL_NODE_SET_H
#define SPANK_PROTOCOL_NODE_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/array.h"
#include "common/records.h"

#define NODE_NAME_BYTES_MAX 128
#define NODE_SET_COUNT_MAX 65536

/* A collector. The components of a heterogeneous job have ids of their own, and
 * two of them can share a node.
 */
struct node_id {
    uint32_t job_id;
    char name[NODE_NAME_BYTES_MAX];
};

/* Starts zeroed. */
struct node_set {
    struct array nodes;
};

/* For sorting and searching: both point to a struct node_id. */
int node_id_compare(const void *left, const void *right);

bool node_id_equal(const struct node_id *a, const struct node_id *b);

/* Whether the name is safe in a file's name and in a set's text. */
bool node_id_is_valid(const struct node_id *node);

void node_set_release(struct node_set *set);
size_t node_set_count(const struct node_set *set);
const struct node_id *node_set_at(const struct node_set *set, size_t index);

/* The node's index, or -1. */
ssize_t node_set_find(const struct node_set *set, const struct node_id *node);

/* These append, and do not look for repeats. They fail for a bad name, too many
 * nodes or no memory.
 */
int node_set_add(struct node_set *set, const struct node_id *node);
int node_set_add_range(struct node_set *set, const struct node_set *from,
                       size_t first, size_t end);
int node_set_add_hostlist(struct node_set *set, uint32_t job_id,
                          const char *hostlist);

/* By component, and then by name. */
void node_set_sort(struct node_set *set);

/* A set's text has the id and the host list of each component, as in
 * "7:n[1-4];8:n5". Any text is safe to parse.
 */
int node_set_parse(struct node_set *set, const char *text);

/* Adds the text, with its NUL. */
void node_set_format(const struct node_set *set, struct records *out);

#endif
