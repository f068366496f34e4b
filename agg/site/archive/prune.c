#include "agg/site/archive/prune.h"

#include <unistd.h>

#include "agg/site/archive/ingest.h"
#include "agg/site/archive/row.h"
#include "agg/site/workers/progress.h"
#include "jm/record.h"

/* A report goes only when a row that was made of it is safely stored. */
static int prune_item(struct prune *prune, const struct archive *archive,
                      const struct tree_item *item, struct jm_error *error)
{
    json_t *stored = row_stored(archive, item, error);
    json_t *row = stored ? stored : row_of(archive, item, error);
    char path[PATH_MAX];
    struct stat status;
    int result = 0;

    archive_path(archive, path, "%s" JM_REPORT_SUFFIX, item->stem);
    if (!row) {
        archive->warn(error->text);
        prune->skipped_count++;
    } else if (row_number(row, "end_time_s") < prune->before_time_s
               && stat(path, &status) == 0) {
        if (!prune->dry_run && !stored)
            result = row_store(archive, item, row, error);
        else if (!prune->dry_run)
            row = row_complete(archive, item, row);
        if (!prune->dry_run && result == 0)
            result = unlink(path) < 0 && errno != ENOENT
                         ? archive_fail(error, "remove", path)
                         : tree_touch_day(archive, item->stem, error);
        prune->removed_count++;
        prune->removed_bytes += (double)status.st_size;
    }
    json_decref(row);
    return result;
}

static int prune_day(struct prune *prune, const struct archive *archive,
                     const struct tree_day *day, struct jm_error *error)
{
    struct array items = {0};
    int result = tree_list_day(archive, day->path, &items, error);

    for (size_t i = 0; i < items.count && result == 0; i++) {
        const struct tree_item *item = (struct tree_item *)items.items + i;

        if (item->has_report)
            result = prune_item(prune, archive, item, error);
    }
    array_release(&items);
    return result;
}

int prune_run(struct prune *prune, const struct archive *archive,
              struct jm_error *error)
{
    struct progress progress = {.what = "days pruned"};
    struct array days = {0};
    int result = tree_list_days(archive, &days, error);
    const struct tree_day *all = days.items;

    while (progress.total < days.count
           && all[progress.total].start_time_s < prune->before_time_s)
        progress.total++;
    for (; progress.done < progress.total && result == 0; progress.done++) {
        result = prune_day(prune, archive, &all[progress.done], error);
        progress_show(&progress, 1);
    }
    progress_end(&progress);
    array_release(&days);
    if (result < 0 || prune->dry_run)
        return result;
    return ingest_expire(archive, prune->before_time_s, error);
}
