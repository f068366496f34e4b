/* joulemark run: plays the plugin's part for one command, without Slurm. */
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agg/cli/support/command.h"
#include "common/preload.h"
#include "jm/config.h"
#include "jm/record.h"
#include "jm/session.h"

/* As in a shell. */
#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127

enum {
    OPTION_INTERVAL = JM_OPTION_LONG_ONLY + JM_OPTION_INTERVAL,
    OPTION_EVENTS = JM_OPTION_LONG_ONLY + JM_OPTION_EVENTS,
    OPTION_SCOPE = JM_OPTION_LONG_ONLY + JM_OPTION_SCOPE,
    OPTION_SAMPLE = JM_OPTION_LONG_ONLY + JM_OPTION_SAMPLE,
    OPTION_HANG = JM_OPTION_LONG_ONLY + JM_OPTION_HANG,
    OPTION_SYSROOT,
};

static const struct option flags[] = {
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"interval", required_argument, NULL, OPTION_INTERVAL},
    {"events", required_argument, NULL, OPTION_EVENTS},
    {"scope", required_argument, NULL, OPTION_SCOPE},
    {"sample", required_argument, NULL, OPTION_SAMPLE},
    {"hang", required_argument, NULL, OPTION_HANG},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {0},
};

static struct jm_session session;

static int print_help(void)
{
    puts(
        "Usage: joulemark run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
        "Profile a command on this machine, without Slurm, and exit with its "
        "status.\n"
        "\n"
        "Options:\n"
        "  -o, --output=PATH    the report, or a directory for it\n"
        "                       (default: joulemark-run-PID.h5)\n"
        "      --interval=TIME  time between samples, such as 500ms or 2s\n"
        "      --events=LIST    more events to count, separated by commas\n"
        "      --scope=SCOPE    whether events follow each task or each cpu\n"
        "      --sample=HZ|off  how often to sample each thread's function\n"
        "      --hang=TIME      end the ranks once MPI has hung for this long\n"
        "      --sysroot=DIR    read /sys, /proc/cpuinfo and nmi_watchdog "
        "under DIR\n"
        "  -h, --help           show this help\n"
        "\n"
        "Example:\n"
        "  joulemark run -o solver.h5 -- mpirun -np 4 ./solver");
    return EXIT_SUCCESS;
}

static int set_flag(int code, const char *value, struct jm_error *error)
{
    struct stat directory;

    if (code != OPTION_SYSROOT)
        return jm_options_set(&session.open.options,
                              code == 'o' ? JM_OPTION_OUTPUT
                                          : code - JM_OPTION_LONG_ONLY,
                              value, error);
    if (!realpath(value, session.open.sysroot) || stat(value, &directory) < 0)
        return jm_fail(error, "cannot open %s: %s", value, strerror(errno));
    return S_ISDIR(directory.st_mode)
               ? 0
               : jm_fail(error, "%s is not a directory", value);
}

static const char *flag_name(int code)
{
    const struct option *flag = flags;

    while (flag->val != code)
        flag++;
    return flag->name;
}

static void show_messages(void)
{
    if (*session.messages)
        fprintf(stderr, "%s\n", session.messages);
    session.messages[0] = '\0';
}

static void describe_job(int argc, char **argv, struct jm_open *open)
{
    const char *config_path = jm_site_config_path();
    const struct passwd *account = getpwuid(geteuid());
    mode_t mask = umask(0);

    umask(mask);
    open->options.level = JM_LEVEL_ON;
    open->job.id = (uint32_t)getpid();
    open->job.uid = geteuid();
    open->job.gid = getegid();
    open->job.umask = mask;
    open->job.node_count = open->step.node_count = open->step.task_count = 1;
    open->step.job_has_flag = true;
    memcpy(open->step.job_output, open->options.output, PATH_MAX);
    gethostname(open->job.node, sizeof(open->job.node) - 1);
    snprintf(open->job.node_list, sizeof(open->job.node_list), "%s",
             open->job.node);
    snprintf(open->job.name, sizeof(open->job.name), "%s", basename(argv[0]));
    if (account)
        snprintf(open->job.user, sizeof(open->job.user), "%s",
                 account->pw_name);
    if (!getcwd(open->job.work_dir, sizeof(open->job.work_dir)))
        open->job.work_dir[0] = '\0';
    if (*config_path && !realpath(config_path, open->config_path))
        snprintf(open->config_path, sizeof(open->config_path), "%s",
                 config_path);
    jm_session_set_command(&session, argc, argv);
}

