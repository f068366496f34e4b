! Fails at a known line, which the suite finds by the comment at its end.
! usage: fails_at_line segfault|abort|deadlock
program fails_at_line
    use mpi
    implicit none
    character(16) :: mode
    integer, pointer, volatile :: nowhere => null()
    integer :: error, n

    call get_command_argument(1, mode)
    call mpi_init(error)
    if (mode == 'segfault') then
        nowhere = 1 ! the segfault
    else if (mode == 'abort') then
        call abort() ! the abort
    end if
    call mpi_recv(n, 1, mpi_integer, mpi_any_source, 0, mpi_comm_world, mpi_status_ignore, error) ! the wait
    call mpi_finalize(error)
end program
