/* Writes the parts of a synthetic job, for tests and benchmarks. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "tests/parts/synthetic.h"

static int read_options(int argc, char **argv, struct synthetic_job *job)
{
    static const struct option options[] = {
        {"balanced", no_argument, NULL, 'b'},
        {"command", required_argument, NULL, 'c'},
        {"delay", required_argument, NULL, 'd'},
        {"flops", no_argument, NULL, 'f'},
        {"gpus", no_argument, NULL, 'g'},
        {"hungry-node", required_argument, NULL, 'h'},
        {"set", required_argument, NULL, 'a'},
        {"slow-node", required_argument, NULL, 's'},
        {"killed", no_argument, NULL, 'k'},
        {"prefix", required_argument, NULL, 'p'},
        {"traffic", no_argument, NULL, 't'},
        {0},
    };
    int attribute_count = 0;
    int code;

    while ((code = getopt_long(argc, argv, "+", options, NULL)) != -1) {
        if (code == 'k')
            job->killed = true;
        else if (code == 't')
            job->traffic = true;
        else if (code == 'p' && strlen(optarg) <= SYNTHETIC_PREFIX_MAX)
            job->prefix = optarg;
        else if (code == 'f')
            job->flops = true;
        else if (code == 'g')
            job->gpus = true;
        else if (code == 'b')
            job->balanced = true;
        else if (code == 'c')
            job->command = optarg;
        else if (code == 'd')
            job->delay_s = strtod(optarg, NULL);
        else if (code == 'h')
            job->hungry_node = (int)strtol(optarg, NULL, 10);
        else if (code == 's')
            job->slow_node = (int)strtol(optarg, NULL, 10);
        else if (code == 'a' && strchr(optarg, '=')
                 && attribute_count < SYNTHETIC_ATTRIBUTES_MAX)
            job->attributes[attribute_count++] = optarg;
        else
            return -1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct synthetic_job job = {2, 2, 4, 101, 16, .prefix = NULL};
    const struct {
        int *value;
        int least, most;
    } arguments[] = {
        {&job.node_count, 1, 100000},
        {&job.ranks_per_node, 1, 4096},
        {&job.phase_count, 0, SYNTHETIC_PHASES_MAX},
        {&job.meter_points, 0, SYNTHETIC_POINTS_MAX},
        {&job.rank_points, 0, SYNTHETIC_POINTS_MAX},
    };
    bool understood = read_options(argc, argv, &job) == 0;

    argc -= optind - 1;
    argv += optind - 1;
    if (!understood || argc < 2 || argc > 2 + (int)JM_COUNT(arguments)) {
        fputs(
            "usage: generate [--traffic] [--gpus] [--killed] [--prefix TEXT]\n"
            "    [--balanced] [--slow-node N] [--hungry-node N] [--delay "
            "SECONDS]\n"
            "    [--flops] [--command TEXT] [--set KEY=VALUE]... DIRECTORY\n"
            "    [NODES [RANKS_PER_NODE [PHASES "
            "[METER_POINTS [RANK_POINTS]]]]]\n",
            stderr);
        return 2;
    }
    for (int i = 2; i < argc; i++) {
        int least = arguments[i - 2].least, most = arguments[i - 2].most;
        char *end;
        long value = strtol(argv[i], &end, 10);

        if (end == argv[i] || *end || value < least || value > most) {
            fprintf(stderr, "generate: '%s' is not a number from %d to %d\n",
                    argv[i], least, most);
            return 2;
        }
        *arguments[i - 2].value = (int)value;
    }
    if (synthetic_directory(&job, argv[1]) < 0) {
        fprintf(stderr, "generate: %s: %s\n", argv[1], strerror(errno));
        return 1;
    }
    return 0;
}
