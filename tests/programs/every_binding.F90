! On two ranks, makes the same calls through mpif.h (-DBINDING=77), `use mpi`
! (90) or `use mpi_f08` (2008). With -DMARKS it marks phases as well.
program every_binding
#ifdef MARKS
    use joulemark
#endif
#if BINDING == 2008
    use mpi_f08
    implicit none
    type(MPI_Request) :: request
#elif BINDING == 90
    use mpi
    implicit none
    integer :: request
#else
    implicit none
    include 'mpif.h'
    integer :: request
#endif
    integer :: rank, step, error
    integer :: mine(5), theirs(5), total(1), everyone(2)
    logical :: found
    character(len=20) :: padded = 'exchange'

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    mine = rank
    do step = 1, 3
#ifdef MARKS
        call joulemark_phase_begin('step')
        call joulemark_phase_begin(padded)
#endif
        call MPI_Irecv(theirs, 5, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, &
                       request, error)
        call MPI_Send(mine, 5, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
#ifdef MARKS
        call joulemark_phase_end('exchange')
        call joulemark_phase_end('step')
#endif
        call sum_in_place()
    end do
#if defined(MARKS) && BINDING == 77
    call MPI_Pcontrol(1, 'gather')
#endif
    everyone(rank + 1) = rank + 7
    call MPI_Allgather(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, everyone, 1, &
                       MPI_INTEGER, MPI_COMM_WORLD, error)
#if defined(MARKS) && BINDING == 77
    call MPI_Pcontrol(-1, 'gather')
#endif
    call MPI_Iprobe(MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, found, &
                    MPI_STATUS_IGNORE, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
    if (any(theirs /= 1 - rank) .or. any(everyone /= [7, 8])) error stop 1

contains

    subroutine sum_in_place()
        total = rank + 1
        call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, &
                           MPI_COMM_WORLD, error)
        if (total(1) /= 3) error stop 2
    end subroutine sum_in_place
end program every_binding
