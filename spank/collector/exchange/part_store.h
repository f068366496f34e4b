/* The newest copy that this node has of each other node's part: backups, the
 * answers that it relays, and, on the gatherer, all of the job.
 *
 * Parts are files in the job's spool directory, where the next collector finds
 * them. Those for which the spool has no room are held in memory.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_PART_STORE_H
#define SPANK_COLLECTOR_EXCHANGE_PART_STORE_H

#include <sys/queue.h>

#include "spank/protocol/message.h"

/* A store that holds this much is full, and must be passed on and emptied
 * before it takes more. This bounds the memory of the merge, which gets each
 * part as an open file.
 */
#define PART_STORE_FULL_BYTES ((size_t)48 << 20)
#define PART_STORE_FULL_COUNT 900

struct stored_part {
    TAILQ_ENTRY(stored_part) link;
    struct part_info info;
    uint64_t serial; /* rises with each part that is stored */
    bool has_data;   /* false once it has been passed on and dropped */
    bool is_backup;  /* nobody asked for it, so it may be the only copy */
    void *data;      /* NULL if it is in a file */
};

struct part_store;

/* `dir_fd` must outlive the result, which is NULL if memory ran out. */
struct part_store *part_store_open(int dir_fd);
void part_store_close(struct part_store *store);

enum store_result {
    STORE_OUTDATED, /* a replay, or a copy that was overtaken on its way */
    STORE_NO_ROOM,
    STORE_SAME, /* the same records as before */
    STORE_NEWER,
};

/* Backups may take only half of the store. Its files together stay within
 * `disk_bytes_max`.
 */
enum store_result part_store_add(struct part_store *store,
                                 const struct part_info *info, const void *data,
                                 bool is_backup, size_t disk_bytes_max);

/* Follow `link` for the others. They are in the order of their serials. */
const struct stored_part *part_store_first(const struct part_store *store);

/* NULL if there is none. */
const struct stored_part *part_store_find(const struct part_store *store,
                                          const struct node_id *node);

/* Replaces `data` with the part's bytes. */
int part_store_load(const struct part_store *store,
                    const struct stored_part *part, struct records *data);

bool part_store_is_full(const struct part_store *store);
uint64_t part_store_last_serial(const struct part_store *store);

/* Rises whenever a part has new records. */
uint64_t part_store_generation(const struct part_store *store);

/* The serial up to which the parts after `after` fill about `bytes_max`. */
uint64_t part_store_batch_end(const struct part_store *store, uint64_t after,
                              size_t bytes_max);

/* Drops the data of the parts up to that serial. Unless they `were_delivered`
 * with the final report, backups stay, and the others no longer count as final.
 */
void part_store_drop(struct part_store *store, uint64_t through,
                     bool were_delivered);

/* Whether every part is in a file. */
bool part_store_is_on_disk(const struct part_store *store);

/* Waits until the files would survive a power cut, so it is for a worker. */
int part_store_sync(const struct part_store *store);

#endif
