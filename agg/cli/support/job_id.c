#include "agg/cli/support/job_id.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "agg/cli/support/command.h"
#include "agg/report/reader.h"
#include "agg/site/index/elements.h"
#include "agg/view/view.h"
#include "common/child.h"
#include "jm/messenger.h"

#define SPACES " \t\r\n"
#define ALL_TASKS (-1)

struct id {
    long long number;
    long long task; /* or ALL_TASKS */
    bool is_plain;
};

static const char *skip_step(const char *text)
{
    static const char *const names[] = {"batch", "extern", "interactive"};

    for (size_t i = 0; i < JM_COUNT(names); i++)
        if (strncasecmp(text + 1, names[i], strlen(names[i])) == 0)
            return text + 1 + strlen(names[i]);
    return isdigit((unsigned char)text[1])
               ? text + 1 + strspn(text + 1, "0123456789")
               : text;
}

/* A heterogeneous job has one report, with the number before the "+". */
static bool parse(const char *text, struct id *id)
{
    const char *rest;
    char *end;

    text += strspn(text, SPACES);
    if (!isdigit((unsigned char)*text))
        return false;
    *id = (struct id){strtoll(text, &end, 10), ALL_TASKS, false};
    id->is_plain = !end[strspn(end, SPACES)];
    if (*end == '_' && isdigit((unsigned char)end[1]))
        id->task = strtoll(end + 1, &end, 10);
    else if (*end == '+' && isdigit((unsigned char)end[1]))
        end += 1 + strspn(end + 1, "0123456789");
    rest = *end == '.' ? skip_step(end) : end;
    return !rest[strspn(rest, SPACES)];
}

static int add_report(const char *path, struct id id, struct array *elements)
{
    struct jm_error ignored;
    struct report *report = report_open(path, &ignored);
    const struct report_job *job = report ? report_job(report) : NULL;
    int result = 0;

    if (job && job->array_job_id == id.number
        && (id.task == ALL_TASKS || job->array_task_id == id.task)) {
        struct array_element element = {job->array_task_id,
                                        job->job_id,
                                        "",
                                        job->end_time_s,
                                        job->elapsed_s,
                                        job->energy.joules,
                                        job->energy.quality
                                            != JM_QUALITY_MEASURED};

        snprintf(element.state, sizeof(element.state), "%s",
                 report_state_name(job->ending.state));
        result = array_append(elements, &element, sizeof(element), 1) ? 0 : -1;
    }
    report_close(report);
    return result;
}

/* No element has a lower job id than its array. */
static int find_here(struct id id, struct array *elements,
                     struct jm_error *error)
{
    glob_t paths = {0};
    int result = 0;

    glob(JM_NAME_PREFIX "[0-9]*" JM_REPORT_SUFFIX, 0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc && result == 0
                       && (id.task == ALL_TASKS || elements->count == 0);
         i++) {
        const char *path = paths.gl_pathv[i];

        if (strtoll(path + strlen(JM_NAME_PREFIX), NULL, 10) >= id.number)
            result = add_report(path, id, elements);
    }
    globfree(&paths);
    return result < 0 ? jm_fail(error, "not enough memory for the array") : 0;
}

static int compare_elements(const void *left, const void *right)
{
    const struct array_element *a = left, *b = right;

    return a->task_id != b->task_id ? ARRAY_ORDER(a->task_id, b->task_id)
                                    : ARRAY_ORDER(b->end_time_s, a->end_time_s);
}

/* Sorts them by task, and keeps the latest run of each. */
static void keep_latest(struct array *all)
{
    struct array_element *elements = all->items;
    size_t kept = 0;

    array_sort(all, sizeof(*elements), compare_elements);
    for (size_t i = 0; i < all->count; i++)
        if (kept == 0 || elements[i].task_id != elements[kept - 1].task_id)
            elements[kept++] = elements[i];
    all->count = kept;
}

