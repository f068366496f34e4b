#include "spank/collector/output/report.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/child.h"
#include "common/files.h"
#include "spank/collector/output/part_files.h"

#define MERGE_PREFIX "joulemark: "

/* The worker exits soon after, so nothing that it allocates here is freed. */
struct attempt {
    const struct report_order *order;
    struct outcome *outcome;
    struct array arguments; /* const char *: of the merge */
    struct array parts_directories;
    struct jm_error first_cause; /* why the first place could not be used */
};

/* A summary takes 400 bytes for each rank, on a node that is soon another's. */
#define SUMMARY_OPTION "--summary-limit=200000"
/* Where the report's path is among the merge's arguments. */
#define REPORT_ARGUMENT 4

static void note_cause(struct attempt *attempt, const struct jm_error *cause)
{
    if (!*attempt->first_cause.text)
        attempt->first_cause = *cause;
}

static bool find_usable(struct attempt *attempt, enum place_kind kind,
                        struct place *place)
{
    struct jm_error cause;
    int found =
        destination_find(&attempt->order->destination, kind, place, &cause);

    if (found > 0 && destination_prepare(place, &cause) == 0)
        return true;
    if (found != 0)
        note_cause(attempt, &cause);
    return false;
}

static enum output_status fail_everywhere(const struct attempt *attempt)
{
    jm_fail(&attempt->outcome->warning,
            "%s, nor anywhere else; the data waits in the spool of %s until "
            "there is room",
            attempt->first_cause.text,
            attempt->order->destination.job->facts.node);
    return *attempt->order->destination.fallback ? OUTPUT_FAILED
                                                 : OUTPUT_NEEDS_FALLBACK;
}

static enum output_status stage(struct attempt *attempt, struct place *place)
{
    const struct report_order *order = attempt->order;

    for (enum place_kind kind = 0; kind < PLACE_KINDS; kind++) {
        struct jm_error cause;

        if (!find_usable(attempt, kind, place))
            continue;
        /* Slurm gives a job's id out again. */
        if (!order->has_parts_directory)
            files_remove_directory(AT_FDCWD, place->parts);
        if (part_files_save(order->parts, place->parts, BACKUPS_REPLACE) == 0) {
            attempt->outcome->has_parts_directory = true;
            return OUTPUT_DONE;
        }
        jm_fail(&cause, "cannot write in %s: %s", place->directory,
                strerror(errno));
        note_cause(attempt, &cause);
        if (!order->has_parts_directory)
            files_remove_directory(AT_FDCWD, place->parts);
    }
    return fail_everywhere(attempt);
}

enum output_status report_stage(const struct report_order *order,
                                struct outcome *outcome)
{
    struct attempt attempt = {.order = order, .outcome = outcome};
    struct place place;

    outcome->has_parts_directory = order->has_parts_directory;
    return stage(&attempt, &place);
}

static int add_word(struct array *words, const char *word)
{
    const char *copy = word ? strdup(word) : NULL;

    return (copy || !word) && array_append(words, &copy, sizeof(copy), 1) ? 0
                                                                          : -1;
}

/* The merge inherits each part as a file in memory. */
static int add_parts_in_memory(struct attempt *attempt)
{
    struct byte_span parts = attempt->order->parts;
    struct records file = {0};
    struct part_info info;
    int result;

    while ((result = part_files_next(&parts, &info, &file)) > 0) {
        int fd = memfd_create(info.node.name, 0);
        char path[32];

        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
        if (fd < 0 || files_write_all(fd, file.data, file.size) < 0
            || add_word(&attempt->arguments, path) < 0)
            return -1;
    }
    return result;
}

static int add_parts_directories(struct attempt *attempt)
{
    for (enum place_kind kind = 0; kind < PLACE_KINDS; kind++) {
        struct jm_error ignored;
        struct place place;

        if (destination_find(&attempt->order->destination, kind, &place,
                             &ignored)
                > 0
            && access(place.parts, R_OK) == 0
            && (add_word(&attempt->arguments, place.parts) < 0
                || add_word(&attempt->parts_directories, place.parts) < 0))
            return -1;
    }
    return 0;
}

