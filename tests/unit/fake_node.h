/* A node in a temporary directory, with its meters. perf_event_open is answered
 * here, so a program that uses this links with --wrap=syscall.
 */
#ifndef TESTS_UNIT_FAKE_NODE_H
#define TESTS_UNIT_FAKE_NODE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "spank/sensors/meters/meters.h"
#include "spank/sensors/pmu.h"

#define node_test(test)                                                        \
    cmocka_unit_test_setup_teardown(test, node_setup, node_teardown)

/* To a millionth; cmocka's own takes floats, and lets NaN pass. */
#define assert_near(value, expected) assert_true(is_near(value, expected))
bool is_near(double value, double expected);

struct fake_node {
    struct machine machine;
    struct notes notes;
    struct meters *meters;
    /* These reach the machine when it is opened. */
    double idle_watts, full_watts;
    const char *job_gpus;
    const char *power_command;
    int meter_places[JM_SOURCE_COUNT];

    int refusal;     /* the errno of perf_event_open, or 0 */
    int refused_cpu; /* the only one that it refuses; else JM_NONE */
    size_t event_count;
};

extern struct fake_node node;

int node_setup(void **state);
int node_teardown(void **state);
void node_reset(void);

/* Makes its directories. The result lasts until the next call. */
const char *full_path(const char *path);

/* NULL text removes the file. */
JM_PRINTF(2, 3) void put(const char *text, const char *path_format, ...);
JM_PRINTF(2, 3) void put_number(uint64_t number, const char *path_format, ...);
void put_link(const char *target, const char *path);

/* 128 CPUs, of which a socket has `socket_cpus`. */
void put_x86(const char *vendor, unsigned family, unsigned model,
             int socket_cpus);
/* Two sockets of 72 CPUs, whose ids are 36 and 2364. */
void put_grace(void);

/* The rest are pairs of a file in it and its text, and then NULL. */
void put_pmu(const char *name, unsigned type, const char *cpumask, ...);

/* A powercap zone at 0 J, and then its counter. */
void put_zone(const char *zone, const char *name, uint64_t range_uj);
void put_energy(const char *zone, uint64_t energy_uj);

/* Opens the meters, and reads them at time 0. */
void node_start(void);
void node_read(double time_s);

/* Has the sources that may block read, as node_read() does first. */
void node_ask_threads(double time_s);

/* Sets what an open event reads. */
void set_event(unsigned type, uint64_t config, int cpu, uint64_t count);
void set_shared_event(unsigned type, uint64_t config, int cpu, uint64_t count,
                      double enabled_s, double running_s);

bool has_meter(enum jm_meter_kind kind, enum jm_domain domain, int32_t index,
               int32_t channel);
struct jm_meter energy(enum jm_domain domain, int32_t index);
struct jm_meter traffic(enum jm_meter_kind kind, int32_t socket,
                        int32_t channel);

/* That the topic has one note, with these in its cause and its remedy. */
void assert_note(const char *topic, const char *cause, const char *remedy);
size_t count_notes(const char *topic);

#endif
