#include "agg/site/query/ranges.h"

#include <stdlib.h>
#include <string.h>

#define NAME_BYTES 256
#define DIGITS_MAX 18
#define SEPARATORS ", \t\r\n"

struct expansion {
    const char *list;
    int (*take)(const char *name, void *context, struct jm_error *error);
    void *context;
    struct jm_error *error;
    size_t count;
    char name[NAME_BYTES];
};

static const char *refuse(const struct expansion *expansion)
{
    jm_fail(expansion->error,
            "'%.80s' is not a list like a1,b[2-4,7] of at most %d short names",
            expansion->list, RANGES_NAMES_MAX);
    return NULL;
}

/* Steps over one mark and a number. Returns how many digits that has, or 0. */
static int take_number(const char **text, long long *number)
{
    size_t digits;

    *text += 1 + strspn(*text + 1, " ");
    digits = strspn(*text, "0123456789");
    *number = strtoll(*text, NULL, 10);
    *text += digits + strspn(*text + digits, " ");
    return digits > DIGITS_MAX ? 0 : (int)digits;
}

static const char *expand(struct expansion *expansion, const char *text,
                          size_t length);

static const char *expand_brackets(struct expansion *expansion,
                                   const char *text, size_t length)
{
    const char *close = strchr(text, ']');
    const char *end = NULL;

    while (text != close) {
        long long first, last;
        int width = take_number(&text, &first);

        last = first;
        if ((*text == '-' && !take_number(&text, &last)) || !close || !width
            || last < first || (*text != ',' && text != close))
            return refuse(expansion);
        for (; first <= last; first++) {
            int digits = snprintf(expansion->name + length, DIGITS_MAX + 1,
                                  "%0*lld", width, first);

            end = expand(expansion, close + 1, length + (size_t)digits);
            if (!end)
                return NULL;
        }
    }
    return end;
}

/* Expands what is left of one item after `length` bytes of name, and returns
 * its end, or NULL.
 */
static const char *expand(struct expansion *expansion, const char *text,
                          size_t length)
{
    size_t plain = strcspn(text, "[]" SEPARATORS);

    if (length + plain + DIGITS_MAX >= NAME_BYTES || text[plain] == ']'
        || expansion->count >= RANGES_NAMES_MAX)
        return refuse(expansion);
    *(char *)mempcpy(expansion->name + length, text, plain) = '\0';
    if (text[plain] == '[')
        return expand_brackets(expansion, text + plain, length + plain);
    expansion->count++;
    if (expansion->take(expansion->name, expansion->context, expansion->error)
        < 0)
        return NULL;
    return text + plain;
}

int ranges_expand(const char *list,
                  int (*take)(const char *name, void *context,
                              struct jm_error *error),
                  void *context, struct jm_error *error)
{
    struct expansion expansion = {
        .list = list, .take = take, .context = context, .error = error};

    while (list && *(list += strspn(list, SEPARATORS)))
        list = expand(&expansion, list, 0);
    return list ? 0 : -1;
}
