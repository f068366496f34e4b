/* joulemark-merge: `joulemark merge` alone, which starts sooner without the
 * other commands' libraries. It is called with the same arguments.
 */
#include "agg/cli/common/command.h"

int main(int argc, char **argv)
{
    return jm_command_main(jm_command_merge_unsynced, argc, argv);
}
