/* The frame of the commands that print a table: options, operand and output.
 * Columns called step, rank, node and phase can be filtered by.
 */
#ifndef AGG_CLI_SUPPORT_TABLE_COMMAND_H
#define AGG_CLI_SUPPORT_TABLE_COMMAND_H

#include "agg/cli/support/command.h"
#include "agg/view/cells.h"
#include "agg/view/view.h"

/* What a table's get_row() is given. */
struct jm_rows {
    const struct jm_table_spec *spec;
    struct jm_source source;
    const void *rows;
    size_t count;
};

struct jm_table_spec {
    struct jm_table table;    /* the frame adds the rows */
    const char *default_keys; /* as for --sort; NULL for the rows' own order */
    const char *top_keys;     /* in their place under --top; may be NULL */
    const char *when_empty;   /* what people are told in place of no rows */
    enum report_table report_table;
    /* Optional. Makes the rows, in place of report_table's, and returns them
     * for the frame to free. NULL means failure.
     */
    void *(*derive)(const struct jm_source *source, size_t *count,
                    struct jm_error *error);
    /* Optional. Writes the text form, unless the user chose columns. */
    int (*write_prose)(const struct jm_view *view, FILE *out);
    /* Optional: a row's share of the ranks' time. Unless the user chooses rows,
     * text is then sorted by top_keys, and folds the rows with a minor share.
     */
    double (*time_share)(const struct jm_rows *rows, size_t row);
    /* Whether a phase's rows leave out its inner phases', which --phase must
     * then add.
     */
    bool exclusive_phases;
};

enum jm_breakdown {
    JM_BY_RANK = 1 << 0,
    JM_BY_PHASE = 1 << 1,
    JM_BY_STEP = 1 << 2,
    JM_BY_CPU = 1 << 3,
    JM_BY_CHANNEL = 1 << 4,
    JM_BY_METER = 1 << 5,
    JM_BY_OBJECT = 1 << 6,
    JM_BY_SITE = 1 << 7,
    JM_ROOFLINE = 1 << 8,
    JM_BREAKDOWN_COUNT = 1 << 9,
};

#define JM_OPTION_OPERAND (2 * JM_OPTION_LONG_ONLY)
#define JM_OPTION_OWN (JM_OPTION_OPERAND + 1)

/* Where the rows come from, for a table that is not a report's. */
struct jm_row_provider {
    const struct option *options; /* with codes from JM_OPTION_OWN on */
    /* Takes those, and each operand. Says what is wrong unless it returns 0. */
    int (*take_option)(int code, const char *value);
    /* Sets the rows and their count. */
    int (*fetch)(struct jm_rows *rows, struct jm_error *error);
};

struct jm_table_command {
    const char *description; /* whole lines, as are the next two */
    const char *own_options; /* may be NULL */
    const char *example;
    /* By the sum of the jm_breakdown options; NULL where they do not apply. */
    const struct jm_table_spec *specs[JM_BREAKDOWN_COUNT];
    const struct jm_row_provider *provider; /* NULL for a report */
};

/* Both `phases --by-rank` and `ranks --by-phase`. */
extern const struct jm_table_spec jm_rank_phases;

#define JM_MINOR_SHARE 0.01

/* Says after a table that so many minor rows were left out, unless that is 0.
 */
void jm_print_folded(size_t count, const char *time_column);

/* For --help: the columns of the table that a sum of enum jm_breakdown gives.
 */
void jm_print_columns(const struct jm_table *table, unsigned breakdown);

/* Returns the exit status. */
int jm_table_command_run(const struct jm_table_command *command, int argc,
                         char **argv);

#endif
