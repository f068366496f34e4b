/* A query's rows as a table in memory, which outlives the database. */
#ifndef AGG_SITE_QUERY_RESULT_SET_H
#define AGG_SITE_QUERY_RESULT_SET_H

#include "agg/site/index/database.h"
#include "agg/view/table.h"
#include "common/array.h"

#define RESULT_ALL_COLUMNS UINT64_MAX

enum result_accuracy {
    RESULT_EXACT,
    RESULT_AS_ENERGY, /* an estimate if the row's energy is one */
    RESULT_ESTIMATE,
};

struct result_column {
    const char *name;
    const char *sql;
    enum jm_kind kind;
    enum result_accuracy accuracy;
};

/* clang-format off */
#define STORED(name, kind) EXACT(name, kind, "\"" #name "\"")
#define EXACT(name, kind, sql) {#name, sql, JM_KIND_##kind, RESULT_EXACT}
#define OF_ENERGY(name, kind, sql) \
    {#name, sql, JM_KIND_##kind, RESULT_AS_ENERGY}
#define ESTIMATE(name, kind, sql) {#name, sql, JM_KIND_##kind, RESULT_ESTIMATE}
/* clang-format on */

/* Starts zeroed, and must not move. */
struct result_set {
    struct jm_table table;
    struct jm_column plain[JM_COLUMNS_MAX];
    const struct result_column *columns[JM_COLUMNS_MAX];
    /* The columns that were asked for; the others are missing. */
    size_t filled[JM_COLUMNS_MAX];
    size_t filled_count;
    /* double: for each row, whether its energy is an estimate, and then the
     * values of those columns.
     */
    struct array cells;
    struct array texts; /* char; a cell of text holds an offset */
};

/* The columns must outlive the result set. */
void result_set_add_columns(struct result_set *rows,
                            const struct result_column *columns, size_t count);

/* Runs "SELECT columns FROM `from`" for the columns in the bit set.
 * `is_estimated_sql` is SQL for whether a row's energy is an estimate.
 */
int result_set_fill(struct result_set *rows, struct database *database,
                    uint64_t wanted, const char *is_estimated_sql,
                    const char *from);

/* The value of one cell. */
struct jm_value result_set_cell(const struct result_set *rows, size_t row,
                                const char *column);

void result_set_release(struct result_set *rows);

#endif
