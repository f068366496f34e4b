/* Applies a file's lines to the configuration, and reports their mistakes. */
#include <ctype.h>
#include <ini.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/config/keys.h"
#include "common/config/text.h"
#include "jm/spelling.h"

#define FILE_BYTES_MAX ((size_t)1 << 20)
#define LINE_BYTES_MAX (PATH_MAX + 256)
#define NAME_BYTES_MAX 64
#define SPACES " \t\f\v"

struct parser {
    struct jm_config *config;
    struct jm_config_problems *problems;
    const char *path;
    const char *node;
    const char *rest; /* of the text */
    int line;
    const char *pending; /* a line for which inih has not yet called on_entry */
    const char
        *overflow; /* the end of that line, if inih's buffer is too small */
    int overflow_length;
    int heading_line; /* of the section, until that has been checked */
    size_t problems_seen;
    int lines_of_keys[JM_CONFIG_KEYS_MAX];
    bool needs_guard[JM_CONFIG_KEYS_MAX];
};

JM_PRINTF(3, 4)
static void complain(struct parser *parser, int line, const char *format, ...)
{
    struct jm_config_problems *problems = parser->problems;
    struct jm_error cause;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause.text, sizeof(cause.text), format, arguments);
    va_end(arguments);
    if (++parser->problems_seen <= JM_CONFIG_PROBLEMS_MAX)
        jm_fail(&problems->list[problems->count++], "%s:%d: %s", parser->path,
                line, cause.text);
    else
        jm_fail(&problems->list[JM_CONFIG_PROBLEMS_MAX - 1],
                "%s has %zu more mistakes: fix those above to see them",
                parser->path,
                parser->problems_seen - JM_CONFIG_PROBLEMS_MAX + 1);
}

/* `key` is the one that the line was probably meant for, or NULL. */
static void skip_line(struct parser *parser, const struct config_key *key,
                      const char *cause)
{
    const struct config_guard *guard = key ? config_key_guard(key) : NULL;

    if (guard)
        parser->needs_guard[key - config_keys] = true;
    complain(parser, parser->line, "%s%s%s", cause,
             guard ? "; until it is fixed, " : "", guard ? guard->effect : "");
}

/* NULL if none is close. */
static const struct config_key *likely_key(const char *name)
{
    const char *names[JM_CONFIG_KEYS_MAX] = {0};
    const struct config_key *key = config_keys;
    const char *nearest;

    for (; key->name; key++)
        names[key - config_keys] = key->name;
    nearest = jm_nearest(name, names, (size_t)(key - config_keys));
    for (key = config_keys; nearest && key->name != nearest;)
        key++;
    return nearest ? key : NULL;
}

static void refuse_key(struct parser *parser, const char *section,
                       const char *name)
{
    const struct config_key *likely = likely_key(name);
    const struct config_key *nearest = likely ? likely : config_keys;
    struct jm_error cause;

    for (const struct config_key *key = config_keys; !likely && key->name;
         key++)
        if (jm_edit_distance(name, key->name)
            < jm_edit_distance(name, nearest->name))
            nearest = key;
    jm_fail(&cause, "%s%s%s no key \"%s\": the nearest is [%s] %s",
            *section ? "[" : "there is", section, *section ? "] has" : "", name,
            nearest->section, nearest->name);
    skip_line(parser, likely, cause.text);
}

static void refuse_line(struct parser *parser, const char *line,
                        const char *cause)
{
    char name[NAME_BYTES_MAX];

    snprintf(name, sizeof(name), "%.*s", (int)strcspn(line, "=:\n" SPACES),
             line);
    skip_line(parser, likely_key(name), cause);
}

static const char *nearest_section(const char *section)
{
    const char *nearest = config_keys->section;

    for (const struct config_key *key = config_keys; key->name; key++)
        if (jm_edit_distance(section, key->section)
            < jm_edit_distance(section, nearest))
            nearest = key->section;
    return nearest;
}

/* Returns the section that was meant. NULL for one such as [old] or [node2],
 * whose keys may well not be meant for this node.
 */
static const char *check_section(struct parser *parser, const char *section)
{
    const char *nearest = *section ? nearest_section(section) : "";
    size_t distance = jm_edit_distance(section, nearest);
    bool is_typo = distance <= 2 && !strpbrk(section, "0123456789");

    if (distance > 0 && parser->heading_line)
        complain(parser, parser->heading_line,
                 "there is no section [%s]: the nearest is [%s]%s", section,
                 nearest,
                 is_typo ? ", which is assumed" : "; its keys are skipped");
    parser->heading_line = 0;
    return is_typo ? nearest : NULL;
}

static void set_key(struct parser *parser, const struct config_key *key,
                    const char *section, const char *value)
{
    int *earlier_line = &parser->lines_of_keys[key - config_keys];
    struct jm_error cause, error;

    if (config_key_set(key, parser->config, value, parser->node, &cause) < 0) {
        jm_fail(&error, "%s: %s", key->name, cause.text);
        skip_line(parser, key, error.text);
        return;
    }
    /* No two sections have a key of the same name, so the intent is clear. */
    if (strcmp(section, key->section) != 0)
        complain(parser, parser->line,
                 "%s is used, but belongs under the line [%s]", key->name,
                 key->section);
    if (*earlier_line)
        jm_fail(&parser->problems->remark, "line %d replaces the %s of line %d",
                parser->line, key->name, *earlier_line);
    *earlier_line = parser->line;
}

