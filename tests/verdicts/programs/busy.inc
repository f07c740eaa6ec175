! As BUSY in busy.h. A procedure that uses it declares BUSY_VARIABLES.
#define BUSY_VARIABLES real(8), volatile :: seed; real(8) :: x; integer :: left
#define BUSY(ms) seed = 1; x = seed; do left = 1, int((ms) * 5d5); x = x * 0.999999d0 + 1d-6; end do; seed = x
