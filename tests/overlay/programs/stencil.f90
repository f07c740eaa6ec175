! gfortran gives the vectorised copy of the loop over i the last line of its body.
subroutine relax(n, m, out, in)
    integer :: n, m, i, j
    real(8) :: out(n, m), in(n, m), weight
    do j = 1, m
        do i = 1, n
            weight = in(i, j) * in(i, j)

            out(i, j) = out(i, j) / weight
        end do
    end do
end subroutine
