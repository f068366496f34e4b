#include "agg/cli/support/operand.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agg/cli/support/command.h"
#include "agg/cli/support/job_files.h"
#include "agg/cli/support/job_id.h"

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

static bool is_directory(const char *path)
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

bool jm_operand_is_job_id(const char *text)
{
    const char *digits = text + strspn(text, " \t");
    size_t length = strspn(digits, "0123456789");

    return length > 0 && !digits[length + strspn(digits + length, " \t\r\n")];
}

/* A file or directory that is called like a job gives way to the job. */
static bool parse_job_id(const char *text, struct jm_operand *operand)
{
    if (!jm_operand_is_job_id(text))
        return false;
    jm_job_files_find(text, operand->report);
    swap_suffix(operand->parts, operand->report, JM_REPORT_SUFFIX,
                JM_PARTS_SUFFIX);
    return exists(operand->report) || exists(operand->parts) || !exists(text);
}

static void name_report_after(const char *directory, struct jm_operand *operand)
{
    char resolved[PATH_MAX];

    /* "." and ".." do not say what the directory is called. */
    if (ends_with(directory, ".") && realpath(directory, resolved))
        directory = resolved;
    swap_suffix(operand->report, directory, JM_PARTS_SUFFIX, JM_REPORT_SUFFIX);
}

int jm_operand_parse(const char *text, struct jm_operand *operand,
                     struct jm_error *error)
{
    char path[PATH_MAX - sizeof(JM_NAME_PREFIX JM_PARTS_SUFFIX)];
    char plain[JM_JOB_ID_BYTES];
    size_t length;

    *operand = (struct jm_operand){0};
    if (!(text = jm_job_id_resolve(text, plain, error)))
        return -1;
    length = strlen(text);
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
    if (is_directory(path) || ends_with(path, JM_PARTS_SUFFIX))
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

bool jm_operand_is_part(const char *path)
{
    return ends_with(path, JM_PART_SUFFIX);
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
