/* Fills an archive with the accounting rows of a year of pruned jobs, which are
 * copies of a real report's with other ids, owners, times and nodes.
 *
 *   rows ARCHIVE REPORT COUNT START_TIME_S
 */
#include <stdlib.h>

#include "agg/site/archive/row.h"

#define YEAR_S (365.0 * ARCHIVE_DAY_S)
#define USER_COUNT 500
#define USERS_A_DAY 100
#define ACCOUNT_COUNT 50
#define NODE_COUNT 1000

static void name(json_t *object, const char *key, long number)
{
    json_object_set_new(object, key, json_sprintf("%s%ld", key, number));
}

static void vary(json_t *row, long id, double end_time_s)
{
    json_t *job = json_object_get(row, "job");
    json_t *nodes = json_object_get(row, "nodes");
    long user =
        ((long)(end_time_s / ARCHIVE_DAY_S) * 7 + lrand48() % USERS_A_DAY)
        % USER_COUNT;
    double elapsed_s = 60 + 7200 * drand48();

    json_object_set_new(job, "job_id", json_integer(id));
    json_object_set_new(job, "uid", json_integer(10000 + user));
    name(job, "user", user);
    name(job, "account", user % ACCOUNT_COUNT);
    name(job, "job_name", lrand48() % 1000);
    json_object_set_new(job, "start_time_s", json_real(end_time_s - elapsed_s));
    json_object_set_new(job, "end_time_s", json_real(end_time_s));
    json_object_set_new(job, "elapsed_s", json_real(elapsed_s));
    for (size_t i = 0; i < json_array_size(nodes); i++)
        name(json_array_get(nodes, i), "node", (id * 7 + (long)i) % NODE_COUNT);
}

/* Not row_store(), which would wait for the disk a million times. */
static int store(const struct archive *archive, const json_t *row,
                 struct jm_error *error)
{
    struct tree_location owner = {row_text(row, "cluster"),
                                  row_integer(row, "uid"),
                                  row_number(row, "end_time_s")};
    char directory[TREE_PATH_MAX], path[PATH_MAX];

    if (tree_name_directory(archive, &owner, directory, error) < 0)
        return -1;
    archive_path(archive, path, "%s/joulemark-%lld.1" ARCHIVE_ROW_SUFFIX,
                 directory, row_integer(row, "job_id"));
    if (json_dump_file(row, path, JSON_COMPACT) == 0)
        return 0;
    if (tree_make_directory(archive, &owner, directory, error) < 0)
        return -1;
    return json_dump_file(row, path, JSON_COMPACT) < 0
               ? archive_fail(error, "write", path)
               : 0;
}

int main(int argc, char **argv)
{
    struct jm_error error = {"usage: rows ARCHIVE REPORT COUNT START_TIME_S"};
    long count = argc == 5 ? strtol(argv[3], NULL, 10) : 0;
    struct archive archive;
    json_t *row = NULL;
    long id = 0;

    if (count > 0 && archive_open(&archive, argv[1], NULL, &error) == 0)
        row = row_parse_report(argv[2], SIZE_MAX, &error);
    json_object_set_new(row, "report_stamp", json_integer(0));
    for (; row && id < count; id++) {
        vary(row, id + 1,
             strtod(argv[4], NULL) + YEAR_S * (double)id / (double)count);
        if (store(&archive, row, &error) < 0)
            break;
    }
    json_decref(row);
    if (count > 0 && id == count)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.text);
    return EXIT_FAILURE;
}
