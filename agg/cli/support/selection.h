/* The filters of the tables: --step, --rank, --node and --phase. Each applies
 * to the column of its name, in any table that has one.
 */
#ifndef AGG_CLI_SUPPORT_SELECTION_H
#define AGG_CLI_SUPPORT_SELECTION_H

#include "agg/report/source.h"
#include "agg/view/view.h"
#include "common/array.h"

enum jm_filter {
    JM_FILTER_STEP,
    JM_FILTER_RANK,
    JM_FILTER_NODE,
    JM_FILTER_PHASE,
    JM_FILTER_COUNT,
};

/* Starts zeroed. */
struct jm_selection {
    const char *texts[JM_FILTER_COUNT];   /* as typed; NULL for no filter */
    struct array chosen[JM_FILTER_COUNT]; /* ranges of numbers, or names */
    int columns[JM_FILTER_COUNT];
    bool *nodes;
    bool *ranks;
    bool *phases;
};

/* Takes what the user typed, which must outlive `selection`. */
int jm_selection_set(struct jm_selection *selection, enum jm_filter filter,
                     const char *text, struct jm_error *error);

/* The name of a filter that is set but that `table` has no column for, or NULL.
 */
const char *jm_selection_unfit(const struct jm_selection *selection,
                               const struct jm_table *table);

/* Looks the names up, and tells `source` what need not be read. Fails for a
 * name that the report lacks.
 */
int jm_selection_apply(struct jm_selection *selection, bool with_inner_phases,
                       struct jm_source *source, struct jm_error *error);

/* Makes `view` show only the rows that pass, after jm_selection_apply(). */
void jm_selection_narrow(struct jm_selection *selection, struct jm_view *view);

void jm_selection_release(struct jm_selection *selection);

#endif
