/* The keys of joulemark.conf, and what their values mean. */
#ifndef COMMON_CONFIG_KEYS_H
#define COMMON_CONFIG_KEYS_H

#include "jm/config.h"

struct config_key {
    const char *section;
    const char *name;
    int (*parse)(const char *text, const char *node, void *field,
                 struct jm_error *error);
    size_t offset;
    const char *preset;
};

/* The list ends with a key without a name. */
extern const struct config_key config_keys[];

/* Leaves `config` alone if it fails. `node` is what %n stands for. */
int config_key_set(const struct config_key *key, struct jm_config *config,
                   const char *text, const char *node, struct jm_error *error);

/* For a key that protects the site, the strict value that it gets while its
 * line is wrong, and the effect in words. NULL for the others.
 */
struct config_guard {
    const char *name;
    const char *value;
    const char *effect;
};

const struct config_guard *config_key_guard(const struct config_key *key);

#endif
