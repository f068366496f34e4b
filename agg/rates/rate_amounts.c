#include "agg/rates/rate_amounts.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define GROUP_DIGITS 3
#define MINUS_SIGN "\u2212"

struct unit_word {
    const char *word;
    double scale; /* 0 for a word that only names the kind */
    const char *currency;
};

/* clang-format off */
#define CODE(code) {code, 0, code}
static const struct unit_word price_words[] = {
    {"price", 0, NULL}, {"preis", 0, NULL}, {"prix", 0, NULL},
    {"tariff", 0, NULL},
    {"c", 0.01, NULL}, {"ct", 0.01, NULL}, {"cent", 0.01, NULL},
    {"cents", 0.01, NULL}, {"¢", 0.01, NULL}, {"p", 0.01, NULL},
    {"pence", 0.01, NULL}, {"öre", 0.01, NULL}, {"øre", 0.01, NULL},
    {"Rp", 0.01, NULL},
    {"€", 0, "EUR"}, {"euro", 0, "EUR"}, {"£", 0, "GBP"}, CODE("$"),
    CODE("AUD"), CODE("BRL"), CODE("CAD"), CODE("CHF"), CODE("CNY"), CODE("CZK"),
    CODE("DKK"), CODE("EUR"), CODE("GBP"), CODE("HUF"), CODE("INR"), CODE("JPY"),
    CODE("KRW"), CODE("NOK"), CODE("NZD"), CODE("PLN"), CODE("SEK"), CODE("USD"),
    {NULL, 0, NULL},
};
static const struct unit_word carbon_words[] = {
    {"carbon", 0, NULL}, {"intensity", 0, NULL}, {"CO", 0, NULL},
    {"g", 1e-3, NULL}, {"gCO", 1e-3, NULL}, {"grams", 1e-3, NULL},
    {"kg", 1, NULL}, {"kgCO", 1, NULL}, {"t", 1e3, NULL}, {"tCO", 1e3, NULL},
    {"lb", 0.45359237, NULL}, {"lbs", 0.45359237, NULL},
    {NULL, 0, NULL},
};
/* clang-format on */

/* A sign needs no space around it, but letters must be a whole word. */
static bool has_word(const char *text, const char *word)
{
    bool is_sign = !isalpha((unsigned char)word[strlen(word) - 1]);

    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if (is_sign
            || ((at == text || !isalpha((unsigned char)at[-1]))
                && !isalpha((unsigned char)at[strlen(word)])))
            return true;
    return false;
}

void rate_amounts_read_unit(const char *text, enum rate_kind kind,
                            struct rate_unit *unit)
{
    const struct unit_word *word =
        kind == RATE_PRICE ? price_words : carbon_words;

    if (!text[strspn(text, DIGITS ".,-")])
        return;
    if (strcasestr(text, "MWh"))
        unit->kwh = 1000;
    else if (strcasestr(text, "kWh"))
        unit->kwh = 1;
    for (; word->word; word++) {
        if (!has_word(text, word->word))
            continue;
        unit->names_kind = true;
        if (word->scale > 0)
            unit->scale = word->scale;
        if (word->currency)
            snprintf(unit->currency, sizeof(unit->currency), "%s",
                     word->currency);
    }
}

bool rate_amounts_is_missing(const char *cell)
{
    static const char *const words[] = {"",    "-",    "--",   "–",    "—",
                                        "?",   "na",   "n/a",  "n.a.", "n/e",
                                        "nan", "null", "none", "#n/a", "\\n"};

    for (size_t i = 0; i < JM_COUNT(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

static const char *find_number(const char *cell, size_t *length)
{
    const char *start = cell + strcspn(cell, DIGITS);

    if (start > cell && strchr(".,", start[-1]))
        start--;
    *length = strspn(start, DIGITS ".,' ");
    while (*length > 0 && start[*length - 1] == ' ')
        --*length;
    return start;
}

char rate_amounts_decimal_mark(const char *cell)
{
    size_t length;
    const char *number = find_number(cell, &length);
    const char *first = number + strcspn(number, ".,"), *last = first;

    if (first >= number + length)
        return 0;
    for (const char *at = first; at < number + length; at++)
        if (*at == '.' || *at == ',')
            last = at;
    if (first != last)
        return *first != *last ? *last : '\0';
    if (strspn(last + 1, DIGITS) != GROUP_DIGITS || *number == '0'
        || first == number || first - number > GROUP_DIGITS)
        return *last;
    return 0;
}

double rate_amounts_parse(const char *cell, char decimal_mark)
{
    size_t length, used = 0;
    const char *number = find_number(cell, &length), *rest = number + length;
    bool is_negative = memchr(cell, '-', (size_t)(number - cell))
                       || strstr(cell, MINUS_SIGN) || *cell == '('
                       || strcmp(rest, "-") == 0;
    char plain[64], *end;
    double value;

    if (length == 0 || length > sizeof(plain) / 2)
        return NAN;
    for (const char *at = number; at < rest; at++) {
        if (isdigit((unsigned char)*at))
            plain[used++] = *at;
        else if (*at == decimal_mark)
            plain[used++] = '.';
        else if (strspn(at + 1, DIGITS) != GROUP_DIGITS
                 || memchr(plain, '.', used))
            return NAN;
    }
    snprintf(plain + used, sizeof(plain) - used, "%s", rest);
    value = strtod(plain, &end);
    /* The only digit that a unit can have is that of CO2. */
    if (strpbrk(end, DIGITS) && !strcasestr(end, "CO2"))
        return NAN;
    return !isfinite(value) ? NAN : is_negative ? -value : value;
}
