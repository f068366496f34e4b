#include "agg/rates/rate_times.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "jm/error.h"

#define DIGITS "0123456789"
#define HOUR_S 3600
#define DAY_S 86400
/* %Y also reads "26", which is left to a format with %y. */
#define TM_YEAR_MIN 70

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Returns what follows the date, or NULL. */
static const char *match_date(const char *text, const char *const *formats,
                              double *day_s)
{
    for (; *formats; formats++) {
        struct tm date = {0};
        const char *rest = strptime(text, *formats, &date);
        int day = date.tm_mday;

        if (!rest || date.tm_year < TM_YEAR_MIN || !strchr(" ,Tt_", *rest))
            continue;
        *day_s = (double)timegm(&date);
        if (date.tm_mday == day)
            return rest;
    }
    *day_s = NAN;
    return NULL;
}

static const char *take_date(const char *text, struct written_time *time)
{
    static const char *const certain[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d",
                                          "%d.%m.%Y", "%d.%m.%y",  "%d %b %Y",
                                          "%d-%b-%Y", "%d-%b-%y",  "%b %d, %Y",
                                          "%b %d %Y", "%d. %b %Y", NULL};
    static const char *const compact[] = {"%Y%m%d", NULL};
    static const char *const day_first[] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y",
                                            NULL};
    static const char *const month_first[] = {"%m/%d/%Y", "%m-%d-%Y",
                                              "%m/%d/%y", NULL};
    const char *rest =
        match_date(text, strspn(text, DIGITS) == 8 ? compact : certain,
                   &time->day_first_s);
    const char *other;

    time->month_first_s = time->day_first_s;
    if (rest)
        return rest;
    rest = match_date(text, day_first, &time->day_first_s);
    other = match_date(text, month_first, &time->month_first_s);
    return rest ? rest : other;
}

static const char *take_clock(const char *text, double *clock_s)
{
    static const char *const formats[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S",
                                          "%H:%M", "%I %p"};

    for (size_t i = 0; i < JM_COUNT(formats); i++) {
        struct tm clock = {0};
        const char *rest = strptime(text, formats[i], &clock);

        if (!rest)
            continue;
        *clock_s = HOUR_S * clock.tm_hour + 60 * clock.tm_min + clock.tm_sec;
        return *rest == '.' ? rest + 1 + strspn(rest + 1, DIGITS) : rest;
    }
    return NULL;
}

static const char *take_zone(const char *text, double *offset_s)
{
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"UTC", 0}, {"GMT", 0}, {"Z", 0}, {"CET", 1}, {"CEST", 2}};
    const char *start = skip_spaces(text), *rest;
    struct tm zone = {0};

    for (size_t i = 0; i < JM_COUNT(zones); i++) {
        if (strncasecmp(start, zones[i].name, strlen(zones[i].name)) == 0) {
            *offset_s = zones[i].hours * HOUR_S;
            text = start = start + strlen(zones[i].name);
        }
    }
    rest = *start && strchr("+-", *start) ? strptime(start, "%z", &zone) : NULL;
    if (!rest)
        return text;
    *offset_s = (double)zone.tm_gmtoff;
    return rest;
}

static bool ends_here(const char *text)
{
    text = skip_spaces(text);
    return !*text || *text == '-' || *text == '/'
           || strncmp(text, "–", strlen("–")) == 0;
}

bool rate_times_is_clock(const char *text)
{
    double ignored;

    return take_clock(text, &ignored) != NULL;
}

/* Whether "00:00-01:00" is the first hour, and not midnight in the Azores. */
static bool is_interval_end(const char *text, double clock_s)
{
    double end_s;

    return *text == '-'
           && (strcmp(text, "-24:00") == 0
               || (take_clock(text + 1, &end_s)
                   && fmod(end_s - clock_s + DAY_S - 1, DAY_S) < HOUR_S));
}

bool rate_times_parse(const char *text, struct written_time *time)
{
    size_t digits = strspn(text, DIGITS);
    const char *rest, *after_clock;
    double clock_s = 0;
    bool is_iso;

    *time = (struct written_time){.offset_s = NAN};
    if (!text[digits] && (digits == 10 || digits == 13)) {
        double unix_s = strtod(text, NULL) / (digits == 13 ? 1000 : 1);

        *time = (struct written_time){unix_s, unix_s, 0, true};
        return true;
    }
    rest = take_date(text, time);
    if (!rest)
        return false;
    is_iso = *rest == 'T';
    after_clock = take_clock(rest + strspn(rest, " ,Tt_"), &clock_s);
    time->has_clock = after_clock != NULL;
    time->day_first_s += clock_s;
    time->month_first_s += clock_s;
    if (!after_clock)
        return ends_here(rest);
    /* A time with seconds is followed by its zone, not by an interval's end. */
    if (!is_iso && after_clock - rest <= (long)strlen(" 00:00")
        && is_interval_end(after_clock, clock_s))
        return true;
    return ends_here(take_zone(after_clock, &time->offset_s));
}

static double offset_at(double time_s)
{
    time_t time = (time_t)time_s;
    struct tm local = {0};

    localtime_r(&time, &local);
    return (double)local.tm_gmtoff;
}

double rate_times_from_local(double wall_s, double previous_s)
{
    double early_s = wall_s - offset_at(wall_s - DAY_S);
    double late_s = wall_s - offset_at(wall_s + DAY_S);
    bool has_early, has_late;

    if (early_s == late_s)
        return early_s;
    has_early = early_s + offset_at(early_s) == wall_s;
    has_late = late_s + offset_at(late_s) == wall_s;
    if (has_early && !(has_late && early_s <= previous_s))
        return early_s;
    return has_late ? late_s : NAN;
}
