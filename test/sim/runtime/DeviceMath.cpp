//===- DeviceMath.cpp - What libdevice has and libm lacks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The driver sends calls of libdevice and of AMD's libraries straight to libm
/// where it can. The rest come here, under libdevice's names.
///
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "Memory.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <numbers>

namespace memshift::sim {

using Long = long long;
using ULong = unsigned long long;
using std::bit_cast;
using std::numbers::pi;
using std::numbers::sqrt2;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists.
#define DEFINE(Result, Name, Parameters, ...)                                  \
  SIM_DEVICE(Result, nv_##Name, Parameters) {                                  \
    return static_cast<Result>(__VA_ARGS__);                                   \
  }

/// Both precisions, computed in double.
#define REAL1(Name, ...)                                                       \
  DEFINE(double, Name, (double X), __VA_ARGS__)                                \
  DEFINE(float, Name##f, (float X), devicenv_##Name(X))

#define ROUNDED_AS(Suffix, Mode, Result, Name, Parameters, ...)                \
  DEFINE(Result, Name##Suffix, Parameters,                                     \
         withRounding(Mode, [&] { return static_cast<Result>(__VA_ARGS__); }))
/// All four rounding modes.
#define ROUNDED(...)                                                           \
  ROUNDED_AS(_rn, FE_TONEAREST, __VA_ARGS__)                                   \
  ROUNDED_AS(_rz, FE_TOWARDZERO, __VA_ARGS__)                                  \
  ROUNDED_AS(_ru, FE_UPWARD, __VA_ARGS__)                                      \
  ROUNDED_AS(_rd, FE_DOWNWARD, __VA_ARGS__)

#define ARITHMETIC(T, Prefix)                                                  \
  ROUNDED(T, Prefix##add, (T X, T Y), opaque(X) + Y)                           \
  ROUNDED(T, Prefix##sub, (T X, T Y), opaque(X) - Y)                           \
  ROUNDED(T, Prefix##mul, (T X, T Y), opaque(X) * Y)                           \
  ROUNDED(T, Prefix##div, (T X, T Y), opaque(X) / Y)                           \
  ROUNDED(T, Prefix##rcp, (T X), 1 / opaque(X))                                \
  ROUNDED(T, Prefix##sqrt, (T X), std::sqrt(opaque(X)))

#define CONVERSIONS(Real, Name, Integer)                                       \
  DEFINE(Integer, Real##2##Name##_rn, (Real X), clamp<Integer>(std::rint(X)))  \
  DEFINE(Integer, Real##2##Name##_rz, (Real X), clamp<Integer>(std::trunc(X))) \
  DEFINE(Integer, Real##2##Name##_ru, (Real X), clamp<Integer>(std::ceil(X)))  \
  DEFINE(Integer, Real##2##Name##_rd, (Real X), clamp<Integer>(std::floor(X))) \
  ROUNDED(Real, Name##2##Real, (Integer X), opaque(X))

#define WITH_POINTERS(T, Suffix)                                               \
  DEFINE(T, frexp##Suffix, (T X, int *Exponent),                               \
         std::frexp(X, &deviceObject(Exponent)))                               \
  DEFINE(T, modf##Suffix, (T X, T * Whole),                                    \
         std::modf(X, &deviceObject(Whole)))                                   \
  DEFINE(T, remquo##Suffix, (T X, T Y, int *Quotient),                         \
         std::remquo(X, Y, &deviceObject(Quotient)))                           \
  SIM_DEVICE(void, nv_sincos##Suffix, (T X, T * Sine, T * Cosine)) {           \
    deviceObject(Sine) = std::sin(X);                                          \
    deviceObject(Cosine) = std::cos(X);                                        \
  }                                                                            \
  SIM_DEVICE(void, nv_sincospi##Suffix, (T X, T * Sine, T * Cosine)) {         \
    deviceObject(Sine) = devicenv_sinpi##Suffix(X);                            \
    deviceObject(Cosine) = devicenv_cospi##Suffix(X);                          \
  }                                                                            \
  SIM_DEVICE(T, ocml_sincos##Suffix, (T X, T * Cosine)) {                      \
    deviceObject(Cosine) = std::cos(X);                                        \
    return std::sin(X);                                                        \
  }

#define NORMS(T, Suffix)                                                       \
  DEFINE(T, powi##Suffix, (T X, int Y), std::pow(X, Y))                        \
  DEFINE(T, rhypot##Suffix, (T X, T Y), 1 / std::hypot(X, Y))                  \
  DEFINE(T, norm3d##Suffix, (T X, T Y, T Z), std::hypot(X, Y, Z))              \
  DEFINE(T, rnorm3d##Suffix, (T X, T Y, T Z), 1 / std::hypot(X, Y, Z))         \
  DEFINE(T, norm4d##Suffix, (T X, T Y, T Z, T W),                              \
         std::hypot(std::hypot(X, Y), Z, W))                                   \
  DEFINE(T, rnorm4d##Suffix, (T X, T Y, T Z, T W),                             \
         1 / std::hypot(std::hypot(X, Y), Z, W))                               \
  DEFINE(T, nan##Suffix, (), std::numeric_limits<T>::quiet_NaN())
// NOLINTEND(bugprone-macro-parentheses)

/// Hides a value from the compiler, which otherwise moves arithmetic across a
/// change of rounding mode.
template <typename T> static T opaque(T Value) {
  volatile T Stored = Value;
  return Stored;
}

template <typename Body> static auto withRounding(int Mode, Body Compute) {
  if (Mode == FE_TONEAREST)
    return Compute();
  std::fesetround(Mode);
  auto Result = opaque(Compute());
  std::fesetround(FE_TONEAREST);
  return Result;
}

template <typename Integer> static Integer clamp(long double X) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(X) ? 0
                       : static_cast<Integer>(std::clamp<long double>(
                             X, Limits::min(), Limits::max()));
}

static double inverseErfc(double Y) {
  if (!(Y > 0 && Y < 2))
    return Y == 0 ? HUGE_VAL : Y == 2 ? -HUGE_VAL : std::nan("");
  double Low = -6;
  double High = 28;
  for (int Step = 0; Step < 80; ++Step) {
    double Middle = (Low + High) / 2;
    (std::erfc(Middle) > Y ? Low : High) = Middle;
  }
  return Y == 1 ? 0 : High;
}

/// Exact at whole numbers, unlike sin(pi * X).
static double sinPi(double X) {
  double Reduced = std::remainder(X, 2);
  if (std::abs(Reduced) > 0.5)
    Reduced = std::copysign(1, Reduced) - Reduced;
  return std::sin(pi * Reduced);
}

static unsigned permuteBytes(ULong Bytes, unsigned Selector) {
  unsigned Result = 0;
  for (int I = 0; I < 4; ++I)
    Result |= (Bytes >> 8 * (Selector >> 4 * I & 7) & 0xff) << 8 * I;
  return Result;
}

static ULong reverseBits(ULong X, int Width) {
  ULong Result = 0;
  for (int Bit = 0; Bit < Width; ++Bit)
    Result = Result << 1 | (X >> Bit & 1);
  return Result;
}

REAL1(rsqrt, 1 / std::sqrt(X))
REAL1(rcbrt, 1 / std::cbrt(X))
REAL1(sinpi, sinPi(X))
REAL1(cospi, sinPi(0.5 - std::abs(std::remainder(X, 2))))
REAL1(erfcinv, inverseErfc(X))
REAL1(erfinv, inverseErfc(1 - X))
REAL1(erfcx, std::exp(X *X) * std::erfc(X))
REAL1(normcdf, std::erfc(-X / sqrt2) / 2)
REAL1(normcdfinv, -sqrt2 *inverseErfc(2 * X))
WITH_POINTERS(double, )
WITH_POINTERS(float, f)
NORMS(double, )
NORMS(float, f)
ARITHMETIC(double, d)
ARITHMETIC(float, f)
ROUNDED(double, fma, (double X, double Y, double Z), std::fma(opaque(X), Y, Z))
ROUNDED(float, fmaf, (float X, float Y, float Z), std::fma(opaque(X), Y, Z))
ROUNDED(float, double2float, (double X), opaque(X))
CONVERSIONS(float, int, int)
CONVERSIONS(float, uint, unsigned)
CONVERSIONS(float, ll, Long)
CONVERSIONS(float, ull, ULong)
CONVERSIONS(double, int, int)
CONVERSIONS(double, uint, unsigned)
CONVERSIONS(double, ll, Long)
CONVERSIONS(double, ull, ULong)

DEFINE(float, frsqrt_rn, (float X), devicenv_rsqrt(X))
DEFINE(float, fdividef, (float X, float Y), X / Y)
DEFINE(float, saturatef, (float X), std::fmin(std::fmax(X, 0.0F), 1.0F))
DEFINE(int, finitef, (float X), std::isfinite(X))
DEFINE(int, isfinited, (double X), std::isfinite(X))
DEFINE(int, isinff, (float X), std::isinf(X))
DEFINE(int, isinfd, (double X), std::isinf(X))
DEFINE(int, isnanf, (float X), std::isnan(X))
DEFINE(int, isnand, (double X), std::isnan(X))
DEFINE(int, signbitf, (float X), std::signbit(X))
DEFINE(int, signbitd, (double X), std::signbit(X))

DEFINE(int, float_as_int, (float X), bit_cast<int>(X))
DEFINE(unsigned, float_as_uint, (float X), bit_cast<unsigned>(X))
DEFINE(float, int_as_float, (int X), bit_cast<float>(X))
DEFINE(float, uint_as_float, (unsigned X), bit_cast<float>(X))
DEFINE(Long, double_as_longlong, (double X), bit_cast<Long>(X))
DEFINE(double, longlong_as_double, (Long X), bit_cast<double>(X))
DEFINE(int, double2hiint, (double X), bit_cast<Long>(X) >> 32)
DEFINE(int, double2loint, (double X), bit_cast<Long>(X))
DEFINE(double, hiloint2double, (unsigned High, unsigned Low),
       bit_cast<double>(ULong{High} << 32 | Low))

DEFINE(int, min, (int X, int Y), std::min(X, Y))
DEFINE(int, max, (int X, int Y), std::max(X, Y))
DEFINE(unsigned, umin, (unsigned X, unsigned Y), std::min(X, Y))
DEFINE(unsigned, umax, (unsigned X, unsigned Y), std::max(X, Y))
DEFINE(Long, llmin, (Long X, Long Y), std::min(X, Y))
DEFINE(Long, llmax, (Long X, Long Y), std::max(X, Y))
DEFINE(ULong, ullmin, (ULong X, ULong Y), std::min(X, Y))
DEFINE(ULong, ullmax, (ULong X, ULong Y), std::max(X, Y))
DEFINE(int, clz, (unsigned X), std::countl_zero(X))
DEFINE(int, clzll, (ULong X), std::countl_zero(X))
DEFINE(int, popc, (unsigned X), std::popcount(X))
DEFINE(int, popcll, (ULong X), std::popcount(X))
DEFINE(unsigned, brev, (unsigned X), reverseBits(X, 32))
DEFINE(ULong, brevll, (ULong X), reverseBits(X, 64))
DEFINE(unsigned, byte_perm, (unsigned X, unsigned Y, unsigned Selector),
       permuteBytes(ULong{Y} << 32 | X, Selector))
DEFINE(int, mul24, (int X, int Y), Long{X << 8 >> 8} * (Y << 8 >> 8))
DEFINE(unsigned, umul24, (unsigned X, unsigned Y),
       (X & 0xffffff) * (Y & 0xffffff))
DEFINE(int, mulhi, (int X, int Y), Long{X} * Y >> 32)
DEFINE(unsigned, umulhi, (unsigned X, unsigned Y), ULong{X} * Y >> 32)
DEFINE(Long, mul64hi, (Long X, Long Y), __int128_t{X} * Y >> 64)
DEFINE(ULong, umul64hi, (ULong X, ULong Y), __uint128_t{X} * Y >> 64)
DEFINE(int, hadd, (int X, int Y), (Long{X} + Y) >> 1)
DEFINE(int, rhadd, (int X, int Y), (Long{X} + Y + 1) >> 1)
DEFINE(unsigned, uhadd, (unsigned X, unsigned Y), (ULong{X} + Y) >> 1)
DEFINE(unsigned, urhadd, (unsigned X, unsigned Y), (ULong{X} + Y + 1) >> 1)
DEFINE(unsigned, sad, (int X, int Y, unsigned Z), std::abs(Long{X} - Y) + Z)
DEFINE(unsigned, usad, (unsigned X, unsigned Y, unsigned Z),
       std::abs(Long{X} - Y) + Z)

SIM_DEVICE(int, ockl_clz_u32, (unsigned X)) { return devicenv_clz(X); }
SIM_DEVICE(Long, ockl_clz_u64, (ULong X)) { return devicenv_clzll(X); }
SIM_DEVICE(int, ockl_mul24_i32, (int X, int Y)) { return devicenv_mul24(X, Y); }
SIM_DEVICE(unsigned, ockl_mul24_u32, (unsigned X, unsigned Y)) {
  return devicenv_umul24(X, Y);
}
SIM_DEVICE(int, ockl_mul_hi_i32, (int X, int Y)) {
  return devicenv_mulhi(X, Y);
}
SIM_DEVICE(unsigned, ockl_mul_hi_u32, (unsigned X, unsigned Y)) {
  return devicenv_umulhi(X, Y);
}

} // namespace memshift::sim
