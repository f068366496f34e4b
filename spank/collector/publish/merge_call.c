#include "spank/collector/publish/merge_call.h"

#include <string.h>
#include <unistd.h>

#include "common/child.h"

#define OWN_PREFIX "joulemark: "
/* Far above any merge. Its user can stop it, and it must not stay for good. */
#define TIMEOUT_MS (6L * 3600 * 1000)

/* Without the remedy after the semicolon: the caller has its own. */
static void keep_error(const char *output, struct jm_error *error)
{
    char *remedy;

    if (strncmp(output, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
        output += strlen(OWN_PREFIX);
    jm_fail(error, "%.*s", (int)strcspn(output, "\n"), output);
    remedy = strrchr(error->text, ';');
    if (remedy)
        *remedy = '\0';
}

void merge_call(const struct destination *destination,
                struct merge_result *result)
{
    enum {
        REPORT_ARGUMENT = 4,
        FIRST_PARTS_ARGUMENT
    };
    const char *arguments[FIRST_PARTS_ARGUMENT + DESTINATION_PLACES_MAX + 1] = {
        JM_MERGER_PATH, "merge", "--summary", "-o"};
    size_t count = FIRST_PARTS_ARGUMENT;
    int status = JM_EXIT_CANNOT_WRITE;

    *result = (struct merge_result){0};
    for (size_t i = 0; i < destination->count; i++)
        if (access(destination->places[i].parts, R_OK) == 0)
            arguments[count++] = destination->places[i].parts;
    for (size_t i = 0; i < destination->count && status == JM_EXIT_CANNOT_WRITE;
         i++) {
        arguments[REPORT_ARGUMENT] = destination->places[i].report;
        status = child_capture(arguments, environ, TIMEOUT_MS, result->summary,
                               sizeof(result->summary));
        if (status == 0)
            result->place = &destination->places[i];
        else if (i == 0)
            keep_error(result->summary, &result->error);
    }
}
