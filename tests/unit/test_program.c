/* The name and the memory of what a job runs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

#include "common/program_name.h"
#include "spank/collector/tasks/job_memory.h"

static void a_program_is_no_launcher_and_no_interpreter(void **state)
{
    static const struct {
        const char *name;
        const char *words[6];
    } cases[] = {
        {"lmp", {"/usr/bin/lmp", "-in", "melt.py"}},
        {"", {"/usr/bin/orted", "-mca", "ess"}},
        {"", {"/usr/bin/mpiexec.hydra", "solver"}},
        {"", {"/usr/bin/python3.11"}},
        {"", {"python3", "-c", "print(1)"}},
        {"", {"/bin/bash", "/var/spool/slurmd/job1/slurm_script", "input"}},
        {"run.sh", {"/bin/dash", "./run.sh", "-c"}},
        {"train.py", {"python3", "-u", "-m", "mpi4py", "src/train.py"}},
        {"pytest", {"python", "-m", "pytest"}},
        {"md.jl", {"julia", "-t", "4", "md.jl"}},
        {"fit.R", {"/usr/lib/R/bin/exec/R", "--no-echo", "--file=fit.R"}},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        const char *const *words = cases[i].words;
        size_t count = 0;
        const char *name;

        while (words[count + 1])
            count++;
        name = program_name(words[0], words + 1, count);
        assert_string_equal(name ? name : "", cases[i].name);
    }
}

static void a_cgroups_memory_leaves_out_the_page_cache(void **state)
{
    assert_int_equal(job_memory_parse("anon 100\nfile 9000\nshmem 20\n"
                                      "inactive_anon 7\n"),
                     120);
    assert_int_equal(job_memory_parse("rss 0\nshmem 0\ntotal_cache 9000\n"
                                      "total_rss 100\ntotal_rss_huge 50\n"
                                      "total_shmem 20\n"),
                     120);
    assert_true(isnan(job_memory_parse("inactive_anon 7\nshmem 1\n")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_is_no_launcher_and_no_interpreter),
        cmocka_unit_test(a_cgroups_memory_leaves_out_the_page_cache),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
