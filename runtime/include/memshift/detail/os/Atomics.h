//===- Atomics.h - Atomic operations ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// They take integers and pointers of 4 or 8 bytes.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_OS_ATOMICS_H
#define MEMSHIFT_DETAIL_OS_ATOMICS_H

#include "../Version.h"

#ifdef _MSC_VER
extern "C" {
void _ReadWriteBarrier();
long _InterlockedCompareExchange(volatile long *, long, long);
long long _InterlockedCompareExchange64(volatile long long *, long long,
                                        long long);
}
#pragma intrinsic(_ReadWriteBarrier, _InterlockedCompareExchange)
#pragma intrinsic(_InterlockedCompareExchange64)
#endif

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// Keeps a parameter out of template argument deduction.
template <class Number> struct NonDeduced {
  using Type = Number;
};

#ifdef _MSC_VER

// x86-64 gives these orders to plain loads and stores, so only the compiler
// needs a barrier.

template <class Number> Number loadAcquire(const Number *Place) {
  const Number Loaded = *static_cast<const volatile Number *>(Place);
  _ReadWriteBarrier();
  return Loaded;
}

template <class Number> Number loadSequential(const Number *Place) {
  return loadAcquire(Place);
}

template <class Number>
void storeRelease(Number *Place, typename NonDeduced<Number>::Type Stored) {
  _ReadWriteBarrier();
  *static_cast<volatile Number *>(Place) = Stored;
}

template <class Number>
bool compareExchange(Number *Place, Number &Expected,
                     typename NonDeduced<Number>::Type Stored) {
  // Only this kind of cast takes both integers and pointers.
  const auto Old = (long long)Expected;
  const auto New = (long long)Stored;
  const auto Found = (Number)(sizeof(Number) == sizeof(long)
                                  ? _InterlockedCompareExchange(
                                        (long *)Place, (long)New, (long)Old)
                                  : _InterlockedCompareExchange64(
                                        (long long *)Place, New, Old));
  const bool IsExchanged = Found == Expected;
  Expected = Found;
  return IsExchanged;
}

template <class Number>
Number addAtomically(Number *Place, typename NonDeduced<Number>::Type Amount) {
  Number Old = loadAcquire(Place);
  while (!compareExchange(Place, Old, Old + Amount)) {
  }
  return Old + Amount;
}

#else

template <class Number> Number loadAcquire(const Number *Place) {
  return __atomic_load_n(Place, __ATOMIC_ACQUIRE);
}

/// Also in one order with all exchanges and additions.
template <class Number> Number loadSequential(const Number *Place) {
  return __atomic_load_n(Place, __ATOMIC_SEQ_CST);
}

template <class Number>
void storeRelease(Number *Place, typename NonDeduced<Number>::Type Stored) {
  __atomic_store_n(Place, Stored, __ATOMIC_RELEASE);
}

/// On failure, Expected becomes what was found.
template <class Number>
bool compareExchange(Number *Place, Number &Expected,
                     typename NonDeduced<Number>::Type Stored) {
  return __atomic_compare_exchange_n(Place, &Expected, Stored, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/// Returns the sum.
template <class Number>
Number addAtomically(Number *Place, typename NonDeduced<Number>::Type Amount) {
  return __atomic_add_fetch(Place, Amount, __ATOMIC_SEQ_CST);
}

#endif // _MSC_VER

/// Returns the difference.
template <class Number>
Number subtractAtomically(Number *Place,
                          typename NonDeduced<Number>::Type Amount) {
  return addAtomically(Place, 0 - Amount);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_OS_ATOMICS_H
