#include <stdlib.h>
#include <string.h>

#include "agg/cli/support/probe_rows.h"
#include "agg/view/text.h"

enum {
    OPTION_VALIDATE = JM_OPTION_SYSROOT + 1,
    OPTION_CAPTURE,
};

static const struct jm_column columns[JM_CHECK_CELL_COUNT] = {
    [JM_CHECK_NAME] = {"check", JM_KIND_TEXT},
    [JM_CHECK_STATUS] = {"status", JM_KIND_TEXT},
    [JM_CHECK_DETAIL] = {"detail", JM_KIND_TEXT},
    [JM_CHECK_REMEDY] = {"remedy", JM_KIND_TEXT},
    [JM_CHECK_KNOWN] = {"known", JM_KIND_NUMBER},
    [JM_CHECK_COUNTED] = {"counted", JM_KIND_NUMBER},
    [JM_CHECK_UNIT] = {"unit", JM_KIND_TEXT},
};

static struct jm_probe_rows probe = JM_PROBE_ROWS(JM_PROBE_DOCTOR, columns);

/* Never cut or wrapped, so that a remedy can be copied. */
static int write_prose(const struct jm_view *view, FILE *out)
{
    for (size_t i = 0; i < jm_view_row_count(view); i++) {
        struct jm_value values[JM_CHECK_CELL_COUNT];
        const char *remedy;
        char line[4 * PATH_MAX];
        char *harmless;

        jm_view_get_row(view, i, values);
        remedy = values[JM_CHECK_REMEDY].text;
        snprintf(line, sizeof(line), "%-16s %-10s %s%s%s",
                 values[JM_CHECK_NAME].text, values[JM_CHECK_STATUS].text,
                 values[JM_CHECK_DETAIL].text, remedy ? "; " : "",
                 remedy ? remedy : "");
        harmless = jm_text_harmless(line);
        if (!harmless)
            return -1;
        fprintf(out, "%s\n", harmless);
        free(harmless);
    }
    return ferror(out) ? -1 : 0;
}

static bool task_is(const char *task)
{
    return strcmp(probe.task, task) == 0;
}

static int take_option(int code, const char *value)
{
    const char *task =
        code == OPTION_VALIDATE ? JM_PROBE_VALIDATE : JM_PROBE_CAPTURE;

    if (code == JM_OPTION_SYSROOT) {
        probe.sysroot = value;
        return 0;
    }
    if (code == JM_OPTION_OPERAND && (!task_is(task) || *probe.path))
        return jm_command_misused("doctor", "it takes no '%s'", value);
    if (!task_is(JM_PROBE_DOCTOR) && !task_is(task))
        return jm_command_misused("doctor",
                                  "choose either --validate or --capture");
    probe.task = task;
    probe.path = value ? value : "";
    return 0;
}

static int fetch(struct jm_rows *rows, struct jm_error *error)
{
    return jm_probe_rows_fetch(&probe, rows, error);
}

static bool found_wrong(void)
{
    const struct jm_value *values = probe.values.items;

    for (size_t i = 0; i < probe.values.count; i += JM_CHECK_CELL_COUNT)
        if (strcmp(values[i + JM_CHECK_STATUS].text, JM_STATUS_WRONG) == 0)
            return true;
    return false;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"capture", optional_argument, NULL, OPTION_CAPTURE},
        {"sysroot", required_argument, NULL, JM_OPTION_SYSROOT},
        {"validate", no_argument, NULL, OPTION_VALIDATE},
        {0},
    };
    static const struct jm_row_provider provider = {options, take_option,
                                                    fetch};
    static const struct jm_table_spec spec = {
        .table = {.columns = columns,
                  .column_count = JM_COUNT(columns),
                  .brief_format = "check,status,detail,remedy",
                  .get_row = jm_probe_rows_get},
        .when_empty = "nothing was checked",
        .write_prose = write_prose,
    };
    static const struct jm_table_command command = {
        .description = "Say what works on this node, and for the rest the "
                       "cause and the remedy.\n"
                       "The exit status is 1 if something is wrong, and 0 if "
                       "it is only missing.\n",
        .own_options =
            "      --validate     set the counters beside work of known size, "
            "and measure\n"
            "                     a socket's peak bandwidth\n"
            "      --capture[=DIR]\n"
            "                     copy the files that sensors read to DIR and "
            "DIR.tar.gz\n" JM_SYSROOT_HELP,
        .example = "  srun joulemark doctor\n"
                   "  srun --exclusive joulemark doctor --validate\n",
        .specs = {&spec},
        .provider = &provider,
    };
    int status = jm_table_command_run(&command, argc, argv);

    if (status == EXIT_SUCCESS && found_wrong())
        status = EXIT_FAILURE;
    jm_probe_rows_release(&probe);
    return status;
}

const struct jm_command jm_command_doctor = {
    .name = "doctor",
    .purpose = "what works on this node, and how to fix the rest",
    .run = run,
    .needs_collector = true,
};
