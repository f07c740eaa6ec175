! One thread sets the boundary between the parallel loops.
#include "busy.inc"

subroutine set_boundary()
  BUSY_VARIABLES
  BUSY(40)
end subroutine

subroutine relax_row()
  BUSY_VARIABLES
  BUSY(0.8)
end subroutine

program plate
  implicit none
  integer :: step, row
  do step = 1, 10
    call set_boundary()
    !$omp parallel do
    do row = 1, 100
      call relax_row()
    end do
  end do
end program
