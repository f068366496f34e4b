/* What a kWh costs the site, in money and in CO2. */
#ifndef JM_RATES_H
#define JM_RATES_H

#include <limits.h>

#include "jm/error.h"

#define JM_CURRENCY_BYTES_MAX 16

struct jm_tariff {
    double price_per_kwh;                 /* NaN if the site gives none */
    char currency[JM_CURRENCY_BYTES_MAX]; /* may be empty */
};

struct jm_rates {
    struct jm_tariff tariff;
    double pue;            /* NaN if the site gives none */
    double co2_kg_per_kwh; /* likewise */
    /* CSV files of rates that change over time; "" for none. */
    char tariff_file[PATH_MAX];
    char grid_intensity_file[PATH_MAX];
};

/* Each changes nothing if it fails. A tariff such as "0.25 EUR/kWh" sets the
 * currency too; two that differ are an error.
 */
int jm_parse_tariff(const char *text, struct jm_tariff *tariff,
                    struct jm_error *error);
int jm_parse_currency(const char *text, struct jm_tariff *tariff,
                      struct jm_error *error);
int jm_parse_pue(const char *text, double *pue, struct jm_error *error);
int jm_parse_grid_intensity(const char *text, double *co2_kg_per_kwh,
                            struct jm_error *error);

#endif
