/* The numbers and units in a file of rates. */
#ifndef AGG_RATES_RATE_AMOUNTS_H
#define AGG_RATES_RATE_AMOUNTS_H

#include <stdbool.h>

#include "jm/rates.h"

enum rate_kind {
    RATE_PRICE,
    RATE_CARBON,
};

/* What a heading or a cell says of its unit. It starts zeroed. */
struct rate_unit {
    double kwh;   /* that the amount is for; 0 if not stated */
    double scale; /* to the currency, or to kg; 0 if not stated */
    char currency[JM_CURRENCY_BYTES_MAX];
    bool names_kind; /* it has a word or a unit of this kind of rate */
};

/* Replaces what `text` states, as in "Price (EUR/MWh)", "25 ct" or "gCO2eq". */
void rate_amounts_read_unit(const char *text, enum rate_kind kind,
                            struct rate_unit *unit);

/* Whether the cell says that there is no rate, as "", "-" and "n/a" do. */
bool rate_amounts_is_missing(const char *cell);

/* The decimal mark that the cell's number shows, or 0 if it shows none for
 * certain, as "12" and "1,234" do.
 */
char rate_amounts_decimal_mark(const char *cell);

/* NaN unless the cell is one number, with at most a unit around it. */
double rate_amounts_parse(const char *cell, char decimal_mark);

#endif
