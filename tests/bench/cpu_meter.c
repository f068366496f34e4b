/* Stands in for the collector's program, which it runs as REAL_PATH. Once all
 * the processes that came of it have ended, it adds their CPU time in seconds
 * to the file LOG_PATH.
 */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef REAL_PATH
#define REAL_PATH "joulemark-collect"
#define LOG_PATH "cpu-times"
#endif

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

int main(int argc, char **argv)
{
    struct rusage usage;
    FILE *log;

    (void)argc;
    if (fork() != 0)
        return 0;
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0)
        return execv(REAL_PATH, argv);
    closefrom(0);
    while (wait(NULL) > 0)
        ;
    getrusage(RUSAGE_CHILDREN, &usage);
    log = fopen(LOG_PATH, "ae");
    if (!log)
        return 1;
    fprintf(log, "%f\n", seconds(usage.ru_utime) + seconds(usage.ru_stime));
    return fclose(log) != 0;
}
