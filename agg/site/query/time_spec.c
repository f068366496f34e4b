#include "agg/site/query/time_spec.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_BYTES 64
#define YEAR_OF_TM 1900
#define COUNT_MAX 100000000000LL

/* "now", perhaps with +COUNT or -COUNT and a unit, which may be cut short. */
static bool parse_relative(const char *text, time_t now, double *time_s)
{
    static const struct {
        const char *name;
        double size_s;
    } units[] = {{"seconds", 1},
                 {"minutes", 60},
                 {"hours", 3600},
                 {"days", 86400},
                 {"weeks", 604800}};
    long long count;
    char sign, *unit;

    *time_s = (double)now;
    text += strspn(text, " ");
    sign = *text++;
    if (!sign)
        return true;
    text += strspn(text, " ");
    count = strtoll(text, &unit, 10);
    if (!strchr("+-", sign) || !isdigit((unsigned char)*text)
        || count > COUNT_MAX)
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < JM_COUNT(units); i++) {
        if (strncmp(unit, units[i].name, strlen(unit)) == 0) {
            *time_s += (sign == '-' ? -1 : 1) * (double)count * units[i].size_s;
            return true;
        }
    }
    return false;
}

/* In `shape`, Y is four digits, y two, M and D two, m and d one or two; all
 * else stands for itself. Returns what follows, or NULL.
 */
static const char *match_date(const char *text, const char *shape,
                              struct tm *date)
{
    for (; *shape; shape++) {
        int most = *shape == 'Y' ? 4 : 2;
        int digits = 0, value = 0;

        if (!isalpha(*shape)) {
            if (*text++ != *shape)
                return NULL;
            continue;
        }
        for (; digits < most && isdigit((unsigned char)*text); digits++)
            value = 10 * value + *text++ - '0';
        if (digits < (strchr("md", *shape) ? 1 : most))
            return NULL;
        if (tolower(*shape) == 'y')
            date->tm_year = *shape == 'Y' ? value - YEAR_OF_TM : value + 100;
        else if (tolower(*shape) == 'm')
            date->tm_mon = value - 1;
        else
            date->tm_mday = value;
    }
    return strchr("t- ", *text) ? text : NULL;
}

static bool is_on_calendar(struct tm date)
{
    struct tm normal = date;

    timegm(&normal);
    return normal.tm_mon == date.tm_mon && normal.tm_mday == date.tm_mday;
}

/* Moves `date` from today to the day that `text` begins with, if any. */
static const char *take_date(const char *text, struct tm *date)
{
    static const char *const days[] = {"yesterday", "today", "tomorrow"};
    static const char *const shapes[] = {"Y-m-d", "Y/m/d", "YMD",   "MDy",
                                         "MD",    "m/d/Y", "m/d/y", "m/d",
                                         "m.d.y", "m.d"};

    for (int i = 0; i < (int)JM_COUNT(days); i++) {
        if (strncmp(text, days[i], strlen(days[i])) == 0) {
            date->tm_mday += i - 1;
            return text + strlen(days[i]);
        }
    }
    for (size_t i = 0; i < JM_COUNT(shapes); i++) {
        struct tm found = *date;
        const char *rest = match_date(text, shapes[i], &found);

        if (rest && !strpbrk(shapes[i], "Yy")
            && (found.tm_mon != date->tm_mon ? found.tm_mon > date->tm_mon
                                             : found.tm_mday > date->tm_mday))
            found.tm_year--;
        if (rest && is_on_calendar(found)) {
            *date = found;
            return rest;
        }
    }
    return text;
}

static bool parse_clock(const char *text, struct tm *date)
{
    static const struct {
        const char *name;
        int hour;
    } hours[] = {{"", 0},      {"midnight", 0}, {"elevenses", 11},
                 {"noon", 12}, {"fika", 15},    {"teatime", 16}};
    static const char *const formats[] = {"%H:%M:%S", "%H:%M", "%I:%M:%S %p",
                                          "%I:%M %p"};

    for (size_t i = 0; i < JM_COUNT(hours); i++) {
        date->tm_hour = hours[i].hour;
        if (strcmp(text, hours[i].name) == 0)
            return true;
    }
    for (size_t i = 0; i < JM_COUNT(formats); i++) {
        struct tm found = *date;
        const char *rest = strptime(text, formats[i], &found);

        if (rest && !*rest) {
            *date = found;
            return true;
        }
    }
    return false;
}

static bool parse_absolute(const char *text, time_t now, double *time_s)
{
    struct tm date;
    const char *rest;

    localtime_r(&now, &date);
    date.tm_min = date.tm_sec = 0;
    rest = take_date(text, &date);
    if (rest != text && *rest && strchr("t- ", *rest) && isdigit(rest[1]))
        rest++;
    if (!parse_clock(rest + strspn(rest, " "), &date))
        return false;
    date.tm_isdst = -1;
    *time_s = (double)mktime(&date);
    return true;
}

int time_spec_parse(const char *text, time_t now, double *time_s,
                    struct jm_error *error)
{
    const char *start = text + strspn(text, " \t");
    char plain[TEXT_BYTES] = "";
    size_t length = strlen(start);

    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    for (size_t i = 0; i < length && length < sizeof(plain); i++)
        plain[i] = (char)tolower((unsigned char)start[i]);
    if (strncmp(plain, "now", 3) == 0
            ? parse_relative(plain + 3, now, time_s)
            : *plain && parse_absolute(plain, now, time_s))
        return 0;
    return jm_fail(error,
                   "'%.64s' is not a time on the calendar, or is ambiguous: "
                   "write YYYY-MM-DD[THH:MM[:SS]], HH:MM, MM/DD[/YY], today or "
                   "now-2days",
                   text);
}
