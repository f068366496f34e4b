#include "jm/options.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define HANG_MIN_S 1
#define SAMPLE_MAX_HZ 2000
#define INTERVAL_MIN_S 0.001
#define INTERVAL_MAX_S 86400.0

/* Whether `text`, without its surrounding spaces, is one of the words. */
static bool is_one_of(const char *text, const char *words)
{
    size_t length;

    text += strspn(text, SPACES);
    length = strcspn(text, SPACES);
    if (text[length + strspn(text + length, SPACES)])
        return false;
    while (*words) {
        size_t word_length = strcspn(words, " ");

        if (word_length == length && strncasecmp(text, words, length) == 0)
            return true;
        words += word_length + (words[word_length] == ' ');
    }
    return false;
}

int jm_parse_level(const char *text, enum jm_level *level,
                   struct jm_error *error)
{
    if (is_one_of(text, "on yes true 1"))
        *level = JM_LEVEL_ON;
    else if (is_one_of(text, "energy"))
        *level = JM_LEVEL_ENERGY;
    else if (is_one_of(text, "off no false 0"))
        *level = JM_LEVEL_OFF;
    else
        return jm_fail(error, "\"%s\" is not a level: use on, energy or off",
                       text);
    return 0;
}

static double seconds_per_unit(const char *unit)
{
    if (!unit[strspn(unit, SPACES)]
        || is_one_of(unit, "s sec secs second seconds"))
        return 1;
    if (is_one_of(unit, "ms msec millisecond milliseconds"))
        return 1e-3;
    if (is_one_of(unit, "m min mins minute minutes"))
        return 60;
    if (is_one_of(unit, "h hour hours"))
        return 3600;
    return NAN;
}

int jm_parse_duration(const char *text, double *seconds, struct jm_error *error)
{
    const char *number = text + strspn(text, SPACES);
    char *unit;
    double value = strtod(number, &unit);

    value *= seconds_per_unit(unit);
    if (unit == number || !isfinite(value) || value < 0
        || strpbrk(number, "xX"))
        return jm_fail(
            error, "\"%s\" is not a time: write it as 0.5, 500ms, 2s or 1min",
            text);
    *seconds = value;
    return 0;
}

int jm_parse_percent(const char *text, double *share, struct jm_error *error)
{
    char *sign;
    double percent = strtod(text, &sign);

    if (sign == text || !isfinite(percent) || percent < 0 || strpbrk(text, "xX")
        || !is_one_of(sign, "%"))
        return jm_fail(error,
                       "\"%s\" is not a percentage: write it as 5%% or 2.5%%",
                       text);
    *share = percent / 100;
    return 0;
}

int jm_next_event(const char **list, char name[JM_EVENT_BYTES_MAX],
                  struct jm_error *error)
{
    const char *start = *list + strspn(*list, "," SPACES);
    const char *end = start;
    bool in_terms = false;
    size_t length = 0;

    for (; *end && (in_terms || !strchr("," SPACES, *end)); end++) {
        if (strchr(SPACES, *end))
            continue;
        if (!isalnum((unsigned char)*end) && !strchr("_-.:=/,", *end))
            return jm_fail(error,
                           "an event's name cannot hold the character 0x%02x: "
                           "separate names with commas",
                           (unsigned char)*end);
        if (length == JM_EVENT_BYTES_MAX - 1)
            return jm_fail(error, "\"%.20s...\" is longer than %d characters",
                           start, JM_EVENT_BYTES_MAX - 1);
        in_terms ^= *end == '/';
        name[length++] = *end;
    }
    name[length] = '\0';
    if (in_terms)
        return jm_fail(error,
                       "\"%s\" lacks its closing slash: write it as "
                       "pmu/term=value/",
                       name);
    *list = end;
    return length > 0;
}

static int append(char *result, size_t size, size_t *length, char character,
                  struct jm_error *error)
{
    if (*length + 1 >= size)
        return jm_fail(error, "the path is longer than %zu bytes", size - 1);
    result[(*length)++] = character;
    result[*length] = '\0';
    return 0;
}

static int refuse_placeholder(char letter,
                              const struct jm_placeholder *placeholders,
                              struct jm_error *error)
{
    char known[64] = "";
    size_t length = 0;

    for (; placeholders->letter && length + 4 < sizeof(known); placeholders++)
        length += (size_t)snprintf(known + length, sizeof(known) - length,
                                   "%%%c ", placeholders->letter);
    return jm_fail(error,
                   "\"%%%.1s\" stands for nothing: use %sor %%%% for a percent "
                   "sign",
                   &letter, known);
}

int jm_expand_pattern(const char *pattern,
                      const struct jm_placeholder *placeholders, char *result,
                      size_t size, struct jm_error *error)
{
    size_t length = 0;

    result[0] = '\0';
    for (const char *next = pattern; *next; next++) {
        const struct jm_placeholder *match = placeholders;
        size_t width;

        if (*next != '%' || *++next == '%') {
            if (append(result, size, &length, *next, error) < 0)
                return -1;
            continue;
        }
        width = isdigit((unsigned char)*next) ? strtoul(next, NULL, 10) : 0;
        next += strspn(next, DIGITS);
        while (match->letter && match->letter != *next)
            match++;
        if (!match->letter)
            return refuse_placeholder(*next, placeholders, error);
        if (match->text[strspn(match->text, DIGITS)])
            width = 0;
        for (; width > strlen(match->text); width--)
            if (append(result, size, &length, '0', error) < 0)
                return -1;
        for (const char *text = match->text; *text; text++)
            if (append(result, size, &length,
                       (char)(*text == '/' ? '_' : *text), error)
                < 0)
                return -1;
    }
    return 0;
}

