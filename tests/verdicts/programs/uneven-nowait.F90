! The first loop is even and has no barrier; in the second, one thread gets the coast.
#include "busy.inc"

subroutine open_sea()
  BUSY_VARIABLES
  BUSY(2)
end subroutine

subroutine wet_and_dry(cells)
  integer :: cells
  BUSY_VARIABLES
  BUSY(cells)
end subroutine

program tides
  implicit none
  integer :: step, block
  do step = 1, 12
    !$omp parallel
    !$omp do
    do block = 1, 16
      call open_sea()
    end do
    !$omp end do nowait
    !$omp do
    do block = 1, 8
      call wet_and_dry(merge(12, 1, block > 4))
    end do
    !$omp end parallel
  end do
end program
