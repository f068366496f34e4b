#include "agg/cli/support/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/hostlist.h"
#include "jm/spelling.h"

#define ITEM_BYTES 1024
#define SEPARATORS ", \t"

static const char *const filter_names[JM_FILTER_COUNT] = {"step", "rank",
                                                          "node", "phase"};

static int fail_memory(struct jm_error *error)
{
    return jm_fail(error, "not enough memory to choose rows");
}

static bool take_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;

    *text += found ? strlen(word) : 0;
    return found;
}

static int parse_ranges(struct array *ranges, enum jm_filter filter,
                        const char *text, struct jm_error *error)
{
    bool steps = filter == JM_FILTER_STEP;
    const char *rest = text + strspn(text, SEPARATORS);

    do {
        struct hostlist_range range;

        if (steps && take_word(&rest, "batch"))
            range.first = range.last = JM_STEP_BATCH;
        else if (steps && take_word(&rest, "interactive"))
            range.first = range.last = JM_STEP_INTERACTIVE;
        else if (!hostlist_read_range(&rest, &range))
            return jm_fail(error, "--%s '%s' is not a list such as 0-3,8%s",
                           filter_names[filter], text, steps ? ",batch" : "");
        if (!array_append(ranges, &range, sizeof(range), 1))
            return fail_memory(error);
        rest += strspn(rest, SEPARATORS);
    } while (*rest);
    return 0;
}

int jm_selection_set(struct jm_selection *selection, enum jm_filter filter,
                     const char *text, struct jm_error *error)
{
    if (selection->texts[filter])
        return jm_fail(error, "--%s is given twice: give one list, with commas",
                       filter_names[filter]);
    selection->texts[filter] = text;
    return filter == JM_FILTER_STEP || filter == JM_FILTER_RANK
               ? parse_ranges(&selection->chosen[filter], filter, text, error)
               : 0;
}

