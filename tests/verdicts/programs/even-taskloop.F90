! One thread makes many small tasks, and both run them.
! With more than 64 tasks a thread, libgomp would run them all on that one.
#include "busy.inc"

subroutine integrate_orbit()
  BUSY_VARIABLES
  BUSY(4)
end subroutine

program orbits
  implicit none
  integer :: orbit
  !$omp parallel
  !$omp single
  !$omp taskloop grainsize(4)
  do orbit = 1, 360
    call integrate_orbit()
  end do
  !$omp end single
  !$omp end parallel
end program
