#!/usr/bin/env bats
# Two real applications. `scripts/check applications` runs more of them.

load ../lib/helpers
load ../lib/report
load ../lib/applications

setup_file() { applications_cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; write_config; }
teardown() { cluster_settle; }

@test "LAMMPS under srun" {
    holds_application lammps srun
}

@test "an mpi4py script under mpirun" {
    holds_application mpi4py mpirun
}