static int set_output(struct jm_options *options, const char *value,
                      struct jm_error *error)
{
    static const struct jm_placeholder placeholders[] = {
        {'j', ""}, {'x', ""}, {'u', ""}, {'A', ""}, {'a', ""}, {0, NULL},
    };
    char path[PATH_MAX];

    if (!*value)
        return jm_fail(error, "the path is empty: name a file or a directory");
    if (strlen(value) >= sizeof(options->output))
        return jm_fail(error, "the path is longer than %zu bytes",
                       sizeof(options->output) - 1);
    if (jm_expand_pattern(value, placeholders, path, sizeof(path), error) < 0)
        return -1;
    snprintf(options->output, sizeof(options->output), "%s", value);
    return 0;
}

static int set_interval(struct jm_options *options, const char *value,
                        struct jm_error *error)
{
    double interval_s = 0;

    if (jm_parse_duration(value, &interval_s, error) < 0)
        return -1;
    if (interval_s < INTERVAL_MIN_S || interval_s > INTERVAL_MAX_S)
        return jm_fail(error, "\"%s\" is out of range: use 1ms to 24h", value);
    options->interval_s = interval_s;
    return 0;
}

static int set_events(struct jm_options *options, const char *value,
                      struct jm_error *error)
{
    char name[JM_EVENT_BYTES_MAX];
    const char *rest = value;
    int count = 0;
    int found;

    if (strlen(value) >= sizeof(options->events))
        return jm_fail(error, "the list is longer than %zu characters",
                       sizeof(options->events) - 1);
    while ((found = jm_next_event(&rest, name, error)) > 0) {
        if (strcasecmp(name, JM_EVENTS_NONE) == 0)
            value = JM_EVENTS_NONE;
        count++;
    }
    if (found < 0)
        return -1;
    if (count > 1 && strcmp(value, JM_EVENTS_NONE) == 0)
        return jm_fail(error, "the list has both none and events: give one or "
                              "the other");
    if (count < 1 || count > JM_EVENTS_MAX)
        return jm_fail(error, "the list has %d events: name 1 to %d", count,
                       JM_EVENTS_MAX);
    snprintf(options->events, sizeof(options->events), "%s", value);
    return 0;
}

static int set_scope(struct jm_options *options, const char *value,
                     struct jm_error *error)
{
    if (is_one_of(value, "task tasks"))
        options->scope = JM_SCOPE_TASK;
    else if (is_one_of(value, "cpu cpus"))
        options->scope = JM_SCOPE_CPU;
    else
        return jm_fail(error, "\"%s\" is not a scope: use task or cpu", value);
    return 0;
}

static int set_sample(struct jm_options *options, const char *value,
                      struct jm_error *error)
{
    char *unit;
    double rate_hz = strtod(value, &unit);

    if (is_one_of(value, "off no none false 0")) {
        options->sample_hz = JM_SAMPLE_OFF;
        return 0;
    }
    if (is_one_of(value, "on yes true")) {
        options->sample_hz = 0;
        return 0;
    }
    if (is_one_of(unit, "k khz"))
        rate_hz *= 1000;
    else if (unit[strspn(unit, SPACES)] && !is_one_of(unit, "hz"))
        rate_hz = NAN;
    if (!(rate_hz >= 1 && rate_hz <= SAMPLE_MAX_HZ) || strpbrk(value, "xX"))
        return jm_fail(error,
                       "\"%s\" is not a rate: use 1 to %d samples a second, or "
                       "off",
                       value, SAMPLE_MAX_HZ);
    options->sample_hz = (int32_t)(rate_hz + 0.5);
    return 0;
}

static int set_hang(struct jm_options *options, const char *value,
                    struct jm_error *error)
{
    double hang_s = 0;

    if (is_one_of(value, "off no never")) {
        options->hang_s = 0;
        return 0;
    }
    if (jm_parse_duration(value, &hang_s, error) < 0)
        return -1;
    if (hang_s < HANG_MIN_S)
        return jm_fail(error, "\"%s\" is too short: use at least %ds, or off",
                       value, HANG_MIN_S);
    options->hang_s = hang_s;
    return 0;
}

int jm_options_set(struct jm_options *options, enum jm_option option,
                   const char *value, struct jm_error *error)
{
    const char *text = value ? value : "";

    if (options->level == JM_LEVEL_UNSET)
        options->level = JM_LEVEL_ON;
    switch (option) {
    case JM_OPTION_OUTPUT:
        return set_output(options, text, error);
    case JM_OPTION_INTERVAL:
        return set_interval(options, text, error);
    case JM_OPTION_EVENTS:
        return set_events(options, text, error);
    case JM_OPTION_SCOPE:
        return set_scope(options, text, error);
    case JM_OPTION_SAMPLE:
        return set_sample(options, text, error);
    case JM_OPTION_HANG:
        return set_hang(options, text, error);
    case JM_OPTION_LEVEL:
        break;
    }
    /* Slurm passes a flag without a value on to the nodes as "(null)". */
    if (!*text || strcmp(text, "(null)") == 0)
        text = "on";
    return jm_parse_level(text, &options->level, error);
}
