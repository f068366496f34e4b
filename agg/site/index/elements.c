#include "agg/site/index/elements.h"

#include <math.h>

#include "agg/site/index/index.h"

static int read_elements(struct database *database, long long array_id,
                         struct array *elements)
{
    sqlite3_stmt *rows = database_prepare(
        database, "SELECT array_task_id, job_id, ifnull(state, ''), end_time_s,"
                  " elapsed_s, energy_j, energy_quality != 'measured'"
                  " FROM jobs WHERE array_job_id = ?1");
    int result = 0;

    sqlite3_bind_int64(rows, 1, array_id);
    while (result == 0 && database_step(database, rows)) {
        struct array_element element = {
            .task_id = sqlite3_column_int64(rows, 0),
            .job_id = sqlite3_column_int64(rows, 1),
            .end_time_s = database_number(rows, 3),
            .elapsed_s = database_number(rows, 4),
            .energy_j = database_number(rows, 5),
            .is_estimated = sqlite3_column_int(rows, 6),
        };

        snprintf(element.state, sizeof(element.state), "%s",
                 sqlite3_column_text(rows, 2));
        if (!array_append(elements, &element, sizeof(element), 1))
            result =
                jm_fail(database->error, "not enough memory for the array");
    }
    sqlite3_finalize(rows);
    return database->failed ? -1 : result;
}

int elements_find(long long array_id, void (*warn)(const char *text),
                  struct array *elements, struct jm_error *error)
{
    struct archive archive;
    struct index index;
    int result;

    if (archive_open(&archive, NULL, warn, error) < 0)
        return errno == ENOTSUP ? 0 : -1;
    result = index_open(&index, &archive, INDEX_AS_IT_IS, -INFINITY, error);
    if (result == 0) {
        result = read_elements(&index.database, array_id, elements);
        index_close(&index);
    }
    archive_close(&archive);
    return result;
}
