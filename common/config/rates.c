#include "jm/rates.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define WORDS_BYTES_MAX 48
#define PUE_MAX 5.0
/* Lignite gives 1.2 kg/kWh, and the cleanest grids about 10 g/kWh. */
#define CO2_KG_PER_KWH_MAX 2.0

/* A number and the words around it, as in "EUR 0,25 per kWh". */
struct amount {
    double value;
    double kwh; /* what it is per */
    char unit[WORDS_BYTES_MAX];
};

static bool cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), cut = strlen(suffix);

    if (length < cut || strcasecmp(text + length - cut, suffix) != 0)
        return false;
    text[length - cut] = '\0';
    return true;
}

static bool is_among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

/* A comma is a decimal point, unless it could as well group thousands. */
static int parse_number(const char *start, size_t length, double *value)
{
    char number[WORDS_BYTES_MAX], *comma, *end;

    if (length == 0 || length >= sizeof(number))
        return -1;
    snprintf(number, sizeof(number), "%.*s", (int)length, start);
    comma = strchr(number, ',');
    if (comma && strlen(comma + 1) == 3 && strtod(number, NULL) != 0)
        return -1;
    if (comma)
        *comma = '.';
    *value = strtod(number, &end);
    return *end ? -1 : 0;
}

static int parse_amount(const char *text, struct amount *amount)
{
    const char *number = text + strcspn(text, DIGITS ".");
    size_t length = strspn(number, DIGITS ".,"), used = 0;

    if (parse_number(number, length, &amount->value) < 0)
        return -1;
    for (const char *c = text; *c; c++) {
        if (isspace((unsigned char)*c) || (c >= number && c < number + length))
            continue;
        if (used == sizeof(amount->unit) - 1 || *c == '-')
            return -1;
        amount->unit[used++] = *c;
    }
    amount->unit[used] = '\0';
    amount->kwh = 1;
    if (cut_suffix(amount->unit, "/MWh") || cut_suffix(amount->unit, "perMWh"))
        amount->kwh = 1000;
    else if (!cut_suffix(amount->unit, "/kWh"))
        cut_suffix(amount->unit, "perkWh");
    return 0;
}

static bool is_currency(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (isascii(*c) && !isalpha(*c) && *c != '$')
            return false;
    return strlen(text) < JM_CURRENCY_BYTES_MAX;
}

/* A sign such as $ may stand beside the code that says which dollar it is. */
static bool is_code(const char *currency)
{
    return strlen(currency) == 3 && isalpha((unsigned char)currency[0])
           && isalpha((unsigned char)currency[1])
           && isalpha((unsigned char)currency[2]);
}

int jm_parse_currency(const char *text, struct jm_tariff *tariff,
                      struct jm_error *error)
{
    char *known = tariff->currency;

    if (!is_currency(text))
        return jm_fail(
            error, "\"%.40s\" is not a currency: write it as EUR or $", text);
    if (is_code(known) && is_code(text) && strcasecmp(known, text) != 0)
        return jm_fail(error, "%s is not the %s given before: name only one",
                       text, known);
    if (!*text || is_code(known))
        return 0;
    snprintf(known, JM_CURRENCY_BYTES_MAX, "%s", text);
    for (char *c = known; is_code(known) && *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return 0;
}

int jm_parse_tariff(const char *text, struct jm_tariff *tariff,
                    struct jm_error *error)
{
    static const char *const hundredths[] = {"c", "ct", "cent", "cents",
                                             "¢", "p",  "pence"};
    struct amount amount;

    if (parse_amount(text, &amount) < 0 || !is_currency(amount.unit))
        return jm_fail(error,
                       "\"%.40s\" is not a clear price: write it as 0.25, "
                       "25 ct/kWh or 250 EUR/MWh",
                       text);
    if (is_among(amount.unit, hundredths, JM_COUNT(hundredths)))
        amount.value /= 100;
    else if (jm_parse_currency(amount.unit, tariff, error) < 0)
        return -1;
    tariff->price_per_kwh = amount.value / amount.kwh;
    return 0;
}

int jm_parse_pue(const char *text, double *pue, struct jm_error *error)
{
    char number[WORDS_BYTES_MAX], *end;
    double value;

    snprintf(number, sizeof(number), "%s", text);
    if (strchr(number, ','))
        *strchr(number, ',') = '.';
    value = strtod(number, &end);
    if (*end || !(value >= 1 && value <= PUE_MAX))
        return jm_fail(error,
                       "\"%.40s\" is not a PUE: give a ratio from 1 to %g, "
                       "such as 1.3",
                       text, PUE_MAX);
    *pue = value;
    return 0;
}

/* 0 if the unit is not a mass. */
static double kg_per_unit(char *unit)
{
    if (!cut_suffix(unit, "eq"))
        cut_suffix(unit, "e");
    if (!cut_suffix(unit, "CO2"))
        cut_suffix(unit, "CO₂");
    if (!*unit || strcasecmp(unit, "g") == 0)
        return 1e-3;
    if (strcasecmp(unit, "kg") == 0)
        return 1;
    return strcasecmp(unit, "t") == 0 ? 1e3 : 0;
}

int jm_parse_grid_intensity(const char *text, double *co2_kg_per_kwh,
                            struct jm_error *error)
{
    struct amount amount = {0};
    bool parsed = parse_amount(text, &amount) == 0;
    double kg = kg_per_unit(amount.unit);

    if (!parsed || kg == 0
        || amount.value * kg / amount.kwh > CO2_KG_PER_KWH_MAX)
        return jm_fail(error,
                       "\"%.40s\" is not a grid's intensity: write it as "
                       "380 g/kWh or 0.38 kg/kWh",
                       text);
    if (!*amount.unit && amount.value > 0 && amount.value <= CO2_KG_PER_KWH_MAX)
        return jm_fail(error, "\"%.40s\" may be grams or kilograms: add %s",
                       text, "g/kWh or kg/kWh");
    *co2_kg_per_kwh = amount.value * kg / amount.kwh;
    return 0;
}
