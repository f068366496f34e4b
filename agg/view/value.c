#include "agg/view/value.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#define MINUTE_S 60
#define HOUR_S 3600
#define DAY_S 86400
#define PLAIN_NUMBER_MAX 1e18
#define TIME_MAX_S 1e11

struct scale {
    double step;
    double smallest; /* the first unit, in base units */
    const char *units[8];
};

static const struct scale plain = {1, 1, {""}};
static const struct scale seconds = {1000, 1e-9, {" ns", " us", " ms", " s"}};
static const struct scale bytes = {
    1024, 1, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}};
static const struct scale bytes_per_s = {
    1000, 1, {" B/s", " kB/s", " MB/s", " GB/s", " TB/s", " PB/s"}};
static const struct scale joules = {
    1000, 1, {" J", " kJ", " MJ", " GJ", " TJ"}};
static const struct scale watts = {1000, 1, {" W", " kW", " MW"}};
static const struct scale hertz = {1000, 1, {" Hz", " kHz", " MHz", " GHz"}};
static const struct scale flops_per_s = {
    1000, 1, {" FLOP/s", " kFLOP/s", " MFLOP/s", " GFLOP/s", " TFLOP/s"}};

/* Three significant digits, in the largest unit that keeps them above 1. */
static void format_scaled(char *text, size_t size, double number,
                          const struct scale *scale)
{
    const char *const *unit = scale->units;
    double magnitude;

    number /= scale->smallest;
    for (; fabs(number) >= 999.5 && unit[1]; unit++)
        number /= scale->step;
    magnitude = fabs(number);
    if (magnitude < 0.1 || magnitude > PLAIN_NUMBER_MAX) {
        snprintf(text, size, "%.3g%s", number, *unit);
        return;
    }
    if (magnitude >= 99.95 || (scale == &bytes && unit == bytes.units))
        snprintf(text, size, "%lld%s", llrint(number), *unit);
    else
        snprintf(text, size, "%.*f%s", magnitude >= 9.995 ? 1 : 2, number,
                 *unit);
}

static void format_duration(char *text, size_t size, double duration_s)
{
    long whole_s;

    if (duration_s == 0) {
        snprintf(text, size, "0 s");
        return;
    }
    if (duration_s < 2 * MINUTE_S || duration_s > TIME_MAX_S) {
        format_scaled(text, size, duration_s, &seconds);
        return;
    }
    whole_s = lround(duration_s);
    if (whole_s < HOUR_S)
        snprintf(text, size, "%ldm%02lds", whole_s / MINUTE_S,
                 whole_s % MINUTE_S);
    else if (whole_s < DAY_S)
        snprintf(text, size, "%ldh%02ldm", whole_s / HOUR_S,
                 whole_s % HOUR_S / MINUTE_S);
    else
        snprintf(text, size, "%ldd%02ldh", whole_s / DAY_S,
                 whole_s % DAY_S / HOUR_S);
}

/* Local time, as Slurm writes it. */
static void format_time(char *text, size_t size, double time_s)
{
    time_t whole_s = fabs(time_s) < TIME_MAX_S ? (time_t)time_s : -1;
    struct tm parts;

    if (whole_s < 0 || !localtime_r(&whole_s, &parts)
        || !strftime(text, size, "%Y-%m-%dT%H:%M:%S", &parts))
        snprintf(text, size, "%g", time_s);
}

static void format_number(char *text, size_t size, enum jm_kind kind,
                          double number)
{
    switch (kind) {
    case JM_KIND_FLAG:
        snprintf(text, size, "%s", number != 0 ? "yes" : "no");
        break;
    case JM_KIND_TEXT:
    case JM_KIND_INTEGER:
        if (fabs(number) < PLAIN_NUMBER_MAX)
            snprintf(text, size, "%lld", llround(number));
        else
            snprintf(text, size, "%.18g", number);
        break;
    case JM_KIND_NUMBER:
        format_scaled(text, size, number, &plain);
        break;
    case JM_KIND_SHARE:
        snprintf(text, size, fabs(number) < 0.0995 ? "%.1f%%" : "%.0f%%",
                 100 * number);
        break;
    case JM_KIND_CHANGE:
        snprintf(text, size, fabs(number) < 0.0995 ? "%+.1f%%" : "%+.0f%%",
                 100 * number);
        break;
    case JM_KIND_SECONDS:
        format_duration(text, size, number);
        break;
    case JM_KIND_TIME:
        format_time(text, size, number);
        break;
    case JM_KIND_BYTES:
        format_scaled(text, size, number, &bytes);
        break;
    case JM_KIND_BYTES_PER_S:
        format_scaled(text, size, number, &bytes_per_s);
        break;
    case JM_KIND_JOULES:
        format_scaled(text, size, number, &joules);
        break;
    case JM_KIND_WATTS:
        format_scaled(text, size, number, &watts);
        break;
    case JM_KIND_HERTZ:
        format_scaled(text, size, number, &hertz);
        break;
    case JM_KIND_FLOPS_PER_S:
        format_scaled(text, size, number, &flops_per_s);
        break;
    }
}

struct jm_formatted jm_value_format(enum jm_kind kind, struct jm_value value)
{
    struct jm_formatted formatted = {"~"};
    size_t mark_bytes = value.estimated ? 1 : 0;

    if (!isfinite(value.number))
        return (struct jm_formatted){"-"};
    format_number(formatted.text + mark_bytes,
                  sizeof(formatted.text) - mark_bytes, kind, value.number);
    return formatted;
}

const char *jm_kind_unit_suffix(enum jm_kind kind)
{
    switch (kind) {
    case JM_KIND_SECONDS:
    case JM_KIND_TIME:
        return "_s";
    case JM_KIND_BYTES:
        return "_bytes";
    case JM_KIND_BYTES_PER_S:
        return "_bytes_per_s";
    case JM_KIND_CHANGE:
        return "_change";
    case JM_KIND_JOULES:
        return "_j";
    case JM_KIND_WATTS:
        return "_w";
    case JM_KIND_HERTZ:
        return "_hz";
    case JM_KIND_FLOPS_PER_S:
        return "_per_s";
    default:
        return "";
    }
}

bool jm_kind_is_whole(enum jm_kind kind, double number)
{
    return (kind == JM_KIND_INTEGER || kind == JM_KIND_BYTES)
           && fabs(number) < 0x1p63;
}
