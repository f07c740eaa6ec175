! Two models run side by side, and the ocean is far slower.
#include "busy.inc"

subroutine atmosphere()
  BUSY_VARIABLES
  BUSY(15)
end subroutine

subroutine ocean()
  BUSY_VARIABLES
  BUSY(70)
end subroutine

program coupled
  implicit none
  integer :: step
  do step = 1, 10
    !$omp parallel sections
    call atmosphere()
    !$omp section
    call ocean()
    !$omp end parallel sections
  end do
end program
