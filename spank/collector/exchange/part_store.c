#include "spank/collector/exchange/part_store.h"

#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/dir_list.h"
#include "common/files.h"

#define FILE_PREFIX "held-"

struct part_store {
    int dir_fd;
    TAILQ_HEAD(, stored_part) parts;
    void *by_node; /* a tree of tsearch() */
    uint64_t last_serial;
    uint64_t generation;
    /* Of the parts that have their data. */
    size_t count;
    size_t bytes;
    size_t disk_bytes;
};

static const char *file_name(const struct node_id *node,
                             char name[NAME_MAX + 1])
{
    snprintf(name, NAME_MAX + 1, FILE_PREFIX "%s+%u", node->name, node->job_id);
    return name;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct stored_part *a = left, *b = right;

    return node_id_compare(&a->info.node, &b->info.node);
}

static struct stored_part *find(const struct part_store *store,
                                const struct node_id *node)
{
    const struct stored_part wanted = {.info.node = *node};
    struct stored_part **found = tfind(&wanted, &store->by_node, compare_nodes);

    return found ? *found : NULL;
}

static struct stored_part *find_or_add(struct part_store *store,
                                       const struct node_id *node)
{
    struct stored_part *part = find(store, node);

    if (part)
        return part;
    part = calloc(1, sizeof(*part));
    if (!part)
        return NULL;
    part->info.node = *node;
    if (!tsearch(part, &store->by_node, compare_nodes)) {
        free(part);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&store->parts, part, link);
    return part;
}

/* Leaves its file, if it has one. */
static void forget_data(struct part_store *store, struct stored_part *part)
{
    if (!part->has_data)
        return;
    store->count--;
    store->bytes -= part->info.size;
    store->disk_bytes -= part->data ? 0 : part->info.size;
    free(part->data);
    part->data = NULL;
    part->has_data = false;
}

/* Takes `data`, which is NULL for a part that is in its file. */
static void enter(struct part_store *store, struct stored_part *part,
                  const struct part_info *info, void *data)
{
    part->info = *info;
    part->serial = ++store->last_serial;
    part->has_data = true;
    part->data = data;
    store->count++;
    store->bytes += info->size;
    store->disk_bytes += data ? 0 : info->size;
    TAILQ_REMOVE(&store->parts, part, link);
    TAILQ_INSERT_TAIL(&store->parts, part, link);
}

static int read_file(int dir_fd, const char *name, struct records *file,
                     struct part_info *info, const void **data)
{
    struct byte_span input;

    records_clear(file);
    if (files_load(dir_fd, name, file) < 0)
        return -1;
    input = (struct byte_span){(char *)file->data, file->size};
    errno = EBADMSG;
    return message_read_part(&input, info, data) == 1 ? 0 : -1;
}

struct part_store *part_store_open(int dir_fd)
{
    struct part_store *store = calloc(1, sizeof(*store));
    struct records file = {0};
    struct dir_list list;

    if (!store)
        return NULL;
    store->dir_fd = dir_fd;
    TAILQ_INIT(&store->parts);
    list = dir_list_read(dir_fd, ".");
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.entries[i]->d_name;
        struct stored_part *part;
        struct part_info info;
        const void *data;

        if (strncmp(name, FILE_PREFIX, strlen(FILE_PREFIX)) == 0
            && read_file(dir_fd, name, &file, &info, &data) == 0
            && (part = find_or_add(store, &info.node)) && !part->has_data)
            enter(store, part, &info, NULL);
    }
    dir_list_release(&list);
    records_release(&file);
    return store;
}

static void free_part(void *node)
{
    struct stored_part *part = node;

    free(part->data);
    free(part);
}

void part_store_close(struct part_store *store)
{
    if (!store)
        return;
    tdestroy(store->by_node, free_part);
    free(store);
}

/* A reboot can set a node's clock back, so being final counts before time. */
static enum store_result compare_copies(const struct part_info *new,
                                        const struct stored_part *part,
                                        bool is_backup)
{
    const struct part_info *held = &part->info;

    if (held->is_final && !new->is_final)
        return STORE_OUTDATED;
    if (new->changed_time_s == held->changed_time_s) {
        /* A node that was asked twice answers twice. */
        if (is_backup || (held->is_final && part->has_data))
            return STORE_OUTDATED;
        /* A report marks a node of which it has only a backup. */
        return part->is_backup ? STORE_NEWER : STORE_SAME;
    }
    return new->changed_time_s > held->changed_time_s
                   || (new->is_final && !held->is_final)
               ? STORE_NEWER
               : STORE_OUTDATED;
}

