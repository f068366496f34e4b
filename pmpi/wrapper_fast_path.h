/* The fast path of one MPI function: a part of wrapper_template.h, which
 * explains the macros. It is inlined into both wrappers, so CALL_FRAME and
 * CALL_CALLER are theirs.
 *
 * A fast path calls nothing but MPI before its last step, so that the compiler
 * has few registers to save. It relies on what earlier calls have left in the
 * caches. If anything is missing there, it changes nothing and takes the slow
 * path, which fills the caches.
 */

#if defined IS_poll

#ifdef PEER
#define POLL_PEER peer_if_in_world(comm, PEER)
#else
#define POLL_PEER JM_NONE
#endif

/* Most polls are counted without being timed. */
ALWAYS_INLINE int FAST_PATH(PARAMETERS_AND bool is_pmpi)
{
    struct jm_segment_thread *thread = call_self.thread;
    void *real = chain_known(&next_functions[NUMBER][is_pmpi]);

    if (LIKELY(real)
        && call_enter_untimed(thread, NUMBER, POLL_PEER, CALL_FRAME))
        return call_leave_fast(thread, CALL_REAL(real));
    return TAKE_SLOW_PATH;
}

#undef POLL_PEER

#elif defined IS_hot && defined IS_sync

/* A synchronising collective finds its rows in the call-site cache. */
ALWAYS_INLINE int FAST_PATH(PARAMETERS_AND bool is_pmpi)
{
    struct jm_segment_thread *thread = call_self.thread;
    void **real = &next_functions[NUMBER][is_pmpi];
    struct jm_counter_record *record;
    const struct sync_site *site;
    uint64_t bytes = 0;

    if (!fast_path_covers(comm))
        return TAKE_SLOW_PATH;
#if defined RULE_block
    if (!bytes_are_known((uint32_t)BYTES_COUNT, BYTES_TYPE, &bytes))
        return TAKE_SLOW_PATH;
#elif !defined RULE_none
#error "this call cannot be hot: no fast path counts its bytes"
#endif
    site = sync_find_site(NUMBER, bytes, CALL_CALLER);
    if (!site)
        return TAKE_SLOW_PATH;
    if (site->phase) {
        if (sync_start_at_boundary(thread, site, CALL_FRAME))
            return sync_stop_at_boundary(thread, site, CALL_REAL(*real));
    } else if ((record =
                    call_start_fast(thread, NUMBER, JM_NONE, CALL_FRAME))) {
        int result = CALL_REAL(*real);
        uint64_t ticks = call_stop_fast(thread, record, jm_segment_cycles());

        if (LIKELY(result == 0))
            sync_count_at_site(site, record, ticks);
        return result;
    }
    return TAKE_SLOW_PATH;
}

#elif defined IS_hot

/* Whether this rank puts data into the call. */
#if defined RULE_none
#define SENDS false
#elif defined RULE_bcast
#define SENDS (peer == fast_path_own_rank)
#elif defined RULE_message && defined TAKES_dest
#define SENDS LIKELY((int)dest >= 0)
#elif defined RULE_message || defined RULE_block
#define SENDS true
#else
#error "this call cannot be hot: no fast path counts its bytes"
#endif

ALWAYS_INLINE int FAST_PATH(PARAMETERS_AND bool is_pmpi)
{
    struct jm_segment_thread *thread = call_self.thread;
    void **real = &next_functions[NUMBER][is_pmpi];
    struct jm_counter_record *record;
    int peer = JM_NONE;
    int result;

#if defined PEER
    if (!peer_translate_fast(comm, PEER, &peer))
        return TAKE_SLOW_PATH;
#elif defined TAKES_comm
    if (!fast_path_covers(comm))
        return TAKE_SLOW_PATH;
#else
    if (!fast_path_is_enabled())
        return TAKE_SLOW_PATH;
#endif
#if defined TAKES_dest && defined TAKES_source
    int receiver;

    if (!peer_translate_fast(comm, (int)dest, &receiver))
        return TAKE_SLOW_PATH;
#endif

    /* A call that sends nothing has a branch of its own, in which nothing but
     * the record has to be kept while MPI works.
     */
    if (!SENDS) {
        record = call_start_fast(thread, NUMBER, peer, CALL_FRAME);
        if (!record)
            return TAKE_SLOW_PATH;
        result = CALL_REAL(*real);
        call_stop_fast(thread, record, jm_segment_cycles());
        return result;
    }

#ifndef RULE_none
    uint64_t bytes;

    if (!bytes_are_known((uint32_t)BYTES_COUNT, BYTES_TYPE, &bytes)
        || !(record = call_start_fast(thread, NUMBER, peer, CALL_FRAME)))
        return TAKE_SLOW_PATH;
    result = CALL_REAL(*real);
    call_stop_fast(thread, record, jm_segment_cycles());
    if (UNLIKELY(result != 0))
        return result;
#if defined TAKES_dest && defined TAKES_source
    return traffic_add_fast(record, receiver, bytes);
#elif defined TAKES_dest
    /* Reading the peer back from the segment saves a register. */
    return traffic_add_fast(record, thread->peer, bytes);
#else
    record->bytes += bytes;
    return 0;
#endif
#endif
}

#undef SENDS

#else

ALWAYS_INLINE int FAST_PATH(PARAMETERS_AND bool is_pmpi)
{
    return TAKE_SLOW_PATH;
}

#endif