static int on_entry(void *context, const char *raw_section,
                    const char *raw_name, const char *raw_value)
{
    struct parser *parser = context;
    char heading[NAME_BYTES_MAX], name[NAME_BYTES_MAX];
    char whole[LINE_BYTES_MAX], value[LINE_BYTES_MAX];
    const struct config_key *key;
    const char *section;
    bool is_known;

    parser->pending = NULL;
    snprintf(whole, sizeof(whole), "%s%.*s", raw_value, parser->overflow_length,
             parser->overflow);
    config_text_unwrap(whole, value, sizeof(value));
    config_text_unwrap(raw_section, heading, sizeof(heading));
    config_text_unwrap(raw_name, name, sizeof(name));
    section = check_section(parser, heading);
    key = likely_key(name);
    is_known = key && strcasecmp(name, key->name) == 0;
    if (!section && key && config_key_guard(key))
        skip_line(parser, key, "this line is in no known section");
    else if (section && is_known)
        set_key(parser, key, section, value);
    else if (section)
        refuse_key(parser, section, name);
    return true;
}

/* Also leaves out the spaces before the comment. */
static size_t length_without_comment(const char *line, size_t length)
{
    for (size_t i = 1; i < length; i++)
        if (strchr("#;", line[i]) && isspace((unsigned char)line[i - 1]))
            length = i;
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    return length;
}

/* Copies as much as inih can take, and keeps the rest for on_entry(). Most
 * builds of inih take only 200 bytes, and a path may be longer.
 */
static void fill_buffer(struct parser *parser, const char *line, size_t length,
                        char *buffer, size_t size)
{
    /* With a full buffer, inih would read on to find the end of the line. */
    size_t fitting = MIN(length, size - 2);

    /* inih would strip spaces at the cut, which may be inside the value. */
    while (fitting < length && fitting > 0
           && isspace((unsigned char)line[fitting - 1]))
        fitting--;
    snprintf(buffer, size, "%.*s", (int)fitting, line);
    parser->overflow = line + fitting;
    parser->overflow_length = (int)(length - fitting);
}

/* The reader for ini_parse_stream(), which does the parsing. It counts lines,
 * and notices those for which inih did not call on_entry(), since inih reports
 * only its first bad line. It also hands over each heading or entry alone,
 * without indentation or comment. Otherwise inih would take an indented line
 * for a continuation, keep a '#' after a value, and drop what follows a
 * heading.
 */
static char *read_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    const char *start = parser->rest;
    size_t length, heading_length;

    if (parser->pending)
        refuse_line(parser, parser->pending,
                    "write the line as [section] or as key = value");
    parser->pending = NULL;
    if (!*start)
        return NULL;
    parser->line += *start == '\n';
    start += *start == '\n';
    start += strspn(start, SPACES);
    length = strcspn(start, "\n");
    heading_length = *start == '[' ? strcspn(start, "]\n") + 1 : 0;
    parser->rest = start + length;
    if (length == 0 || strchr("#;", *start)) {
        length = 0;
    } else if (length >= LINE_BYTES_MAX) {
        refuse_line(parser, start, "the line is longer than any path can be");
        length = 0;
    } else if (heading_length && start[heading_length - 1] == ']') {
        length = heading_length;
        parser->rest = start + length;
        parser->heading_line = parser->line;
    } else {
        parser->pending = start;
        length = length_without_comment(start, length);
    }
    fill_buffer(parser, start, length, buffer, (size_t)size);
    return buffer;
}

static void guard_key(struct jm_config *config, const struct config_key *key)
{
    const struct config_guard *guard = config_key_guard(key);
    double min_interval_s = config->min_interval_s;
    struct jm_error ignored;

    if (guard)
        config_key_set(key, config, guard->value, "", &ignored);
    config->min_interval_s = MAX(config->min_interval_s, min_interval_s);
}

void jm_config_defaults(struct jm_config *config)
{
    struct jm_error ignored;

    *config = (struct jm_config){0};
    config->rates = (struct jm_rates){
        .tariff.price_per_kwh = NAN, .pue = NAN, .co2_kg_per_kwh = NAN};
    for (size_t i = 0; i < JM_COUNT(config->thresholds); i++)
        config->thresholds[i] = NAN;
    for (const struct config_key *key = config_keys; key->name; key++)
        if (key->preset)
            config_key_set(key, config, key->preset, "", &ignored);
}

void jm_config_refuse(struct jm_config *config, const struct jm_error *cause,
                      struct jm_config_problems *problems)
{
    jm_config_defaults(config);
    for (const struct config_key *key = config_keys; key->name; key++)
        guard_key(config, key);
    *problems = (struct jm_config_problems){.count = 1};
    jm_fail(problems->list,
            "%s; until then, no key holds and users get only coarse samples "
            "and common events",
            cause->text);
}

int jm_config_load(struct jm_config *config, const char *path, const char *node,
                   struct jm_config_problems *problems)
{
    struct parser parser = {.config = config,
                            .problems = problems,
                            .path = *path ? path : JM_CONFIG_PATH,
                            .node = node,
                            .line = 1};
    struct jm_error error;
    char *text = config_text_read(parser.path, FILE_BYTES_MAX, &error);

    if (!text && errno != ENOENT) {
        jm_config_refuse(config, &error, problems);
        return -1;
    }
    jm_config_defaults(config);
    *problems = (struct jm_config_problems){0};
    if (!text && *path)
        jm_fail(&problems->list[problems->count++], "%s; the defaults hold",
                error.text);
    parser.rest = text ? text : "";
    ini_parse_stream(read_line, &parser, on_entry, &parser);
    free(text);
    for (const struct config_key *key = config_keys; key->name; key++)
        if (parser.needs_guard[key - config_keys])
            guard_key(config, key);
    return problems->count ? -1 : 0;
}
