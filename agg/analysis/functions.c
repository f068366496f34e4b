#include "agg/analysis/functions.h"

#include <string.h>

struct top_functions functions_find_top(const struct jm_source *source)
{
    struct jm_error ignored;
    const struct report_function *rows =
        report_rows(source->report, REPORT_FUNCTIONS, &ignored);
    size_t count = rows ? report_count(source->report, REPORT_FUNCTIONS) : 0;
    struct top_functions top = {0};

    for (size_t i = 0; i < count; i++) {
        size_t place = top.count;

        top.samples += (double)rows[i].samples;
        top.time_s += rows[i].time_s;
        if (!(rows[i].work_s > 0))
            continue;
        top.count += top.count < FUNCTIONS_TOP_MAX;
        for (; place > 0 && top.rows[place - 1]->work_s < rows[i].work_s;
             place--)
            if (place < FUNCTIONS_TOP_MAX)
                top.rows[place] = top.rows[place - 1];
        if (place < FUNCTIONS_TOP_MAX)
            top.rows[place] = &rows[i];
    }
    return top;
}

static void drop_template_arguments(char *name)
{
    const char *operator_name = strstr(name, "operator");
    char *end = name;
    int depth = 0;

    for (const char *at = name; *at; at++) {
        if (depth == 0 && at == operator_name) {
            memmove(end, at, strlen(at) + 1);
            return;
        }
        depth += *at == '<';
        if (depth == 0)
            *end++ = *at;
        depth -= *at == '>' && depth > 0;
    }
    *end = '\0';
}

struct function_label functions_label(const struct report_function *function,
                                      size_t width)
{
    struct function_label label;
    const char *scope;

    if (*function->name)
        snprintf(label.text, sizeof(label.text), "%s", function->name);
    else if (*function->object == '[')
        snprintf(label.text, sizeof(label.text), "%s", function->object);
    else
        snprintf(label.text, sizeof(label.text), "[%s]",
                 *function->object ? function->object : "unknown");
    if (strlen(label.text) > width)
        drop_template_arguments(label.text);
    while (strlen(label.text) > width && (scope = strstr(label.text, "::"))
           && strstr(scope + 2, "::"))
        memmove(label.text, scope + 2, strlen(scope + 2) + 1);
    if (strlen(label.text) > width && strstr(label.text, "::")) {
        scope = label.text + strlen(label.text) - (width - 1);
        memmove(label.text + 1, scope, width);
        label.text[0] = '+';
    }
    return label;
}
