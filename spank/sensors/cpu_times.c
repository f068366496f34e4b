#include "spank/sensors/cpu_times.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "cpu"

/* The guests' columns that follow are part of USER and NICE already. */
enum column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    COLUMN_COUNT
};

/* Fails unless the line is one of a CPU or of their sum. */
static int parse_line(const char *line, struct cpu_times *times)
{
    const double tick_s = 1 / (double)sysconf(_SC_CLK_TCK);
    char *end;

    if (strncmp(line, PREFIX, strlen(PREFIX)) != 0)
        return -1;
    line += strlen(PREFIX);
    *times = (struct cpu_times){.cpu = CPU_TIMES_ALL};
    if (isdigit((unsigned char)*line)) {
        times->cpu = (int)strtol(line, &end, 10);
        line = end;
    }
    for (enum column column = USER; column < COLUMN_COUNT; column++) {
        double value_s = (double)strtoull(line, &end, 10) * tick_s;

        line = end;
        if (column == IDLE || column == IOWAIT)
            times->idle_s += value_s;
        else if (column == STEAL)
            times->stolen_s = value_s;
        else
            times->busy_s += value_s;
    }
    return 0;
}

int cpu_times_read(bool (*visit)(void *context, const struct cpu_times *times),
                   void *context)
{
    FILE *file = fopen("/proc/stat", "re");
    struct cpu_times times;
    char line[256];

    if (!file)
        return -1;
    while (fgets(line, sizeof(line), file) && parse_line(line, &times) == 0)
        if (!visit(context, &times))
            break;
    fclose(file);
    return 0;
}
