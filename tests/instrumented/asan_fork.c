/* Linked with each copy of ASan's runtime: our programs', and the one that is
 * preloaded into Slurm.
 *
 * slurmstepd and the collector fork while other threads run, and their children
 * allocate. glibc makes that safe by holding its allocator's locks across
 * fork. Before GCC 15 ASan does not, so a child can inherit a lock whose holder
 * is gone, and wait for ever.
 */
#include <pthread.h>
#include <stdbool.h>
#include <sys/single_threaded.h>

void start_asan(void) __asm__("__asan_init");

#if __GNUC__ < 15
void lock_allocator(void) __asm__("_ZN6__lsan13LockAllocatorEv");
void unlock_allocator(void) __asm__("_ZN6__lsan15UnlockAllocatorEv");
void lock_stacks(void) __asm__("_ZN11__sanitizer17StackDepotLockAllEv");
void unlock_stacks(void) __asm__("_ZN11__sanitizer19StackDepotUnlockAllEv");

static _Thread_local bool is_locked;

/* The table of stacks has a million locks, which a shell is spared. */
static void before_fork(void)
{
    is_locked = !__libc_single_threaded;
    if (is_locked) {
        lock_allocator();
        lock_stacks();
    }
}

static void after_fork(void)
{
    if (is_locked) {
        unlock_stacks();
        unlock_allocator();
    }
}
#endif

/* In a program that was built without ASan, nothing else starts it. */
__attribute__((constructor)) static void start(void)
{
    start_asan();
#if __GNUC__ < 15
    pthread_atfork(before_fork, after_fork, after_fork);
#endif
}
