/* The elements of a job array. */
#ifndef AGG_SITE_INDEX_ELEMENTS_H
#define AGG_SITE_INDEX_ELEMENTS_H

#include <stdbool.h>

#include "common/array.h"
#include "jm/error.h"

struct array_element {
    long long task_id;
    long long job_id;
    char state[16];
    double end_time_s;
    double elapsed_s;
    double energy_j;
    bool is_estimated; /* that energy */
};

/* Appends the array's runs in the archive that the caller may see. Does nothing
 * if the site keeps no archive.
 */
int elements_find(long long array_id, void (*warn)(const char *text),
                  struct array *elements, struct jm_error *error);

#endif
