#include "agg/cli/summary/site_pages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agg/cli/summary/job_page.h"
#include "agg/cli/support/command.h"
#include "agg/site/archive/sandbox.h"

#define INDEX_PAGE "index.html"

/* Runs in the sandbox, since the report holds text that a job chose. */
static json_t *convert_report(const struct sandbox_task *task,
                              struct jm_error *error)
{
    struct jm_source source;
    int result;

    if (jm_source_load(&source, report_open(task->input, error), error) < 0)
        return NULL;
    result = jm_job_page_save(&source, task->output, error);
    jm_source_close(&source);
    return result < 0 ? NULL : json_object();
}

/* A default ACL of the directory would get round the umask. */
static int keep_private(const char *page, struct jm_error *error)
{
    return chmod(page, 0600) < 0
               ? archive_fail(error, "change the mode of", page)
               : 0;
}

/* CLUSTER/YYYY/MM/DD/UID-KEY/STEM.h5 becomes CLUSTER-YYYY-MM-DD-UID-STEM.html.
 * The key must stay a secret.
 */
static void name_page(const char *report, char page[NAME_MAX + 1])
{
    const char *stem = basename(report);
    const char *key = memrchr(report, '-', (size_t)(stem - report));

    snprintf(page, NAME_MAX + 1, "%.*s-%.*s.html",
             key ? (int)(key - report) : 0, report,
             (int)(strlen(stem) - strlen(JM_REPORT_SUFFIX)), stem);
    for (char *slash = page; (slash = strchr(slash, '/'));)
        *slash = '-';
}

/* Returns the page's name, or null. */
static json_t *save_job(const struct archive *archive, const char *report)
{
    char path[PATH_MAX], page[NAME_MAX + 1];
    struct sandbox_task task = {archive, path, page, convert_report};
    struct jm_error error;
    json_t *result;

    if (!report)
        return json_null();
    archive_path(archive, path, "%s", report);
    name_page(report, page);
    result = sandbox_run(&task, &error);
    json_decref(result);
    if (result && keep_private(page, &error) == 0)
        return json_string(page);
    archive->warn(error.text);
    return json_null();
}

static int save_all(const struct archive *archive,
                    const struct overview *overview,
                    struct overview_scope scope, struct jm_error *error)
{
    const struct result_set *jobs = &overview->parts[OVERVIEW_JOBS];
    json_t *pages = json_array();
    int result;

    for (size_t row = 0; row < jobs->table.row_count; row++)
        json_array_append_new(
            pages,
            save_job(archive, result_set_cell(jobs, row, "report").text));
    scope.job_pages = pages;
    if (json_array_size(pages) != jobs->table.row_count)
        result = jm_fail(error, "not enough memory for the pages");
    else
        result = overview_save_page(overview, &scope, INDEX_PAGE, error);
    json_decref(pages);
    return result < 0 ? -1 : keep_private(INDEX_PAGE, error);
}

/* Returns a descriptor. A new directory goes to the user who will fill it. */
static int open_directory(const char *directory, const char *archive_directory,
                          struct jm_error *error)
{
    struct archive archive;
    bool is_new;
    uid_t writer;
    int fd;

    if (archive_open(&archive, archive_directory, jm_command_warn, error) < 0)
        return -1;
    writer = geteuid();
    archive_close(&archive);
    is_new = mkdir(directory, 0700) == 0;
    if (!is_new && errno != EEXIST)
        return archive_fail(error, "make", directory);
    fd = open(directory,
              O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_new ? O_NOFOLLOW : 0));
    if (fd < 0)
        return archive_fail(error, "open", directory);
    if (!is_new || writer == geteuid() || fchown(fd, writer, (gid_t)-1) == 0)
        return fd;
    archive_fail(error, "change the owner of", directory);
    close(fd);
    return -1;
}

int jm_site_pages_save(const struct overview *overview,
                       const struct overview_scope *scope,
                       const char *archive_directory, const char *directory,
                       struct jm_error *error)
{
    int fd = open_directory(directory, archive_directory, error);
    struct archive archive;
    int result = -1;

    if (fd < 0)
        return -1;
    if (archive_open(&archive, archive_directory, jm_command_warn, error)
        == 0) {
        /* The archive's owner may not be able to walk the directory's path. */
        if (fchdir(fd) < 0 || faccessat(AT_FDCWD, ".", W_OK, AT_EACCESS) < 0)
            jm_fail(
                error,
                "cannot write into %s as uid %u, who reads the reports: %s; "
                "give the directory to that user, or name a new one",
                directory, geteuid(), strerror(errno));
        else
            result = save_all(&archive, overview, *scope, error);
        archive_close(&archive);
    }
    close(fd);
    return result;
}
