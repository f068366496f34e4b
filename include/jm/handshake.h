/* How a rank joins the collector.
 *
 * The rank connects to the SOCK_SEQPACKET socket that JM_SOCKET_VARIABLE
 * names. The collector identifies it by SO_PEERCRED, sends one handshake and
 * closes. It never reads from this socket: all that a rank has to say goes
 * into its segment. A connection that is closed without a handshake was
 * refused.
 */
#ifndef JM_HANDSHAKE_H
#define JM_HANDSHAKE_H

#include <stdint.h>

/* The path may be longer than sun_path. */
#define JM_SOCKET_VARIABLE "JOULEMARK_SOCKET"

/* A rank whose handshake failed maps an empty memfd of this name. The collector
 * finds the name in /proc, and so can tell the user what happened.
 */
#define JM_HANDSHAKE_FAILED_NAME "joulemark-handshake-failed"

/* Without this option, a program that links AddressSanitizer's shared runtime
 * refuses to start when any other library is preloaded. The check protects the
 * runtime's own malloc() and the like, and our library defines none of those.
 */
#define JM_ASAN_OPTION "verify_asan_link_order=0"

/* On a Xeon, DRAM reads, cycles, instructions and FLOPs take nine counters. */
#define JM_HANDSHAKE_COUNTERS_MAX 9

/* Comes with 1 + counter_count descriptors: the shared segment, a zeroed memfd
 * that is sealed against growing and shrinking, then perf events that count
 * this rank alone. Each of those reads as a struct jm_perf_reading.
 */
struct jm_handshake {
    uint32_t segment_version;
    uint32_t counter_count;
};

struct jm_perf_reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

/* Any process of the job may send this as a datagram to the socket of this
 * name, which is beside the other one.
 */
#define JM_IO_SOCKET_NAME "io"

/* A process's calls on files since its last message. */
struct jm_io_sums {
    uint64_t parent; /* its pid, for when the sender has already exited */
    uint64_t read_bytes;
    uint64_t write_bytes;
    uint64_t write_count;
    uint64_t open_count;
    uint64_t time_ns; /* outside MPI */
};

#endif
