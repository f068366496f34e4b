#include "agg/site/archive/store.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agg/site/archive/row.h"

/* How far the clocks of a job's nodes may differ. */
#define CLOCK_SLACK_S 1.0
/* No job is looked for further back than this from its end. */
#define SEARCH_DAYS_MAX 400

struct store {
    const struct archive *archive;
    struct jm_error *error;
    json_t *row;
    json_t *node_set;
    struct tree_location owner;
    char prefix[64]; /* of the names of all runs with this id and attempt */
    /* What is stored of this run. */
    struct tree_item replaced; /* its stem is "" if there is none */
    bool is_complete;
    bool is_superseded;
    size_t other_node_count; /* in reports that stay */
};

static json_t *nodes_of(const json_t *row)
{
    return json_object_get(row, "nodes");
}

static const char *node_name(const json_t *row, size_t index)
{
    const char *name = json_string_value(
        json_object_get(json_array_get(nodes_of(row), index), "node"));

    return name ? name : "";
}

/* Slurm gives an id out again, but never to two jobs at once. */
static bool is_same_run(const json_t *a, const json_t *b)
{
    if (strcmp(row_text(a, "cluster"), row_text(b, "cluster")) != 0
        || fabs(row_number(a, "submit_time_s") - row_number(b, "submit_time_s"))
               > CLOCK_SLACK_S)
        return false;
    return !(row_number(a, "start_time_s")
                 > row_number(b, "end_time_s") + CLOCK_SLACK_S
             || row_number(b, "start_time_s")
                    > row_number(a, "end_time_s") + CLOCK_SLACK_S);
}

/* Decides between the new report and a stored one of the same run. If they have
 * no node in common both stay, since the stored one's parts are gone.
 */
static int compare_nodes(struct store *store, const struct tree_item *item,
                         const json_t *stored)
{
    size_t stored_count = json_array_size(nodes_of(stored));
    size_t common = 0;

    for (size_t i = 0; i < stored_count; i++)
        common += json_object_get(store->node_set, node_name(stored, i)) != 0;
    /* A node that missed its release files again, with the others' backups. */
    if (common == json_object_size(store->node_set)
        && row_integer(stored, "complete") == 1
        && row_integer(store->row, "complete") == 0) {
        store->is_superseded = true;
        store->is_complete = true;
        store->other_node_count += stored_count;
        return 0;
    }
    if (common == stored_count && !*store->replaced.stem) {
        store->replaced = *item;
        return 0;
    }
    store->other_node_count += stored_count;
    if (common == json_object_size(store->node_set))
        store->is_superseded = true;
    else if (common > 0)
        return jm_fail(store->error,
                       "the report %s/%s already has some of these nodes, and "
                       "also others: remove the parts of the nodes that it has",
                       store->archive->root, item->stem);
    return 0;
}

static void name_run(const struct store *store, const char *directory,
                     int number, char stem[TREE_PATH_MAX])
{
    snprintf(stem, TREE_PATH_MAX, "%s/%s%d", directory, store->prefix, number);
}

/* The runs with one id are numbered from 1 without a gap, so they are found
 * without listing the directory.
 */
static int search_day(struct store *store, double time_s)
{
    struct tree_location owner = store->owner;
    char directory[TREE_PATH_MAX];
    struct tree_item item;
    int found;

    owner.time_s = time_s;
    if (tree_name_directory(store->archive, &owner, directory, store->error)
        < 0)
        return -1;
    for (int number = 1;; number++) {
        json_t *stored;
        int result;

        name_run(store, directory, number, item.stem);
        found = tree_find_item(store->archive, &item, store->error);
        if (found <= 0)
            return found;
        stored = row_of(store->archive, &item, store->error);
        result = stored ? 0 : -1;
        if (stored && is_same_run(store->row, stored))
            result = compare_nodes(store, &item, stored);
        json_decref(stored);
        if (result < 0)
            return -1;
    }
}

