/* Decodes a shared segment for a test, and checks all that jm/record.h
 * promises. */
#ifndef TESTS_UNIT_DECODED_H
#define TESTS_UNIT_DECODED_H

#include "spank/collector/segment/segment.h"

struct decoded {
    const char *names[4096];
    size_t name_count;
    const struct jm_rank *rank; /* NULL if there were no records */
    const struct jm_phase *phases;
    size_t phase_count;
    const struct jm_call *calls;
    size_t call_count;
    const struct jm_phase_counter *counters;
    size_t counter_count;
    const struct jm_message_size *sizes;
    size_t size_count;
    const struct jm_peer *peers;
    size_t peer_count;
    const struct jm_span *spans;
    size_t span_count;
};

/* The handshake is taken to have had this one counter, in seconds. */
#define DECODED_COUNTER "cpu_time"

/* For a rank that started `age_s` ago and ended `ended_s` ago. The result is
 * good until the next call.
 */
const struct decoded *decode_segment(int segment_fd, double age_s,
                                     double ended_s);

/* Phases are given as "outer/inner", and "" is outside them. A row that is
 * absent fails the test.
 */
const struct jm_phase *decoded_phase(const char *path);
const struct jm_call *decoded_call(const char *path, const char *name);

#endif
