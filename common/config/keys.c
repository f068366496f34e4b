#include "common/config/keys.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "jm/spelling.h"

#define WATTS_MAX 1e5
#define BANDWIDTH_MIN 1e8
#define BANDWIDTH_MAX 1e14
#define FLOPS_MIN 1e9
#define FLOPS_MAX 1e15

static const char *const switch_words[] = {"off",   "on",   "no", "yes",
                                           "false", "true", "0",  "1"};

static int suggest(const char *text, const char *const *words, size_t count,
                   struct jm_error *error)
{
    const char *nearest = *text ? jm_nearest(text, words, count) : NULL;
    struct jm_error cause = *error;

    return nearest
               ? jm_fail(error, "%s (did you mean %s?)", cause.text, nearest)
               : -1;
}

static int parse_level(const char *text, const char *node, void *field,
                       struct jm_error *error)
{
    static const char *const words[] = {"off", "on",    "energy",
                                        "yes", "false", "true"};

    (void)node;
    if (jm_parse_level(text, field, error) < 0)
        return suggest(text, words, JM_COUNT(words), error);
    return 0;
}

static int parse_duration(const char *text, const char *node, void *field,
                          struct jm_error *error)
{
    (void)node;
    return jm_parse_duration(text, field, error);
}

/* In powers of 1024, as Slurm's sizes are. */
static int parse_size(const char *text, const char *node, void *field,
                      struct jm_error *error)
{
    static const char prefixes[] = "KMGT";
    char *unit;
    double bytes = strtod(text, &unit);
    const char *prefix;

    (void)node;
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

static int parse_directory(const char *text, const char *node, void *field,
                           struct jm_error *error)
{
    const struct jm_placeholder placeholders[] = {{'n', node}, {0}};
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
static int parse_user(const char *text, const char *node, void *field,
                      struct jm_error *error)
{
    (void)node;
    if (strlen(text) >= LOGIN_NAME_MAX || text[strcspn(text, " \t/:")])
        return jm_fail(error, "\"%.40s\" is not a user: give one name or uid",
                       text);
    snprintf(field, LOGIN_NAME_MAX, "%s", text);
    return 0;
}

static int parse_watts(const char *text, const char *node, void *field,
                       struct jm_error *error)
{
    static const struct {
        const char *name;
        double watts;
    } units[] = {{"", 1},           {"W", 1},    {"watt", 1},
                 {"watts", 1},      {"kW", 1e3}, {"kilowatt", 1e3},
                 {"kilowatts", 1e3}};
    char *unit;
    double number = strtod(text, &unit);

    (void)node;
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

static int parse_switch(const char *text, const char *node, void *field,
                        struct jm_error *error)
{
    (void)node;
    for (size_t i = 0; i < JM_COUNT(switch_words); i++) {
        if (strcasecmp(text, switch_words[i]) == 0) {
            *(bool *)field = i % 2;
            return 0;
        }
    }
    jm_fail(error, "\"%.40s\" is neither on nor off", text);
    return suggest(text, switch_words, JM_COUNT(switch_words), error);
}

static int parse_pmus(const char *text, const char *node, void *field,
                      struct jm_error *error)
{
    const size_t size = JM_NODE_EVENTS_BYTES_MAX;

    (void)node;
    if (strlen(text) >= size || strpbrk(text, "/="))
        return jm_fail(error,
                       "\"%.40s\" is not a list of PMUs: write it as amd_l3, "
                       "uncore_cha_*, in under %zu bytes",
                       text, size);
    snprintf(field, size, "%s", text);
    return 0;
}

static int parse_meters(const char *text, const char *node, void *field,
                        struct jm_error *error)
{
    static const char *const names[JM_SOURCE_COUNT] = {
        [JM_SOURCE_CRAY] = "cray",           [JM_SOURCE_COMMAND] = "command",
        [JM_SOURCE_IPMI] = "ipmi",           [JM_SOURCE_PERF] = "perf",
        [JM_SOURCE_POWERCAP] = "powercap",   [JM_SOURCE_HWMON] = "hwmon",
        [JM_SOURCE_NVML] = "nvml",           [JM_SOURCE_AMDGPU] = "amdgpu",
        [JM_SOURCE_INTEL_GPU] = "intel_gpu", [JM_SOURCE_DRAM] = "dram"};
    static const char separators[] = ", \t";
    int places[JM_SOURCE_COUNT] = {0}, preferred_count = 0;

