! All threads solve for 0.8 s, and in between one refines for as long.
program serial
  use phases
  implicit none
  integer :: i
  do i = 1, 8
    call refine()
    !$omp parallel
    call solve()
    !$omp end parallel
  end do
end program
