#include "jm/config.h"

#include <ctype.h>
#include <ini.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "jm/spelling.h"

#define LINE_BYTES_MAX (PATH_MAX + 256)
#define WATTS_MAX 1e5
#define BANDWIDTH_MIN 1e8
#define BANDWIDTH_MAX 1e14

struct parser {
    struct jm_config *config;
    const char *node;
    FILE *file;
    int line;
    int problem_line; /* of the first problem, or 0 */
    struct jm_error problem;
};

struct key {
    const char *section;
    const char *name;
    int (*parse)(const struct parser *parser, const char *text, void *field,
                 struct jm_error *error);
    size_t offset;
    const char *preset;
};

static int parse_level(const struct parser *parser, const char *text,
                       void *field, struct jm_error *error)
{
    (void)parser;
    return jm_parse_level(text, field, error);
}

static int parse_duration(const struct parser *parser, const char *text,
                          void *field, struct jm_error *error)
{
    (void)parser;
    return jm_parse_duration(text, field, error);
}

/* In powers of 1024, as Slurm's sizes are. */
static int parse_size(const struct parser *parser, const char *text,
                      void *field, struct jm_error *error)
{
    static const char prefixes[] = "KMGT";
    char *unit;
    double bytes = strtod(text, &unit);
    const char *prefix;

    (void)parser;
    unit += strspn(unit, " \t");
    prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (!prefix || !(bytes > 0 && bytes < 1e6)
        || (unit[1] && strcasecmp(unit + 1, "B") != 0
            && strcasecmp(unit + 1, "iB") != 0))
        return jm_fail(error, "\"%s\" is not a size: write it as 256M or 2 GiB",
                       text);
    *(size_t *)field =
        (size_t)(bytes * (double)(UINT64_C(1024) << 10 * (prefix - prefixes)));
    return 0;
}

static int parse_folder(const struct parser *parser, const char *text,
                        void *field, struct jm_error *error)
{
    const struct jm_placeholder placeholders[] = {{'n', parser->node}, {0}};
    char path[PATH_MAX];

    if (text[0] != '/')
        return jm_fail(error, "\"%s\" is not an absolute path: begin it with /",
                       text);
    if (jm_expand_pattern(text, placeholders, path, sizeof(path), error) < 0)
        return -1;
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    snprintf(field, PATH_MAX, "%s", path);
    return 0;
}

/* Not looked up here: the commands may run where the user is unknown. */
static int parse_user(const struct parser *parser, const char *text,
                      void *field, struct jm_error *error)
{
    (void)parser;
    if (strlen(text) >= LOGIN_NAME_MAX || text[strcspn(text, " \t/:")])
        return jm_fail(error, "\"%.40s\" is not a user: give one name or uid",
                       text);
    snprintf(field, LOGIN_NAME_MAX, "%s", text);
    return 0;
}

static int parse_watts(const struct parser *parser, const char *text,
                       void *field, struct jm_error *error)
{
    static const struct {
        const char *name;
        double watts;
    } units[] = {{"", 1},           {"W", 1},    {"watt", 1},
                 {"watts", 1},      {"kW", 1e3}, {"kilowatt", 1e3},
                 {"kilowatts", 1e3}};
    char *unit;
    double number = strtod(text, &unit);

    (void)parser;
    unit += strspn(unit, " \t");
    for (size_t i = 0; i < JM_COUNT(units); i++) {
        double watts = number * units[i].watts;

        if (strcasecmp(unit, units[i].name) == 0 && watts > 0
            && watts <= WATTS_MAX) {
            *(double *)field = watts;
            return 0;
        }
    }
    return jm_fail(error,
                   "\"%s\" is not a node's power: write it as 180, 180 W or "
                   "1.2 kW, up to %g kW",
                   text, WATTS_MAX / 1e3);
}

static int parse_switch(const struct parser *parser, const char *text,
                        void *field, struct jm_error *error)
{
    static const char *const words[] = {"off",   "on",   "no", "yes",
                                        "false", "true", "0",  "1"};

    (void)parser;
    for (size_t i = 0; i < JM_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)field = i % 2;
            return 0;
        }
    }
    return jm_fail(error, "\"%s\" is neither on nor off", text);
}

