/* The program that does a step's work: that of its busiest process. */
#ifndef SPANK_COLLECTOR_TASKS_PROGRAM_H
#define SPANK_COLLECTOR_TASKS_PROGRAM_H

#include <limits.h>

#include "common/records.h"

/* Starts zeroed. */
struct program {
    unsigned sample_count;
    double cpu_s; /* of the process that the texts describe */
    char name[NAME_MAX + 1];
    char build[512];
    char mpi_library[512];
};

/* Counts a sample, and says whether to search at it. Searches grow rarer. */
bool program_is_due(struct program *program);

/* Makes searches frequent again, because a new program has started. */
void program_expect_change(struct program *program);

/* Looks for a busier program in a process and its descendants. */
void program_search(struct program *program, int process_fd);

/* Adds attributes of a STEP. */
void program_add_records(const struct program *program,
                         struct records *records);

#endif
