/* The doctor's checks of how Joulemark is installed. */
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/child.h"
#include "jm/messenger.h"
#include "jm/slurm_setup.h"
#include "spank/probe/probe.h"
#include "spank/sensors/counters/libpfm.h"

#define SRUN_LIMIT_S 20
#define MERGER_MODE 0711
#define REINSTALL "install Joulemark again, at the prefix that it was built for"
#define REBUILD                                                                \
    "build Joulemark for this Slurm: ./configure --with-slurm=PREFIX && make " \
    "install"

/* Slurm's daemons are root's, except on a cluster of the caller's own. */
static bool only_root_can_change(const struct stat *file)
{
    return (file->st_uid == 0 || file->st_uid == geteuid())
           && !(file->st_mode & S_IWOTH)
           && (file->st_gid == 0 || !(file->st_mode & S_IWGRP));
}

static void check_config(const struct jm_site_config *site)
{
    const struct jm_config_problems *problems = &site->problems;
    const char *path = site->path;
    struct jm_error remedy;
    struct stat file;
    bool exists = stat(path, &file) == 0;

    for (size_t i = 0; i < problems->count; i++)
        rows_print_check("configuration", JM_STATUS_WRONG,
                         "fix it as joulemark.conf(5) says", "%s",
                         problems->list[i].text);
    if (exists && !only_root_can_change(&file)) {
        jm_fail(&remedy, "chown root:root %s && chmod 644 %s", path, path);
        rows_print_check(
            "configuration", JM_STATUS_WRONG, remedy.text,
            "the plugin ignores %s, because others than root can change it",
            path);
    } else if (problems->count == 0) {
        rows_print_check("configuration", JM_STATUS_WORKS, NULL, "%s%s%s%s",
                         exists ? "" : "the defaults, as there is no ", path,
                         *problems->remark.text ? ", where " : "",
                         problems->remark.text);
    }
}

/* Shortens the path to the part that exists, and describes that. */
static void find_existing(char path[PATH_MAX], struct stat *directory)
{
    while (stat(path, directory) < 0 && strcmp(path, "/") != 0)
        dirname(path);
}

/* Shortens the path to the last directory on it that users cannot enter, if
 * any. On a cluster of the caller's own there is no other user.
 */
static bool find_closed(char path[PATH_MAX])
{
    struct stat directory;

    for (; strcmp(path, "/") != 0; dirname(path))
        if (stat(path, &directory) == 0 && !(directory.st_mode & S_IXOTH)
            && (directory.st_uid == 0 || directory.st_uid != geteuid()))
            return true;
    return false;
}

static void check_spool(const char *spool)
{
    char path[PATH_MAX];
    struct stat directory = {0};
    struct statvfs disk;
    struct jm_error remedy;
    bool exists;

    snprintf(path, sizeof(path), "%s", spool);
    find_existing(path, &directory);
    exists = strcmp(path, spool) == 0;
    if (!S_ISDIR(directory.st_mode)) {
        rows_print_check("spool", JM_STATUS_WRONG,
                         "remove it, or choose another [collect] spool",
                         "%s is not a directory", path);
    } else if (exists
               && (!only_root_can_change(&directory)
                   || directory.st_mode & S_IWGRP)) {
        jm_fail(&remedy, "chown root %s && chmod 755 %s", spool, spool);
        rows_print_check("spool", JM_STATUS_WRONG, remedy.text,
                         "%s is refused, because others than root can write it",
                         spool);
    } else if (statvfs(path, &disk) == 0
               && (disk.f_flag & ST_RDONLY
                   || (disk.f_blocks && !disk.f_bfree))) {
        rows_print_check("spool", JM_STATUS_WRONG,
                         "make room, or choose another [collect] spool",
                         "%s is on a full or read-only file system", spool);
    } else if (find_closed(path)) {
        jm_fail(&remedy, "chmod o+x %s", path);
        rows_print_check("spool", JM_STATUS_WRONG, remedy.text,
                         "ranks cannot reach %s, so MPI calls are not seen",
                         spool);
    } else {
        rows_print_check("spool", JM_STATUS_WORKS, NULL, "%s%s", spool,
                         exists ? "" : ", which the first job will make");
    }
}

/* Returns whether something is wrong. A user who can read the merge's program
 * can trace it, and one who cannot run it gets no report.
 */
static bool report_merger(void)
{
    struct stat file;

    if (stat(JM_MERGER_PATH, &file) < 0)
        rows_print_check("installation", JM_STATUS_WRONG, REINSTALL,
                         "cannot find " JM_MERGER_PATH ": %s", strerror(errno));
    else if ((file.st_mode & ALLPERMS) != MERGER_MODE)
        rows_print_check("installation", JM_STATUS_WRONG,
                         "chmod 711 " JM_MERGER_PATH,
                         JM_MERGER_PATH " has mode %o, but users must be able "
                                        "to run it and not to read it",
                         file.st_mode & ALLPERMS);
    else
        return false;
    return true;
}