/* The collector removes it. */
static int make_spool(char spool[PATH_MAX])
{
    const char *given = getenv("TMPDIR");
    const char *directory = given && *given ? given : P_tmpdir;
    char real_directory[PATH_MAX];

    if (realpath(directory, real_directory)) {
        snprintf(spool, PATH_MAX, "%s/joulemark.XXXXXX", real_directory);
        if (mkdtemp(spool))
            return 0;
    }
    jm_command_say(
        "warning: cannot make a directory in %s: %s; the command runs "
        "unprofiled: set TMPDIR to a directory that you can write",
        directory, strerror(errno));
    return -1;
}

static _Noreturn void execute(char **argv, int gate_fd)
{
    char byte;

    /* The counters are attached once the parent closes its end. */
    while (read(gate_fd, &byte, 1) < 0 && errno == EINTR)
        ;
    if (session.ready.level == JM_LEVEL_ON)
        preload_enable(&preload_own_environment, session.ready.text);
    execvp(argv[0], argv);
    byte = (char)(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
    jm_command_say("cannot run %s: %s", argv[0], strerror(errno));
    _exit(byte);
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

/* A signal from the terminal has reached the command too. One that a process
 * sent is passed on.
 */
static int wait_for(pid_t pid, const sigset_t *signals)
{
    struct rusage usage;
    siginfo_t signal;
    int status = 0;

    while (wait4(pid, &status, WNOHANG, &usage) == 0)
        if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD
            && signal.si_code <= SI_USER)
            kill(pid, signal.si_signo);
    jm_session_task_end(
        &session,
        (struct jm_request){
            .wait_status = status,
            .cpu_s = seconds(usage.ru_utime) + seconds(usage.ru_stime),
            .peak_rss_bytes = 1024.0 * (double)usage.ru_maxrss,
        });
    return WIFSIGNALED(status) ? JM_EXIT_SIGNAL_BASE + WTERMSIG(status)
                               : WEXITSTATUS(status);
}

static int supervise(char **argv)
{
    static const int handled[] = {SIGCHLD, SIGHUP,  SIGINT, SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2};
    sighandler_t inherited_on_child = signal(SIGCHLD, SIG_DFL);
    sigset_t signals;
    sigset_t inherited;
    int gate[2];
    pid_t pid;

    sigemptyset(&signals);
    for (size_t i = 0; i < JM_COUNT(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, &inherited);
    pid = pipe2(gate, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0) {
        jm_command_say("cannot start %s: %s", argv[0], strerror(errno));
        return EXIT_CANNOT_EXECUTE;
    }
    if (pid == 0) {
        close(gate[1]);
        signal(SIGCHLD, inherited_on_child);
        sigprocmask(SIG_SETMASK, &inherited, NULL);
        execute(argv, gate[0]);
    }
    jm_session_task_begin(&session, 0, pid);
    show_messages();
    close(gate[0]);
    close(gate[1]);
    return wait_for(pid, &signals);
}

static int run(int argc, char **argv)
{
    struct jm_error error;
    int status;
    int code;

    jm_session_init(&session, JM_ROLE_COMMAND);
    while ((code = jm_command_option(argc, argv, "+:ho:", flags)) != -1) {
        if (code == 'h')
            return print_help();
        if (code == '?')
            return JM_EXIT_USAGE;
        if (set_flag(code, optarg, &error) < 0)
            return jm_command_misused(argv[0], "--%s: %s", flag_name(code),
                                      error.text);
    }
    if (optind == argc)
        return jm_command_misused(argv[0], "a command to run is needed");
    describe_job(argc - optind, argv + optind, &session.open);
    if (make_spool(session.open.spool) == 0
        && jm_session_open(&session) == JM_LEVEL_OFF)
        rmdir(session.open.spool);
    status = supervise(argv + optind);
    jm_session_close(&session, -1);
    show_messages();
    return status;
}

const struct jm_command jm_command_run = {
    .name = "run",
    .purpose = "profile a command on this machine, without Slurm",
    .run = run,
    .needs_collector = true,
};
