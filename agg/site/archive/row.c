#include "agg/site/archive/row.h"

#include <math.h>
#include <string.h>

#include "agg/site/archive/extract.h"
#include "agg/site/archive/sandbox.h"
#include "common/temp_file.h"

#define ROW_FORMAT "joulemark-accounting"
#define ROW_VERSION 1
#define BRIEF_KEY "lacks_findings"

static const json_t *member(const json_t *row, const char *name)
{
    return json_object_get(json_object_get(row, "job"), name);
}

double row_number(const json_t *row, const char *name)
{
    const json_t *value = member(row, name);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

long long row_integer(const json_t *row, const char *name)
{
    const json_t *value = member(row, name);

    return json_is_integer(value) ? json_integer_value(value) : JM_NONE;
}

const char *row_text(const json_t *row, const char *name)
{
    const char *text = json_string_value(member(row, name));

    return text ? text : "";
}

/* Takes `report` over, like jm_source_load(). */
static int load_without_ranks(struct jm_source *source, struct report *report,
                              struct jm_error *error)
{
    *source = (struct jm_source){.report = report, .job = report_job(report)};
    if ((source->nodes = report_rows(report, REPORT_NODES, error))
        && (source->steps = report_rows(report, REPORT_STEPS, error)))
        return 0;
    jm_source_close(source);
    return -1;
}

json_t *row_parse_report(const char *path, size_t ranks_max,
                         struct jm_error *error)
{
    struct report *report = report_open(path, error);
    bool is_brief = report && report_count(report, REPORT_RANKS) > ranks_max;
    struct jm_source source;
    json_t *row;

    if ((is_brief ? load_without_ranks(&source, report, error)
                  : jm_source_load(&source, report, error))
        < 0)
        return NULL;
    row = json_pack("{ss si}", "format", ROW_FORMAT, "format_version",
                    ROW_VERSION);
    if (is_brief)
        json_object_set_new(row, BRIEF_KEY, json_true());
    if (extract_row(&source, row, error) < 0) {
        json_decref(row);
        row = NULL;
    }
    jm_source_close(&source);
    return row;
}

static json_t *parse_input(const struct sandbox_task *task,
                           struct jm_error *error)
{
    return row_parse_report(task->input, SIZE_MAX, error);
}

json_t *row_from_report(const struct archive *archive,
                        const struct tree_item *item, struct jm_error *error)
{
    char path[PATH_MAX];
    struct sandbox_task task = {
        .archive = archive, .input = path, .run = parse_input};

    archive_path(archive, path, "%s" JM_REPORT_SUFFIX, item->stem);
    return sandbox_run(&task, error);
}

json_t *row_stored(const struct archive *archive, const struct tree_item *item,
                   struct jm_error *error)
{
    char path[PATH_MAX];
    json_error_t cause;
    json_t *row = json_load_file(
        archive_path(archive, path, "%s" ARCHIVE_ROW_SUFFIX, item->stem), 0,
        &cause);
    const char *format;
    json_int_t stamp;
    json_t *job;
    int version;

    if (!row
        || json_unpack_ex(row, &cause, 0, "{ss si sI so}", "format", &format,
                          "format_version", &version, "report_stamp", &stamp,
                          "job", &job)
               < 0)
        jm_fail(error,
                "%s is not an accounting row: %s; restore it from a backup",
                path, cause.text);
    else if (strcmp(format, ROW_FORMAT) != 0 || version > ROW_VERSION)
        jm_fail(error, "%s was written by a newer release: upgrade Joulemark",
                path);
    else if (item->has_report && stamp != item->stamp)
        jm_fail(error, "%s is older than its report", path);
    else
        return row;
    json_decref(row);
    return NULL;
}

json_t *row_of(const struct archive *archive, const struct tree_item *item,
               struct jm_error *error)
{
    json_t *row = row_stored(archive, item, error);

    return row || !item->has_report ? row
                                    : row_from_report(archive, item, error);
}

int row_store(const struct archive *archive, const struct tree_item *item,
              json_t *row, struct jm_error *error)
{
    char path[PATH_MAX];
    struct temp_file temp;
    int result;

    archive_path(archive, path, "%s" ARCHIVE_ROW_SUFFIX, item->stem);
    if (json_object_set_new(row, "report_stamp", json_integer(item->stamp)) < 0
        || temp_file_create(&temp, path) < 0)
        return archive_fail(error, "write", path);
    result = tree_grant(temp.path, item->stem, error);
    if (result == 0 && json_dump_file(row, temp.path, JSON_COMPACT) < 0)
        result = archive_fail(error, "write", path);
    if (result < 0)
        temp_file_discard(&temp);
    else if (temp_file_commit(&temp, path) < 0)
        result = archive_fail(error, "write", path);
    return result;
}

json_t *row_complete(const struct archive *archive,
                     const struct tree_item *item, json_t *row)
{
    struct jm_error cause, line;
    json_t *full;

    if (!archive->is_owner || !item->has_report
        || !json_object_get(row, BRIEF_KEY))
        return row;
    full = row_from_report(archive, item, &cause);
    if (full && row_store(archive, item, full, &cause) == 0) {
        json_decref(row);
        return full;
    }
    json_decref(full);
    jm_fail(&line, "job %lld is counted without its findings: %s",
            row_integer(row, "job_id"), cause.text);
    archive->warn(line.text);
    return row;
}