    (void)node;
    while (*(text += strspn(text, separators))) {
        bool is_off = *text == '-';
        size_t source = 0, length;
        char name[40];

        text += is_off + strspn(text + is_off, " \t");
        length = strcspn(text, separators);
        snprintf(name, sizeof(name), "%.*s", (int)length, text);
        text += length;
        while (source < JM_SOURCE_COUNT && strcasecmp(name, names[source]) != 0)
            source++;
        if (source == JM_SOURCE_COUNT) {
            jm_fail(error, "\"%s\" is not a source: see joulemark.conf(5)",
                    name);
            return suggest(name, names, JM_COUNT(names), error);
        }
        if (places[source])
            return jm_fail(error, "\"%s\" is named twice: name it once", name);
        places[source] = is_off ? JM_SOURCE_OFF : ++preferred_count;
    }
    memcpy(field, places, sizeof(places));
    return 0;
}

static int parse_bandwidth(const char *text, const char *node, void *field,
                           struct jm_error *error)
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

    (void)node;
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

static int parse_flops(const char *text, const char *node, void *field,
                       struct jm_error *error)
{
    static const char prefixes[] = "MGT";
    static const double sizes[] = {1e6, 1e9, 1e12};
    static const char *const units[] = {"",      "F",      "F/s",    "FLOP",
                                        "FLOPS", "FLOP/s", "FLOPS/s"};
    char *unit;
    double flops_per_s = strtod(text, &unit);
    const char *prefix;

    (void)node;
    unit += strspn(unit, " \t");
    prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        flops_per_s *= sizes[prefix - prefixes];
        unit++;
    }
    for (size_t i = 0; i < JM_COUNT(units); i++) {
        if (strcasecmp(unit, units[i]) == 0 && flops_per_s >= FLOPS_MIN
            && flops_per_s <= FLOPS_MAX) {
            *(double *)field = flops_per_s;
            return 0;
        }
    }
    return jm_fail(error,
                   "\"%s\" is not a socket's FLOP rate: write it with its "
                   "unit, as 2.5 TFLOP/s",
                   text);
}

static int parse_tariff(const char *text, const char *node, void *field,
                        struct jm_error *error)
{
    (void)node;
    return jm_parse_tariff(text, field, error);
}

static int parse_currency(const char *text, const char *node, void *field,
                          struct jm_error *error)
{
    (void)node;
    return jm_parse_currency(text, field, error);
}

static int parse_pue(const char *text, const char *node, void *field,
                     struct jm_error *error)
{
    (void)node;
    return jm_parse_pue(text, field, error);
}

static int parse_grid_intensity(const char *text, const char *node, void *field,
                                struct jm_error *error)
{
    (void)node;
    return jm_parse_grid_intensity(text, field, error);
}

static int parse_charge(const char *text, const char *node, void *field,
                        struct jm_error *error)
{
    static const char *const words[] = {"node", "share"};

    (void)node;
    for (size_t i = 0; i < JM_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)field = i;
            return 0;
        }
    }
    jm_fail(error, "\"%.40s\" is neither node nor share", text);
    return suggest(text, words, JM_COUNT(words), error);
}

static int parse_cpus(const char *text, const char *node, void *field,
                      struct jm_error *error)
{
    char *end;
    long count = strtol(text, &end, 10);

    (void)node;
    if (*end || count < 1 || count > UINT16_MAX)
        return jm_fail(error, "\"%.40s\" is not a number of CPUs", text);
    *(unsigned *)field = (unsigned)count;
    return 0;
}

static int parse_share(const char *text, const char *node, void *field,
                       struct jm_error *error)
{
    (void)node;
    return jm_parse_percent(text, field, error);
}

#define FIELD(name) offsetof(struct jm_config, name)

