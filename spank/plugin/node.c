/* The prolog starts the job's collector and the epilog ends it. slurmd's start
 * sets off the delivery of what a reboot left in the spool.
 *
 * Every job goes through this, with or without a flag. Only the collector's
 * program reads the configuration, so a file system that hangs cannot hold up a
 * process of Slurm's for long.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/plugin/flags.h"
#include "spank/plugin/identity.h"
#include "spank/plugin/plugin.h"

#define LIBRARY_PATH "LD_LIBRARY_PATH"

/* The prolog gets none of slurmd's variables, but its collector must find NVML
 * where one that a step starts would.
 */
static void adopt_library_path(void)
{
    char path[64];
    char *entry = NULL;
    size_t size = 0;
    FILE *variables;

    snprintf(path, sizeof(path), "/proc/%d/environ", (int)getppid());
    variables = fopen(path, "re");
    if (!variables)
        return;
    while (getdelim(&entry, &size, '\0', variables) > 0)
        if (strncmp(entry, LIBRARY_PATH "=", sizeof(LIBRARY_PATH)) == 0)
            setenv(LIBRARY_PATH, entry + sizeof(LIBRARY_PATH), false);
    free(entry);
    fclose(variables);
}

void node_announce(spank_t spank, enum jm_role role, const char *config_path)
{
    static struct jm_session session;
    bool is_extern = role == JM_ROLE_EXTERN_START || role == JM_ROLE_EXTERN_END;

    if (role == JM_ROLE_PROLOG)
        adopt_library_path();
    jm_session_init(&session, role);
    /* The extern step is never told the job's flags. */
    session.open.options =
        is_extern ? *flags_of_step(spank) : *flags_of_allocation(spank);
    snprintf(session.open.config_path, sizeof(session.open.config_path), "%s",
             config_path);
    identity_read(spank, &session.open.job);
    /* After a requeue, the epilog is given the next attempt's count. The extern
     * step is given none. */
    if (role == JM_ROLE_EPILOG || is_extern)
        session.open.job.restart_count = JM_UNKNOWN;
    jm_session_open(&session);
    if (jm_role_ends_job(role))
        jm_session_close(&session, -1);
    if (*session.messages)
        slurm_error("%s", session.messages);
}
