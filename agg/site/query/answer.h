/* A query's rows as a table in memory, which outlives the database. */
#ifndef AGG_SITE_QUERY_ANSWER_H
#define AGG_SITE_QUERY_ANSWER_H

#include "agg/site/index/database.h"
#include "agg/view/table.h"
#include "common/array.h"

#define ANSWER_ALL_COLUMNS UINT64_MAX

enum answer_doubt {
    ANSWER_EXACT,
    ANSWER_AS_ENERGY, /* an estimate if the row's energy is one */
    ANSWER_ESTIMATE,
};

struct answer_column {
    const char *name;
    const char *sql;
    enum jm_kind kind;
    enum answer_doubt doubt;
};

/* clang-format off */
#define STORED(name, kind) EXACT(name, kind, "\"" #name "\"")
#define EXACT(name, kind, sql) {#name, sql, JM_KIND_##kind, ANSWER_EXACT}
#define OF_ENERGY(name, kind, sql) \
    {#name, sql, JM_KIND_##kind, ANSWER_AS_ENERGY}
#define ESTIMATE(name, kind, sql) {#name, sql, JM_KIND_##kind, ANSWER_ESTIMATE}
/* clang-format on */

/* Starts zeroed, and must not move. */
struct answer {
    struct jm_table table;
    struct jm_column plain[JM_COLUMNS_MAX];
    const struct answer_column *columns[JM_COLUMNS_MAX];
    /* The columns that were asked for; the others are missing. */
    size_t filled[JM_COLUMNS_MAX];
    size_t filled_count;
    struct array cells; /* double: for each row its doubt, then those columns */
    struct array texts; /* char; a cell of text holds an offset */
};

/* The columns must outlive the answer. */
void answer_add_columns(struct answer *answer,
                        const struct answer_column *columns, size_t count);

/* Runs "SELECT columns FROM `from`" for the columns in the bit set. `doubt` is
 * SQL for whether a row's energy is an estimate.
 */
int answer_fill(struct answer *answer, struct database *database,
                uint64_t wanted, const char *doubt, const char *from);

/* The value of one cell. */
struct jm_value answer_cell(const struct answer *answer, size_t row,
                            const char *column);

void answer_release(struct answer *answer);

#endif
