/* Sets the counters beside work of known size. */
#include <math.h>
#include <sched.h>
#include <string.h>

#include "common/clock.h"
#include "spank/probe/kernels.h"
#include "spank/probe/probe.h"

#define STREAM_ROUNDS 3
/* Prefetchers fetch too much, caches keep some, and the node has other work. */
#define FILLS_TOLERANCE 0.25
#define TRAFFIC_TOLERANCE 0.15

struct check {
    const char *name;
    const char *unit;
    double tolerance;
};

static const struct {
    struct check check;
    double (*kernel)(double size);
    double size;
} core_checks[] = {
    {{JM_COUNTER_CPU_TIME, "s", 0.25}, kernels_cpu_time, 0.2},
    {{"page_faults", "count", 0.02}, kernels_page_faults, 4096},
    {{JM_COUNTER_INSTRUCTIONS, "count", 0.02}, kernels_instructions, 4e8},
    {{JM_COUNTER_FLOPS, "count", 0.02}, kernels_flops, 1e8},
};

static void print_row(const struct check *check, const char *status,
                      const char *detail, const char *remedy,
                      const double figures[2])
{
    char texts[2][32] = {"", ""};
    const char *cells[JM_CHECK_CELL_COUNT] = {
        [JM_CHECK_NAME] = check->name, [JM_CHECK_STATUS] = status,
        [JM_CHECK_DETAIL] = detail,    [JM_CHECK_REMEDY] = remedy,
        [JM_CHECK_KNOWN] = texts[0],   [JM_CHECK_COUNTED] = texts[1],
        [JM_CHECK_UNIT] = check->unit,
    };

    for (size_t i = 0; i < JM_COUNT(texts); i++)
        if (isfinite(figures[i]))
            snprintf(texts[i], sizeof(texts[i]), "%.12g", figures[i]);
    rows_print(cells, JM_COUNT(cells));
}

/* `excuse` says why `counted` is missing, if it is. */
static void judge(const struct check *check, double known, double counted,
                  const struct jm_note *excuse)
{
    const double figures[] = {known, counted};
    bool right = fabs(counted / known - 1) <= check->tolerance;
    char detail[160];

    snprintf(detail, sizeof(detail), "counted %.4g, known %.4g (%s): %+.1f%%",
             counted, known, check->unit, 100 * (counted / known - 1));
    if (isnan(counted))
        print_row(check, rows_status_of(excuse), excuse->cause, excuse->remedy,
                  figures);
    else if (isnan(known))
        print_row(check, JM_STATUS_MISSING, "its kernel cannot run here", NULL,
                  figures);
    else
        print_row(check, right ? JM_STATUS_WORKS : JM_STATUS_WRONG, detail,
                  right ? NULL
                        : "repeat on an idle node; if it stays, report it with "
                          "`joulemark doctor --capture`",
                  figures);
}

/* The CPUs that the caller may use on one socket. They are the real machine's,
 * whatever the sysroot. Returns how many that socket has.
 */
static size_t choose_cpus(struct cpu_list *chosen)
{
    cpu_set_t allowed[CPU_LIST_MAX / CPU_SETSIZE];
    struct machine real;
    struct jm_error error;
    size_t socket_count = 0;
    int32_t package;

    if (sched_getaffinity(0, sizeof(allowed), allowed) < 0
        || machine_open(&real, "/", &error) < 0)
        return 0;
    package = machine_package_of(&real, sched_getcpu());
    for (int cpu = -1; (cpu = cpu_list_next(&real.online_cpus, cpu)) >= 0;) {
        if (machine_package_of(&real, cpu) != package)
            continue;
        socket_count++;
        if (CPU_ISSET_S((size_t)cpu, sizeof(allowed), allowed))
            chosen->words[cpu / 64] |= 1ULL << cpu % 64;
    }
    machine_close(&real);
    return socket_count;
}

/* Over all sockets. NaN if no meter is of this kind. */
static double sum_meters(const struct meters *meters, enum jm_meter_kind kind)
{
    double sum = 0;
    bool found = false;

    for (size_t i = 0; i < meters_count_without_channels(meters); i++) {
        struct jm_meter meter = meters_get(meters, i);

        if (meter.kind == kind) {
            sum += meter.total;
            found = true;
        }
    }
    return found ? sum : NAN;
}

