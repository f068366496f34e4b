#include "agg/cli/common/operand.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agg/cli/common/command.h"
#include "agg/cli/common/job_files.h"
#include "agg/site/archive/lookup.h"

#define REMARKS_MAX 5

/* The first few of what a merge had to say. */
struct remarks {
    struct jm_error first[REMARKS_MAX];
    size_t count;
};

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);

    return length >= strlen(suffix)
           && strcmp(text + length - strlen(suffix), suffix) == 0;
}

/* `path` leaves room for a suffix: see jm_operand_parse(). */
static void swap_suffix(char result[PATH_MAX], const char *path,
                        const char *old_suffix, const char *new_suffix)
{
    size_t kept = strlen(path);

    if (ends_with(path, old_suffix))
        kept -= strlen(old_suffix);
    snprintf(result, PATH_MAX, "%.*s%s", (int)kept, path, new_suffix);
}

/* A file or folder that is called like a job gives way to the job. */
static bool parse_job_id(const char *text, struct jm_operand *operand)
{
    const char *digits = text + strspn(text, " \t");
    int length = (int)strspn(digits, "0123456789");

    if (length == 0 || digits[length + strspn(digits + length, " \t\r\n")])
        return false;
    jm_job_files_find(digits, operand->report);
    swap_suffix(operand->parts, operand->report, JM_REPORT_SUFFIX,
                JM_PARTS_SUFFIX);
    return exists(operand->report) || exists(operand->parts) || !exists(text);
}

static void name_report_after(const char *folder, struct jm_operand *operand)
{
    char resolved[PATH_MAX];

    /* "." and ".." do not say what the folder is called. */
    if (ends_with(folder, ".") && realpath(folder, resolved))
        folder = resolved;
    swap_suffix(operand->report, folder, JM_PARTS_SUFFIX, JM_REPORT_SUFFIX);
}

int jm_operand_parse(const char *text, struct jm_operand *operand,
                     struct jm_error *error)
{
    char path[PATH_MAX - sizeof(JM_NAME_PREFIX JM_PARTS_SUFFIX)];
    size_t length = strlen(text);

    *operand = (struct jm_operand){0};
    if (length >= sizeof(path))
        return jm_fail(error, "the path %.60s... is too long", text);
    operand->is_job_id = parse_job_id(text, operand);
    if (operand->is_job_id)
        return 0;
    while (length > 1 && text[length - 1] == '/')
        length--;
    snprintf(path, sizeof(path), "%.*s", (int)length, text);
    snprintf(operand->parts, PATH_MAX, "%s", path);
    snprintf(operand->report, PATH_MAX, "%s", path);
    if (is_folder(path) || ends_with(path, JM_PARTS_SUFFIX))
        name_report_after(path, operand);
    else if (ends_with(path, JM_PART_SUFFIX))
        name_report_after(dirname(path), operand);
    else if (ends_with(path, JM_REPORT_SUFFIX))
        swap_suffix(operand->parts, path, JM_REPORT_SUFFIX, JM_PARTS_SUFFIX);
    else
        operand->parts[0] = '\0';
    return 0;
}

static void keep_remark(const char *text, void *context)
{
    struct remarks *remarks = context;

    if (remarks->count < REMARKS_MAX)
        jm_fail(&remarks->first[remarks->count], "%s", text);
    remarks->count++;
}

enum merge_result jm_merge(struct merge_request request, bool quietly,
                           struct jm_error *error)
{
    struct remarks remarks = {.count = 0};
    enum merge_result result;

    request.warn = keep_remark;
    request.context = &remarks;
    result = merge_parts(&request, error);
    if (result == MERGE_FAILED && remarks.count > 0) {
        struct jm_error cause = *error;

        jm_fail(error, "%s (%s)", cause.text, remarks.first[0].text);
    }
    if (result != MERGE_DONE || quietly)
        return result;
    for (size_t i = 0; i < remarks.count && i < REMARKS_MAX; i++)
        jm_command_say("%s", remarks.first[i].text);
    if (remarks.count > REMARKS_MAX)
        jm_command_say("and %zu more like these", remarks.count - REMARKS_MAX);
    return result;
}

static enum merge_result merge_into(const char *parts, const char *output,
                                    struct jm_error *error)
{
    struct merge_request request = {
        .inputs = &parts, .input_count = 1, .output = output};

    return jm_merge(request, false, error);
}

