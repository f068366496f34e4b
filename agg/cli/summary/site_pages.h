/* The site's page and those of the jobs that it lists, as one directory. */
#ifndef AGG_CLI_SUMMARY_SITE_PAGES_H
#define AGG_CLI_SUMMARY_SITE_PAGES_H

#include "agg/site/query/overview.h"

/* Makes `directory` if need be, and leaves it as the working directory. Only
 * the user who read the reports can read the pages: for root, that is the
 * archive's owner. A job whose page cannot be made gets a warning and no link.
 * `archive_directory` is as for archive_open().
 */
int jm_site_pages_save(const struct overview *overview,
                       const struct overview_scope *scope,
                       const char *archive_directory, const char *directory,
                       struct jm_error *error);

#endif
