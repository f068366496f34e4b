/* joulemark-merge: `joulemark merge` as a program of its own, which the
 * collector runs with the same arguments. Users may run it but not read it.
 */
#include "agg/cli/support/command.h"
#include "common/limits.h"

int main(int argc, char **argv)
{
    /* It runs outside the job's cgroup, on data that the job can influence. */
    limits_apply(&limits_of_merge);
    return jm_command_main(jm_command_merge.run, argc, argv);
}