/* The file is gone on return; the open report keeps its contents. */
static struct report *open_temporary(const char *parts, struct jm_error *error)
{
    const char *base = getenv("TMPDIR");
    struct report *report = NULL;
    char folder[PATH_MAX];
    char path[PATH_MAX];

    if (!base || !*base)
        base = P_tmpdir;
    snprintf(folder, sizeof(folder), "%s/" JM_NAME_PREFIX "XXXXXX", base);
    if (!mkdtemp(folder)) {
        jm_fail(error,
                "cannot merge %s in %s: %s; set TMPDIR to a folder that you "
                "can write",
                parts, base, strerror(errno));
        return NULL;
    }
    snprintf(path, sizeof(path), "%s/report" JM_REPORT_SUFFIX, folder);
    if (merge_into(parts, path, error) == MERGE_DONE)
        report = report_open(path, error);
    unlink(path);
    rmdir(folder);
    return report;
}

/* A tie counts as newer: some file systems keep whole seconds only. */
static bool is_newer(struct timespec time, struct timespec other)
{
    return time.tv_sec != other.tv_sec ? time.tv_sec > other.tv_sec
                                       : time.tv_nsec >= other.tv_nsec;
}

static bool has_newer_part(const char *parts, struct timespec report_time)
{
    DIR *folder = opendir(parts);
    const struct dirent *entry;
    bool found = false;

    if (!folder)
        return false;
    while (!found && (entry = readdir(folder))) {
        struct stat status;

        found = ends_with(entry->d_name, JM_PART_SUFFIX)
                && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0
                && is_newer(status.st_mtim, report_time);
    }
    closedir(folder);
    return found;
}

/* Looking at someone else's job, even as root, leaves their files alone. */
static bool is_ours(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

static struct report *merge_and_open(const struct jm_operand *operand,
                                     struct jm_error *error)
{
    enum merge_result result = MERGE_CANNOT_WRITE;

    if (is_ours(operand->parts))
        result = merge_into(operand->parts, operand->report, error);
    if (result == MERGE_CANNOT_WRITE)
        return open_temporary(operand->parts, error);
    return result == MERGE_DONE ? report_open(operand->report, error) : NULL;
}

static struct report *open_archived(const char *job_id,
                                    const struct jm_operand *operand,
                                    struct jm_error *error)
{
    struct report *report =
        lookup_report(strtoll(job_id, NULL, 10), jm_command_warn, error);

    if (!report && (errno == ENOENT || errno == ENOTSUP))
        jm_fail(
            error,
            "neither %s nor %s is in this folder%s; go to the job's working "
            "directory, or name its report",
            operand->report, operand->parts,
            errno == ENOENT ? ", and the archive shows you no such job" : "");
    return report;
}

static struct report *open_unmerged(const char *text,
                                    const struct jm_operand *operand,
                                    struct jm_error *error)
{
    int cause = errno;

    if (exists(operand->parts))
        return merge_and_open(operand, error);
    if (operand->is_job_id && cause == ENOENT)
        return open_archived(text, operand, error);
    jm_fail(error,
            "cannot open %s: %s; name a report, a parts folder or a job id",
            text, strerror(cause));
    return NULL;
}

struct report *jm_operand_open(const char *text, struct jm_error *error)
{
    struct jm_operand operand;
    struct stat status;

    if (jm_operand_parse(text, &operand, error) < 0)
        return NULL;
    /* One node's part must not replace the whole job's report. */
    if (ends_with(operand.parts, JM_PART_SUFFIX))
        return open_temporary(operand.parts, error);
    if (stat(operand.report, &status) < 0)
        return open_unmerged(text, &operand, error);
    if (has_newer_part(operand.parts, status.st_mtim)) {
        struct report *report = merge_and_open(&operand, error);

        if (report)
            return report;
        jm_command_say("%s may be out of date: %s", operand.report,
                       error->text);
    }
    return report_open(operand.report, error);
}

int jm_operand_guard(const char *text, const char *output,
                     struct jm_error *error)
{
    struct jm_operand operand;
    struct stat report, target;

    if (jm_operand_parse(text, &operand, error) < 0)
        return -1;
    if (stat(operand.report, &report) == 0 && stat(output, &target) == 0
        && report.st_dev == target.st_dev && report.st_ino == target.st_ino)
        return jm_fail(error,
                       "%s is the report itself: choose another file with -o",
                       output);
    return 0;
}
