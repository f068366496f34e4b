/* The functions that did most of a job's work. */
#ifndef AGG_ANALYSIS_FUNCTIONS_H
#define AGG_ANALYSIS_FUNCTIONS_H

#include "agg/report/source.h"

#define FUNCTIONS_TOP_MAX 8

struct top_functions {
    const struct report_function *rows[FUNCTIONS_TOP_MAX]; /* most work first */
    size_t count;
    double samples; /* this and time_s are of all functions */
    double time_s;
};

/* Empty if the report has no samples, or if they cannot be read. */
struct top_functions functions_find_top(const struct jm_source *source);

/* It is the user's text, and may hold any byte. */
struct function_label {
    char text[256];
};

/* The function's name, or else its object's. A name that is longer than `width`
 * loses its template arguments, then its outer namespaces, and then the start
 * of its class, for which "+" stands.
 */
struct function_label functions_label(const struct report_function *function,
                                      size_t width);

#endif
