! Within one long parallel region, the master alone updates the tables.
#include "busy.inc"

subroutine update_tables()
  BUSY_VARIABLES
  BUSY(40)
end subroutine

subroutine transport()
  BUSY_VARIABLES
  BUSY(25)
end subroutine

program neutrons
  implicit none
  integer :: step
  !$omp parallel private(step)
  do step = 1, 12
    !$omp master
    call update_tables()
    !$omp end master
    !$omp barrier
    call transport()
    !$omp barrier
  end do
  !$omp end parallel
end program
