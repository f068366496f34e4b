/* How a command finds the site's configuration. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jm/config.h"
#include "jm/slurm_setup.h"

const char *jm_site_config_path(void)
{
    static struct slurm_setup slurm;
    const char *path = getenv(JM_CONFIG_VARIABLE);

    if (path && *path)
        return path;
    slurm_setup_find(&slurm);
    return slurm.config_path;
}

const struct jm_site_config *jm_site_config(void)
{
    static struct jm_site_config site;
    const char *node = getenv("SLURMD_NODENAME");
    char host[HOST_NAME_MAX + 1] = "";
    const char *path;

    if (site.path)
        return &site;
    path = jm_site_config_path();
    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    jm_config_load(&site.config, path, node ? node : host, &site.problems);
    site.path = *path ? path : JM_CONFIG_PATH;
    return &site;
}