const struct config_key config_keys[] = {
    {"collect", "default", parse_level, FIELD(default_level), "off"},
    {"collect", "default_report", parse_switch, FIELD(default_report), "on"},
    {"collect", "min_interval", parse_duration, FIELD(min_interval_s), "100ms"},
    {"collect", "spool", parse_directory, FIELD(spool), "/var/spool/joulemark"},
    {"collect", "spool_limit", parse_size, FIELD(spool_limit_bytes), "256M"},
    {"collect", "sysroot", parse_directory, FIELD(sysroot), "/"},
    {"collect", "resctrl", parse_switch, FIELD(resctrl), "off"},
    {"collect", "raw_events", parse_switch, FIELD(raw_events), "on"},
    {"collect", "node_events", parse_pmus, FIELD(node_events), NULL},
    {"collect", "meters", parse_meters, FIELD(meter_places), NULL},
    {"node", "peak_bandwidth", parse_bandwidth,
     FIELD(peak_bandwidth_bytes_per_s), NULL},
    {"node", "peak_flops", parse_flops, FIELD(peak_flops_per_s), NULL},
    {"node", "idle_watts", parse_watts, FIELD(idle_watts), NULL},
    {"node", "full_watts", parse_watts, FIELD(full_watts), NULL},
    {"node", "power_command", parse_directory, FIELD(power_command), NULL},
    {"node", "cpus", parse_cpus, FIELD(slurm_cpus), NULL},
    {"site", "charge", parse_charge, FIELD(charges_share), "node"},
    {"site", "tariff", parse_tariff, FIELD(rates.tariff), NULL},
    {"site", "currency", parse_currency, FIELD(rates.tariff), NULL},
    {"site", "pue", parse_pue, FIELD(rates.pue), NULL},
    {"site", "grid_intensity", parse_grid_intensity,
     FIELD(rates.co2_kg_per_kwh), NULL},
    {"site", "tariff_file", parse_directory, FIELD(rates.tariff_file), NULL},
    {"site", "grid_intensity_file", parse_directory,
     FIELD(rates.grid_intensity_file), NULL},
    {"site", "archive", parse_directory, FIELD(archive), NULL},
    {"site", "archive_user", parse_user, FIELD(archive_user), NULL},
    {"findings", "min_loss", parse_duration, FIELD(min_loss_s), "150ms"},
    {"findings", "min_run", parse_duration, FIELD(min_run_s), "20s"},
    /* The defaults of these are with their rules, in agg/findings. */
    {"findings", "hang_wait", parse_duration, FIELD(thresholds), NULL},
    {"findings", "straggler", parse_share, FIELD(thresholds), NULL},
    {"findings", "slow_node", parse_share, FIELD(thresholds), NULL},
    {"findings", "bandwidth", parse_share, FIELD(thresholds), NULL},
    {"findings", "idle", parse_share, FIELD(thresholds), NULL},
    {"findings", "mpi", parse_share, FIELD(thresholds), NULL},
    {"findings", "tiny_messages", parse_share, FIELD(thresholds), NULL},
    {"findings", "memory", parse_share, FIELD(thresholds), NULL},
    {"findings", "memory_growth", parse_share, FIELD(thresholds), NULL},
    {"findings", "cpu_starved", parse_share, FIELD(thresholds), NULL},
    {"findings", "oversized", parse_share, FIELD(thresholds), NULL},
    {"findings", "time_limit", parse_share, FIELD(thresholds), NULL},
    {0},
};

static_assert(JM_COUNT(config_keys) <= JM_CONFIG_KEYS_MAX, "too many keys");

int config_key_set(const struct config_key *key, struct jm_config *config,
                   const char *text, const char *node, struct jm_error *error)
{
    void *field = (char *)config + key->offset;

    if (field == config->thresholds)
        field = &config->thresholds[key - config_keys];
    return key->parse(text, node, field, error);
}

double jm_config_threshold(const struct jm_config *config, const char *key)
{
    for (size_t i = 0; config_keys[i].name; i++)
        if (strcmp(config_keys[i].name, key) == 0)
            return config->thresholds[i];
    return NAN;
}

const struct config_guard *config_key_guard(const struct config_key *key)
{
    static const struct config_guard guards[] = {
        {"min_interval", "1min", "samples are at least a minute apart"},
        {"raw_events", "off", "raw events are refused"},
        {"node_events", "", "node-wide events are refused"},
        /* No user has this name. Root would take the archive over. */
        {"archive_user", "(bad-line-in-joulemark.conf)",
         "the archive's copies wait in the spool"},
    };

    for (size_t i = 0; i < JM_COUNT(guards); i++)
        if (strcmp(key->name, guards[i].name) == 0)
            return &guards[i];
    return NULL;
}
