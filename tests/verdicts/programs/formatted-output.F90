! Every step writes the field as text.
#include "busy.inc"

subroutine advance()
  BUSY_VARIABLES
  BUSY(30)
end subroutine

subroutine dump_field()
  integer :: unit, cell
  open (newunit=unit, status='scratch')
  do cell = 1, 50000
    write (unit, '(es24.16)') cell / 3d0
  end do
  close (unit)
end subroutine

program wave
  implicit none
  integer :: step
  do step = 1, 10
    call advance()
    call dump_field()
  end do
end program
