! Solves for 0.4 s, and prints for 1.2 s.
program output
  use phases
  implicit none
  integer :: i, unit
  open (newunit=unit, status='scratch')
  do i = 1, 4
    call solve()
    call checkpoint(unit)
  end do
end program