static int find_column(const struct jm_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

const char *jm_selection_unfit(const struct jm_selection *selection,
                               const struct jm_table *table)
{
    for (size_t i = 0; i < JM_FILTER_COUNT; i++)
        if (selection->texts[i] && find_column(table, filter_names[i]) < 0)
            return filter_names[i];
    return NULL;
}

/* Each is tried only if the one before matched nothing. */
enum leniency {
    EXACT,
    LAST_PART,
    PATTERN,
    LENIENCY_COUNT
};

static bool matches(enum jm_filter filter, enum leniency leniency,
                    const char *item, const char *name)
{
    const char *last_part = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;

    if (leniency == EXACT)
        return strcmp(item, name) == 0;
    if (leniency == LAST_PART)
        return strcasecmp(item, last_part) == 0;
    if (filter == JM_FILTER_NODE && strchr(item, '['))
        return hostlist_matches(item, name);
    return fnmatch(item, name, FNM_CASEFOLD) == 0;
}

/* The report's nodes or phases. */
struct names {
    enum jm_filter filter;
    const char **texts;
    bool *chosen;
    size_t count;
};

static bool choose_item(const struct names *names, const char *item)
{
    bool found = false;

    for (enum leniency how = EXACT; how < LENIENCY_COUNT && !found; how++)
        for (size_t i = 0; i < names->count; i++)
            if (matches(names->filter, how, item, names->texts[i]))
                found = names->chosen[i] = true;
    return found;
}

/* Commas in brackets do not separate items. */
static void take_item(const char **text, char item[ITEM_BYTES])
{
    size_t length = 0;
    bool in_brackets = false;

    for (; **text && (**text != ',' || in_brackets); ++*text) {
        in_brackets = **text == '[' || (in_brackets && **text != ']');
        if (length < ITEM_BYTES - 1 && (length > 0 || **text != ' '))
            item[length++] = **text;
    }
    while (length > 0 && item[length - 1] == ' ')
        length--;
    item[length] = '\0';
    *text += strspn(*text, SEPARATORS);
}

static int choose_items(const struct names *names, const char *text,
                        struct jm_error *error)
{
    const char *noun = filter_names[names->filter];
    char item[ITEM_BYTES];
    const char *nearest;

    /* A phase's own name may have commas. */
    if (choose_item(names, text))
        return 0;
    do {
        take_item(&text, item);
        if (choose_item(names, item))
            continue;
        nearest = jm_nearest(item, names->texts, names->count);
        if (nearest)
            return jm_fail(error, "the job has no %s '%s' (did you mean '%s'?)",
                           noun, item, nearest);
        return jm_fail(error,
                       "the job has no %s '%s'; 'joulemark %ss' lists them",
                       noun, item, noun);
    } while (*text);
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Returns a flag for each node or phase, for the caller to free, or NULL. */
static bool *choose_names(struct jm_selection *selection, enum jm_filter filter,
                          bool with_inner, const struct jm_source *source,
                          struct jm_error *error)
{
    bool nodes = filter == JM_FILTER_NODE;
    size_t count =
        report_count(source->report, nodes ? REPORT_NODES : REPORT_PHASES);
    struct names names = {filter, calloc(count + 1, sizeof(char *)),
                          calloc(count + 1, sizeof(bool)), count};
    struct array *chosen = &selection->chosen[filter];

    *chosen = (struct array){.items = names.texts, .capacity = count};
    if (!names.texts || !names.chosen) {
        free(names.chosen);
        fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        names.texts[i] = nodes ? source->nodes[i].name : source->phases[i].path;
    if (choose_items(&names, selection->texts[filter], error) < 0) {
        free(names.chosen);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (with_inner && source->phases[i].parent_row != JM_NONE)
            names.chosen[i] |= names.chosen[source->phases[i].parent_row];
        if (names.chosen[i])
            names.texts[chosen->count++] = names.texts[i];
    }
    array_sort(chosen, sizeof(char *), compare_names);
    return names.chosen;
}

static bool has_number(const struct jm_selection *selection,
                       enum jm_filter filter, double number)
{
    const struct hostlist_range *ranges = selection->chosen[filter].items;

    for (size_t i = 0; i < selection->chosen[filter].count; i++)
        if (number >= (double)ranges[i].first
            && number <= (double)ranges[i].last)
            return true;
    return !selection->texts[filter];
}

static int choose_ranks(struct jm_selection *selection,
                        const struct jm_source *source, struct jm_error *error)
{
    size_t count = report_count(source->report, REPORT_RANKS);
    const bool *nodes = NULL;

    if (selection->texts[JM_FILTER_NODE]) {
        nodes = selection->nodes =
            choose_names(selection, JM_FILTER_NODE, false, source, error);
        if (!nodes)
            return -1;
    }
    selection->ranks = calloc(count + 1, sizeof(bool));
    for (size_t i = 0; selection->ranks && i < count; i++) {
        const struct report_rank *rank = &source->ranks[i];

        selection->ranks[i] =
            has_number(selection, JM_FILTER_STEP, rank->step)
            && has_number(selection, JM_FILTER_RANK, rank->rank)
            && (!nodes || nodes[rank->node_row]);
    }
    return selection->ranks ? 0 : fail_memory(error);
}

int jm_selection_apply(struct jm_selection *selection, bool with_inner_phases,
                       struct jm_source *source, struct jm_error *error)
{
    if (selection->texts[JM_FILTER_PHASE]) {
        selection->phases = choose_names(selection, JM_FILTER_PHASE,
                                         with_inner_phases, source, error);
        if (!selection->phases)
            return -1;
    }
    if ((selection->texts[JM_FILTER_STEP] || selection->texts[JM_FILTER_RANK]
         || selection->texts[JM_FILTER_NODE])
        && choose_ranks(selection, source, error) < 0)
        return -1;
    source->wanted_nodes = selection->nodes;
    source->wanted_ranks = selection->ranks;
    source->wanted_phases = selection->phases;
    return 0;
}

static bool keeps(const void *context, const struct jm_value *values)
{
    const struct jm_selection *selection = context;

    for (enum jm_filter i = 0; i < JM_FILTER_COUNT; i++) {
        const struct array *names = &selection->chosen[i];
        const struct jm_value *value;

        if (selection->columns[i] < 0)
            continue;
        value = &values[selection->columns[i]];
        if (i == JM_FILTER_STEP || i == JM_FILTER_RANK
                ? !has_number(selection, i, value->number)
                : !value->text
                      || !bsearch(&value->text, names->items, names->count,
                                  sizeof(char *), compare_names))
            return false;
    }
    return true;
}

void jm_selection_narrow(struct jm_selection *selection, struct jm_view *view)
{
    for (size_t i = 0; i < JM_FILTER_COUNT; i++) {
        selection->columns[i] = selection->texts[i]
                                    ? find_column(view->table, filter_names[i])
                                    : -1;
        if (selection->texts[i]) {
            view->keep = keeps;
            view->keep_context = selection;
        }
    }
}

void jm_selection_release(struct jm_selection *selection)
{
    for (size_t i = 0; i < JM_FILTER_COUNT; i++)
        array_release(&selection->chosen[i]);
    free(selection->nodes);
    free(selection->ranks);
    free(selection->phases);
}
