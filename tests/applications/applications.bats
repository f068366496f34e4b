#!/usr/bin/env bats
# Debian's builds of real applications: scripts/check applications
# shellcheck disable=SC2034 # lib/applications reads APP and APP_NAME

load ../lib/helpers
load ../lib/report
load ../lib/applications

setup_file() { applications_cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; write_config; }
teardown() { cluster_settle; }

# A box of water, without the long-range forces whose time includes MPI's.
prepare_gromacs() {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
        '[ system ]' water '[ molecules ]' >topol.top
    printf '%s\n' nsteps=700 dt=0.001 coulombtype=reaction-field rcoulomb=1 rvdw=1 \
        tcoupl=v-rescale tc-grps=System tau-t=0.1 ref-t=300 >grompp.mdp
    gmx -quiet solvate -cs spc216.gro -box 5 5 5 -o conf.gro -p topol.top
    gmx -quiet grompp -maxwarn 1
    chmod a+r topol.tpr
    APP=(gmx_mpi mdrun -ntomp 1 -pin off -dlb no -noconfout -nobackup) APP_NAME=gmx_mpi
}

timers_gromacs() {
    awk '/^ (Comm\. (coord\.|energies)|Wait \+ Comm\. F) / { sum += $(NF - 2) }
        END { print sum }' md.log
}

prepare_espresso() {
    cat >si.in <<EOF
&control pseudo_dir='/usr/share/espresso/pseudo', disk_io='none' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=60 /
&electrons /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
10 10 10 1 1 1
EOF
    APP=(pw.x -nk 2 -in si.in) APP_NAME=pw.x
}

# It does not time MPI.
timers_espresso() {
    echo null
}

prepare_openfoam() {
    export WM_PROJECT_DIR=/usr/share/openfoam
    cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity/. .
    sed -i 's/(20 20 1)/(150 150 1)/' system/blockMeshDict
    sed -i 's/^deltaT.*/deltaT 0.0005;/; s/^endTime.*/endTime 0.015;/
        s/^writeInterval.*/writeInterval 1000;/' system/controlDict
    echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
        numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }' >system/decomposeParDict
    blockMesh && decomposePar
    chmod -R a+rwX .
    APP=(icoFoam -parallel) APP_NAME=icoFoam
}

# Its own profile of MPI counts CPU time, and not wall time.
timers_openfoam() {
    echo null
}

@test "LAMMPS under srun" {
    holds_application lammps srun
}

@test "LAMMPS under mpirun" {
    holds_application lammps mpirun
}

@test "unbalanced LAMMPS under srun" {
    holds_application lammps_unbalanced srun
}

@test "unbalanced LAMMPS under mpirun" {
    holds_application lammps_unbalanced mpirun
}

@test "GROMACS under srun" {
    holds_application gromacs srun
}

@test "GROMACS under mpirun" {
    holds_application gromacs mpirun
}

@test "Quantum ESPRESSO under srun" {
    holds_application espresso srun
}

@test "Quantum ESPRESSO under mpirun" {
    holds_application espresso mpirun
}

@test "OpenFOAM under srun" {
    holds_application openfoam srun
}

@test "OpenFOAM under mpirun" {
    holds_application openfoam mpirun
}

@test "an mpi4py script under srun" {
    holds_application mpi4py srun
}

@test "an mpi4py script under mpirun" {
    holds_application mpi4py mpirun
}
