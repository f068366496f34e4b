/* joulemark-merge: `joulemark merge` as a program of its own, which the
 * collector runs with the same arguments. Users may run it but not read it.
 */
#include "agg/cli/support/command.h"

int main(int argc, char **argv)
{
    return jm_command_main(jm_command_merge.run, argc, argv);
}