/* Returns whether something is wrong. A build without Slurm has no messenger.
 */
static bool report_messenger(void)
{
    const char *arguments[] = {JM_MESSENGER_PATH, "check", NULL};
    char output[512];

    if (access(JM_PLUGIN_PATH, F_OK) < 0
        || child_capture(arguments, environ, MESSENGER_REPORT_WAIT_MS, output,
                         sizeof(output))
               == MESSENGER_DONE)
        return false;
    rows_print_check("installation", JM_STATUS_WRONG,
                     "build Joulemark again for this release of Slurm",
                     "nodes cannot send each other their data: %.*s",
                     (int)strcspn(output, "\n"), output);
    return true;
}

static void check_files(void)
{
    static const char *const paths[] = {JM_COLLECTOR_PATH, JM_PRELOAD_PATH,
                                        JM_COMMAND_PATH};

    for (size_t i = 0; i < JM_COUNT(paths); i++) {
        if (access(paths[i], R_OK) < 0) {
            rows_print_check("installation", JM_STATUS_WRONG, REINSTALL,
                             "cannot read %s: %s", paths[i], strerror(errno));
            return;
        }
    }
    if (report_merger() || report_messenger())
        return;
    if (!libpfm_load()) {
        rows_print_check(
            "installation", JM_STATUS_WRONG,
            "install libpfm4 (Debian) or libpfm (RHEL)",
            "there is no libpfm.so.4, so events cannot be given by its names");
        return;
    }
    rows_print_check("installation", JM_STATUS_WORKS, NULL,
                     "Joulemark " JM_VERSION ", with " JM_COLLECTOR_PATH);
}

/* Cuts out the first line that has the word. */
static const char *find_line(char *text, const char *word)
{
    char *line = strstr(text, word);

    if (!line)
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    while (line > text && line[-1] != '\n')
        line--;
    return line;
}

/* srun loads the plugins before it prints its help, so it is the judge. */
static void check_loading(const struct slurm_setup *slurm)
{
    static char output[1 << 16];
    int status = program_run((const char *const[]){"srun", "--help", NULL},
                             SRUN_LIMIT_S, output, sizeof(output));
    const char *line;

    if (strstr(output, "--joulemark-output"))
        rows_print_check("plugin", JM_STATUS_WORKS, NULL, "srun loads %s",
                         slurm->plugin_path);
    else if (status < 0)
        rows_print_check("plugin", JM_STATUS_MISSING,
                         "add Slurm's commands to PATH",
                         "there is no srun to try %s with", slurm->plugin_path);
    else if ((line = find_line(output, "Incompatible")))
        rows_print_check("plugin", JM_STATUS_WRONG, REBUILD,
                         "%s was built for another Slurm (%s)",
                         slurm->plugin_path, line);
    else if ((line = find_line(output, "spank:"))
             || (line = find_line(output, "error:")))
        rows_print_check("plugin", JM_STATUS_WRONG, REBUILD,
                         "srun does not load %s (%s)", slurm->plugin_path,
                         line);
    else
        rows_print_check("plugin", JM_STATUS_WRONG,
                         "write its path in full: " JM_PLUGIN_PATH,
                         "srun does not load %s", slurm->plugin_path);
}

static void check_plugin(const struct slurm_setup *slurm)
{
    struct jm_error remedy;

    if (!*slurm->conf_path) {
        rows_print_check("plugin", JM_STATUS_MISSING,
                         "set SLURM_CONF, and add \"optional " JM_PLUGIN_PATH
                         "\" to plugstack.conf; `joulemark run` needs no Slurm",
                         "no slurm.conf is found");
    } else if (!*slurm->plugin_path) {
        jm_fail(&remedy, "add the line \"optional " JM_PLUGIN_PATH "\" to %s",
                slurm->plugstack_path);
        rows_print_check("plugin", JM_STATUS_MISSING, remedy.text,
                         "plugstack.conf does not name joulemark.so");
    } else if (slurm->plugin_path[0] == '/'
               && access(slurm->plugin_path, R_OK) < 0) {
        jm_fail(&remedy, "write \"optional " JM_PLUGIN_PATH "\" in %s",
                slurm->plugstack_path);
        rows_print_check("plugin", JM_STATUS_WRONG, remedy.text,
                         "cannot read %s: %s", slurm->plugin_path,
                         strerror(errno));
    } else {
        check_loading(slurm);
    }
}

void setup_check(const struct probe *probe)
{
    struct slurm_setup slurm;

    slurm_setup_find(&slurm);
    check_files();
    check_config(jm_site_config());
    check_spool(probe->config.spool);
    jobs_check(probe->config.spool);
    check_plugin(&slurm);
    if (slurm.prolog_runs_in_job)
        rows_print_check("prolog", JM_STATUS_WRONG,
                         "take RunInJob out of PrologFlags in slurm.conf",
                         "Slurm runs no plugin's prolog, so no GPU is charged, "
                         "and a node is measured only while a step runs");
}
