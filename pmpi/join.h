/* The rank's side of jm/welcome.h. */
#ifndef PMPI_JOIN_H
#define PMPI_JOIN_H

#include "jm/rank_page.h"

/* Returns a zeroed page, or NULL if no collector gave one within two seconds.
 * Prints nothing and leaves no descriptor open.
 */
struct jm_page *join_collector(void);

#endif
