! The residual's norm is computed between the parallel loops, by one thread.
#include "busy.inc"

subroutine smooth_row()
  BUSY_VARIABLES
  BUSY(2)
end subroutine

subroutine residual_norm()
  BUSY_VARIABLES
  BUSY(22)
end subroutine

program multigrid
  implicit none
  integer :: iteration, row
  do iteration = 1, 20
    !$omp parallel do
    do row = 1, 20
      call smooth_row()
    end do
    call residual_norm()
  end do
end program
