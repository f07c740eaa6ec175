! The phases of the Fortran programs, which take their time by the wall clock as the C ones do.
module phases
  implicit none
contains
  real(8) function now()
    integer(8) :: count, rate
    call system_clock(count, rate)
    now = real(count, 8) / rate
  end function

  subroutine solve()
    real(8) :: finish
    integer, volatile :: step, sum
    finish = now() + 0.1
    do while (now() < finish)
      do step = 1, 20000
        sum = step
      end do
    end do
  end subroutine

  subroutine refine()
    real(8) :: finish
    integer, volatile :: step, sum
    finish = now() + 0.1
    do while (now() < finish)
      do step = 1, 20001
        sum = step
      end do
    end do
  end subroutine

  subroutine checkpoint(unit)
    integer :: unit, i
    real(8) :: finish
    finish = now() + 0.3
    do while (now() < finish)
      do i = 1, 2000
        write (unit, *) i, finish / i
      end do
      rewind (unit)
    end do
  end subroutine
end module
