! A cloud forms on rank 1, so its microphysics takes longer with each step.
#include "busy.inc"

module physics
contains
  subroutine dynamics()
    BUSY_VARIABLES
    BUSY(15)
  end subroutine

  subroutine microphysics(droplets)
    integer :: droplets
    BUSY_VARIABLES
    BUSY(2 + 3 * droplets)
  end subroutine
end module

program cloud
  use mpi
  use physics
  implicit none
  integer :: rank, group, step, status, steps(2)
  call mpi_init(status)
  call mpi_comm_group(mpi_comm_world, group, status)
  call mpi_group_rank(group, rank, status)
  do step = 1, 20
    call microphysics(rank * step)
    call dynamics()
    call mpi_allgather(step, 1, mpi_integer, steps, 1, mpi_integer, mpi_comm_world, status)
  end do
  call mpi_finalize(status)
end program
