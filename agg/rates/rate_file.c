#include "agg/rates/rate_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "agg/rates/rate_times.h"
#include "agg/rates/sheet.h"

#define COLUMNS_MAX 64
#define TRIES_MAX 10
#define NO_COLUMN COLUMNS_MAX
/* Without a unit, a higher mean may be in cents or for a MWh. */
#define BARE_PRICE_MAX 5.0
/* Without a unit, a lower mean may be in kg. */
#define BARE_GRAMS_MIN 2.0

struct entry {
    struct rate_row row;
    struct written_time written;
    size_t sheet_row;
};

struct reader {
    const char *path;
    enum rate_kind kind;
    struct jm_error *error;
    struct sheet sheet;
    size_t first_row; /* of the data; the one before it is the heading */
    size_t time_column;
    size_t rate_column;
    struct rate_unit unit;
    struct array entries;
};

static int refuse(const struct reader *reader, size_t row, size_t column,
                  const char *what)
{
    return jm_fail(reader->error, "%s:%zu: \"%.40s\" %s", reader->path,
                   sheet_row(&reader->sheet, row)->line,
                   sheet_cell(&reader->sheet, row, column), what);
}

static struct entry *entry_at(const struct reader *reader, size_t index)
{
    return (struct entry *)reader->entries.items + index;
}

static const char *heading(const struct reader *reader, size_t column)
{
    return reader->first_row > 0
               ? sheet_cell(&reader->sheet, reader->first_row - 1, column)
               : "";
}

/* The heading may be a row of units, below a row of names. A title has only one
 * cell.
 */
static const char *upper_heading(const struct reader *reader, size_t column)
{
    size_t row = reader->first_row - 2;

    return reader->first_row >= 2
                   && sheet_row(&reader->sheet, row)->cell_count > 1
               ? sheet_cell(&reader->sheet, row, column)
               : "";
}

static bool names_kind(const struct reader *reader, size_t column,
                       enum rate_kind kind)
{
    struct rate_unit unit = {0};

    rate_amounts_read_unit(upper_heading(reader, column), kind, &unit);
    rate_amounts_read_unit(heading(reader, column), kind, &unit);
    return unit.names_kind;
}

/* The time of day may have a column of its own, after the date's. */
static bool read_time(const struct reader *reader, size_t row, size_t column,
                      struct written_time *time)
{
    const char *date = sheet_cell(&reader->sheet, row, column);
    const char *next = sheet_cell(&reader->sheet, row, column + 1);
    char both[128];

    if (!rate_times_parse(date, time))
        return false;
    if (time->has_clock || !rate_times_is_clock(next))
        return true;
    snprintf(both, sizeof(both), "%s %s", date, next);
    return rate_times_parse(both, time);
}

static bool is_rate(const char *cell)
{
    return isfinite(rate_amounts_parse(cell, '.'))
           || isfinite(rate_amounts_parse(cell, ','));
}

static bool may_hold_rate(const char *cell)
{
    struct written_time ignored;

    return is_rate(cell) && !rate_times_parse(cell, &ignored)
           && !rate_times_is_clock(cell);
}

/* A title may have a date too, so the first row must also have a rate, unless
 * the next row has a time in the same place.
 */
static bool begins_data(const struct reader *reader, size_t row, size_t column)
{
    struct written_time time;

    if (!read_time(reader, row, column, &time))
        return false;
    for (size_t i = 0; i < COLUMNS_MAX; i++)
        if (may_hold_rate(sheet_cell(&reader->sheet, row, i)))
            return true;
    return row + 1 < reader->sheet.rows.count
           && read_time(reader, row + 1, column, &time);
}

static int find_data(struct reader *reader)
{
    for (size_t row = 0; row < reader->sheet.rows.count; row++) {
        size_t count = sheet_row(&reader->sheet, row)->cell_count;

        for (size_t i = 0; i < count && i < COLUMNS_MAX; i++) {
            if (begins_data(reader, row, i)) {
                reader->first_row = row;
                reader->time_column = i;
                return 0;
            }
        }
    }
    return jm_fail(reader->error,
                   "%s has no row with a time and a rate: format the dates, "
                   "and write each row as "
                   "2026-01-31 14:00,0.25",
                   reader->path);
}

