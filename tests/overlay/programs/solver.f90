module solver
contains
  subroutine relax(n)
    do j = 1, n
      do i = 1, n
        call in_inner_loop(i + j)
      end do
    end do
  end subroutine
end module
