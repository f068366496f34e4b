/* What a user may ask for, by flags of srun or of `joulemark run`. */
#ifndef JM_OPTIONS_H
#define JM_OPTIONS_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "jm/error.h"

#define JM_EVENTS_BYTES_MAX 2048
#define JM_EVENT_BYTES_MAX 96
/* The list that leaves all hardware counters to another tool. */
#define JM_EVENTS_NONE "none"
#define JM_EVENTS_MAX 32

#define JM_SAMPLE_OFF (-1)

enum jm_level {
    JM_LEVEL_UNSET = 0, /* the site's default applies */
    JM_LEVEL_OFF,
    JM_LEVEL_ENERGY,
    JM_LEVEL_ON,
};

enum jm_scope {
    JM_SCOPE_TASK = 0,
    JM_SCOPE_CPU,
};

/* All zeros is "no flag". */
struct jm_options {
    enum jm_level level;
    enum jm_scope scope;
    double interval_s;
    double hang_s;     /* 0 for never */
    int32_t sample_hz; /* 0 for the default, or JM_SAMPLE_OFF */
    char output[PATH_MAX];
    char events[JM_EVENTS_BYTES_MAX];
};

enum jm_option {
    JM_OPTION_LEVEL,
    JM_OPTION_OUTPUT,
    JM_OPTION_INTERVAL,
    JM_OPTION_EVENTS,
    JM_OPTION_SCOPE,
    JM_OPTION_SAMPLE,
    JM_OPTION_HANG,
};

/* Checks and stores one flag. The level's value may be NULL. Any other flag
 * sets the level to on, unless a level is given. The error does not name the
 * flag, whose spelling only the caller knows.
 */
int jm_options_set(struct jm_options *options, enum jm_option option,
                   const char *value, struct jm_error *error);

/* These ignore letter case and surrounding spaces. */
int jm_parse_level(const char *text, enum jm_level *level,
                   struct jm_error *error);
int jm_parse_duration(const char *text, double *seconds,
                      struct jm_error *error);

/* "5%" is 0.05. The sign is needed, as "0.5" could mean either. */
int jm_parse_percent(const char *text, double *share, struct jm_error *error);

/* Copies the next name of an event list and moves `list` past it. Commas
 * between slashes, as in "cpu/event=1,umask=2/", do not separate names.
 * Returns 1, 0 at the end of the list, or -1.
 */
int jm_next_event(const char **list, char name[JM_EVENT_BYTES_MAX],
                  struct jm_error *error);

/* The text for one letter after a percent sign. Lists end with a zero letter.
 */
struct jm_placeholder {
    char letter;
    const char *text;
};

/* Expands a file name pattern as Slurm does: "%%" is a percent sign, and digits
 * before the letter pad a number with zeros. A slash in a placeholder's text
 * becomes an underscore, so that it cannot name another directory.
 */
int jm_expand_pattern(const char *pattern,
                      const struct jm_placeholder *placeholders, char *result,
                      size_t size, struct jm_error *error);

#endif
