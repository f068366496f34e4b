#include <stdlib.h>

#include "agg/analysis/charge.h"
#include "agg/analysis/highlights.h"
#include "agg/analysis/sizing.h"
#include "agg/cli/summary/summary.h"
#include "agg/cli/support/command.h"
#include "agg/cli/support/job_id.h"
#include "agg/cli/support/opening.h"
#include "agg/cli/support/work_unit.h"
#include "agg/site/index/history.h"
#include "agg/view/view.h"

enum {
    OPTION_CSV = JM_OPTION_LONG_ONLY,
    OPTION_JSON,
    OPTION_ALL,
    OPTION_PER,
};

struct shown {
    struct jm_source source;
    struct diagnosis diagnosis;
    char application[NAME_MAX + 1];
    struct jm_work work;
};

static const struct jm_column columns[] = {
    {"job_id", JM_KIND_INTEGER},
    {"job_name", JM_KIND_TEXT},
    {"state", JM_KIND_TEXT},
    {"exit_code", JM_KIND_INTEGER},
    {"signal", JM_KIND_INTEGER},
    {"complete", JM_KIND_FLAG},
    {"elapsed_s", JM_KIND_SECONDS},
    {"energy_j", JM_KIND_JOULES},
    {"energy_quality", JM_KIND_TEXT},
    {"energy_partial", JM_KIND_FLAG},
    {"energy_covers", JM_KIND_TEXT},
    {"energy_cause", JM_KIND_TEXT},
    {"energy_remedy", JM_KIND_TEXT},
    {"power_w", JM_KIND_WATTS},
    {"energy_kwh", JM_KIND_NUMBER},
    {"mpi_energy_j", JM_KIND_JOULES},
    {"cost", JM_KIND_NUMBER},
    {"currency", JM_KIND_TEXT},
    {"co2_kg", JM_KIND_NUMBER},
    {"pue", JM_KIND_NUMBER},
    {"shared_nodes", JM_KIND_INTEGER},
    {"nodes", JM_KIND_INTEGER},
    {"ranks", JM_KIND_INTEGER},
    {"steps", JM_KIND_INTEGER},
    {"cpu_s", JM_KIND_SECONDS},
    {"compute_s", JM_KIND_SECONDS},
    {"mpi_s", JM_KIND_SECONDS},
    {"peak_rss_bytes", JM_KIND_BYTES},
    {"overhead_s", JM_KIND_SECONDS},
    {"start_time_s", JM_KIND_TIME},
    {"end_time_s", JM_KIND_TIME},
    {"cluster", JM_KIND_TEXT},
    {"user", JM_KIND_TEXT},
    {"uid", JM_KIND_INTEGER},
    {"account", JM_KIND_TEXT},
    {"partition", JM_KIND_TEXT},
    {"node_list", JM_KIND_TEXT},
    {"work_dir", JM_KIND_TEXT},
    {"command", JM_KIND_TEXT},
    {"sysroot", JM_KIND_TEXT},
    {"restart_count", JM_KIND_INTEGER},
    {"array_job_id", JM_KIND_INTEGER},
    {"array_task_id", JM_KIND_INTEGER},
    {"parallel_efficiency", JM_KIND_SHARE},
    {"load_balance", JM_KIND_SHARE},
    {"communication_efficiency", JM_KIND_SHARE},
    {"findings", JM_KIND_INTEGER},
    {"top_finding", JM_KIND_TEXT},
    {"application", JM_KIND_TEXT},
    {"suspended_s", JM_KIND_SECONDS},
    {"charge", JM_KIND_TEXT},
    {"node_charge_j", JM_KIND_JOULES},
    {"share_charge_j", JM_KIND_JOULES},
    {"time_limit_s", JM_KIND_SECONDS},
    {"memory_request_bytes", JM_KIND_BYTES},
    {"memory_peak_bytes", JM_KIND_BYTES},
    {"cpu_request", JM_KIND_INTEGER},
    {"gpu_request", JM_KIND_INTEGER},
    {"advised_time_s", JM_KIND_SECONDS},
    {"advised_memory_bytes", JM_KIND_BYTES},
    {"time_per_unit_s", JM_KIND_SECONDS},
    {"energy_per_unit_j", JM_KIND_JOULES},
    {"thread_efficiency", JM_KIND_SHARE},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct shown *shown = context;
    const struct jm_source *source = &shown->source;
    const struct diagnosis *diagnosis = &shown->diagnosis;
    const struct report_job *job = source->job;
    const struct report_note *note = highlight_note(source, JM_TOPIC_ENERGY);
    const struct report_rank *largest = highlight_largest_rank(source);
    struct sizing sizing = sizing_of(source);

    (void)row;

    *values++ = jm_natural(job->job_id);
    *values++ = jm_string(job->name);
    *values++ = jm_string(report_state_name(job->ending.state));
    *values++ = jm_natural(job->ending.exit_code);
    *values++ = jm_natural(job->ending.signal);
    *values++ = jm_number(job->complete);
    *values++ = jm_number(job->elapsed_s);
    *values++ = jm_figure(job->energy.joules, job->energy.quality);
    *values++ = jm_quality_value(job->energy.quality);
    *values++ = jm_number(job->energy.partial);
    *values++ = jm_string(job->energy_covers);
    *values++ = jm_string(note ? note->cause : NULL);
    *values++ = jm_string(note ? note->remedy : NULL);
    *values++ =
        jm_figure(job->energy.joules / job->elapsed_s, job->energy.quality);
    *values++ = jm_number(job->energy.joules / CHARGE_JOULES_PER_KWH);
    *values++ = jm_estimate(job->mpi_energy_j, true);
    *values++ = jm_number(job->cost);
    *values++ = jm_string(job->currency);
    *values++ = jm_number(job->co2_kg);
    *values++ = jm_number(job->pue);
    *values++ = jm_natural(job->shared_node_count);
    *values++ = jm_natural(job->node_count);
    *values++ = jm_natural(highlight_rank_count(source));
    *values++ = jm_number((double)report_count(source->report, REPORT_STEPS));
    *values++ = jm_number(job->cpu_s);
    *values++ = jm_number(job->compute_s);
    *values++ = jm_number(job->mpi_s);
    *values++ = jm_number(largest ? largest->peak_rss_bytes : NAN);
    *values++ = jm_estimate(job->overhead_s, true);
    *values++ = jm_number(job->start_time_s);
    *values++ = jm_number(job->end_time_s);
    *values++ = jm_string(job->cluster);
    *values++ = jm_string(job->user);
    *values++ = jm_natural(job->uid);
    *values++ = jm_string(job->account);
    *values++ = jm_string(job->partition);
    *values++ = jm_string(job->node_list);
    *values++ = jm_string(job->work_dir);
    *values++ = jm_string(job->command);
    *values++ = jm_string(job->sysroot);
    *values++ = jm_natural(job->restart_count);
    *values++ = jm_natural(job->array_job_id);
    *values++ = jm_natural(job->array_task_id);
    *values++ = jm_number(diagnosis->efficiency.parallel);
    *values++ = jm_number(diagnosis->efficiency.load_balance);
    *values++ = jm_number(diagnosis->efficiency.communication);
    *values++ = jm_number((double)diagnosis->finding_count);
    *values++ = jm_string(
        diagnosis->finding_count ? diagnosis->findings->message : NULL);
    *values++ = jm_string(shown->application);
    *values++ = jm_number(job->suspended_s);
    *values++ = jm_string(job->charge);
    *values++ = jm_number(job->node_charge_j);
    *values++ = jm_estimate(job->share_charge_j, true);
    *values++ = jm_number(job->time_limit_s);
    *values++ = jm_number(sizing_memory_request_bytes(source));
    *values++ = jm_number(highlight_memory_peak_bytes(source));
    *values++ = jm_natural(job->cpu_request);
    *values++ = jm_natural(job->gpu_request);
    *values++ = jm_number(sizing.advised_s);
    *values++ = jm_number(sizing.advised_bytes);
    *values++ = jm_number(job->elapsed_s / shown->work.count);
    *values++ =
        jm_figure(job->energy.joules / shown->work.count, job->energy.quality);
    *values = jm_number(job->thread_efficiency);
}

