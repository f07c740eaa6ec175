! Rank 0 has more chemistry, and the ranks exchange halos without blocking.
#include "busy.inc"

subroutine diffuse()
  BUSY_VARIABLES
  BUSY(30)
end subroutine

subroutine chemistry(rank)
  integer :: rank
  BUSY_VARIABLES
  BUSY(merge(50, 8, rank == 0))
end subroutine

program halo
  use mpi
  implicit none
  integer :: rank, group, step, status, requests(2)
  real(8) :: sent = 0, received
  call mpi_init(status)
  ! Some versions of hpcrun spoil the result of mpi_comm_rank.
  call mpi_comm_group(mpi_comm_world, group, status)
  call mpi_group_rank(group, rank, status)
  do step = 1, 10
    call diffuse()
    call chemistry(rank)
    call mpi_irecv(received, 1, mpi_real8, 1 - rank, 0, mpi_comm_world, requests(1), status)
    call mpi_isend(sent, 1, mpi_real8, 1 - rank, 0, mpi_comm_world, requests(2), status)
    call mpi_waitall(2, requests, mpi_statuses_ignore, status)
  end do
  call mpi_finalize(status)
end program