static int parse_pmus(const struct parser *parser, const char *text,
                      void *field, struct jm_error *error)
{
    const size_t size = sizeof(parser->config->node_events);

    if (strlen(text) >= size || strpbrk(text, "/="))
        return jm_fail(error,
                       "\"%.40s\" is not a list of PMUs: write it as amd_l3, "
                       "uncore_cha_*, in under %zu bytes",
                       text, size);
    snprintf(field, size, "%s", text);
    return 0;
}

static int parse_bandwidth(const struct parser *parser, const char *text,
                           void *field, struct jm_error *error)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"", 1},         {"B", 1},       {"MB", 1e6},
                 {"GB", 1e9},     {"TB", 1e12},   {"MiB", 0x1p20},
                 {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    char *unit;
    double number = strtod(text, &unit);
    size_t length;

    (void)parser;
    unit += strspn(unit, " \t");
    length = strcspn(unit, "/");
    for (size_t i = 0; i < JM_COUNT(units); i++) {
        double bytes_per_s = number * units[i].bytes;

        if (strlen(units[i].name) == length
            && strncasecmp(unit, units[i].name, length) == 0
            && (!unit[length] || strcasecmp(unit + length, "/s") == 0)
            && bytes_per_s >= BANDWIDTH_MIN && bytes_per_s <= BANDWIDTH_MAX) {
            *(double *)field = bytes_per_s;
            return 0;
        }
    }
    return jm_fail(error,
                   "\"%s\" is not a socket's bandwidth: write it with its "
                   "unit, as 190 GB/s",
                   text);
}

static int parse_tariff(const struct parser *parser, const char *text,
                        void *field, struct jm_error *error)
{
    (void)parser;
    return jm_parse_tariff(text, field, error);
}

static int parse_currency(const struct parser *parser, const char *text,
                          void *field, struct jm_error *error)
{
    (void)parser;
    return jm_parse_currency(text, field, error);
}

static int parse_pue(const struct parser *parser, const char *text, void *field,
                     struct jm_error *error)
{
    (void)parser;
    return jm_parse_pue(text, field, error);
}

static int parse_grid_intensity(const struct parser *parser, const char *text,
                                void *field, struct jm_error *error)
{
    (void)parser;
    return jm_parse_grid_intensity(text, field, error);
}

static int parse_share(const struct parser *parser, const char *text,
                       void *field, struct jm_error *error)
{
    (void)parser;
    return jm_parse_percent(text, field, error);
}

#define THRESHOLD(name) offsetof(struct jm_config, findings.name)
#define FIELD(name) offsetof(struct jm_config, name)

static const struct key keys[] = {
    {"collect", "default", parse_level, FIELD(default_level), "off"},
    {"collect", "min_interval", parse_duration, FIELD(min_interval_s), "100ms"},
    {"collect", "spool", parse_folder, FIELD(spool), "/var/spool/joulemark"},
    {"collect", "spool_limit", parse_size, FIELD(spool_limit_bytes), "256M"},
    {"collect", "sysroot", parse_folder, FIELD(sysroot), "/"},
    {"collect", "resctrl", parse_switch, FIELD(resctrl), "off"},
    {"collect", "raw_events", parse_switch, FIELD(raw_events), "on"},
    {"collect", "node_events", parse_pmus, FIELD(node_events), NULL},
    {"node", "peak_bandwidth", parse_bandwidth,
     FIELD(peak_bandwidth_bytes_per_s), NULL},
    {"node", "idle_watts", parse_watts, FIELD(idle_watts), NULL},
    {"node", "full_watts", parse_watts, FIELD(full_watts), NULL},
    {"site", "tariff", parse_tariff, FIELD(rates.tariff), NULL},
    {"site", "currency", parse_currency, FIELD(rates.tariff), NULL},
    {"site", "pue", parse_pue, FIELD(rates.pue), NULL},
    {"site", "grid_intensity", parse_grid_intensity,
     FIELD(rates.co2_kg_per_kwh), NULL},
    {"site", "archive", parse_folder, FIELD(archive), NULL},
    {"site", "archive_user", parse_user, FIELD(archive_user), NULL},
    {"findings", "min_loss", parse_duration, THRESHOLD(min_loss_s), "150ms"},
    {"findings", "min_run", parse_duration, THRESHOLD(min_run_s), "20s"},
    {"findings", "hang_wait", parse_duration, THRESHOLD(hang_wait_s), "1s"},
    {"findings", "straggler", parse_share, THRESHOLD(straggler_share), "20%"},
    {"findings", "slow_node", parse_share, THRESHOLD(slow_node_share), "15%"},
    {"findings", "bandwidth", parse_share, THRESHOLD(bandwidth_share), "70%"},
    {"findings", "idle", parse_share, THRESHOLD(idle_share), "60%"},
    {"findings", "mpi", parse_share, THRESHOLD(mpi_share), "30%"},
    {"findings", "tiny_messages", parse_share, THRESHOLD(tiny_messages_share),
     "80%"},
    {"findings", "memory", parse_share, THRESHOLD(memory_share), "90%"},
    {"findings", "memory_growth", parse_share, THRESHOLD(memory_growth_share),
     "25%"},
};

