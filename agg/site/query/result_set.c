#include "agg/site/query/result_set.h"

#include <string.h>

static void get_row(const void *source, size_t row, struct jm_value *values)
{
    const struct result_set *rows = source;
    const double *cells =
        (const double *)rows->cells.items + row * (1 + rows->filled_count);
    bool is_estimated = *cells++ > 0;

    if (rows->filled_count < rows->table.column_count)
        for (size_t i = 0; i < rows->table.column_count; i++)
            values[i] = jm_number(NAN);
    for (size_t i = 0; i < rows->filled_count; i++) {
        const struct result_column *column = rows->columns[rows->filled[i]];
        struct jm_value *value = &values[rows->filled[i]];

        if (column->kind == JM_KIND_TEXT && !isnan(cells[i]))
            *value = jm_string((char *)rows->texts.items + (size_t)cells[i]);
        else
            *value = jm_estimate(
                cells[i],
                column->accuracy == RESULT_ESTIMATE
                    || (column->accuracy == RESULT_AS_ENERGY && is_estimated));
    }
}

void result_set_add_columns(struct result_set *rows,
                            const struct result_column *columns, size_t count)
{
    struct jm_table *table = &rows->table;

    table->columns = rows->plain;
    table->source = rows;
    table->get_row = get_row;
    for (size_t i = 0; i < count; i++) {
        rows->plain[table->column_count] = (struct jm_column){
            .name = columns[i].name, .kind = columns[i].kind};
        rows->columns[table->column_count++] = &columns[i];
    }
}

/* SQLite gives 0 for NULL, so only a zero needs its type checked. */
static double read_number(sqlite3_stmt *statement, int column)
{
    double number = sqlite3_column_double(statement, column);

    return number == 0 && sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : number;
}

static bool keep_row(struct result_set *rows, sqlite3_stmt *statement)
{
    double *cells = array_append(&rows->cells, NULL, sizeof(*cells),
                                 1 + rows->filled_count);

    if (!cells)
        return false;
    cells[0] = sqlite3_column_double(statement, 0);
    for (int i = 1; i <= (int)rows->filled_count; i++) {
        const char *text;

        if (rows->columns[rows->filled[i - 1]]->kind != JM_KIND_TEXT) {
            cells[i] = read_number(statement, i);
        } else if (sqlite3_column_type(statement, i) == SQLITE_NULL) {
            cells[i] = NAN;
        } else {
            text = (const char *)sqlite3_column_text(statement, i);
            cells[i] = (double)rows->texts.count;
            if (!text || !array_append(&rows->texts, text, 1, strlen(text) + 1))
                return false;
        }
    }
    rows->table.row_count++;
    return true;
}

int result_set_fill(struct result_set *rows, struct database *database,
                    uint64_t wanted, const char *is_estimated_sql,
                    const char *from)
{
    sqlite3_str *text = sqlite3_str_new(database->handle);
    sqlite3_stmt *statement = NULL;
    bool has_memory;
    char *sql;

    sqlite3_str_appendf(text, "SELECT %s", is_estimated_sql);
    for (size_t i = 0; i < rows->table.column_count; i++) {
        if (wanted >> i & 1) {
            rows->filled[rows->filled_count++] = i;
            sqlite3_str_appendf(text, ", %s", rows->columns[i]->sql);
        }
    }
    sqlite3_str_appendf(text, " FROM %s", from);
    sql = sqlite3_str_finish(text);
    has_memory = sql != NULL;
    if (sql)
        statement = database_prepare(database, sql);
    while (has_memory && database_step(database, statement))
        has_memory = keep_row(rows, statement);
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    if (!has_memory) {
        database->failed = true;
        jm_fail(database->error, "not enough memory: select fewer jobs");
    }
    return database->failed ? -1 : 0;
}

struct jm_value result_set_cell(const struct result_set *rows, size_t row,
                                const char *column)
{
    struct jm_value values[JM_COLUMNS_MAX];

    get_row(rows, row, values);
    for (size_t i = 0; i < rows->table.column_count; i++)
        if (strcmp(rows->plain[i].name, column) == 0)
            return values[i];
    return jm_number(NAN);
}

void result_set_release(struct result_set *rows)
{
    array_release(&rows->cells);
    array_release(&rows->texts);
}