static int print_help(void)
{
    puts("Usage: joulemark show [OPTION]... REPORT|PARTS|JOBID\n"
         "Show on one screen where the job's time and energy went.\n"
         "\n"
         "Options:\n"
         "      --all       show every finding and note, however long that "
         "gets\n"
         "      --per=WORK  also give the time and energy of one unit of the\n"
         "                  job's work, such as 400steps\n"
         "      --json      write the job's figures as one object, in base "
         "units\n"
         "      --csv       write them as a header and one row\n"
         "  -h, --help      show this help\n"
         "\n"
         "Example:\n"
         "  joulemark show 1234 --json | jq .energy_j");
    return EXIT_SUCCESS;
}

static int write_per_unit(const struct shown *shown)
{
    const struct report_job *job = shown->source.job;
    struct text_layout layout = {.out = stdout};
    double count = shown->work.count;

    if (isnan(count))
        return 0;
    text_layout_add(&layout, "%s",
                    JM_FORMAT(JM_KIND_SECONDS, job->elapsed_s / count));
    if (isfinite(job->energy.joules))
        text_layout_add(
            &layout, " and %s%s", job->energy.partial ? "at least " : "",
            JM_FORMAT_FIGURE(JM_KIND_JOULES, job->energy.joules / count,
                             job->energy.quality));
    text_layout_add(&layout, " for each %s", shown->work.unit);
    text_layout_end_line(&layout, "Work");
    return layout.failed ? -1 : 0;
}