static void judge_traffic(const struct meters *meters,
                          const struct notes *notes, double read_bytes)
{
    static const struct check reads = {"dram_reads", "B", TRAFFIC_TOLERANCE},
                              writes = {"dram_writes", "B", TRAFFIC_TOLERANCE},
                              both = {"dram_traffic", "B", TRAFFIC_TOLERANCE};
    struct jm_note excuse = {
        .cause = "the memory controllers gave no count",
        .remedy = "see `joulemark doctor`",
    };
    double write_bytes = STREAM_WRITES_PER_READ * read_bytes;

    for (size_t i = notes->count; i-- > 0;)
        if (strcmp(notes->rows[i].topic, JM_TOPIC_BANDWIDTH) == 0)
            excuse = notes->rows[i];
    if (isnan(sum_meters(meters, JM_METER_READ_BYTES))) {
        judge(&both, read_bytes + write_bytes,
              sum_meters(meters, JM_METER_BYTES), &excuse);
        return;
    }
    judge(&reads, read_bytes, sum_meters(meters, JM_METER_READ_BYTES), &excuse);
    judge(&writes, write_bytes, sum_meters(meters, JM_METER_WRITE_BYTES),
          &excuse);
}

static void print_peak(double bytes_per_s, size_t cpu_count,
                       size_t socket_cpu_count)
{
    static const struct check check = {"peak_bandwidth", "B/s", 0};
    char detail[96], remedy[96];

    snprintf(detail, sizeof(detail),
             "%.4g GB/s on %zu of one socket's %zu CPUs", bytes_per_s / 1e9,
             cpu_count, socket_cpu_count);
    if (cpu_count == socket_cpu_count)
        snprintf(remedy, sizeof(remedy),
                 "if the node was idle, set [node] peak_bandwidth = %.4g GB/s",
                 bytes_per_s / 1e9);
    else
        snprintf(remedy, sizeof(remedy),
                 "for the socket's peak, run this under srun --exclusive");
    print_row(&check, JM_STATUS_WORKS, detail, remedy,
              (const double[]){NAN, bytes_per_s});
}

/* Returns the best round's traffic per second. */
static double run_stream(const struct probe *probe, struct stream *stream,
                         struct meters *meters, const struct notes *notes)
{
    static const struct check check = {JM_COUNTER_DRAM_FILL_BYTES, "B",
                                       FILLS_TOLERANCE};
    static struct trial fills;
    double read_bytes = 0, peak_bytes_per_s = NAN;

    trial_open(&fills, probe, check.name, -1);
    meters_read(meters, clock_now_s());
    for (int round = 0; round < STREAM_ROUNDS; round++) {
        double start_s = clock_now_s();
        double bytes = stream_run(stream);

        peak_bytes_per_s =
            fmax(peak_bytes_per_s, bytes * (1 + STREAM_WRITES_PER_READ)
                                       / (clock_now_s() - start_s));
        read_bytes += bytes;
        meters_read(meters, clock_now_s());
    }
    judge(&check, read_bytes, trial_read(&fills), &fills.notes.rows[0]);
    trial_close(&fills);
    judge_traffic(meters, notes, read_bytes);
    return peak_bytes_per_s;
}

static void check_memory(const struct probe *probe)
{
    static struct notes notes;
    struct cpu_list cpus = {0};
    size_t socket_cpu_count = choose_cpus(&cpus);
    struct stream *stream = stream_create(&cpus);
    struct meters *meters = meters_open(&probe->machine, &notes);
    double peak_bytes_per_s =
        stream && meters ? run_stream(probe, stream, meters, &notes) : NAN;

    if (isfinite(peak_bytes_per_s))
        print_peak(peak_bytes_per_s, cpu_list_count(&cpus), socket_cpu_count);
    else
        rows_print_check(
            "peak_bandwidth", JM_STATUS_MISSING,
            "allow a thread and 32 MiB a CPU, and 256 MiB at least",
            "the memory kernel cannot start");
    meters_close(meters);
    if (!stream)
        return;
    validate_energy(probe, stream);
    stream_destroy(stream);
}

void validate_counters(const struct probe *probe)
{
    static struct trial trial;

    for (size_t i = 0; i < JM_COUNT(core_checks); i++) {
        const struct check *check = &core_checks[i].check;
        double known = core_checks[i].size;

        if (trial_open(&trial, probe, check->name, -1) == 0)
            known = core_checks[i].kernel(known);
        judge(check, known, trial_read(&trial), &trial.notes.rows[0]);
        trial_close(&trial);
    }
    check_memory(probe);
}
