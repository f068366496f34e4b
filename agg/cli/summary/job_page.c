#include "agg/cli/summary/job_page.h"

#include <stdlib.h>

#include "agg/cli/summary/summary.h"
#include "agg/cli/support/command.h"
#include "agg/html/job/job.h"

/* What `show` prints, for the caller to free. */
static char *summarise(const struct jm_source *source,
                       const struct diagnosis *diagnosis)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    int result;

    if (!out)
        return NULL;
    result = jm_summary_write(source, diagnosis, JM_SUMMARY_SCREEN, out);
    if (fclose(out) == 0 && result == 0)
        return text;
    free(text);
    return NULL;
}

int jm_job_page_save(const struct jm_source *source, const char *path,
                     struct jm_error *error)
{
    struct diagnosis diagnosis;
    char *summary;
    int result;

    if (findings_diagnose(source, jm_command_config(), &diagnosis, error) < 0)
        return -1;
    summary = summarise(source, &diagnosis);
    result = summary ? html_job_save(source, &diagnosis, summary, path, error)
                     : jm_fail(error, "not enough memory for the page");
    free(summary);
    findings_release(&diagnosis);
    return result;
}
