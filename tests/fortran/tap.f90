! TAP output for the Fortran tests, and comparisons of bits, which cannot trap.
module tap
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use samesum, only: samesum_last_error
  implicit none
  private
  public :: check, check_refusal, done, operator(.is.), quiet_nan

  logical, public :: silent = .false.
  integer :: tests = 0, failures = 0

  interface operator(.is.)
    module procedure same_real32, same_real64
  end interface

contains

  subroutine check(holds, name)
    logical, intent(in) :: holds
    character(*), intent(in) :: name
    tests = tests + 1
    if (.not. holds) failures = failures + 1
    if (silent .and. holds) return
    print '(a, 1x, i0, 2a)', trim(merge('ok    ', 'not ok', holds)), tests, ' - ', name
  end subroutine

  subroutine check_refusal(stat, wanted, words)
    integer, intent(in) :: stat, wanted
    character(*), intent(in) :: words
    logical :: holds
    holds = index(samesum_last_error(), words) > 0 .and. stat == wanted
    call check(holds, 'refuses, with: '//words)
    if (.not. holds) print '(a, i0, 2a)', '# status ', stat, ': ', samesum_last_error()
  end subroutine

  subroutine done()
    if (.not. silent) print '(a, i0)', '1..', tests
    if (failures > 0) stop 1
  end subroutine

  elemental logical function same_real32(a, b)
    real(real32), intent(in) :: a, b
    same_real32 = transfer(a, 0_int32) == transfer(b, 0_int32)
  end function

  elemental logical function same_real64(a, b)
    real(real64), intent(in) :: a, b
    same_real64 = transfer(a, 0_int64) == transfer(b, 0_int64)
  end function

  real(real64) function quiet_nan()
    quiet_nan = transfer(int(z'7ff8000000000000', int64), quiet_nan)
  end function
end module
