#include "spank/sensors/pmu.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TERMS_BYTES_MAX 512
#define CONFIG_BITS 64

struct term {
    const char *name;
    const char *value; /* NULL if it has none */
};

/* Names become paths, and a job may choose them. */
static bool is_plain_name(const char *name)
{
    return name[0] != '\0' && name[0] != '.' && !strchr(name, '/');
}

int pmu_find(struct pmu *pmu, const struct machine *machine, const char *name)
{
    char cpus[4096];
    uint64_t type;

    if (!is_plain_name(name) || strlen(name) >= sizeof(pmu->name)
        || machine_read_number(machine, &type, PMU_DIRECTORY "/%s/type", name)
               < 0) {
        errno = ENOENT;
        return -1;
    }
    *pmu = (struct pmu){.machine = machine, .type = (uint32_t)type};
    snprintf(pmu->name, sizeof(pmu->name), "%s", name);
    pmu->uncore = machine_read_text(machine, cpus, sizeof(cpus),
                                    PMU_DIRECTORY "/%s/cpumask", name)
                  == 0;
    if (pmu->uncore
        || machine_read_text(machine, cpus, sizeof(cpus),
                             PMU_DIRECTORY "/%s/cpus", name)
               == 0)
        cpu_list_add(&pmu->cpus, cpus);
    else
        pmu->cpus = machine->online_cpus;
    return 0;
}

static int read_alias(const struct pmu *pmu, const char *name,
                      const char *suffix, char *text, size_t size)
{
    if (!is_plain_name(name))
        return -1;
    return machine_read_text(pmu->machine, text, size,
                             PMU_DIRECTORY "/%s/events/%s%s", pmu->name, name,
                             suffix);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
    char terms[TERMS_BYTES_MAX];

    return read_alias(pmu, name, "", terms, sizeof(terms)) == 0;
}

static char *trimmed(char *text)
{
    size_t length;

    text += strspn(text, " \t");
    length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* Cuts the next term off the list. */
static bool next_term(char **list, struct term *term)
{
    char *rest = strsep(list, ",");

    if (!rest)
        return false;
    term->name = trimmed(strsep(&rest, "="));
    term->value = rest ? trimmed(rest) : NULL;
    return true;
}

static __u64 *config_named(struct perf_event_attr *attr, const char *name)
{
    if (strcmp(name, "config") == 0)
        return &attr->config;
    if (strcmp(name, "config1") == 0)
        return &attr->config1;
    return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* The bits of a list such as "0-7,32-35". */
static uint64_t mask_of(const char *ranges)
{
    struct cpu_list bits = {0};

    cpu_list_add(&bits, ranges);
    return bits.words[0];
}

/* Spreads a value over the mask's bits, lowest first. False if it overflows. */
static bool deposit(__u64 *config, uint64_t mask, uint64_t value)
{
    *config &= ~mask;
    for (int bit = 0; bit < CONFIG_BITS; bit++) {
        if (mask >> bit & 1) {
            *config |= (value & 1) << bit;
            value >>= 1;
        }
    }
    return value == 0;
}

static int parse_value(const struct term *term, uint64_t *value,
                       struct jm_error *error)
{
    const char *text = term->value ? term->value : "1";
    char *end;

    errno = 0;
    *value = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno)
        return jm_fail(error, "the term \"%s\" needs a number, not \"%s\"",
                       term->name, text);
    return 0;
}

static int apply_term(const struct pmu *pmu, const struct term *term,
                      struct perf_event_attr *attr, struct jm_error *error)
{
    __u64 *config = config_named(attr, term->name);
    uint64_t mask = UINT64_MAX;
    uint64_t value;
    char format[128];

    if (!config && is_plain_name(term->name)
        && machine_read_text(pmu->machine, format, sizeof(format),
                             PMU_DIRECTORY "/%s/format/%s", pmu->name,
                             term->name)
               == 0) {
        char *ranges = format;

        config = config_named(attr, strsep(&ranges, ":"));
        mask = ranges ? mask_of(ranges) : 0;
    }
    if (!config)
        return jm_fail(error, "the PMU %s has no term or event \"%s\"",
                       pmu->name, term->name);
    if (parse_value(term, &value, error) < 0)
        return -1;
    if (!deposit(config, mask, value))
        return jm_fail(error, "%s=%s does not fit the %d bits that %s gives it",
                       term->name, term->value ? term->value : "1",
                       __builtin_popcountll(mask), pmu->name);
    return 0;
}

static int apply_alias(const struct pmu *pmu, char *list,
                       struct perf_event_attr *attr, struct jm_error *error)
{
    struct term term;

    while (next_term(&list, &term)) {
        /* "?" leaves the value to a later term. */
        if (term.value && strcmp(term.value, "?") == 0)
            continue;
        if (apply_term(pmu, &term, attr, error) < 0)
            return -1;
    }
    return 0;
}

static struct pmu_scale read_scale(const struct pmu *pmu, const char *alias)
{
    struct pmu_scale scale = {.units_per_count = 1};
    char text[128];

    if (read_alias(pmu, alias, ".scale", text, sizeof(text)) == 0) {
        double factor = strtod(text, NULL);

        if (isfinite(factor) && factor > 0)
            scale.units_per_count = factor;
    }
    read_alias(pmu, alias, ".unit", scale.unit, sizeof(scale.unit));
    return scale;
}

int pmu_encode(const struct pmu *pmu, const char *terms,
               struct perf_event_attr *attr, struct pmu_scale *scale,
               struct jm_error *error)
{
    struct pmu_scale found = {.units_per_count = 1};
    char copy[TERMS_BYTES_MAX];
    char *list = copy;
    struct term term;

    if (snprintf(copy, sizeof(copy), "%s", terms) >= (int)sizeof(copy))
        return jm_fail(error, "its terms are longer than %d bytes",
                       TERMS_BYTES_MAX - 1);
    attr->type = pmu->type;
    attr->config = attr->config1 = attr->config2 = 0;
    while (next_term(&list, &term)) {
        char alias[TERMS_BYTES_MAX];

        if (!term.value
            && read_alias(pmu, term.name, "", alias, sizeof(alias)) == 0) {
            found = read_scale(pmu, term.name);
            if (apply_alias(pmu, alias, attr, error) < 0)
                return -1;
        } else if (apply_term(pmu, &term, attr, error) < 0) {
            return -1;
        }
    }
    if (scale)
        *scale = found;
    return 0;
}
