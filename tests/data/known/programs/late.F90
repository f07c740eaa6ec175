! Every rank solves for 0.8 s, and the last also refines for as long.
program late
  use mpi_f08
  use phases
  implicit none
  integer :: rank, ranks, i, status
  real(8) :: residual = 0, total
  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
  do i = 1, 8
    call solve()
    if (rank == ranks - 1) call refine()
    call MPI_Allreduce(residual, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, status)
  end do
  call MPI_Finalize(status)
end program
