/* Counts and times the program's calls on files, with or without MPI. The sums
 * go to the collector a few times a second, and when the process exits.
 *
 * These functions may be called from a signal handler or after vfork(). So the
 * counting takes no lock and allocates nothing.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pmpi/call.h"
#include "pmpi/join.h"
#include "pmpi/kernel.h"
#include "pmpi/libc.h"

#define SEND_GAP_NS 250000000
/* A shell command that has done less than this is not worth a message. */
#define WORTH_BYTES 65536
#define WORTH_NS 2000000
/* Timing a smaller fread() or fwrite() would cost more than the call itself. */
#define TIMED_STREAM_BYTES 4096

/* What a call's arguments and result mean. */
enum io_kind {
    IO_OPEN,     /* the path is the first argument */
    IO_OPEN_AT,  /* the path is the second */
    IO_STREAMED, /* moves the descriptor's position, if that is of a file */
    IO_PLACED,   /* has a position of its own, so it is always on a file */
    IO_STDIO,    /* fread() or fwrite() */
    IO_FLUSH,    /* of a FILE */
    IO_SYNC,
};

enum io_direction {
    IO_NEITHER,
    IO_IN,
    IO_OUT
};

// clang-format off
#define IO_FUNCTIONS(X) \
    X(open, IO_OPEN, IO_NEITHER)        X(open64, IO_OPEN, IO_NEITHER) \
    X(openat, IO_OPEN_AT, IO_NEITHER)   X(openat64, IO_OPEN_AT, IO_NEITHER) \
    X(fopen, IO_OPEN, IO_NEITHER)       X(fopen64, IO_OPEN, IO_NEITHER) \
    X(read, IO_STREAMED, IO_IN)         X(write, IO_STREAMED, IO_OUT) \
    X(readv, IO_STREAMED, IO_IN)        X(writev, IO_STREAMED, IO_OUT) \
    X(pread, IO_PLACED, IO_IN)          X(pwrite, IO_PLACED, IO_OUT) \
    X(pread64, IO_PLACED, IO_IN)        X(pwrite64, IO_PLACED, IO_OUT) \
    X(preadv, IO_PLACED, IO_IN)         X(pwritev, IO_PLACED, IO_OUT) \
    X(preadv64, IO_PLACED, IO_IN)       X(pwritev64, IO_PLACED, IO_OUT) \
    X(fread, IO_STDIO, IO_IN)           X(fwrite, IO_STDIO, IO_OUT) \
    X(fflush, IO_FLUSH, IO_NEITHER)     X(fclose, IO_FLUSH, IO_NEITHER) \
    X(fsync, IO_SYNC, IO_NEITHER)       X(fdatasync, IO_SYNC, IO_NEITHER) \
    X(close, IO_SYNC, IO_NEITHER)
// clang-format on

/* None of them has more than four arguments. */
typedef word io_function(word, word, word, word);

static struct jm_io_sums unsent;
static uint64_t sent_ns;
static bool has_sent;
/* So that the calls of the sending itself are not counted. */
static PER_THREAD bool is_sending;

static void add(uint64_t *sum, uint64_t amount)
{
    __atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
}

static uint64_t take(uint64_t *sum)
{
    return __atomic_exchange_n(sum, 0, __ATOMIC_RELAXED);
}

static void send_sums(void)
{
    struct jm_io_sums sums;

    if (!has_sent && !rank_profiled && unsent.time_ns < WORTH_NS
        && unsent.read_bytes + unsent.write_bytes < WORTH_BYTES)
        return;
    has_sent = is_sending = true;
    sums = (struct jm_io_sums){
        .parent = (uint64_t)getppid(),
        .read_bytes = take(&unsent.read_bytes),
        .write_bytes = take(&unsent.write_bytes),
        .write_count = take(&unsent.write_count),
        .open_count = take(&unsent.open_count),
        .time_ns = take(&unsent.time_ns),
    };
    join_send_io(&sums);
    is_sending = false;
}

static bool is_system_path(const char *path)
{
    return strncmp(path, "/proc/", strlen("/proc/")) == 0
           || strncmp(path, "/sys/", strlen("/sys/")) == 0
           || strncmp(path, "/dev/", strlen("/dev/")) == 0;
}

/* The standard streams are mostly pipes to Slurm. fileno() fails for a stream
 * in memory.
 */
static bool is_file_stream(word stream)
{
    int saved_errno = errno;
    bool is_file = stream && fileno((FILE *)stream) > STDERR_FILENO;

    errno = saved_errno;
    return is_file;
}

/* Pipes, sockets and terminals have no position, and that of /dev/null stays 0.
 * Unlike fstat(), this never makes a network file system talk to its server.
 */
