#include "agg/site/archive/placing.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agg/site/index/row.h"

/* How far the clocks of a job's nodes may differ. */
#define CLOCK_SLACK_S 1.0
/* No job is looked for further back than this from its end. */
#define SEARCH_DAYS_MAX 400

struct placing {
    const struct archive *archive;
    struct jm_error *error;
    json_t *row;
    json_t *node_set;
    struct shelf_owner owner;
    char prefix[64]; /* of the names of all runs with this id and attempt */
    /* What is filed of this run. */
    struct shelf_item replaced; /* its stem is "" if there is none */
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

/* Reports with no node in common both stay: the first one's parts are gone. */
static int weigh(struct placing *placing, const struct shelf_item *item,
                 const json_t *filed)
{
    size_t filed_count = json_array_size(nodes_of(filed));
    size_t common = 0;

    for (size_t i = 0; i < filed_count; i++)
        common += json_object_get(placing->node_set, node_name(filed, i)) != 0;
    if (common == filed_count && !*placing->replaced.stem) {
        placing->replaced = *item;
        return 0;
    }
    placing->other_node_count += filed_count;
    if (common == json_object_size(placing->node_set))
        placing->is_superseded = true;
    else if (common > 0)
        return jm_fail(placing->error,
                       "%s/%s has some of these nodes, and others: remove the "
                       "parts of the nodes that it has",
                       placing->archive->root, item->stem);
    return 0;
}

static int search_day(struct placing *placing, double time_s)
{
    struct shelf_owner owner = placing->owner;
    char directory[SHELF_PATH_MAX];
    struct array items = {0};
    int result;

    owner.time_s = time_s;
    if (shelf_name(placing->archive, &owner, directory, placing->error) < 0)
        return -1;
    result = shelf_directory_items(placing->archive, directory, &items,
                                   placing->error);
    for (size_t i = 0; i < items.count && result == 0; i++) {
        const struct shelf_item *item = (struct shelf_item *)items.items + i;
        json_t *filed;

        if (strncmp(basename(item->stem), placing->prefix,
                    strlen(placing->prefix))
            != 0)
            continue;
        filed = row_of(placing->archive, item, placing->error);
        if (!filed)
            result = -1;
        else if (is_same_run(placing->row, filed))
            result = weigh(placing, item, filed);
        json_decref(filed);
    }
    array_release(&items);
    return result;
}

/* A late part can move a job's end to another day. */
static int search(struct placing *placing)
{
    double end_time_s = placing->owner.time_s;
    double days =
        (end_time_s - row_number(placing->row, "start_time_s")) / SHELF_DAY_S;
    int last = (int)fmin(ceil(fmax(days, 0)), SEARCH_DAYS_MAX);

    for (int day = -1; day <= last; day++)
        if (search_day(placing, end_time_s - (double)day * SHELF_DAY_S) < 0)
            return -1;
    return 0;
}

static bool is_taken(const struct archive *archive, const char *stem)
{
    char path[PATH_MAX];
    struct stat status;

    return stat(archive_path(archive, path, "%s" JM_REPORT_SUFFIX, stem),
                &status)
               == 0
           || stat(archive_path(archive, path, "%s" ARCHIVE_ROW_SUFFIX, stem),
                   &status)
                  == 0;
}

static int choose_stem(const struct placing *placing, char stem[SHELF_PATH_MAX])
{
    char directory[SHELF_PATH_MAX];
    int number = 1;

    if (shelf_make(placing->archive, &placing->owner, directory, placing->error)
        < 0)
        return -1;
    do
        snprintf(stem, SHELF_PATH_MAX, "%s/%s%d", directory, placing->prefix,
                 number++);
    while (is_taken(placing->archive, stem));
    return 0;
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

static int move_in(const struct placing *placing, const char *report)
{
    struct shelf_item item = placing->replaced;
    struct jm_error *error = placing->error;
    char path[PATH_MAX];
    struct stat status;

    if ((!*item.stem && choose_stem(placing, item.stem) < 0)
        || archive_grant(report, placing->owner.uid, error) < 0)
        return -1;
    archive_path(placing->archive, path, "%s" JM_REPORT_SUFFIX, item.stem);
    if (rename(report, path) < 0 || stat(path, &status) < 0)
        return archive_fail(error, "file", path);
    item.stamp = shelf_stamp(&status);
    if (row_store(placing->archive, &item, placing->row, error) < 0
        || sync_directory_of(path, error) < 0)
        return -1;
    return shelf_announce(placing->archive, item.stem, error);
}

static int describe(struct placing *placing)
{
    const json_t *row = placing->row;
    long long restart_count = row_integer(row, "restart_count");
    double end_time_s = row_number(row, "end_time_s");
    char attempt[24] = "";

    placing->owner = (struct shelf_owner){
        .cluster = row_text(row, "cluster"),
        .uid = row_integer(row, "uid"),
        .time_s = isnan(end_time_s) ? (double)time(NULL) : end_time_s,
    };
    if (restart_count > 0)
        snprintf(attempt, sizeof(attempt), JM_ATTEMPT_PREFIX "%lld",
                 restart_count);
    snprintf(placing->prefix, sizeof(placing->prefix), JM_NAME_PREFIX "%lld%s.",
             row_integer(row, "job_id"), attempt);
    placing->node_set = json_object();
    for (size_t i = 0; i < json_array_size(nodes_of(row)); i++)
        if (json_object_set_new(placing->node_set, node_name(row, i),
                                json_true())
            < 0)
            return jm_fail(placing->error, "not enough memory to file a job");
    return 0;
}

int placing_file(const struct archive *archive, const char *report,
                 struct jm_error *error)
{
    struct placing placing = {.archive = archive,
                              .error = error,
                              .row = row_from_report(report, error)};
    int result = -1;

    if (placing.row && describe(&placing) == 0 && search(&placing) == 0
        && (placing.is_superseded || move_in(&placing, report) == 0)) {
        size_t node_count = placing.other_node_count;

        if (!placing.is_superseded)
            node_count += json_object_size(placing.node_set);
        result = (long long)node_count >= row_integer(placing.row, "nodes");
    }
    json_decref(placing.node_set);
    json_decref(placing.row);
    return result;
}
