#include "agg/site/query/pricing.h"

#include <math.h>

enum {
    ARGUMENT_CURVE,
    ARGUMENT_FROM,
    ARGUMENT_TO,
    ARGUMENT_KIND,
};

int pricing_load(struct pricing *pricing, const struct jm_rates *rates,
                 struct jm_error *error)
{
    const char *paths[] = {[RATE_PRICE] = rates->tariff_file,
                           [RATE_CARBON] = rates->grid_intensity_file};

    pricing->rates = rates;
    for (enum rate_kind kind = 0; kind < JM_COUNT(paths); kind++)
        if (*paths[kind]
            && rate_file_read(&pricing->tables[kind], paths[kind], kind, error)
                   < 0)
            return -1;
    return 0;
}

void pricing_release(struct pricing *pricing)
{
    rate_table_release(&pricing->tables[RATE_PRICE]);
    rate_table_release(&pricing->tables[RATE_CARBON]);
    array_release(&pricing->curve);
}

/* SQLite does not align a blob, so it is copied. NULL without memory. */
static const struct array *read_curve(sqlite3_context *context,
                                      sqlite3_value *value)
{
    struct pricing *pricing = sqlite3_user_data(context);
    const void *blob = sqlite3_value_blob(value);
    size_t count =
        (size_t)sqlite3_value_bytes(value) / sizeof(struct curve_point);

    pricing->curve.count = 0;
    if (count == 0
        || array_append(&pricing->curve, blob, sizeof(struct curve_point),
                        count))
        return &pricing->curve;
    sqlite3_result_error_nomem(context);
    return NULL;
}

/* SQLite turns a result of NaN into NULL. */
static void give_share(sqlite3_context *context, int count,
                       sqlite3_value **arguments)
{
    const struct array *curve = read_curve(context, arguments[ARGUMENT_CURVE]);
    double from_s = sqlite3_value_double(arguments[ARGUMENT_FROM]);
    double to_s = sqlite3_value_double(arguments[ARGUMENT_TO]);

    (void)count;
    if (curve)
        sqlite3_result_double(
            context, (curve_at(curve->items, curve->count, to_s)
                      - curve_at(curve->items, curve->count, from_s))
                         / curve_at(curve->items, curve->count, INFINITY));
}

static void give_mean_rate(sqlite3_context *context, int count,
                           sqlite3_value **arguments)
{
    const struct pricing *pricing = sqlite3_user_data(context);
    const struct array *curve = read_curve(context, arguments[ARGUMENT_CURVE]);

    (void)count;
    if (curve)
        sqlite3_result_double(
            context,
            rate_table_mean(
                &pricing->tables[sqlite3_value_int(arguments[ARGUMENT_KIND])],
                curve->items, curve->count,
                sqlite3_value_double(arguments[ARGUMENT_FROM]),
                sqlite3_value_double(arguments[ARGUMENT_TO])));
}

/* Adds SQL that is `by_file` if the file applies to the job, and else `stored`.
 */
static void add_choice(sqlite3_str *sql, const struct rate_table *table,
                       const char *by_file, const char *stored)
{
    if (table->steps.count == 0)
        sqlite3_str_appendf(sql, ", %s", stored);
    else
        sqlite3_str_appendf(
            sql, ", CASE WHEN start_time_s >= %.0f THEN %s ELSE %s END",
            rate_table_start_s(table), by_file, stored);
}

/* Rows of the first release have no PUE, so they get today's. */
static void add_amount(sqlite3_str *sql, const struct pricing *pricing,
                       enum rate_kind kind, const char *stored)
{
    double pue = isnan(pricing->rates->pue) ? 1 : pricing->rates->pue;
    char by_file[128];

    snprintf(by_file, sizeof(by_file),
             "energy_j / 3.6e6 * ifnull(pue, %.9f)"
             " * mean_rate(curve, from_s, to_s, %d)",
             pue, kind);
    add_choice(sql, &pricing->tables[kind], by_file, stored);
    sqlite3_str_appendf(sql, " * energy_share job_%s", stored);
}

void pricing_make_view(struct pricing *pricing, struct database *database)
{
    const struct rate_table *prices = &pricing->tables[RATE_PRICE];
    sqlite3_str *sql = sqlite3_str_new(database->handle);
    char currency[2 * JM_CURRENCY_BYTES_MAX + 32];
    char *text;

    sqlite3_create_function(database->handle, "curve_share", ARGUMENT_TO + 1,
                            SQLITE_UTF8, pricing, give_share, NULL, NULL);
    sqlite3_create_function(database->handle, "mean_rate", ARGUMENT_KIND + 1,
                            SQLITE_UTF8, pricing, give_mean_rate, NULL, NULL);
    sqlite3_snprintf(sizeof(currency), currency, "nullif(%Q, '')",
                     *prices->currency ? prices->currency
                                       : pricing->rates->tariff.currency);
    sqlite3_str_appendall(sql, "CREATE TEMP VIEW priced AS SELECT *");
    add_amount(sql, pricing, RATE_PRICE, "cost");
    add_amount(sql, pricing, RATE_CARBON, "co2_kg");
    add_choice(sql, prices, currency, "currency");
    sqlite3_str_appendall(sql, " used_currency FROM picked");
    text = sqlite3_str_finish(sql);
    database_run(database, text ? text : "");
    sqlite3_free(text);
}
