#include "tests/unit/decoded.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

#include "jm/segment.h"

static struct decoded decoded;
static size_t read_offset;
static struct records records;

/* Rows in a part are not aligned, so `copy` gets them. */
static size_t take_record(enum jm_record_type type, size_t row_size,
                          void **copy)
{
    struct jm_record_header header;
    size_t size;

    assert_true(read_offset + sizeof(header) <= records.size);
    memcpy(&header, records.data + read_offset, sizeof(header));
    assert_int_equal(header.type, type);
    assert_int_equal(header.row_size, row_size);
    size = row_size * header.row_count;
    free(*copy);
    *copy = calloc(1, size + 1);
    if (!*copy)
        abort();
    memcpy(*copy, records.data + read_offset + sizeof(header), size);
    read_offset += sizeof(header) + size;
    return header.row_count;
}

static void take_records(void)
{
    static void *names, *rank, *phases, *calls, *counters, *sizes, *peers,
        *spans;
    size_t size = take_record(JM_RECORD_NAMES, 1, &names);

    for (const char *name = names; name < (char *)names + size;
         name += strlen(name) + 1)
        decoded.names[decoded.name_count++] = name;
    assert_int_equal(take_record(JM_RECORD_RANK, sizeof(struct jm_rank), &rank),
                     1);
    decoded.phase_count =
        take_record(JM_RECORD_PHASES, sizeof(struct jm_phase), &phases);
    decoded.call_count =
        take_record(JM_RECORD_CALLS, sizeof(struct jm_call), &calls);
    decoded.counter_count = take_record(
        JM_RECORD_PHASE_COUNTERS, sizeof(struct jm_phase_counter), &counters);
    decoded.size_count = take_record(JM_RECORD_MESSAGE_SIZES,
                                     sizeof(struct jm_message_size), &sizes);
    decoded.peer_count =
        take_record(JM_RECORD_PEERS, sizeof(struct jm_peer), &peers);
    decoded.span_count =
        take_record(JM_RECORD_TIMELINE, sizeof(struct jm_span), &spans);
    decoded.counters = counters;
    decoded.sizes = sizes;
    decoded.peers = peers;
    decoded.spans = spans;
    decoded.rank = rank;
    decoded.phases = phases;
    decoded.calls = calls;
}

static bool is_row(int32_t index, size_t count)
{
    return index >= 0 && (size_t)index < count;
}

static bool is_row_or_none(int32_t index, size_t count)
{
    return index == JM_NONE || is_row(index, count);
}

static void check_rank(const struct segment_owner *owner)
{
    const struct jm_rank *rank = decoded.rank;
    double run_s = rank->end_time_s - rank->start_time_s;

    assert_true(rank->start_time_s >= owner->start_time_s && run_s >= 0);
    assert_true(rank->end_time_s <= owner->end_time_s);
    assert_true(is_row_or_none(rank->world_name, decoded.name_count));
    assert_true(is_row_or_none(rank->last_call_name, decoded.name_count));
    assert_true(is_row_or_none(rank->last_phase, decoded.phase_count));
    assert_true(rank->rank >= JM_NONE && rank->last_peer >= JM_NONE);
    assert_true(rank->overhead_s >= 0 && rank->overhead_s <= run_s);
    assert_true(isnan(rank->in_call_s)
                || (rank->in_call_s >= 0 && rank->in_call_s <= run_s));
}

static void check_phases(void)
{
    double run_s = decoded.rank->end_time_s - decoded.rank->start_time_s;

    for (size_t i = 0; i < decoded.phase_count; i++) {
        const struct jm_phase *phase = &decoded.phases[i];

        assert_true(is_row_or_none(phase->parent, i));
        assert_true(is_row(phase->name, decoded.name_count));
        assert_true(phase->time_s >= 0 && phase->time_s <= run_s);
        for (size_t j = 0; j < i; j++) {
            if (decoded.phases[j].parent == phase->parent)
                assert_string_not_equal(decoded.names[decoded.phases[j].name],
                                        decoded.names[phase->name]);
        }
    }
}

static void check_calls(void)
{
    for (size_t i = 0; i < decoded.call_count; i++) {
        const struct jm_call *call = &decoded.calls[i];

        assert_true(is_row_or_none(call->phase, decoded.phase_count));
        assert_true(is_row(call->name, decoded.name_count));
        assert_true(call->time_s >= 0 && isfinite(call->time_s));
        for (size_t j = 0; j < i; j++) {
            if (decoded.calls[j].phase == call->phase)
                assert_int_not_equal(decoded.calls[j].name, call->name);
        }
    }
}

static void check_details(void)
{
    for (size_t i = 0; i < decoded.counter_count; i++) {
        const struct jm_phase_counter *counter = &decoded.counters[i];

        assert_true(is_row(counter->phase, decoded.phase_count));
        assert_true(counter->quality == JM_QUALITY_MISSING
                        ? isnan(counter->value)
                        : counter->value >= 0);
    }
    assert_true(decoded.peer_count <= JM_SEGMENT_PEERS_MAX + 1);
    for (size_t i = 0; i < decoded.peer_count; i++)
        assert_true(decoded.peers[i].rank == JM_NONE
                    || decoded.peers[i].rank < decoded.rank->world_size);
    for (size_t i = 0; i < decoded.span_count; i++) {
        const struct jm_span *span = &decoded.spans[i];

        assert_true(is_row(span->phase, decoded.phase_count));
        assert_true(span->duration_s > 0);
        assert_true(span->start_s >= (i > 0 ? span[-1].start_s : 0));
    }
}

const struct decoded *decode_segment(int segment_fd, double age_s,
                                     double ended_s)
{
    struct segment_owner owner = {.counters = {{DECODED_COUNTER, 1e-9}},
                                  .counter_count = 1};
    struct timespec now;
    double now_s;

    clock_gettime(CLOCK_REALTIME, &now);
    now_s = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
    owner.start_time_s = now_s - age_s;
    owner.end_time_s = now_s - ended_s;
    decoded = (struct decoded){0};
    read_offset = 0;
    records_clear(&records);
    segment_add_records(segment_fd, &owner, &records);
    if (records.size > 0) {
        take_records();
        check_rank(&owner);
        check_phases();
        check_calls();
        check_details();
    }
    return &decoded;
}

static int32_t find_phase(const char *path)
{
    int32_t parent = JM_NONE;

    while (*path) {
        size_t length = strcspn(path, "/");
        size_t row = 0;

        for (; row < decoded.phase_count; row++) {
            const char *name = decoded.names[decoded.phases[row].name];

            if (decoded.phases[row].parent == parent && strlen(name) == length
                && strncmp(name, path, length) == 0)
                break;
        }
        if (row == decoded.phase_count)
            fail_msg("no phase %s", path);
        parent = (int32_t)row;
        path += length + (path[length] == '/');
    }
    return parent;
}

const struct jm_phase *decoded_phase(const char *path)
{
    return &decoded.phases[find_phase(path)];
}

const struct jm_call *decoded_call(const char *path, const char *name)
{
    int32_t phase = find_phase(path);

    for (size_t i = 0; i < decoded.call_count; i++) {
        if (decoded.calls[i].phase == phase
            && strcmp(decoded.names[decoded.calls[i].name], name) == 0)
            return &decoded.calls[i];
    }
    fail_msg("no %s in \"%s\"", name, path);
    abort();
}