/* `form` is one of the options, or 0 for text. */
static int write_job(const struct shown *shown, int form,
                     struct jm_error *error)
{
    const struct jm_table table = {.columns = columns,
                                   .column_count = JM_COUNT(columns),
                                   .row_count = 1,
                                   .source = shown,
                                   .get_row = get_row};
    struct jm_view view = {.table = &table};
    int result;

    if (jm_view_choose_columns(&view, "all", error) < 0)
        return -1;
    if (form == OPTION_JSON)
        result = jm_view_write_json_object(&view, stdout);
    else if (form == OPTION_CSV)
        result = jm_view_write_csv(&view, stdout);
    else
        result = jm_summary_write(
            &shown->source, &shown->diagnosis,
            form == OPTION_ALL ? JM_SUMMARY_ALL : JM_SUMMARY_SCREEN, stdout);
    if (result == 0 && form != OPTION_JSON && form != OPTION_CSV)
        result = write_per_unit(shown);
    return result < 0 ? jm_fail_output(error) : 0;
}

static int show(const char *operand, int form, struct jm_work work,
                struct jm_error *error)
{
    struct shown shown = {.work = work};
    struct report *report = jm_operand_open(operand, error);
    struct jm_error ignored;
    int result;

    /* Programs still get the one element that has the array's own number. */
    if (form != OPTION_JSON && form != OPTION_CSV
        && (!report || jm_job_id_names_array(operand, report_job(report)))
        && jm_job_id_list_array(operand, stdout, &ignored) > 0) {
        report_close(report);
        return 0;
    }
    if (jm_source_load(&shown.source, report, error) < 0)
        return -1;
    history_attach(&shown.source);
    highlight_application(&shown.source, shown.application);
    result = findings_diagnose(&shown.source, jm_command_config(),
                               &shown.diagnosis, error);
    if (result == 0) {
        result = write_job(&shown, form, error);
        findings_release(&shown.diagnosis);
    }
    jm_source_close(&shown.source);
    return result;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"all", no_argument, NULL, OPTION_ALL},
        {"csv", no_argument, NULL, OPTION_CSV},
        {"help", no_argument, NULL, 'h'},
        {"json", no_argument, NULL, OPTION_JSON},
        {"per", required_argument, NULL, OPTION_PER},
        {0},
    };
    struct jm_work work = JM_NO_WORK;
    struct jm_error error;
    const char *operand;
    int form = 0;
    int code;

    while ((code = jm_command_option(argc, argv, ":h", options)) != -1) {
        if (code == 'h')
            return print_help();
        if (code == '?')
            return JM_EXIT_USAGE;
        if (code == OPTION_PER) {
            if (jm_work_parse(optarg, &work, &error) < 0)
                return jm_command_misused(argv[0], "%s", error.text);
            continue;
        }
        if (form && form != code)
            return jm_command_misused(argv[0],
                                      "choose one of --all, --csv and --json");
        form = code;
    }
    operand = jm_command_operand(argc, argv);
    if (!operand)
        return JM_EXIT_USAGE;
    return show(operand, form, work, &error) < 0 ? jm_command_failed(&error)
                                                 : EXIT_SUCCESS;
}

const struct jm_command jm_command_show = {
    .name = "show",
    .purpose = "the job on one screen",
    .run = run,
};
