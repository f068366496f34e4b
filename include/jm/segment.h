/* The shared segment: the memory in which a rank keeps its figures, and from
 * which the collector reads them at any moment, even after the rank was killed.
 *
 * It is never stored, so its layout may change freely with JM_SEGMENT_VERSION.
 * Each table fills from its start, and the header says how far, so that unused
 * rows are neither resident nor read. The collector trusts none of it.
 *
 * Times are ticks of the segment's clock, which the collector calibrates.
 */
#ifndef JM_SEGMENT_H
#define JM_SEGMENT_H

#include <stdint.h>
#include <time.h>

#include "jm/handshake.h"
#include "jm/stack_copy.h"

#define JM_SEGMENT_VERSION 5

#define JM_SEGMENT_THREADS_MAX 128
#define JM_SEGMENT_CALLS_MAX 512
#define JM_SEGMENT_PHASES_MAX 2304
#define JM_SEGMENT_RECORDS_MAX 6144
#define JM_SEGMENT_SPANS_MAX 256
#define JM_SEGMENT_SIZES 56
#define JM_SEGMENT_PEERS_MAX 64
#define JM_SEGMENT_SYNCS_MAX 48
#define JM_SEGMENT_BOUNDARIES 4096
#define JM_SEGMENT_PHASE_BITS 12
#define JM_SEGMENT_SITE_BITS 8
#define JM_SEGMENT_TEXT_BYTES 98304
#define JM_SEGMENT_NAME_BYTES 256 /* with the terminator */

/* The first row of the phases stands for all that is outside them. */
#define JM_SEGMENT_NO_PHASE 0
/* The first record is never used. */
#define JM_SEGMENT_NO_RECORD 0
/* The name of a phase that takes what did not fit. */
#define JM_SEGMENT_OTHER "(other)"
/* The automatic phases that are MPI's own start and end. */
#define JM_SEGMENT_STARTUP "startup"
#define JM_SEGMENT_SHUTDOWN "shutdown"
/* In place of a thread's row: see struct jm_counter_record. */
#define JM_SEGMENT_COPY UINT16_MAX

enum jm_segment_clock {
    JM_SEGMENT_CLOCK_MONOTONIC = 0, /* nanoseconds */
    JM_SEGMENT_CLOCK_CYCLES = 1,
};

struct jm_segment_header {
    uint32_t version; /* written last */
    uint32_t clock;
    uint32_t flags; /* enum jm_rank_flag */
    int32_t rank;
    int32_t world_size;
    uint32_t phase; /* the current marked one */
    /* Once the program marks a phase, the automatic ones are void. */
    uint32_t marks_phases;
    uint32_t shutting_down;

    uint32_t thread_count;
    uint32_t call_count;
    uint32_t phase_count;
    uint32_t record_count;
    uint32_t span_count;
    uint32_t counter_count;
    uint32_t text_bytes;

    /* An interval is the time from one phase boundary to the next. */
    uint32_t last_interval_phase;
    uint32_t open_span_phase; /* of the time from the last span to then */
    uint64_t last_interval_end_ticks;
    uint64_t boundary_count;

    uint32_t clock_read_ticks; /* what one reading of the clock costs */
    uint64_t overhead_ticks;   /* joining, naming phases, reading counters */
    uint64_t start_ticks;
    uint64_t end_ticks;      /* of MPI_Finalize, or of a phase if later */
    uint64_t peak_rss_bytes; /* these three are 0 until MPI_Finalize */
    uint64_t on_cpu_ns;
    uint64_t cpu_wait_ns;
    char world_name[JM_SEGMENT_NAME_BYTES];
};

/* A thread's current or last call. A new thread may take over an ended one's
 * row, and its records with it.
 */
struct jm_segment_thread {
    /* When it entered a timed call whose time is not in its record yet. Else
     * not above 0: minus the time at which it left the last one.
     */
    _Alignas(64) int64_t entry_ticks;
    uint32_t record;
    int32_t peer; /* a world rank, or JM_NONE; stored together with `record` */
    /* For the rank's own use: of the recorded call under way. Stores to one
     * cache line cost less than as many to two.
     */
    uintptr_t frame;
};

struct jm_segment_peer {
    uint64_t count; /* 0 if the row is free */
    uint64_t bytes;
    uint64_t inherited_bytes; /* for the rank's own use */
    int32_t rank;
};

/* The calls of a synchronising function that should all take the same time if
 * no rank were late.
 */
struct jm_segment_sync {
    uint16_t call;
    uint16_t size; /* as the index into `sizes` */
    int32_t comm_size;
    uint64_t count; /* 0 if the row is free */
    uint64_t ticks;
    uint64_t least_ticks;
};

