#include "agg/site/query/answer.h"

#include <string.h>

static void get_row(const void *source, size_t row, struct jm_value *values)
{
    const struct answer *answer = source;
    const double *cells =
        (const double *)answer->cells.items + row * (1 + answer->filled_count);
    bool is_doubtful = *cells++ > 0;

    if (answer->filled_count < answer->table.column_count)
        for (size_t i = 0; i < answer->table.column_count; i++)
            values[i] = jm_number(NAN);
    for (size_t i = 0; i < answer->filled_count; i++) {
        const struct answer_column *column = answer->columns[answer->filled[i]];
        struct jm_value *value = &values[answer->filled[i]];

        if (column->kind == JM_KIND_TEXT && !isnan(cells[i]))
            *value = jm_string((char *)answer->texts.items + (size_t)cells[i]);
        else
            *value =
                jm_estimate(cells[i], column->doubt == ANSWER_ESTIMATE
                                          || (column->doubt == ANSWER_AS_ENERGY
                                              && is_doubtful));
    }
}

void answer_add_columns(struct answer *answer,
                        const struct answer_column *columns, size_t count)
{
    struct jm_table *table = &answer->table;

    table->columns = answer->plain;
    table->source = answer;
    table->get_row = get_row;
    for (size_t i = 0; i < count; i++) {
        answer->plain[table->column_count] = (struct jm_column){
            .name = columns[i].name, .kind = columns[i].kind};
        answer->columns[table->column_count++] = &columns[i];
    }
}

static bool keep_row(struct answer *answer, sqlite3_stmt *statement)
{
    double *cells = array_append(&answer->cells, NULL, sizeof(*cells),
                                 1 + answer->filled_count);

    if (!cells)
        return false;
    cells[0] = sqlite3_column_double(statement, 0);
    for (int i = 1; i <= (int)answer->filled_count; i++) {
        const char *text;

        if (sqlite3_column_type(statement, i) == SQLITE_NULL) {
            cells[i] = NAN;
        } else if (answer->columns[answer->filled[i - 1]]->kind
                   != JM_KIND_TEXT) {
            cells[i] = sqlite3_column_double(statement, i);
        } else {
            text = (const char *)sqlite3_column_text(statement, i);
            cells[i] = (double)answer->texts.count;
            if (!text
                || !array_append(&answer->texts, text, 1, strlen(text) + 1))
                return false;
        }
    }
    answer->table.row_count++;
    return true;
}

int answer_fill(struct answer *answer, struct database *database,
                uint64_t wanted, const char *doubt, const char *from)
{
    sqlite3_str *text = sqlite3_str_new(database->handle);
    sqlite3_stmt *statement = NULL;
    bool has_memory;
    char *sql;

    sqlite3_str_appendf(text, "SELECT %s", doubt);
    for (size_t i = 0; i < answer->table.column_count; i++) {
        if (wanted >> i & 1) {
            answer->filled[answer->filled_count++] = i;
            sqlite3_str_appendf(text, ", %s", answer->columns[i]->sql);
        }
    }
    sqlite3_str_appendf(text, " FROM %s", from);
    sql = sqlite3_str_finish(text);
    has_memory = sql != NULL;
    if (sql)
        statement = database_prepare(database, sql);
    while (has_memory && database_step(database, statement))
        has_memory = keep_row(answer, statement);
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    if (!has_memory) {
        database->failed = true;
        jm_fail(database->error, "not enough memory: select fewer jobs");
    }
    return database->failed ? -1 : 0;
}

struct jm_value answer_cell(const struct answer *answer, size_t row,
                            const char *column)
{
    struct jm_value values[JM_COLUMNS_MAX];

    get_row(answer, row, values);
    for (size_t i = 0; i < answer->table.column_count; i++)
        if (strcmp(answer->plain[i].name, column) == 0)
            return values[i];
    return jm_number(NAN);
}

void answer_release(struct answer *answer)
{
    array_release(&answer->cells);
    array_release(&answer->texts);
}
