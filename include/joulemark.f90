! Joulemark's phase API for Fortran: see joulemark.h. Trailing blanks in a name
! are ignored. Build with `pkg-config --cflags --libs joulemark`; with another
! compiler than the installed joulemark.mod's, compile this file first.
module joulemark
    implicit none

    interface
        subroutine joulemark_phase_begin(name)
            character(len=*), intent(in) :: name
        end subroutine joulemark_phase_begin

        subroutine joulemark_phase_end(name)
            character(len=*), intent(in) :: name
        end subroutine joulemark_phase_end
    end interface
end module joulemark
