/* The wrappers of one MPI function. wrappers.c includes this file once for each
 * function, after it has turned the function's line of calls.txt into macros.
 * For MPI_Send they are:
 *
 *     NAME, LOWER_NAME   Send, send
 *     NUMBER             its row in the table of calls
 *     PARAMETERS         word buf, word count, word type, word dest, ...
 *     ARGUMENTS          buf, count, type, dest, ...
 *     PARAMETERS_AND, ARGUMENTS_AND
 *                        the same, ready for more to follow without a comma
 *     TAKES_dest, ...    defined for each parameter
 *     IS_hot, ...        defined for each trait
 *     RULE_message       defined for the rule that gives its bytes, or
 *                        else RULE_none
 *     BYTES              bytes_message(AS_INT(count), type, AS_INT(dest))
 *     BYTES_COUNT, BYTES_TYPE
 *                        count, type: the rule's first two arguments
 *
 * The function is wrapped as MPI_Send and as PMPI_Send. The second is what the
 * Fortran bindings call, and what other tools call that come before this one.
 * Both try the fast path, if the function has one, and else take the slow path,
 * which can record any call.
 */

_Static_assert(NUMBER < JM_SEGMENT_CALLS_MAX, "too many calls");

#define SLOW_PATH PASTE(slow_path_, NAME)
#define FAST_PATH PASTE(fast_path_, NAME)
#define CALL_REAL(function) ((int (*)(PARAMETERS))(function))(ARGUMENTS)
/* Without its first letter, the PMPI_ name is the MPI_ name. */
#define FIND_REAL(is_pmpi)                                                     \
    chain_next(&next_functions[NUMBER][is_pmpi],                               \
               &("PMPI_" QUOTE(NAME))[!(is_pmpi)])

/* The rank in `comm` that the call waits for. */
#if defined TAKES_source
#define PEER ((int)source)
#elif defined TAKES_dest
#define PEER ((int)dest)
#elif defined TAKES_root
#define PEER ((int)root)
#endif

NOT_INLINED static int SLOW_PATH(PARAMETERS_AND bool is_pmpi, word frame,
                                 word caller)
{
    void *real = FIND_REAL(is_pmpi);

#ifdef IS_hot
    /* The fast path assumes that both are known once a call was counted. */
    FIND_REAL(!is_pmpi);
#endif

    /* MPI may hand a freed handle out again, for something else. */
#if defined TAKES_oldcomm
    peer_forget_all();
    fast_path_forget_duplicate(oldcomm);
#elif defined TAKES_oldwin
    peer_forget_all();
#elif defined TAKES_oldtype
    bytes_forget_type(oldtype);
#elif defined TAKES_oldrequest
    persistent_forget(oldrequest);
#endif

#ifdef IS_uncounted
    (void)frame;
    (void)caller;
    return CALL_REAL(real);
#else

#if defined IS_init
    world_before_init(calls, COUNT_OF(calls));
#elif defined IS_finalize
    world_before_finalize(caller, frame);
#endif

    struct jm_counter_record *record = call_enter(NUMBER, frame);
    int peer = JM_NONE;
    int result;

    if (!record)
        return CALL_REAL(real);
#ifdef PEER
    peer = peer_world_rank(comm, PEER);
#endif

    /* The call itself, with its time. */
#ifdef IS_poll
    if (call_skips_poll(record, peer))
        return call_leave(CALL_REAL(real));
#endif
    call_start(peer);
    result = CALL_REAL(real);
#if defined IS_poll
    uint64_t ticks = call_stop_poll(record);
#else
    uint64_t ticks = call_stop(record);
#endif
    if (ticks > call_site_slow_ticks)
        call_site_add(NUMBER, caller, ticks);
    if (result != 0)
        return call_leave(result);

#if defined IS_init && defined TAKES_newsession
    world_after_init(newsession);
#elif defined IS_init
    world_after_init(0);
#elif defined IS_finalize && defined TAKES_session
    world_after_finalize(true);
#elif defined IS_finalize
    world_after_finalize(false);
#endif

    /* What the call sent. Its arguments are valid, since it has succeeded. */
    if (abi.known) {
#if defined IS_starts && defined TAKES_request
        persistent_start(record, 1, request);
#elif defined IS_starts
        persistent_start(record, (int)length, requests);
#elif defined IS_persistent && defined TAKES_dest
        persistent_remember(request, BYTES, (int)dest >= 0, peer);
#elif defined IS_persistent
        persistent_remember(request, BYTES, false, peer);
#elif defined TAKES_duplicate
        fast_path_add_duplicate(comm, duplicate);
#elif defined IS_sync
        sync_record(record, NUMBER, BYTES, comm, ticks, caller);
#elif defined RULE_none
        /* It sends nothing. */
#elif defined TAKES_dest && defined TAKES_source
        if ((int)dest >= 0)
            traffic_add_message(record, peer_world_rank(comm, (int)dest),
                                BYTES);
#elif defined TAKES_dest
        if ((int)dest >= 0)
            traffic_add_message(record, peer, BYTES);
#elif defined TAKES_target
        if ((int)target >= 0)
            traffic_add_message(record, peer_in_window(win, (int)target),
                                BYTES);
#else
        call_add(record, &record->bytes, BYTES);
#endif
    }
    return call_leave(0);
#endif
}

#define TAKE_SLOW_PATH SLOW_PATH(ARGUMENTS_AND is_pmpi, CALL_FRAME, CALL_CALLER)

#include "pmpi/wrapper_fast_path.h"

#if defined IS_hot || defined IS_poll
#define WRAPPER EXPORTED HOT_FUNCTION int
#else
#define WRAPPER EXPORTED int
#endif

WRAPPER PASTE(MPI_, NAME)(PARAMETERS);
WRAPPER PASTE(MPI_, NAME)(PARAMETERS)
{
    return FAST_PATH(ARGUMENTS_AND false);
}

WRAPPER PASTE(PMPI_, NAME)(PARAMETERS);
WRAPPER PASTE(PMPI_, NAME)(PARAMETERS)
{
    return FAST_PATH(ARGUMENTS_AND true);
}

/* A Fortran call is counted when its binding calls the C function. But then the
 * binding would be taken for the call site. So the Fortran names of the
 * frequent and the synchronising calls get entries that only note where they
 * were called from.
 */
#if (defined IS_sync || defined IS_finalize || defined IS_hot                  \
     || defined IS_poll)                                                       \
    && !defined IS_large
#define FORTRAN_ENTRY(symbol)                                                  \
    EXPORTED void symbol(PARAMETERS_AND word error);                           \
    void symbol(PARAMETERS_AND word error)                                     \
    {                                                                          \
        static void *binding;                                                  \
        void (*real)(PARAMETERS_AND word) = chain_next(&binding, __func__);    \
                                                                               \
        call_self.fortran_caller = CALL_RETURN;                                \
        real(ARGUMENTS_AND error);                                             \
        call_self.fortran_caller = 0;                                          \
    }

FORTRAN_ENTRY(PASTE(PASTE(mpi_, LOWER_NAME), _))
FORTRAN_ENTRY(PASTE(PASTE(mpi_, LOWER_NAME), _f08_))
#if defined TAKES_sendbuf || defined TAKES_buf
FORTRAN_ENTRY(PASTE(PASTE(mpi_, LOWER_NAME), _f08ts_))
#endif
#endif

/* These differ from one function to the next. */
#undef PEER
#undef WRAPPER
