! The ranks do equal work, and swap halos after each sweep.
#include "busy.inc"

subroutine stencil()
  BUSY_VARIABLES
  BUSY(9)
end subroutine

program even
  use mpi
  implicit none
  integer :: rank, group, step, status
  real(8) :: halo(512) = 0
  call mpi_init(status)
  call mpi_comm_group(mpi_comm_world, group, status)
  call mpi_group_rank(group, rank, status)
  do step = 1, 80
    call stencil()
    call mpi_sendrecv_replace(halo, 512, mpi_real8, 1 - rank, 0, 1 - rank, 0, mpi_comm_world, &
                              mpi_status_ignore, status)
  end do
  call mpi_finalize(status)
end program
