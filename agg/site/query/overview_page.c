/* The overview as the data of page.js. */
#include <stdlib.h>

#include "agg/html/page.h"
#include "agg/site/query/overview.h"

extern const char html_site_script[];

static json_t *make_data(const struct overview *overview,
                         const struct overview_scope *scope)
{
    // clang-format off
    json_t *data = json_pack("{ss sb so so so sO?}",
                             "period", overview->period,
                             "isOwnOnly", overview->is_own_only,
                             "from", html_time(scope->from_time_s),
                             "to", html_time(scope->to_time_s),
                             "filters", html_text(scope->filters),
                             "jobPages", scope->job_pages);
    // clang-format on

    for (int part = 0; part < OVERVIEW_PART_COUNT; part++)
        data = html_put(data, overview_names[part],
                        html_rows(&overview->parts[part].table));
    return data;
}

int overview_save_page(const struct overview *overview,
                       const struct overview_scope *scope, const char *path,
                       struct jm_error *error)
{
    json_t *data = make_data(overview, scope);
    char *summary = NULL;
    size_t size;
    FILE *out = open_memstream(&summary, &size);
    int result = out ? overview_write_text(overview, out) : -1;

    if (!out || fclose(out) != 0 || result < 0 || !data)
        result = jm_fail(error, "not enough memory to make %s", path);
    else
        result = html_page_save(&(struct html_page){.title = "Site energy",
                                                    .summary = summary,
                                                    .script = html_site_script,
                                                    .data = data},
                                path, error);
    free(summary);
    json_decref(data);
    return result;
}
