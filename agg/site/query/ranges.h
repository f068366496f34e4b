/* Lists with commas and ranges, as Slurm writes nodes: "n[01-03,7],gpu2". */
#ifndef AGG_SITE_QUERY_RANGES_H
#define AGG_SITE_QUERY_RANGES_H

#include "jm/error.h"

#define RANGES_NAMES_MAX 200000

/* Calls `take` with each name, and stops if that fails. */
int ranges_expand(const char *list,
                  int (*take)(const char *name, void *context,
                              struct jm_error *error),
                  void *context, struct jm_error *error);

#endif
