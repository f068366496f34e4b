#include "pmpi/crash.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "pmpi/kernel.h"
#include "pmpi/rank.h"

/* A runtime such as Java's takes these signals in its normal work. */
#define COPIES_MAX 16

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier_actions[SIGSEGV + 1];
static bool is_watching;

/* Unlike memcpy(), this stops at memory that is not there. */
static size_t copy_safely(void *to, const void *from, size_t size)
{
    struct iovec local = {to, size}, remote = {(void *)(word)from, size};
    ssize_t copied = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);

    return copied < 0 ? 0 : (size_t)copied;
}

static void copy_registers(struct jm_stack_copy *copy, const mcontext_t *state)
{
#if defined __x86_64__
    static const unsigned char in_dwarf_order[JM_STACK_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

    for (unsigned i = 0; i < JM_STACK_REGISTERS; i++)
        copy->registers[i] = (uint64_t)state->gregs[in_dwarf_order[i]];
    copy->program_counter = (uint64_t)state->gregs[REG_RIP];
#else
    for (unsigned i = 0; i < JM_STACK_POINTER; i++)
        copy->registers[i] = state->regs[i];
    copy->registers[JM_STACK_POINTER] = state->sp;
    copy->program_counter = state->pc;
#endif
}

/* The context is garbage if the program has put this handler back with
 * signal(). The handler's own stack may be small, so the state is not on it.
 */
static void copy_stack(int number, const ucontext_t *context)
{
    static bool is_busy;
    static unsigned copy_count;
    static mcontext_t state;
    struct jm_segment_crash *crash = &rank_segment->crash;

    if (kernel_is_sandboxed()
        || __atomic_exchange_n(&is_busy, true, __ATOMIC_ACQUIRE))
        return;
    crash->signal = 0;
    if (copy_count < COPIES_MAX && context
        && copy_safely(&state, &context->uc_mcontext, sizeof(state))
               == sizeof(state)) {
        copy_count++;
        copy_registers(&crash->stack, &state);
        crash->stack.size = copy_safely(
            crash->stack.bytes,
            (void *)crash->stack.registers[JM_STACK_POINTER], JM_STACK_BYTES);
        crash->time_ns = jm_segment_monotonic_ns();
        crash->signal = number;
    }
    __atomic_store_n(&is_busy, false, __ATOMIC_RELEASE);
}

/* The signal is blocked until the handler returns. So it then kills the thread
 * where the fault was, and a core file shows that place and the fault's
 * address.
 */
static void die_by(int number, siginfo_t *info)
{
    sigaction(number, &earlier_actions[number], NULL);
    if (kernel_is_sandboxed()
        || syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number,
                   info)
               < 0)
        raise(number);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    const struct sigaction *earlier = &earlier_actions[number];
    int saved_errno = errno;

    copy_stack(number, context);
    errno = saved_errno;
    if (earlier->sa_handler == SIG_DFL)
        die_by(number, info);
    else if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(number, info, context);
    else
        earlier->sa_handler(number);
}

/* Our handler has the earlier one's mask and flags, so that one runs as it
 * expects to.
 */
static void watch_signal(int number)
{
    struct sigaction action;

    if (sigaction(number, NULL, &action) < 0 || action.sa_handler == SIG_IGN
        || action.sa_sigaction == on_fatal_signal)
        return;
    earlier_actions[number] = action;
    if (action.sa_handler == SIG_DFL)
        action.sa_flags = 0;
    action.sa_flags |= SA_SIGINFO;
    action.sa_sigaction = on_fatal_signal;
    sigaction(number, &action, NULL);
}

void crash_watch(void)
{
    int saved_errno = errno;

    if (kernel_is_sandboxed()
        || __atomic_exchange_n(&is_watching, true, __ATOMIC_RELAXED))
        return;
    for (unsigned i = 0; i < COUNT_OF(fatal_signals); i++)
        watch_signal(fatal_signals[i]);
    errno = saved_errno;
}

static void (*next_abort)(void);

/* abort() is often called from a handler, where dlsym() is not safe. */
__attribute__((constructor)) static void find_next_abort(void)
{
    *(void **)&next_abort = dlsym(RTLD_NEXT, "abort");
}

/* gfortran's runtime removes any handler just before it calls abort(). */
EXPORTED void wrap_abort(void) __asm__("abort");
void wrap_abort(void)
{
    struct sigaction action;

    if (is_watching && !kernel_is_sandboxed()
        && sigaction(SIGABRT, NULL, &action) == 0
        && action.sa_handler == SIG_DFL)
        watch_signal(SIGABRT);
    if (!next_abort)
        find_next_abort();
    next_abort();
}
