/* An index's SQLite file and its tables. After a failure all later calls do
 * nothing, so a sequence of them needs only one check.
 */
#ifndef AGG_SITE_INDEX_DATABASE_H
#define AGG_SITE_INDEX_DATABASE_H

#include <jansson.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdbool.h>

#include "jm/error.h"

#define DATABASE_IN_MEMORY ":memory:"

/* A row of `nodes` or `findings` has its job's `id` as `job`. */
// clang-format off
#define DATABASE_JOB_COLUMNS(X) \
    X(stem) X(stamp) X(has_report) X(cluster) X(job_id) X(restart_count) \
    X(array_job_id) X(array_task_id) X(uid) X(user) X(account) X(partition) \
    X(job_name) X(application) X(state) X(exit_code) X(signal) X(hung) \
    X(submit_time_s) X(start_time_s) X(end_time_s) X(elapsed_s) X(nodes) \
    X(cpus) X(cpu_s) X(energy_j) X(energy_quality) X(energy_partial) \
    X(energy_covers) X(cost) X(currency) X(co2_kg) X(efficiency) X(wasted_j) \
    X(wasted_core_hours) X(complete) X(simulated) X(qos) X(wckey) X(gpus) \
    X(suspended_s) X(node_s) X(core_s) X(pue) X(price_per_kwh) \
    X(co2_kg_per_kwh) X(charge) X(node_charge_j) X(share_charge_j) \
    X(time_limit_s) X(memory_request_bytes) X(memory_peak_bytes) \
    X(node_list) X(curve)
#define DATABASE_NODE_COLUMNS(X) \
    X(node) X(energy_j) X(energy_quality) X(compute_ratio) X(power_ratio) \
    X(blamed_by) X(start_time_s) X(end_time_s) X(node_s) X(core_s) X(meter_j) \
    X(private_j) X(least_w) X(curve)
// clang-format on
#define DATABASE_FINDING_COLUMNS(X) X(rule) X(wasted_j) X(message) X(action)

/* For the lists above: each gives a comma and then the column. */
#define DATABASE_NAME(column) ", \"" #column "\""
#define DATABASE_PARAMETER(column) ", :" #column

struct database {
    sqlite3 *handle;
    char path[PATH_MAX];
    bool failed;
    bool is_unusable; /* damaged, or of another release: it must be made anew */
    struct jm_error *error;
};

/* Makes the file and the tables if need be. Close it even after a failure. */
int database_open(struct database *database, const char *path,
                  struct jm_error *error);
void database_close(struct database *database);

/* Writes it into an empty file that no one else uses, and so takes no lock. */
int database_copy(struct database *database, const char *path);

/* Removes a closed database and its journal. */
void database_remove(const char *path);

/* Runs statements that have no parameters; with `text`, one that has ?1. Both
 * return -1 if this or an earlier call failed.
 */
int database_run(struct database *database, const char *sql);
int database_run_with(struct database *database, const char *sql,
                      const char *text);

/* NULL after a failure, which the calls here and sqlite3_finalize() accept. */
sqlite3_stmt *database_prepare(struct database *database, const char *sql);

/* Whether there is another row. If not, the statement is ready to run again. */
bool database_step(struct database *database, sqlite3_stmt *statement);

/* A column of the row at hand; NaN for NULL. */
double database_number(sqlite3_stmt *statement, int column);

/* Binds each :NAME to that member, or to NULL, and runs the statement. An array
 * of numbers becomes a blob of doubles.
 */
void database_insert(struct database *database, sqlite3_stmt *statement,
                     const json_t *object);

#endif