/* Slurm knows an element that is running, or that has just ended. */
static bool ask_slurm(struct id id, char plain[JM_JOB_ID_BYTES])
{
    char array[JM_JOB_ID_BYTES], task[JM_JOB_ID_BYTES];
    const char *arguments[] = {JM_MESSENGER_PATH, "element", array, task, NULL};

    snprintf(array, sizeof(array), "%lld", id.number);
    snprintf(task, sizeof(task), "%lld", id.task);
    return id.number < UINT32_MAX && id.task < UINT32_MAX
           && child_capture(arguments, environ, CHILD_NO_TIMEOUT, plain,
                            JM_JOB_ID_BYTES)
                  == MESSENGER_DONE;
}

static int find_element(struct id id, char plain[JM_JOB_ID_BYTES],
                        struct jm_error *error)
{
    struct array elements = {0};
    long long job_id = JM_NONE;
    int result = find_here(id, &elements, error);

    if (result == 0 && elements.count == 0) {
        if (ask_slurm(id, plain))
            return 0;
        result = elements_find(id.number, jm_command_warn, &elements, error);
    }
    keep_latest(&elements);
    for (size_t i = 0; i < elements.count; i++) {
        const struct array_element *element =
            (const struct array_element *)elements.items + i;

        if (element->task_id == id.task)
            job_id = element->job_id;
    }
    array_release(&elements);
    snprintf(plain, JM_JOB_ID_BYTES, "%lld", job_id);
    if (result == 0 && job_id == JM_NONE)
        return jm_fail(error,
                       "job %lld_%lld has no report in this directory or in an "
                       "archive; go to the job's working directory, or name "
                       "its report",
                       id.number, id.task);
    return result;
}

const char *jm_job_id_resolve(const char *text, char plain[JM_JOB_ID_BYTES],
                              struct jm_error *error)
{
    struct id id;

    if (!parse(text, &id) || id.is_plain || access(text, F_OK) == 0)
        return text;
    if (id.task != ALL_TASKS)
        return find_element(id, plain, error) < 0 ? NULL : plain;
    snprintf(plain, JM_JOB_ID_BYTES, "%lld", id.number);
    return plain;
}

bool jm_job_id_names_array(const char *text, const struct report_job *job)
{
    struct id id;

    return parse(text, &id) && id.is_plain && id.number == job->array_job_id;
}

struct listed_array {
    long long number;
    struct array elements;
    char name[2 * JM_JOB_ID_BYTES]; /* of the row at hand */
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    struct listed_array *array = *(struct listed_array *const *)context;
    const struct array_element *element =
        (const struct array_element *)array->elements.items + row;

    snprintf(array->name, sizeof(array->name), "%lld_%lld", array->number,
             element->task_id);
    *values++ = jm_string(array->name);
    *values++ = jm_string(element->state);
    *values++ = jm_number(element->elapsed_s);
    *values = jm_estimate(element->energy_j, element->is_estimated);
}

static int write_elements(struct listed_array *array, FILE *out,
                          struct jm_error *error)
{
    static const struct jm_column columns[] = {{"job", JM_KIND_TEXT},
                                               {"state", JM_KIND_TEXT},
                                               {"elapsed_s", JM_KIND_SECONDS},
                                               {"energy_j", JM_KIND_JOULES}};
    const struct jm_table table = {.columns = columns,
                                   .column_count = JM_COUNT(columns),
                                   .row_count = array->elements.count,
                                   .source = &array,
                                   .get_row = get_row};
    struct jm_view view = {.table = &table};

    if (jm_view_choose_columns(&view, "all", error) < 0)
        return -1;
    fprintf(out, "Job %lld is an array. Name one of its elements:\n",
            array->number);
    return jm_view_write_text(&view, out) < 0 ? jm_fail_output(error) : 1;
}

int jm_job_id_list_array(const char *text, FILE *out, struct jm_error *error)
{
    struct listed_array array = {0};
    struct id id;
    int result;

    if (!parse(text, &id) || !id.is_plain)
        return 0;
    array.number = id.number;
    result = find_here(id, &array.elements, error);
    if (result == 0)
        result =
            elements_find(id.number, jm_command_warn, &array.elements, error);
    keep_latest(&array.elements);
    if (result == 0 && array.elements.count > 0)
        result = write_elements(&array, out, error);
    array_release(&array.elements);
    return result;
}
