#!/usr/bin/env bats
# Where phases come from, in real programs under `joulemark run`.

load ../lib/helpers
load ../lib/pmpi
load ../lib/report

setup() { enter_workdir; }

compile_annotated() {
    compile mpicc.openmpi annotated.c liblikwid.so -shared -fPIC -DLIBRARY
    compile mpicc.openmpi annotated.c annotated "$PWD/liblikwid.so" -ldl
}

@test "an unmarked C++ program is cut at the collectives that all ranks share" {
    compile mpicxx.openmpi uneven.cc uneven -DOMPI_SKIP_MPICXX
    profile_mpi openmpi -np 2 ./uneven
    local relax=heat::Grid::relax residual='heat::Grid::residual<double>'
    rows_are "$relax,4 $residual,4 main,1 shutdown,1 startup,1" \
        phase,repeats phases
    rows_are "$(echo "$relax",MPI_{Barrier\,8,Comm_dup\,2,Send\,8,Ssend\,4} \
        "$residual",MPI_{Allreduce,Barrier,Bcast},8 \
        shutdown,MPI_Finalize,2 startup,MPI_Init,2)" \
        phase,call,count calls --by-phase
    holds 'map(select(.phase | test("relax")))[0].time_per_repeat_s >= 0.13' \
        phases r.h5
    holds 'map(select(.rank == 1 and .event == "page_faults")) |
        length == 5 and max_by(.value).phase == "startup"' \
        counters --by-phase r.h5
    column r.h5 spans/phase_row | jq -e 'length == 2 * 11'
    # Rank 1 slept, so it used little of the time, and rank 0 waited for it.
    column r.h5 ranks/wait_s | jq -e '.[0] > 0.5 and .[0] > .[1]'
    holds 'any(.call == "MPI_Barrier" and .wait_s > 0.5 and .wait_s <= .time_s)
        and any(.call == "MPI_Bcast" and .wait_s == null)' calls r.h5
}

compile_repeats() {
    read -ra flags < <(pkg-config --cflags --libs joulemark)
    compile "mpicc.$1" repeats.c repeats -pthread "${flags[@]}"
}

@test "calls that repeat keep their exact counts, peers and automatic phases" {
    for mpi in openmpi mpich; do
        compile_repeats "$mpi"
        profile_mpi "$mpi" -np 2 ./repeats
        rows_are "first,1000 main,1 second,1000 shutdown,1 startup,1" \
            phase,repeats phases
        rows_are "$(echo first,MPI_{Allreduce\,2000\,12000,Comm_dup\,2\,0} \
            first,MPI_{Irecv\,2000\,0,Send\,2000\,24000,Wait\,2000\,0} \
            main,MPI_{Comm_free,Comm_split,Irecv},2,0 main,MPI_{Send\,2\,24,Wait\,2\,0} \
            second,MPI_{Barrier\,2000\,0,Bcast\,200\,1600,Reduce\,200\,1600} \
            shutdown,MPI_Finalize,2,0 startup,MPI_Init_thread,2,0)" \
            phase,call,count,bytes calls --by-phase
        rows_are "0,1,1001,12012 1,0,1001,12012" rank,peer,count,bytes peers
        holds 'all(.mpi_s <= .time_s)' phases --by-rank r.h5
    done
}

@test "calls that repeat on other communicators keep their peers and roots" {
    for mpi in openmpi mpich; do
        compile "mpicc.$mpi" subgroups.c subgroups
        profile_mpi "$mpi" -np 3 ./subgroups
        rows_are "$(echo {0\,1,0\,2,1\,0,1\,2,2\,0,2\,1},20,120)" \
            rank,peer,count,bytes peers
        assert_calls <<'END'
0,MPI_Bcast,30,40
1,MPI_Bcast,30,160
2,MPI_Bcast,30,160
0,MPI_Reduce,10,0
1,MPI_Reduce,10,40
END
    done
}

@test "a first mark or a second thread amid repeats loses no call" {
    compile_repeats openmpi
    profile_mpi openmpi -np 2 ./repeats mark
    assert_calls <<<$'0,MPI_Allreduce,1000,6000\n0,MPI_Barrier,1000,0'
    rows phase,call,count,bytes calls --by-phase |
        grep -x late,MPI_Allreduce,1000,6000
    profile_mpi openmpi -np 2 ./repeats thread
    rows_are "first,1000 main,1 second,1000 shutdown,1 startup,1" \
        phase,repeats phases
    rows phase,call,count calls --by-phase | grep -E '^first\+.*,MPI_Iprobe,2$'
}

@test "a collective in which a rank dies has not ended its phase" {
    compile_repeats openmpi
    run ! profile_mpi openmpi -np 2 ./repeats die
    [[ $(rows phase,call,count calls --by-phase --rank 0 | grep Allreduce |
        sed 's/+0x[0-9a-f]*//' | xargs) == \
        "after second,MPI_Allreduce,1 first,MPI_Allreduce,500" ]]
}

@test "the phases of a stripped program are named by file and offset" {
    compile mpicc.openmpi ends_badly.c stripped -s
    run ! profile_mpi openmpi -np 1 ./stripped signal
    rows phase,count phases | grep -Ex 'stripped\+0x[0-9a-f]{3,5},2'
}

@test "Fortran marks phases through the module and MPI_Pcontrol" {
    read -ra flags < <(pkg-config --cflags --libs joulemark)
    compile mpif90.openmpi every_binding.F90 program -DBINDING=77 -DMARKS \
        -fallow-argument-mismatch -w "${flags[@]}"
    profile_mpi openmpi -np 2 ./program
    rows_are "gather,1 step,3 step/exchange,3" phase,repeats phases
}

@test "MPI_Pcontrol marks phases in both conventions" {
    compile_annotated
    profile_mpi openmpi -np 1 ./annotated names
    rows_are "outer,1 outer/inner,1 pcontrol,1" phase,count phases
    profile_mpi openmpi -np 1 ./annotated switches
    rows_are "pcontrol,2" phase,count phases
    rows phase,call,count calls --by-phase | grep -x pcontrol,MPI_Barrier,2
    assert_calls <<<0,MPI_Barrier,3,0
    column r.h5 ranks/unbalanced_phases | jq -e '.[0] | . == false or . == 0'
}

@test "Kokkos regions and LIKWID markers are phases, and LIKWID still gets them" {
    compile_annotated
    profile_mpi openmpi -np 1 ./annotated kokkos
    rows_are "outer,1 outer/inner,1" phase,count phases
    [[ $(profile_mpi openmpi -np 1 ./annotated likwid | xargs) == \
        "start triad stop triad" ]]
    rows_are triad,1 phase,count phases
}

@test "if one rank marks phases, no rank has automatic ones" {
    compile_annotated
    profile_mpi openmpi -np 1 ./annotated none : -np 1 ./annotated likwid
    rows_are 1,triad rank,phase phases --by-rank
    assert_calls <<<$'0,MPI_Barrier,1,0\n1,MPI_Barrier,1,0'
}