/* What one thread has sent. */
struct jm_segment_traffic {
    _Alignas(64) struct jm_segment_peer peers[JM_SEGMENT_PEERS_MAX];
    struct jm_segment_peer other_peers;
    /* How many messages had a size of as many bits as the index. */
    uint64_t sizes[JM_SEGMENT_SIZES];
    struct jm_segment_sync syncs[JM_SEGMENT_SYNCS_MAX];
};

enum jm_segment_call_flag {
    JM_SEGMENT_CALL_SYNCHRONISES = 1 << 0,
    JM_SEGMENT_CALL_SETUP = 1 << 1,
    JM_SEGMENT_CALL_COLLECTIVE = 1 << 2,
};

/* An MPI function. */
struct jm_segment_call {
    uint32_t name; /* an offset into the text */
    uint32_t flags;
};

/* A parent precedes its children. */
struct jm_segment_phase {
    uint32_t parent;
    uint32_t name;
    uint64_t count;
    uint64_t ticks;       /* of the visits that have ended */
    uint64_t entry_ticks; /* of the visit that is open; else 0 */
    uint32_t origin;      /* enum jm_phase_origin */
};

/* What the handshake's counters counted in a phase, without its children. */
struct jm_segment_counts {
    uint64_t ticks;        /* for how long */
    uint64_t shared_ticks; /* the part between readings that others shared */
    double values[JM_HANDSHAKE_COUNTERS_MAX];
};

/* A piece of the timeline. It starts where the one before it ends. */
struct jm_segment_span {
    uint64_t end_ticks;
    uint32_t phase;
};

/* One thread's calls of one function in one phase. It has one writer and a
 * cache line to itself, so that exact counts need no atomic instruction.
 *
 * An automatic phase is known only at its end. So its calls are counted in
 * JM_SEGMENT_NO_PHASE, and then once more in a record whose thread is
 * JM_SEGMENT_COPY. Only the call that ends the phase may be counted straight in
 * it.
 */
struct jm_counter_record {
    _Alignas(64) uint64_t count; /* of calls entered */
    uint64_t bytes;
    uint64_t ticks;         /* with an estimate for the untimed calls */
    uint64_t untimed_count; /* how many that estimate stands for */
    uint32_t phase;
    uint16_t call;
    uint16_t thread;

    /* For the rank's own use. */
    uint64_t next_timed_count;
    uint32_t skipped_count; /* untimed calls before the next timed one */
    uint32_t shared;
};

/* The slow calls of one function from one place. */
struct jm_segment_site {
    /* The return address times JM_SEGMENT_CALLS_MAX, plus the call; 0 if free.
     */
    uint64_t key;
    uint64_t ticks;
};

/* The last signal of a kind that kills. The program may have survived it. */
struct jm_segment_crash {
    int64_t signal;   /* 0 if there was none */
    uint64_t time_ns; /* of the monotonic clock */
    struct jm_stack_copy stack;
};

struct jm_segment {
    struct jm_segment_header header;
    struct jm_segment_thread threads[JM_SEGMENT_THREADS_MAX];
    struct jm_segment_call calls[JM_SEGMENT_CALLS_MAX];
    struct jm_segment_phase phases[JM_SEGMENT_PHASES_MAX];
    /* When records or threads run out, JM_RANK_TABLE_FULL is set and a call
     * goes to the record JM_SEGMENT_RECORDS_MAX + call, shared by all threads
     * and phases.
     */
    struct jm_counter_record
        records[JM_SEGMENT_RECORDS_MAX + JM_SEGMENT_CALLS_MAX];
    struct jm_segment_traffic traffic[JM_SEGMENT_THREADS_MAX];
    struct jm_segment_traffic shared_traffic; /* of the threads without a row */
    struct jm_segment_counts counts[JM_SEGMENT_PHASES_MAX];
    uint32_t counter_qualities[JM_HANDSHAKE_COUNTERS_MAX];
    struct jm_segment_span spans[JM_SEGMENT_SPANS_MAX];
    char text[JM_SEGMENT_TEXT_BYTES];
    /* The ends of the latest intervals, as a ring: see jm_segment_boundary().
     * From these the collector learns the phase of each sample.
     */
    uint64_t boundaries[JM_SEGMENT_BOUNDARIES];
    struct jm_segment_site sites[1 << JM_SEGMENT_SITE_BITS];
    struct jm_segment_crash crash;
};

_Static_assert(JM_SEGMENT_PHASES_MAX <= 1 << JM_SEGMENT_PHASE_BITS,
               "a boundary cannot hold its phase");

/* Says that an interval in `phase` ended then. */
static inline uint64_t jm_segment_boundary(uint32_t phase, uint64_t ticks)
{
    return ticks << JM_SEGMENT_PHASE_BITS | phase;
}

static inline uint64_t jm_segment_monotonic_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline uint64_t jm_segment_cycles(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return jm_segment_monotonic_ns();
#endif
}

#endif
