/* Writes a page that is one file and can use no network: the style and the
 * modules of agg/html/kit/, the page's own script, and its data.
 */
#ifndef AGG_HTML_PAGE_H
#define AGG_HTML_PAGE_H

#include <jansson.h>

#include "agg/view/table.h"
#include "jm/error.h"

struct html_page {
    const char *title;   /* untrusted */
    const char *summary; /* untrusted lines for readers without scripts */
    const char *script;  /* from embed.awk; it may import from kit/ */
    const json_t *data;  /* what the script gets from pageData() */
};

/* Replaces the file at `path` in one step; "-" is standard output. */
int html_page_save(const struct html_page *page, const char *path,
                   struct jm_error *error);

/* These make the values of kit/units.js, with null for what is missing. They
 * return NULL without memory, which json_pack()'s "o" turns into its failure.
 */
json_t *html_text(const char *untrusted);
/* Whole numbers below 2^53 are exact. Others keep six digits. */
json_t *html_number(double number);
/* As the commands write a Unix time, and with its zone. The reader's browser
 * may be in another.
 */
json_t *html_time(double time_s);
/* Text, a number, or {"about": number} for an estimate. */
json_t *html_value(struct jm_value value);
/* An object for each row, with a member for each column but "report". */
json_t *html_rows(const struct jm_table *table);

/* Adds `item` to a JSON array and returns that. If either is NULL or memory
 * runs out, releases both and returns NULL, so that a loop needs no checks.
 */
json_t *html_append(json_t *array, json_t *item);
/* The same for a member of an object. */
json_t *html_put(json_t *object, const char *key, json_t *item);

#endif