static int refuse_key(const char *section, const char *name,
                      struct jm_error *error)
{
    const struct key *nearest = keys;

    for (const struct key *key = keys; key < keys + JM_COUNT(keys); key++)
        if (jm_edit_distance(name, key->name)
            < jm_edit_distance(name, nearest->name))
            nearest = key;
    return jm_fail(error, "[%s] has no key \"%s\": the nearest is [%s] %s",
                   section, name, nearest->section, nearest->name);
}

/* Copies text without the spaces or the quotes around it. */
static void unwrap(const char *text, char *result, size_t size)
{
    size_t length;

    text += strspn(text, " \t");
    length = strlen(text);
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    snprintf(result, size, "%.*s", (int)length, text);
}

static int set_key(const struct parser *parser, const char *section,
                   const char *name, const char *value, struct jm_error *error)
{
    struct jm_error cause;

    for (const struct key *key = keys; key < keys + JM_COUNT(keys); key++) {
        if (strcasecmp(section, key->section) != 0
            || strcasecmp(name, key->name) != 0)
            continue;
        if (key->parse(parser, value, (char *)parser->config + key->offset,
                       &cause)
            < 0)
            return jm_fail(error, "%s: %s", key->name, cause.text);
        return 0;
    }
    return refuse_key(section, name, error);
}

static int on_entry(void *context, const char *raw_section, const char *name,
                    const char *raw_value)
{
    struct parser *parser = context;
    char section[64];
    char value[LINE_BYTES_MAX];
    struct jm_error error;

    unwrap(raw_section, section, sizeof(section));
    unwrap(raw_value, value, sizeof(value));
    if (set_key(parser, section, name, value, &error) == 0)
        return true;
    if (!parser->problem_line) {
        parser->problem_line = parser->line;
        parser->problem = error;
    }
    return false;
}

/* inih does not tell its handler the line. */
static char *read_line(char *line, int size, void *context)
{
    struct parser *parser = context;

    parser->line++;
    return fgets(line, size, parser->file);
}

void jm_config_defaults(struct jm_config *config)
{
    struct parser parser = {.config = config, .node = ""};

    *config = (struct jm_config){0};
    config->rates = (struct jm_rates){{NAN, ""}, NAN, NAN};
    for (const struct key *key = keys; key < keys + JM_COUNT(keys); key++)
        if (key->preset)
            key->parse(&parser, key->preset, (char *)config + key->offset,
                       &parser.problem);
}

int jm_config_load(struct jm_config *config, const char *path, const char *node,
                   struct jm_error *error)
{
    static char comment_marks[] = ";#";
    struct parser parser = {.config = config, .node = node};
    const char *file_path = *path ? path : JM_CONFIG_PATH;
    int bad_line;

    jm_config_defaults(config);
    parser.file = fopen(file_path, "re");
    if (!parser.file && errno == ENOENT && !*path)
        return 0;
    if (!parser.file)
        return jm_fail(error, "cannot read %s: %s", file_path, strerror(errno));
    ini_allow_multiline = false;
    ini_inline_comment_prefixes = comment_marks;
    ini_max_line = LINE_BYTES_MAX;
    bad_line = ini_parse_stream(read_line, &parser, on_entry, &parser);
    fclose(parser.file);
    if (bad_line == 0)
        return 0;
    return jm_fail(error, "%s:%d: %s", file_path, bad_line,
                   bad_line == parser.problem_line
                       ? parser.problem.text
                       : "write the line as [section] or as key = value");
}
