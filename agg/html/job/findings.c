/* The findings, each with the ranks, the node and the phase that it names. */
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "agg/html/job/data.h"

#define FINDINGS_MAX 50
#define NUMBERS_MAX 64
#define DIGITS "0123456789"
/* A finding blames one rank, but its words may name others to compare with. */
#define RANK_LIST "(rank|task)s? [0-9]+((, ?| and |-)[0-9]+)*"

struct rank_numbers {
    long numbers[NUMBERS_MAX];
    size_t count;
};

static bool has_number(const struct rank_numbers *named, long number)
{
    for (size_t i = 0; i < named->count; i++)
        if (named->numbers[i] == number)
            return true;
    return false;
}

static void add_number(struct rank_numbers *named, long number)
{
    if (number >= 0 && named->count < NUMBERS_MAX && !has_number(named, number))
        named->numbers[named->count++] = number;
}

static void add_mentions(struct rank_numbers *named, const regex_t *rank_list,
                         const char *text)
{
    regmatch_t match;

    while (regexec(rank_list, text, 1, &match, 0) == 0) {
        const char *end = text + match.rm_eo;
        char *rest;

        for (text += match.rm_so; text < end; text = rest)
            add_number(named, strtol(text + strcspn(text, DIGITS), &rest, 10));
    }
}

/* Whether a finding's rank numbers can mean this rank. A world may span steps.
 */
static bool is_in_scope(const struct page *page, const struct finding *finding,
                        const struct report_rank *rank)
{
    if (finding->step == JM_NONE)
        return page->group_of[rank - page->source->ranks] != JM_NONE;
    return rank->step == finding->step
           || (finding->rank_row != JM_NONE && rank->world_row != JM_NONE
               && rank->world_row
                      == page->source->ranks[finding->rank_row].world_row);
}

/* Each is its step and its number. */
static json_t *describe_ranks(const struct page *page,
                              const struct finding *finding,
                              const regex_t *rank_list)
{
    struct rank_numbers named = {.count = 0};
    size_t rank_count = page_count(page, REPORT_RANKS);
    json_t *ranks = json_array();

    add_number(&named, finding->rank);
    add_mentions(&named, rank_list, finding->message);
    add_mentions(&named, rank_list, finding->evidence);
    add_mentions(&named, rank_list, finding->action);
    for (size_t row = 0; row < rank_count; row++) {
        const struct report_rank *rank = &page->source->ranks[row];

        if (!has_number(&named, rank->rank)
            || !is_in_scope(page, finding, rank))
            continue;
        page_name_rank(page, rank);
        ranks = html_append(
            ranks, json_pack("[oi]", html_value(jm_step_value(rank->step)),
                             rank->rank));
    }
    return ranks;
}

static json_t *describe_finding(const struct page *page,
                                const struct finding *finding,
                                const regex_t *rank_list)
{
    const struct jm_source *source = page->source;

    if (finding->node_row != JM_NONE)
        page->is_named_node[finding->node_row] = true;
    // clang-format off
    return json_pack(
        "{sb so so so so so so so so}",
        "isUpperBound", finding->is_upper_bound,
        "message", html_text(finding->message),
        "evidence", html_text(finding->evidence),
        "action", html_text(finding->action),
        "coreHours", html_value(jm_estimate(finding->core_hours, true)),
        "joules", html_value(jm_estimate(finding->joules, true)),
        "ranks", describe_ranks(page, finding, rank_list),
        "node", page_name(jm_node_value(source, finding->node_row).text),
        "phase", page_name(jm_phase_value(source, finding->phase_row).text));
    // clang-format on
}

json_t *page_findings(const struct page *page)
{
    const struct diagnosis *diagnosis = page->diagnosis;
    regex_t rank_list;
    json_t *rows;

    if (regcomp(&rank_list, RANK_LIST, REG_EXTENDED) != 0)
        return NULL;
    rows = json_array();
    for (size_t i = 0; i < diagnosis->finding_count && i < FINDINGS_MAX; i++)
        rows = html_append(
            rows, describe_finding(page, &diagnosis->findings[i], &rank_list));
    regfree(&rank_list);
    return json_pack("{sI sb so}", "count",
                     (json_int_t)diagnosis->finding_count, "isTooShort",
                     diagnosis->is_too_short, "rows", rows);
}