static int write_file(const struct part_store *store,
                      const struct part_info *info, const void *data)
{
    struct records file = {0};
    char name[NAME_MAX + 1];
    int result = -1;

    message_write_part(info, data, &file);
    if (!file.failed)
        result = files_save(store->dir_fd, file_name(&info->node, name),
                            file.data, file.size, false);
    records_release(&file);
    return result;
}

enum store_result part_store_add(struct part_store *store,
                                 const struct part_info *info, const void *data,
                                 bool is_backup, size_t disk_bytes_max)
{
    struct stored_part *part = find(store, &info->node);
    enum store_result result =
        part ? compare_copies(info, part, is_backup) : STORE_NEWER;
    size_t others_bytes =
        store->bytes - (part && part->has_data ? part->info.size : 0);
    char name[NAME_MAX + 1];
    void *copy = NULL;

    if (result == STORE_OUTDATED)
        return result;
    if (is_backup ? others_bytes + info->size > PART_STORE_FULL_BYTES / 2
                  : others_bytes > 2 * PART_STORE_FULL_BYTES)
        return STORE_NO_ROOM;
    part = find_or_add(store, &info->node);
    if (!part)
        return STORE_NO_ROOM;
    forget_data(store, part);
    if (store->disk_bytes + info->size > disk_bytes_max
        || write_file(store, info, data) < 0) {
        unlinkat(store->dir_fd, file_name(&info->node, name), 0);
        copy = malloc(info->size);
        if (!copy) {
            part->info.is_final = false;
            return STORE_NO_ROOM;
        }
        memcpy(copy, data, info->size);
    }
    enter(store, part, info, copy);
    part->is_backup = is_backup;
    store->generation += result == STORE_NEWER;
    return result;
}

const struct stored_part *part_store_first(const struct part_store *store)
{
    return TAILQ_FIRST(&store->parts);
}

const struct stored_part *part_store_find(const struct part_store *store,
                                          const struct node_id *node)
{
    return find(store, node);
}

int part_store_load(const struct part_store *store,
                    const struct stored_part *part, struct records *data)
{
    const void *bytes = part->data;
    struct part_info info = part->info;
    struct records file = {0};
    char name[NAME_MAX + 1];
    int result = 0;

    records_clear(data);
    if (!bytes)
        result = read_file(store->dir_fd, file_name(&info.node, name), &file,
                           &info, &bytes);
    if (result == 0)
        records_add_bytes(data, bytes, info.size);
    records_release(&file);
    return data->failed ? -1 : result;
}

bool part_store_is_full(const struct part_store *store)
{
    return store->bytes >= PART_STORE_FULL_BYTES
           || store->count >= PART_STORE_FULL_COUNT;
}

uint64_t part_store_last_serial(const struct part_store *store)
{
    return store->last_serial;
}

uint64_t part_store_generation(const struct part_store *store)
{
    return store->generation;
}

uint64_t part_store_batch_end(const struct part_store *store, uint64_t after,
                              size_t bytes_max)
{
    size_t bytes = 0;

    for (const struct stored_part *part = TAILQ_FIRST(&store->parts); part;
         part = TAILQ_NEXT(part, link)) {
        if (part->serial > after && part->has_data)
            bytes += part->info.size;
        if (bytes >= bytes_max)
            return part->serial;
    }
    return store->last_serial;
}

void part_store_drop(struct part_store *store, uint64_t through,
                     bool were_delivered)
{
    char name[NAME_MAX + 1];

    for (struct stored_part *part = TAILQ_FIRST(&store->parts);
         part && part->serial <= through; part = TAILQ_NEXT(part, link)) {
        if (!part->has_data || (part->is_backup && !were_delivered))
            continue;
        unlinkat(store->dir_fd, file_name(&part->info.node, name), 0);
        forget_data(store, part);
        part->info.is_final &= were_delivered;
    }
}

bool part_store_is_on_disk(const struct part_store *store)
{
    for (const struct stored_part *part = TAILQ_FIRST(&store->parts); part;
         part = TAILQ_NEXT(part, link))
        if (!part->has_data || part->data)
            return false;
    return true;
}

int part_store_sync(const struct part_store *store)
{
    struct dir_list list = dir_list_read(store->dir_fd, ".");
    int result = 0;

    /* The job's own files are needed too. Its sockets cannot be opened. */
    for (size_t i = 0; i < list.count && result == 0; i++) {
        int fd = openat(store->dir_fd, list.entries[i]->d_name,
                        O_RDONLY | O_CLOEXEC);

        if (fd < 0)
            continue;
        result = fsync(fd);
        close(fd);
    }
    dir_list_release(&list);
    return result < 0 ? -1 : fsync(store->dir_fd);
}
