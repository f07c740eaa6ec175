! The root alone builds the mesh of each step, and then scatters it.
#include "busy.inc"

subroutine build_mesh()
  BUSY_VARIABLES
  BUSY(45)
end subroutine

subroutine relax()
  BUSY_VARIABLES
  BUSY(30)
end subroutine

program mesher
  use mpi
  implicit none
  integer :: rank, group, step, error
  real(8) :: cells(2), own(1)
  call MPI_Init(error)
  ! Some versions of hpcrun spoil the result of MPI_Comm_rank.
  call MPI_Comm_group(MPI_COMM_WORLD, group, error)
  call MPI_Group_rank(group, rank, error)
  cells = 0
  do step = 1, 12
    if (rank == 0) call build_mesh()
    call MPI_Scatter(cells, 1, MPI_DOUBLE_PRECISION, own, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, error)
    call relax()
  end do
  call MPI_Finalize(error)
end program
