#include <stdlib.h>

#include "agg/cli/support/table_command.h"

/* The meters of one socket or channel. */
struct traffic {
    const struct report_meter *first;
    double read_bytes;
    double write_bytes;
    double bytes;
    double job_bytes;
    double bytes_per_s;
    int32_t quality;
};

// clang-format off
#define TRAFFIC_COLUMNS \
    {"node", JM_KIND_TEXT}, \
    {"socket", JM_KIND_INTEGER}, \
    {"read_bytes", JM_KIND_BYTES}, \
    {"write_bytes", JM_KIND_BYTES}, \
    {"total_bytes", JM_KIND_BYTES}, \
    {"mem_bw_bytes_per_s", JM_KIND_BYTES_PER_S}, \
    {"measured_s", JM_KIND_SECONDS}, \
    {"source", JM_KIND_TEXT}, \
    {"quality", JM_KIND_TEXT}
// clang-format on

static const struct jm_column socket_columns[] = {
    TRAFFIC_COLUMNS,
    {"job_bytes", JM_KIND_BYTES},
    {"others_bytes", JM_KIND_BYTES},
    {"of_peak", JM_KIND_SHARE},
};

static const struct jm_column channel_columns[] = {
    TRAFFIC_COLUMNS,
    {"channel", JM_KIND_INTEGER},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct traffic *traffic = (const struct traffic *)rows->rows + row;
    const struct report_meter *meter = traffic->first;

    *values++ = jm_node_value(&rows->source, meter->node_row);
    *values++ = jm_natural(meter->index);
    *values++ = jm_figure(traffic->read_bytes, traffic->quality);
    *values++ = jm_figure(traffic->write_bytes, traffic->quality);
    *values++ = jm_figure(traffic->bytes, traffic->quality);
    *values++ = jm_figure(traffic->bytes_per_s, traffic->quality);
    *values++ = jm_number(meter->measured_s);
    *values++ = jm_string(meter->source);
    *values++ = jm_quality_value(traffic->quality);
    if (meter->channel != JM_NONE) {
        *values = jm_natural(meter->channel);
        return;
    }
    *values++ = jm_estimate(traffic->job_bytes, true);
    *values++ = jm_estimate(traffic->bytes - traffic->job_bytes, true);
    *values = jm_figure(
        traffic->bytes_per_s
            / rows->source.nodes[meter->node_row].peak_bandwidth_bytes_per_s,
        traffic->quality);
}

/* A node's meters are together, so the search ends where they do. */
static struct traffic *find(struct traffic *rows, size_t *count,
                            const struct report_meter *meter)
{
    for (size_t i = *count;
         i-- > 0 && rows[i].first->node_row == meter->node_row;)
        if (rows[i].first->index == meter->index
            && rows[i].first->channel == meter->channel)
            return &rows[i];
    rows[*count] =
        (struct traffic){.first = meter, .read_bytes = NAN, .write_bytes = NAN};
    return &rows[(*count)++];
}

static void add(struct traffic *traffic, const struct report_meter *meter)
{
    if (meter->kind == JM_METER_READ_BYTES)
        traffic->read_bytes = meter->total;
    else if (meter->kind == JM_METER_WRITE_BYTES)
        traffic->write_bytes = meter->total;
    traffic->bytes += meter->total;
    traffic->job_bytes += meter->job_bytes;
    traffic->bytes_per_s += meter->total / meter->measured_s;
    if (meter->quality > traffic->quality)
        traffic->quality = meter->quality;
}

static void *load(const struct jm_source *source, bool channels, size_t *count,
                  struct jm_error *error)
{
    size_t total = report_count(source->report, REPORT_METERS);
    const struct report_meter *meters =
        report_rows(source->report, REPORT_METERS, error);
    struct traffic *rows = meters ? calloc(total + 1, sizeof(*rows)) : NULL;

    if (meters && !rows)
        jm_fail(error, "not enough memory for %zu meters", total);
    *count = 0;
    for (size_t i = 0; rows && i < total; i++)
        if (meters[i].kind >= JM_METER_READ_BYTES
            && meters[i].kind <= JM_METER_BYTES
            && (meters[i].channel != JM_NONE) == channels)
            add(find(rows, count, &meters[i]), &meters[i]);
    return rows;
}

static void *load_sockets(const struct jm_source *source, size_t *count,
                          struct jm_error *error)
{
    return load(source, false, count, error);
}

static void *load_channels(const struct jm_source *source, size_t *count,
                           struct jm_error *error)
{
    return load(source, true, count, error);
}

#define WHEN_EMPTY                                                             \
    "DRAM traffic is missing: no memory controller was read; 'joulemark "      \
    "doctor' on the node says why"

static const struct jm_table_spec by_socket = {
    .table = {.columns = socket_columns,
              .column_count = JM_COUNT(socket_columns),
              .brief_format = "node,socket,read,write,total,mem_bw,job,others",
              .get_row = get_row},
    .default_keys = "node,socket",
    .top_keys = "-total",
    .when_empty = WHEN_EMPTY,
    .derive = load_sockets,
};

static const struct jm_table_spec by_channel = {
    .table = {.columns = channel_columns,
              .column_count = JM_COUNT(channel_columns),
              .brief_format = "node,socket,channel,read,write,total,mem_bw",
              .get_row = get_row},
    .default_keys = "node,socket,channel",
    .top_keys = "-total",
    .when_empty = WHEN_EMPTY,
    .derive = load_channels,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List each socket's DRAM traffic, and how much of it was "
            "the ranks' and how much\n"
            "others': other jobs, devices and the kernel.\n",
        .own_options = "      --by-channel   a row for each memory channel\n",
        .example = "  joulemark traffic 1234 --sort=-mem_bw\n",
        .specs = {[0] = &by_socket, [JM_BY_CHANNEL] = &by_channel},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_traffic = {
    .name = "traffic",
    .purpose = "DRAM traffic of each socket, and the job's part of it",
    .run = run,
};
