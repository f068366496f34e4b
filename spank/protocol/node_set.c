#include "spank/protocol/node_set.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/hostlist.h"

int node_id_compare(const void *left, const void *right)
{
    const struct node_id *a = left, *b = right;

    return a->job_id != b->job_id ? ARRAY_ORDER(a->job_id, b->job_id)
                                  : strverscmp(a->name, b->name);
}

bool node_id_equal(const struct node_id *a, const struct node_id *b)
{
    return a->job_id == b->job_id && strcmp(a->name, b->name) == 0;
}

bool node_id_is_valid(const struct node_id *node)
{
    for (const char *next = node->name; *next; next++)
        if (!isgraph((unsigned char)*next) || strchr("/,:;[]%", *next))
            return false;
    return *node->name && *node->name != '.';
}

void node_set_release(struct node_set *set)
{
    array_release(&set->nodes);
}

size_t node_set_count(const struct node_set *set)
{
    return set->nodes.count;
}

const struct node_id *node_set_at(const struct node_set *set, size_t index)
{
    return (const struct node_id *)set->nodes.items + index;
}

ssize_t node_set_find(const struct node_set *set, const struct node_id *node)
{
    for (size_t i = 0; i < set->nodes.count; i++)
        if (node_id_equal(node_set_at(set, i), node))
            return (ssize_t)i;
    return -1;
}

int node_set_add(struct node_set *set, const struct node_id *node)
{
    if (!node_id_is_valid(node) || set->nodes.count == NODE_SET_COUNT_MAX)
        return -1;
    return array_append(&set->nodes, node, sizeof(*node), 1) ? 0 : -1;
}

int node_set_add_range(struct node_set *set, const struct node_set *from,
                       size_t first, size_t end)
{
    for (size_t i = first; i < end && i < from->nodes.count; i++)
        if (node_set_add(set, node_set_at(from, i)) < 0)
            return -1;
    return 0;
}

struct expansion {
    struct node_set *set;
    struct node_id node;
};

static int add_name(const char *name, void *context, struct jm_error *error)
{
    struct expansion *expansion = context;
    struct node_id *node = &expansion->node;

    if (snprintf(node->name, sizeof(node->name), "%s", name)
            >= (int)sizeof(node->name)
        || node_set_add(expansion->set, node) < 0)
        return jm_fail(error, "cannot add the node %s", name);
    return 0;
}

int node_set_add_hostlist(struct node_set *set, uint32_t job_id,
                          const char *hostlist)
{
    struct expansion expansion = {set, {.job_id = job_id}};
    struct jm_error ignored;

    return hostlist_expand(hostlist, NODE_SET_COUNT_MAX, add_name, &expansion,
                           &ignored);
}

void node_set_sort(struct node_set *set)
{
    array_sort(&set->nodes, sizeof(struct node_id), node_id_compare);
}

int node_set_parse(struct node_set *set, const char *text)
{
    char *copy = strdup(text);
    char *rest = copy;
    const char *component;
    int result = copy ? 0 : -1;

    while (result == 0 && (component = strtok_r(rest, ";", &rest))) {
        char *colon;
        unsigned long job_id = strtoul(component, &colon, 10);

        result = *colon == ':' && job_id <= UINT32_MAX
                     ? node_set_add_hostlist(set, (uint32_t)job_id, colon + 1)
                     : -1;
    }
    free(copy);
    return result;
}

void node_set_format(const struct node_set *set, struct records *out)
{
    for (size_t i = 0; i < set->nodes.count; i++) {
        const struct node_id *node = node_set_at(set, i);
        char prefix[16] = ",";

        if (i == 0 || node->job_id != node[-1].job_id)
            snprintf(prefix, sizeof(prefix), "%s%u:", i ? ";" : "",
                     node->job_id);
        records_add_bytes(out, prefix, strlen(prefix));
        records_add_bytes(out, node->name, strlen(node->name));
    }
    records_add_bytes(out, "", 1);
}
