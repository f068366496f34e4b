#include "common/hostlist.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define NAME_BYTES 256
#define DIGITS_MAX 18 /* so that each number is below LLONG_MAX */
#define SEPARATORS ", \t\r\n"

struct expansion {
    const char *list;
    size_t names_max;
    hostlist_visitor *visit; /* NULL while the list is only being checked */
    void *context;
    struct jm_error *error;
    size_t count;
    char name[NAME_BYTES];
};

/* Returns how many digits the number has, which is 0 if there is none. */
static size_t read_number(const char **text, long long *number)
{
    size_t digits;

    *text += strspn(*text, " ");
    digits = strspn(*text, "0123456789");
    if (digits > 0) {
        *number = strtoll(*text, NULL, 10);
        *text += digits + strspn(*text + digits, " ");
    }
    return digits;
}

bool hostlist_read_range(const char **text, struct hostlist_range *range)
{
    range->width = read_number(text, &range->first);
    if (range->width == 0)
        return false;
    range->last = range->first;
    if (**text == '-') {
        ++*text;
        if (read_number(text, &range->last) == 0)
            range->last = LLONG_MAX;
    }
    return range->first <= range->last;
}

static const char *fail_syntax(const struct expansion *expansion)
{
    jm_fail(expansion->error,
            "'%.80s' is not a list of short names such as a1,b[2-4,7]",
            expansion->list);
    return NULL;
}

static const char *expand_item(struct expansion *expansion, const char *text,
                               size_t length);

/* `text` is at a '['. For each number in the brackets, this appends the number
 * to the name and expands the rest of the item.
 */
static const char *expand_brackets(struct expansion *expansion,
                                   const char *text, size_t length)
{
    const char *close = strchr(text, ']');
    const char *end = NULL;

    while (text != close) {
        struct hostlist_range range;

        text++;
        if (!close || !hostlist_read_range(&text, &range)
            || range.width > DIGITS_MAX || range.last == LLONG_MAX
            || (*text != ',' && text != close))
            return fail_syntax(expansion);
        for (long long number = range.first; number <= range.last; number++) {
            int digits = snprintf(expansion->name + length, NAME_BYTES - length,
                                  "%0*lld", (int)range.width, number);

            end = expand_item(expansion, close + 1, length + (size_t)digits);
            if (!end)
                return NULL;
        }
    }
    return end;
}

/* Expands the rest of an item, of which `length` bytes are in the name already.
 * Returns the end of the item, or NULL.
 */
static const char *expand_item(struct expansion *expansion, const char *text,
                               size_t length)
{
    size_t plain = strcspn(text, "[]" SEPARATORS);

    if (length + plain + DIGITS_MAX >= NAME_BYTES || text[plain] == ']')
        return fail_syntax(expansion);
    *(char *)mempcpy(expansion->name + length, text, plain) = '\0';
    if (text[plain] == '[')
        return expand_brackets(expansion, text + plain, length + plain);
    if (++expansion->count > expansion->names_max) {
        jm_fail(expansion->error,
                "the list '%.80s' has more than %zu names: give fewer",
                expansion->list, expansion->names_max);
        return NULL;
    }
    if (expansion->visit
        && expansion->visit(expansion->name, expansion->context,
                            expansion->error)
               < 0)
        return NULL;
    return text + plain;
}

static int expand_list(struct expansion expansion)
{
    const char *text = expansion.list;

    while (text && *(text += strspn(text, SEPARATORS)))
        text = expand_item(&expansion, text, 0);
    return text ? 0 : -1;
}

int hostlist_expand(const char *list, size_t names_max, hostlist_visitor *visit,
                    void *context, struct jm_error *error)
{
    struct expansion expansion = {.list = list,
                                  .names_max = names_max,
                                  .context = context,
                                  .error = error};

    if (expand_list(expansion) < 0)
        return -1;
    expansion.visit = visit;
    return expand_list(expansion);
}

/* Moves `item` from a '[' to the first character that belongs to no range. */
static bool brackets_cover(const char **item, long long number)
{
    struct hostlist_range range;
    bool covered = false;

    for (++*item;;) {
        *item += strspn(*item, SEPARATORS);
        if (!hostlist_read_range(item, &range))
            return covered;
        covered |= number >= range.first && number <= range.last;
    }
}

bool hostlist_matches(const char *item, const char *name)
{
    for (; *item; item++) {
        long long number;

        if (*item != '[') {
            if (tolower((unsigned char)*item)
                != tolower((unsigned char)*name++))
                return false;
        } else if (read_number(&name, &number) == 0
                   || !brackets_cover(&item, number) || *item != ']') {
            return false;
        }
    }
    return !*name;
}
