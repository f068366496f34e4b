/* One cell of a table, and how it is written for people and for programs. */
#ifndef AGG_VIEW_VALUE_H
#define AGG_VIEW_VALUE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum jm_kind {
    JM_KIND_TEXT,
    JM_KIND_FLAG,
    JM_KIND_INTEGER,
    JM_KIND_NUMBER, /* without a unit */
    JM_KIND_SHARE,  /* 1 is the whole */
    JM_KIND_CHANGE, /* 0.05 is 5% more */
    JM_KIND_SECONDS,
    JM_KIND_TIME, /* Unix time */
    JM_KIND_BYTES,
    JM_KIND_BYTES_PER_S,
    JM_KIND_JOULES,
    JM_KIND_WATTS,
    JM_KIND_HERTZ,
    JM_KIND_FLOPS_PER_S,
};

/* With both a text and a number, such as the step "batch", a value is shown as
 * its text and sorted by its number. With neither, it is missing.
 */
struct jm_value {
    double number;    /* in the base unit; NaN for none */
    const char *text; /* borrowed and untrusted; NULL for none */
    bool estimated;
};

static inline struct jm_value jm_number(double number)
{
    return (struct jm_value){.number = number};
}

static inline struct jm_value jm_estimate(double number, bool estimated)
{
    return (struct jm_value){.number = number, .estimated = estimated};
}

/* A whole number that is negative when it is missing. */
static inline struct jm_value jm_natural(int64_t number)
{
    return jm_number(number < 0 ? NAN : (double)number);
}

/* NULL and "" are missing. */
static inline struct jm_value jm_string(const char *text)
{
    return (struct jm_value){.number = NAN, .text = text && *text ? text : 0};
}

static inline bool jm_value_is_missing(struct jm_value value)
{
    return !value.text && !isfinite(value.number);
}

/* Returned by value, so that it can be an argument of printf(). */
struct jm_formatted {
    char text[40];
};

/* The number of `value` as people read it: "1.25 kJ", "~1.25 kJ" if it is an
 * estimate, "-" if it is missing.
 */
struct jm_formatted jm_value_format(enum jm_kind kind, struct jm_value value);

#define JM_PLURAL(count) ((count) == 1 ? "" : "s")
#define JM_FORMAT(kind, number) jm_value_format(kind, jm_number(number)).text

/* How the names of columns of this kind end, such as "_j". May be "". */
const char *jm_kind_unit_suffix(enum jm_kind kind);

/* Whether programs get `number` without a fraction or an exponent. */
bool jm_kind_is_whole(enum jm_kind kind, double number);

#endif