/* A note or a total among the rows begins with a word, or has no time. */
static int list_entries(struct reader *reader)
{
    size_t column = reader->time_column;

    for (size_t row = reader->first_row; row < reader->sheet.rows.count;
         row++) {
        const char *cell = sheet_cell(&reader->sheet, row, column);
        struct entry entry = {.sheet_row = row};

        if (read_time(reader, row, column, &entry.written)) {
            if (!array_append(&reader->entries, &entry, sizeof(entry), 1))
                return jm_fail(reader->error, "not enough memory to read %s",
                               reader->path);
        } else if (*cell >= '0' && *cell <= '9') {
            return refuse(reader, row, column,
                          "is not a time: write it as 2026-01-31 14:00");
        }
    }
    return 0;
}

/* Returns the first row with a rate in that column, or NULL. A column of times
 * or of words has none in its first rows.
 */
static const struct entry *find_rate(const struct reader *reader, size_t column)
{
    size_t tries = 0;

    for (size_t i = 0; i < reader->entries.count && tries < TRIES_MAX; i++) {
        const struct entry *entry = entry_at(reader, i);
        const char *cell = sheet_cell(&reader->sheet, entry->sheet_row, column);

        if (*cell && may_hold_rate(cell))
            return entry;
        tries += !rate_amounts_is_missing(cell);
    }
    return NULL;
}

/* Of several columns with numbers, the heading must name one as this kind. */
static int choose_rate_column(struct reader *reader)
{
    size_t count = 0, named_count = 0, named = NO_COLUMN, width = 0;

    for (size_t row = reader->first_row; row < reader->sheet.rows.count; row++)
        width = MAX(width, MIN(sheet_row(&reader->sheet, row)->cell_count,
                               COLUMNS_MAX));
    for (size_t i = 0; i < width; i++) {
        const struct entry *entry = find_rate(reader, i);

        if (!entry)
            continue;
        if (count > 0 && !*heading(reader, i) && !*upper_heading(reader, i))
            return refuse(reader, entry->sheet_row, i,
                          "is a second number, and has no heading: with "
                          "decimal commas, separate the columns by semicolons");
        count++;
        reader->rate_column = i;
        if (names_kind(reader, i, reader->kind)) {
            named_count++;
            named = i;
        }
    }
    if (count == 0)
        return refuse(
            reader, reader->first_row, reader->time_column,
            "has no rate beside it: write each row as 2026-01-31 14:00,0.25");
    if (count > 1 && named_count == 1)
        reader->rate_column = named;
    else if (count > 1)
        return jm_fail(reader->error,
                       "%s has %zu columns of numbers: keep one, or name the "
                       "unit in the heading of only one",
                       reader->path, count);
    return 0;
}

/* One file may serve for both kinds, and have lost a column. */
static int check_kind(const struct reader *reader)
{
    bool is_price = reader->kind == RATE_PRICE;

    if (names_kind(reader, reader->rate_column, reader->kind)
        || !names_kind(reader, reader->rate_column,
                       is_price ? RATE_CARBON : RATE_PRICE))
        return 0;
    return refuse(reader, reader->first_row - 1, reader->rate_column,
                  is_price ? "heads the only numbers, and is no price: add a "
                             "column such as EUR/MWh"
                           : "heads the only numbers, and is no carbon "
                             "intensity: add a column such as gCO2/kWh");
}

static const char *rate_cell(const struct reader *reader, size_t index)
{
    return sheet_cell(&reader->sheet, entry_at(reader, index)->sheet_row,
                      reader->rate_column);
}

/* The first number that shows the mark settles it for the file. */
static int find_decimal_mark(const struct reader *reader, char *mark)
{
    for (size_t i = 0; i < reader->entries.count; i++) {
        *mark = rate_amounts_decimal_mark(rate_cell(reader, i));
        if (*mark)
            return 0;
    }
    *mark = '.';
    for (size_t i = 0; i < reader->entries.count; i++)
        if (strchr(rate_cell(reader, i), ','))
            return refuse(reader, entry_at(reader, i)->sheet_row,
                          reader->rate_column,
                          "may have a decimal comma or a comma for thousands: "
                          "write it with a decimal point");
    return 0;
}

