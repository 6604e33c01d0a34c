// NVRTC has none of GCC's built-in functions, which the shared headers call to spare a C++ compiler <cmath>.
#pragma once

template <class, class>
inline constexpr bool ks_is_same = false;
template <class T>
inline constexpr bool ks_is_same<T, T> = true;
#define __is_same(...) ks_is_same<__VA_ARGS__>

#define __builtin_isnan ::isnan
#define __builtin_copysign ::copysign
#define __builtin_huge_val() __longlong_as_double(0x7FF0000000000000)
#define __builtin_inf __builtin_huge_val
#define __builtin_inff() __int_as_float(0x7F800000)
#define __builtin_nan(payload) __longlong_as_double(0x7FF8000000000000)
#define __builtin_nanf(payload) __int_as_float(0x7FC00000)

#define __builtin_fabs ::fabs
#define __builtin_fabsf ::fabsf
#define __builtin_floor ::floor
#define __builtin_floorf ::floorf
#define __builtin_ldexp ::ldexp
#define __builtin_sqrt ::sqrt
#define __builtin_sqrtf ::sqrtf
#define __builtin_exp ::exp
#define __builtin_expf ::expf
#define __builtin_expm1 ::expm1
#define __builtin_expm1f ::expm1f
#define __builtin_log ::log
#define __builtin_logf ::logf
#define __builtin_log1p ::log1p
#define __builtin_log1pf ::log1pf
#define __builtin_sin ::sin
#define __builtin_sinf ::sinf
#define __builtin_cos ::cos
#define __builtin_cosf ::cosf
#define __builtin_tan ::tan
#define __builtin_tanf ::tanf
#define __builtin_asin ::asin
#define __builtin_asinf ::asinf
#define __builtin_acos ::acos
#define __builtin_acosf ::acosf
#define __builtin_atan ::atan
#define __builtin_atanf ::atanf
#define __builtin_sinh ::sinh
#define __builtin_sinhf ::sinhf
#define __builtin_cosh ::cosh
#define __builtin_coshf ::coshf
#define __builtin_tanh ::tanh
#define __builtin_tanhf ::tanhf
#define __builtin_erf ::erf
#define __builtin_erff ::erff
#define __builtin_erfc ::erfc
#define __builtin_erfcf ::erfcf
#define __builtin_atan2 ::atan2
#define __builtin_atan2f ::atan2f
#define __builtin_fmod ::fmod
#define __builtin_fmodf ::fmodf
#define __builtin_pow ::pow
#define __builtin_powf ::powf
