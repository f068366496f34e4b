/* Reads Slurm's files, since asking its controller can take minutes. */
#include "jm/slurm_setup.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/hostlist.h"
#include "jm/error.h"

#define SPACES " \t\r\n"
#define FILES_MAX 64
#define NODES_MAX 1000000
#define PLUGIN_NAME "joulemark.so"

/* A file and those that it includes, which may include each other. */
struct file_queue {
    char paths[FILES_MAX][PATH_MAX];
    size_t count;
};

/* Relative paths in a file start from its directory. */
static void resolve(const char *file, const char *path, char result[PATH_MAX])
{
    char directory[PATH_MAX];

    snprintf(directory, sizeof(directory), "%s", file);
    if (path[0] == '/')
        snprintf(result, PATH_MAX, "%s", path);
    else
        snprintf(result, PATH_MAX, "%s/%s", dirname(directory), path);
}

static void add_included(struct file_queue *queue, const char *file,
                         const char *pattern)
{
    char path[PATH_MAX];
    glob_t found;

    resolve(file, pattern, path);
    if (glob(path, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc && queue->count < FILES_MAX; i++)
        snprintf(queue->paths[queue->count++], PATH_MAX, "%s",
                 found.gl_pathv[i]);
    globfree(&found);
}

typedef void line_taker(void *context, char *line);

static void read_lines(void *context, const char *path, line_taker *take)
{
    static struct file_queue queue;
    char *line = NULL;
    size_t size = 0;

    snprintf(queue.paths[0], PATH_MAX, "%s", path);
    queue.count = 1;
    for (size_t i = 0; i < queue.count; i++) {
        FILE *file = fopen(queue.paths[i], "re");

        while (file && getline(&line, &size, file) > 0) {
            char *rest = line + strspn(line, SPACES);
            const char *pattern;

            rest[strcspn(rest, "#")] = '\0';
            if (strncasecmp(rest, "include", strlen("include")) != 0)
                take(context, rest);
            else if (strtok_r(rest, SPACES, &rest)
                     && (pattern = strtok_r(NULL, SPACES, &rest)))
                add_included(&queue, queue.paths[i], pattern);
        }
        if (file)
            fclose(file);
    }
    free(line);
}

static void take_conf_line(void *context, char *line)
{
    struct slurm_setup *setup = context;
    const char *key = strtok_r(line, "=" SPACES, &line);
    const char *value = key ? strtok_r(NULL, "=\"" SPACES, &line) : NULL;

    if (value && strcasecmp(key, "PlugStackConfig") == 0)
        resolve(setup->conf_path, value, setup->plugstack_path);
    if (value && strcasecmp(key, "PrologFlags") == 0)
        setup->prolog_runs_in_job = strcasestr(value, "RunInJob") != NULL;
}

static void take_plugstack_line(void *context, char *line)
{
    struct slurm_setup *setup = context;
    const char *word =
        strtok_r(line, SPACES, &line) ? strtok_r(NULL, SPACES, &line) : NULL;
    const char *slash = word ? strrchr(word, '/') : NULL;

    if (!word || strcmp(slash ? slash + 1 : word, PLUGIN_NAME) != 0)
        return;
    snprintf(setup->plugin_path, PATH_MAX, "%s", word);
    while ((word = strtok_r(NULL, SPACES, &line)))
        if (strncmp(word, "config=", strlen("config=")) == 0)
            snprintf(setup->config_path, PATH_MAX, "%s",
                     word + strlen("config="));
}

void slurm_setup_find(struct slurm_setup *setup)
{
    /* The last is where slurmd keeps what a configless controller sends. */
    static const char *const usual_paths[] = {
        "/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
        "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"};
    const char *path = getenv("SLURM_CONF");
    char beside_programs[PATH_MAX];

    *setup = (struct slurm_setup){0};
    resolve(JM_SRUN_PATH, "../etc/slurm.conf", beside_programs);
    if (!path && access(beside_programs, R_OK) == 0)
        path = beside_programs;
    for (size_t i = 0; !path && i < JM_COUNT(usual_paths); i++)
        if (access(usual_paths[i], R_OK) == 0)
            path = usual_paths[i];
    if (!path || access(path, R_OK) < 0)
        return;
    snprintf(setup->conf_path, PATH_MAX, "%s", path);
    resolve(path, "plugstack.conf", setup->plugstack_path);
    read_lines(setup, path, take_conf_line);
    read_lines(setup, setup->plugstack_path, take_plugstack_line);
}

struct gres_search {
    struct slurm_gpus *gpus;
    const char *node;
    bool names_node;      /* of the line at hand */
    bool has_own_setting; /* of AutoDetect, which overrules the global one */
};

static int compare_node(const char *name, void *context, struct jm_error *error)
{
    struct gres_search *search = context;

    (void)error;
    search->names_node |= strcmp(name, search->node) == 0;
    return 0;
}

static int add_gpu_file(const char *path, void *context, struct jm_error *error)
{
    struct slurm_gpus *gpus = context;
    const char *slash = strrchr(path, '/');

    (void)error;
    if (gpus->file_count < SLURM_GPU_FILES_MAX)
        snprintf(gpus->files[gpus->file_count++], sizeof(gpus->files[0]), "%s",
                 slash ? slash + 1 : path);
    return 0;
}

static void take_gres_line(void *context, char *line)
{
    struct gres_search *search = context;
    const char *nodes = NULL, *name = "", *files = "", *detection = NULL;
    const char *key, *value;
    struct jm_error error;

    while ((key = strtok_r(NULL, "=" SPACES, &line))
           && (value = strtok_r(NULL, "=\"" SPACES, &line))) {
        if (strcasecmp(key, "NodeName") == 0)
            nodes = value;
        else if (strcasecmp(key, "Name") == 0)
            name = value;
        else if (strcasecmp(key, "File") == 0 || strcasecmp(key, "Files") == 0)
            files = value;
        else if (strcasecmp(key, "AutoDetect") == 0)
            detection = value;
    }
    search->names_node = !nodes;
    if (nodes)
        hostlist_expand(nodes, NODES_MAX, compare_node, search, &error);
    if (!search->names_node)
        return;
    if (strcasecmp(name, "gpu") == 0)
        hostlist_expand(files, SLURM_GPU_FILES_MAX, add_gpu_file, search->gpus,
                        &error);
    if (detection && (nodes || !search->has_own_setting)) {
        search->has_own_setting = nodes != NULL;
        search->gpus->is_in_pci_order = strcasecmp(detection, "off") != 0
                                        && strcasecmp(detection, "nvidia") != 0;
    }
}

void slurm_setup_find_gpus(struct slurm_gpus *gpus, const char *node)
{
    struct gres_search search = {.gpus = gpus, .node = node ? node : ""};
    struct slurm_setup setup;
    char path[PATH_MAX];

    *gpus = (struct slurm_gpus){0};
    slurm_setup_find(&setup);
    if (!*setup.conf_path)
        return;
    resolve(setup.conf_path, "gres.conf", path);
    read_lines(&search, path, take_gres_line);
}