/* A unit in the heading comes before one in a title. The heading may have a
 * second row for the units.
 */
static void find_unit(struct reader *reader)
{
    for (size_t row = 0; row + 1 < reader->first_row; row++) {
        const char *title = sheet_cell(&reader->sheet, row, 0);

        if (strcasestr(title, "Wh")
            && !strcasestr(heading(reader, reader->rate_column), "Wh"))
            rate_amounts_read_unit(title, reader->kind, &reader->unit);
    }
    for (size_t row = reader->first_row - MIN(reader->first_row, 2);
         row < reader->first_row; row++)
        rate_amounts_read_unit(
            sheet_cell(&reader->sheet, row, reader->rate_column), reader->kind,
            &reader->unit);
}

static int check_bare_mean(const struct reader *reader, double mean)
{
    bool is_price = reader->kind == RATE_PRICE;

    if (is_price ? !(mean > BARE_PRICE_MAX) : !(mean < BARE_GRAMS_MIN))
        return 0;
    return jm_fail(reader->error,
                   "the unit of the rates in %s is not clear: name it in their "
                   "heading, as %s",
                   reader->path,
                   is_price ? "EUR/kWh, ct/kWh or EUR/MWh" : "g/kWh or kg/kWh");
}

static int read_rates(struct reader *reader, struct rate_table *table)
{
    double bare_sum = 0, bare_count = 0;
    char mark;

    find_unit(reader);
    if (find_decimal_mark(reader, &mark) < 0)
        return -1;
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct entry *entry = entry_at(reader, i);
        const char *cell = rate_cell(reader, i);
        struct rate_unit unit = reader->unit;
        char own_mark = rate_amounts_decimal_mark(cell);
        double rate = rate_amounts_parse(cell, own_mark ? own_mark : mark);

        entry->row.rate = NAN;
        if (rate_amounts_is_missing(cell))
            continue;
        if (isnan(rate))
            return refuse(reader, entry->sheet_row, reader->rate_column,
                          "is not a number: correct it, or leave it empty");
        rate_amounts_read_unit(cell, reader->kind, &unit);
        if (unit.scale == 0 && (unit.kwh == 0 || reader->kind == RATE_CARBON)) {
            bare_sum += fabs(rate);
            bare_count++;
        }
        if (unit.scale == 0)
            unit.scale = reader->kind == RATE_CARBON ? 1e-3 : 1;
        entry->row.rate = rate * unit.scale / fmax(unit.kwh, 1);
        memcpy(table->currency, unit.currency, sizeof(table->currency));
    }
    return check_bare_mean(reader, bare_sum / bare_count);
}

/* Leaves each row's wall clock in its time_s. */
static int choose_date_order(struct reader *reader)
{
    const struct entry *differs = NULL;
    bool day_first = true, month_first = true;

    for (size_t i = 0; i < reader->entries.count; i++) {
        const struct entry *entry = entry_at(reader, i);

        day_first &= !isnan(entry->written.day_first_s);
        month_first &= !isnan(entry->written.month_first_s);
        if (!differs
            && entry->written.day_first_s != entry->written.month_first_s)
            differs = entry;
    }
    if (differs && day_first == month_first)
        return refuse(reader, differs->sheet_row, reader->time_column,
                      "may begin with the day or with the month: write the "
                      "dates as 2026-01-31");
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct entry *entry = entry_at(reader, i);

        entry->row.time_s = day_first ? entry->written.day_first_s
                                      : entry->written.month_first_s;
    }
    return 0;
}

/* The hour that comes twice in autumn is told apart by the order of the rows.
 */