static bool has_moved_in_file(int fd)
{
    return lseek(fd, 0, SEEK_CUR) > 0;
}

static void count_bytes(enum io_direction direction, uint64_t bytes)
{
    add(direction == IO_IN ? &unsent.read_bytes : &unsent.write_bytes, bytes);
    if (direction == IO_OUT)
        add(&unsent.write_count, 1);
}

/* Returns whether the call was on a file. */
ALWAYS_INLINE bool count_call(enum io_kind kind, enum io_direction direction,
                              word first, word second, word result)
{
    if (kind == IO_OPEN || kind == IO_OPEN_AT) {
        const char *path = (const char *)(kind == IO_OPEN ? first : second);

        if (errno == EFAULT || !path || is_system_path(path))
            return false;
        add(&unsent.open_count, 1);
    } else if (kind == IO_STDIO) {
        count_bytes(direction, result * second);
    } else if (direction != IO_NEITHER) {
        if ((intptr_t)result <= 0
            || (kind == IO_STREAMED && !has_moved_in_file((int)first)))
            return false;
        count_bytes(direction, result);
    }
    return true;
}

/* Within MPI, only the positioned calls of MPI-IO count, and their time is
 * MPI's. The others there are mostly on sockets.
 */
ALWAYS_INLINE word pass_on(io_function *real, enum io_kind kind,
                           enum io_direction direction, word a, word b, word c,
                           word d)
{
    bool is_in_mpi = call_self.thread->frame > CALL_OUTSIDE;
    uint64_t start_ns, end_ns;
    int saved_errno;
    word result;

    if (kernel_is_sandboxed() || is_sending || (is_in_mpi && kind != IO_PLACED)
        || (kind == IO_STDIO && !is_file_stream(d))
        || (kind == IO_FLUSH && !is_file_stream(a)))
        return real(a, b, c, d);
    if (kind == IO_STDIO && b * c < TIMED_STREAM_BYTES) {
        result = real(a, b, c, d);
        add(direction == IO_IN ? &unsent.read_bytes : &unsent.write_bytes,
            result * b);
        return result;
    }
    start_ns = jm_segment_monotonic_ns();
    result = real(a, b, c, d);
    saved_errno = errno;
    end_ns = jm_segment_monotonic_ns();
    if (count_call(kind, direction, a, b, result)) {
        if (!is_in_mpi)
            add(&unsent.time_ns, end_ns - start_ns);
        /* After an open or a close, the program may count on its next
         * descriptor, or may be about to exec.
         */
        if (direction != IO_NEITHER
            && end_ns - __atomic_load_n(&sent_ns, __ATOMIC_RELAXED)
                   > SEND_GAP_NS) {
            __atomic_store_n(&sent_ns, end_ns, __ATOMIC_RELAXED);
            send_sums();
        }
    }
    errno = saved_errno;
    return result;
}

/* musl has no names that end in 64, as its plain functions take large offsets.
 */
__attribute__((cold)) static io_function *find_real(io_function **known,
                                                    const char *name)
{
    int saved_errno = errno;
    void *real = dlsym(RTLD_NEXT, name);
    char plain[16] = "";

    if (!real) {
        memcpy(plain, name, strcspn(name, "6"));
        real = dlsym(RTLD_NEXT, plain);
    }
    __atomic_store_n(known, (io_function *)real, __ATOMIC_RELAXED);
    errno = saved_errno;
    return (io_function *)real;
}

#define DEFINE_WRAPPER(name, kind, direction)                                  \
    static io_function *real_##name;                                           \
    EXPORTED word wrap_##name(word a, word b, word c, word d) __asm__(#name);  \
    word wrap_##name(word a, word b, word c, word d)                           \
    {                                                                          \
        io_function *real = __atomic_load_n(&real_##name, __ATOMIC_RELAXED);   \
                                                                               \
        return pass_on(real ? real : find_real(&real_##name, #name), kind,     \
                       direction, a, b, c, d);                                 \
    }
IO_FUNCTIONS(DEFINE_WRAPPER)

static void forget_parents_sums(void)
{
    unsent = (struct jm_io_sums){0};
    has_sent = false;
}

/* dlsym() is not safe in a signal handler, or between fork and exec. */
__attribute__((constructor)) static void start_counting(void)
{
#define FIND_REAL(name, kind, direction) find_real(&real_##name, #name);
    IO_FUNCTIONS(FIND_REAL)
    dlerror(); /* The program must not get an error of ours. */
    libc_at_fork(forget_parents_sums);
}

__attribute__((destructor)) static void send_last_sums(void)
{
    int saved_errno = errno;

    if (!kernel_is_sandboxed())
        send_sums();
    errno = saved_errno;
}