static int make_arguments(struct attempt *attempt)
{
    const struct report_order *order = attempt->order;
    /* A step's own report may replace another step's, from other nodes. */
    const char *const front[] = {
        JM_MERGER_PATH,
        "merge",
        SUMMARY_OPTION,
        "--output",
        "",
        *order->destination.step_output ? "--" : "--keep-nodes"};

    if (!array_append(&attempt->arguments, front, sizeof(*front),
                      JM_COUNT(front))
        || add_parts_in_memory(attempt) < 0
        || (order->has_parts_directory && add_parts_directories(attempt) < 0))
        return -1;
    return add_word(&attempt->arguments, NULL);
}

/* Keeps the merge's first line, without the remedy: we have our own. */
static void take_cause(const char *output, struct jm_error *cause)
{
    char *remedy;

    if (strncmp(output, MERGE_PREFIX, strlen(MERGE_PREFIX)) == 0)
        output += strlen(MERGE_PREFIX);
    jm_fail(cause, "%.*s", (int)strcspn(output, "\n"), output);
    remedy = strrchr(cause->text, ';');
    if (remedy)
        *remedy = '\0';
}

static int merge(struct attempt *attempt, const struct place *place,
                 struct jm_error *cause)
{
    const char **arguments = attempt->arguments.items;
    struct outcome *outcome = attempt->outcome;
    int status;

    arguments[REPORT_ARGUMENT] = place->report;
    status = child_capture(arguments, environ, CHILD_NO_TIMEOUT,
                           outcome->summary, sizeof(outcome->summary));
    arguments[REPORT_ARGUMENT] = NULL;
    if (status != 0) {
        take_cause(outcome->summary, cause);
        outcome->summary[0] = '\0';
    }
    return status;
}

static enum output_status finish(struct attempt *attempt, enum place_kind kind,
                                 const struct place *place)
{
    const char *const *directories = attempt->parts_directories.items;
    const struct report_order *order = attempt->order;
    struct outcome *outcome = attempt->outcome;

    snprintf(outcome->directory, PATH_MAX, "%s", place->directory);
    if (kind == PLACE_FALLBACK)
        jm_fail(&outcome->warning,
                "%s, nor in the working or the home directory; the report is "
                "on the node %s in %s instead, which is emptied after 30 days",
                attempt->first_cause.text, order->destination.job->facts.node,
                place->directory);
    else if (*attempt->first_cause.text)
        jm_fail(&outcome->warning, "%s; the report is in %s instead",
                attempt->first_cause.text, place->directory);
    if (order->keeps_parts_directory)
        return OUTPUT_DONE;
    for (size_t i = 0; i < attempt->parts_directories.count; i++)
        files_remove_directory(AT_FDCWD, directories[i]);
    outcome->has_parts_directory = false;
    return OUTPUT_DONE;
}

static enum output_status give_up_merge(struct attempt *attempt,
                                        const struct jm_error *cause)
{
    enum output_status status;
    struct place place;

    if (!attempt->order->is_last_try) {
        attempt->outcome->warning = *cause;
        return OUTPUT_MERGE_FAILED;
    }
    status = stage(attempt, &place);
    if (status == OUTPUT_DONE)
        jm_fail(&attempt->outcome->warning,
                "%s; the data is kept: run \"joulemark merge -o FILE %s\"",
                cause->text, place.parts);
    return status;
}

enum output_status report_write(const struct report_order *order,
                                struct outcome *outcome)
{
    struct attempt attempt = {.order = order, .outcome = outcome};
    struct jm_error cause;

    outcome->has_parts_directory = order->has_parts_directory;
    if (make_arguments(&attempt) < 0) {
        jm_fail(&cause, "cannot prepare the merge: %s", strerror(errno));
        return give_up_merge(&attempt, &cause);
    }
    for (enum place_kind kind = 0; kind < PLACE_KINDS; kind++) {
        struct place place;
        int status;

        if (!find_usable(&attempt, kind, &place))
            continue;
        status = merge(&attempt, &place, &cause);
        if (status == 0 || status == JM_EXIT_SUPERSEDED)
            return finish(&attempt, kind, &place);
        if (status != JM_EXIT_CANNOT_WRITE)
            return give_up_merge(&attempt, &cause);
        note_cause(&attempt, &cause);
    }
    return fail_everywhere(&attempt);
}