static int place_in_zone(struct reader *reader)
{
    size_t count = reader->entries.count;
    bool is_descending = entry_at(reader, 0)->row.time_s
                         > entry_at(reader, count - 1)->row.time_s;
    double previous_s = -INFINITY;

    for (size_t i = 0; i < count; i++) {
        struct entry *entry =
            entry_at(reader, is_descending ? count - 1 - i : i);
        struct rate_row *row = &entry->row;

        row->time_s = isnan(entry->written.offset_s)
                          ? rate_times_from_local(row->time_s, previous_s)
                          : row->time_s - entry->written.offset_s;
        if (isnan(row->time_s) && !isnan(row->rate))
            return refuse(reader, entry->sheet_row, reader->time_column,
                          "is skipped by summer time here: if the times are "
                          "in UTC, say so in their heading");
        /* Markets list the skipped hour without a rate. */
        if (isnan(row->time_s))
            row->time_s = -INFINITY;
        else
            previous_s = row->time_s;
    }
    return 0;
}

/* The zone that a heading names, as a value of TZ, or NULL. */
static const char *named_zone(const char *text)
{
    if (strstr(text, "CET") || strstr(text, "CEST"))
        return "CET-1CEST,M3.5.0,M10.5.0/3";
    return strcasestr(text, "UTC") || strstr(text, "GMT") ? "UTC0" : NULL;
}

static int read_times(struct reader *reader)
{
    bool is_below = named_zone(heading(reader, reader->time_column));
    const char *text =
        (is_below ? heading : upper_heading)(reader, reader->time_column);
    const char *zone = named_zone(text), *own = getenv("TZ");
    char saved[256];
    int result;

    if (strchr(text, '+') && zone)
        return refuse(reader, reader->first_row - (is_below ? 1 : 2),
                      reader->time_column,
                      "names an offset: add it to each time, as 14:00+01:00");
    if (choose_date_order(reader) < 0)
        return -1;
    snprintf(saved, sizeof(saved), "%s", own ? own : "");
    if (zone)
        setenv("TZ", zone, true);
    tzset();
    result = place_in_zone(reader);
    if (zone && own)
        setenv("TZ", saved, true);
    else if (zone)
        unsetenv("TZ");
    tzset();
    return result;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    return a->row.time_s != b->row.time_s
               ? ARRAY_ORDER(a->row.time_s, b->row.time_s)
               : ARRAY_ORDER(a->sheet_row, b->sheet_row);
}

/* Downloads that overlap repeat some rows, or fill in ones that were empty. */
static int fill_table(struct reader *reader, struct rate_table *table)
{
    struct rate_row *rows = calloc(reader->entries.count + 1, sizeof(*rows));
    size_t count = 0;
    int result = 0;

    array_sort(&reader->entries, sizeof(struct entry), compare_entries);
    for (size_t i = 0; rows && i < reader->entries.count && result == 0; i++) {
        const struct entry *entry = entry_at(reader, i);
        struct rate_row *last = count > 0 ? &rows[count - 1] : NULL;

        if (isinf(entry->row.time_s))
            continue;
        if (!last || last->time_s != entry->row.time_s)
            rows[count++] = entry->row;
        else if (isnan(last->rate))
            *last = entry->row;
        else if (fabs(last->rate - entry->row.rate) > 0)
            result = refuse(reader, entry->sheet_row, reader->time_column,
                            "comes twice, with different rates: remove one");
    }
    if (result == 0 && (!rows || rate_table_fill(table, rows, count) < 0))
        result = jm_fail(reader->error, "not enough memory to read %s",
                         reader->path);
    free(rows);
    return result;
}

int rate_file_read(struct rate_table *table, const char *path,
                   enum rate_kind kind, struct jm_error *error)
{
    struct reader reader = {.path = path, .kind = kind, .error = error};
    int result = -1;

    if (sheet_read(&reader.sheet, path, error) == 0 && find_data(&reader) == 0
        && list_entries(&reader) == 0 && choose_rate_column(&reader) == 0
        && check_kind(&reader) == 0 && read_rates(&reader, table) == 0
        && read_times(&reader) == 0)
        result = fill_table(&reader, table);
    sheet_release(&reader.sheet);
    array_release(&reader.entries);
    return result;
}