/* A late part can move a job's end to another day. */
static int search(struct store *store)
{
    double end_time_s = store->owner.time_s;
    double days =
        (end_time_s - row_number(store->row, "start_time_s")) / ARCHIVE_DAY_S;
    int last = (int)fmin(ceil(fmax(days, 0)), SEARCH_DAYS_MAX);

    for (int day = -1; day <= last; day++)
        if (search_day(store, end_time_s - (double)day * ARCHIVE_DAY_S) < 0)
            return -1;
    return 0;
}

static int choose_stem(const struct store *store, struct tree_item *item)
{
    char directory[TREE_PATH_MAX];
    int found = 1;

    if (tree_make_directory(store->archive, &store->owner, directory,
                            store->error)
        < 0)
        return -1;
    for (int number = 1; found == 1; number++) {
        name_run(store, directory, number, item->stem);
        found = tree_find_item(store->archive, item, store->error);
    }
    return found;
}

/* The parts are removed next, so the new name must last. */
static int sync_directory_of(const char *file, struct jm_error *error)
{
    char path[PATH_MAX];
    int result = 0;
    int fd;

    snprintf(path, sizeof(path), "%.*s", (int)(basename(file) - file), file);
    fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || (fsync(fd) < 0 && errno != EINVAL))
        result = archive_fail(error, "write", path);
    if (fd >= 0)
        close(fd);
    return result;
}

static int move_in(const struct store *store, const char *report)
{
    struct tree_item item = store->replaced;
    struct jm_error *error = store->error;
    char path[PATH_MAX];
    struct stat status;

    if ((!*item.stem && choose_stem(store, &item) < 0)
        || tree_grant(report, item.stem, error) < 0)
        return -1;
    archive_path(store->archive, path, "%s" JM_REPORT_SUFFIX, item.stem);
    if (rename(report, path) < 0 || stat(path, &status) < 0)
        return archive_fail(error, "store", path);
    item.stamp = tree_stamp(&status);
    if (row_store(store->archive, &item, store->row, error) < 0
        || sync_directory_of(path, error) < 0)
        return -1;
    return tree_touch_day(store->archive, item.stem, error);
}

static int describe(struct store *store)
{
    const json_t *row = store->row;
    long long restart_count = row_integer(row, "restart_count");
    double end_time_s = row_number(row, "end_time_s");
    char attempt[24] = "";

    store->owner = (struct tree_location){
        .cluster = row_text(row, "cluster"),
        .uid = row_integer(row, "uid"),
        .time_s = isnan(end_time_s) ? (double)time(NULL) : end_time_s,
    };
    if (restart_count > 0)
        snprintf(attempt, sizeof(attempt), JM_ATTEMPT_PREFIX "%lld",
                 restart_count);
    snprintf(store->prefix, sizeof(store->prefix), JM_NAME_PREFIX "%lld%s.",
             row_integer(row, "job_id"), attempt);
    store->node_set = json_object();
    for (size_t i = 0; i < json_array_size(nodes_of(row)); i++)
        if (json_object_set_new(store->node_set, node_name(row, i), json_true())
            < 0)
            return jm_fail(store->error,
                           "not enough memory to store a job in the archive");
    return 0;
}

/* Its last part may still come, and is then merged with the others. */
static bool has_lost_node(const json_t *row)
{
    return json_array_size(nodes_of(row)) > 1
           && row_integer(row, "complete") == 0;
}

int store_report(const struct archive *archive, const char *report, json_t *row,
                 struct jm_error *error)
{
    struct store store = {.archive = archive, .error = error, .row = row};
    int result = -1;

    if (describe(&store) == 0 && search(&store) == 0
        && (store.is_superseded || move_in(&store, report) == 0)) {
        size_t node_count = store.other_node_count;

        if (!store.is_superseded)
            node_count += json_object_size(store.node_set);
        result = (long long)node_count >= row_integer(store.row, "nodes")
                 && (store.is_complete || !has_lost_node(row));
    }
    json_decref(store.node_set);
    return result;
}
