//===- host.h - The host's side of tracked code -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The part of runtime.h that needs no CUDA or HIP header or library, for files
// that only touch buffers. C++ needs this header alone; C also links
// runtime/src/runtime.cpp. See docs/runtime.md.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_HOST_H
#define MEMSHIFT_HOST_H

#ifdef __cplusplus
// The program may include this header inside extern "C".
extern "C++" {
#endif

#include "detail/Qualifiers.h"

#include "detail/SuspendMacros.h"

// C. Each function is its C++ namesake below.

MEMSHIFT_HOST_C_API void *memshiftDerived(const volatile void *Pointer,
                                          const volatile void *From);

MEMSHIFT_HOST_C_API void *memshiftHostRead(const volatile void *Pointer);
MEMSHIFT_HOST_C_API void *memshiftHostWrite(const volatile void *Pointer);
MEMSHIFT_HOST_C_API void *memshiftHostReadBytes(const volatile void *Pointer,
                                                ptrdiff_t First,
                                                ptrdiff_t Bytes);
MEMSHIFT_HOST_C_API void *memshiftHostWriteBytes(const volatile void *Pointer,
                                                 ptrdiff_t First,
                                                 ptrdiff_t Bytes);
MEMSHIFT_HOST_C_API void *
memshiftHostOverwriteBytes(const volatile void *Pointer, ptrdiff_t First,
                           ptrdiff_t Bytes);
MEMSHIFT_HOST_C_API void *memshiftHostReadRows(const volatile void *Pointer,
                                               ptrdiff_t First, ptrdiff_t Bytes,
                                               ptrdiff_t RowPitch,
                                               ptrdiff_t RowCount);
MEMSHIFT_HOST_C_API void *
memshiftHostWriteRows(const volatile void *Pointer, ptrdiff_t First,
                      ptrdiff_t Bytes, ptrdiff_t RowPitch, ptrdiff_t RowCount);
MEMSHIFT_HOST_C_API void *
memshiftHostOverwriteRows(const volatile void *Pointer, ptrdiff_t First,
                          ptrdiff_t Bytes, ptrdiff_t RowPitch,
                          ptrdiff_t RowCount);

#ifdef __cplusplus

#include "detail/HostCache.h"

MEMSHIFT_HOST_C_API void *memshiftDerived(const volatile void *Pointer,
                                          const volatile void *From) {
  memshift::detail::noteDerived(memshift::detail::addressOf(Pointer),
                                memshift::detail::addressOf(From));
  return const_cast<void *>(Pointer);
}

MEMSHIFT_HOST_C_API void *memshiftHostRead(const volatile void *Pointer) {
  return memshift::detail::needWhole<memshift::detail::Access::Read>(
      const_cast<void *>(Pointer));
}

MEMSHIFT_HOST_C_API void *memshiftHostWrite(const volatile void *Pointer) {
  return memshift::detail::needWhole<memshift::detail::Access::Write>(
      const_cast<void *>(Pointer));
}

MEMSHIFT_HOST_C_API void *memshiftHostReadBytes(const volatile void *Pointer,
                                                ptrdiff_t First,
                                                ptrdiff_t Bytes) {
  return memshift::detail::needPart<memshift::detail::Access::Read>(
      const_cast<void *>(Pointer), 1, First, Bytes);
}

MEMSHIFT_HOST_C_API void *memshiftHostWriteBytes(const volatile void *Pointer,
                                                 ptrdiff_t First,
                                                 ptrdiff_t Bytes) {
  return memshift::detail::needPart<memshift::detail::Access::Write>(
      const_cast<void *>(Pointer), 1, First, Bytes);
}

MEMSHIFT_HOST_C_API void *
memshiftHostOverwriteBytes(const volatile void *Pointer, ptrdiff_t First,
                           ptrdiff_t Bytes) {
  return memshift::detail::needPart<memshift::detail::Access::Overwrite>(
      const_cast<void *>(Pointer), 1, First, Bytes);
}

MEMSHIFT_HOST_C_API void *memshiftHostReadRows(const volatile void *Pointer,
                                               ptrdiff_t First, ptrdiff_t Bytes,
                                               ptrdiff_t RowPitch,
                                               ptrdiff_t RowCount) {
  return memshift::detail::needRows<memshift::detail::Access::Read>(
      const_cast<void *>(Pointer), 1, First, Bytes, RowPitch, RowCount);
}

MEMSHIFT_HOST_C_API void *
memshiftHostWriteRows(const volatile void *Pointer, ptrdiff_t First,
                      ptrdiff_t Bytes, ptrdiff_t RowPitch, ptrdiff_t RowCount) {
  return memshift::detail::needRows<memshift::detail::Access::Write>(
      const_cast<void *>(Pointer), 1, First, Bytes, RowPitch, RowCount);
}

MEMSHIFT_HOST_C_API void *
memshiftHostOverwriteRows(const volatile void *Pointer, ptrdiff_t First,
                          ptrdiff_t Bytes, ptrdiff_t RowPitch,
                          ptrdiff_t RowCount) {
  return memshift::detail::needRows<memshift::detail::Access::Overwrite>(
      const_cast<void *>(Pointer), 1, First, Bytes, RowPitch, RowCount);
}

MEMSHIFT_BEGIN_NAMESPACE

// Host accesses cover the whole buffer, or a range that is counted from Pointer
// and clamped to the buffer. They return Pointer.

/// Before the host reads: waits for writers and downloads what is stale.
template <class Element>
MEMSHIFT_HOST_DEVICE inline Element *hostRead(Element *Pointer) {
  return detail::needWhole<detail::Access::Read>(Pointer);
}
template <class Element, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostRead(Element *Pointer,
                                              Length Elements) {
  return detail::needPart<detail::Access::Read>(Pointer, sizeof(Element), 0,
                                                Elements);
}
template <class Element, class Offset, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostRead(Element *Pointer, Offset First,
                                              Length Elements) {
  return detail::needPart<detail::Access::Read>(Pointer, sizeof(Element), First,
                                                Elements);
}
template <class Element, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostReadBytes(Element *Pointer,
                                                   Length Bytes) {
  return detail::needPart<detail::Access::Read>(Pointer, 1, 0, Bytes);
}
template <class Element, class Offset, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostReadBytes(Element *Pointer,
                                                   Offset First, Length Bytes) {
  return detail::needPart<detail::Access::Read>(Pointer, 1, First, Bytes);
}

/// Before the host may write: as hostRead, and makes the device copies stale.
template <class Element>
MEMSHIFT_HOST_DEVICE inline Element *hostWrite(Element *Pointer) {
  return detail::needWhole<detail::Access::Write>(Pointer);
}
template <class Element, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostWrite(Element *Pointer,
                                               Length Elements) {
  return detail::needPart<detail::Access::Write>(Pointer, sizeof(Element), 0,
                                                 Elements);
}
template <class Element, class Offset, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostWrite(Element *Pointer, Offset First,
                                               Length Elements) {
  return detail::needPart<detail::Access::Write>(Pointer, sizeof(Element),
                                                 First, Elements);
}
template <class Element, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostWriteBytes(Element *Pointer,
                                                    Length Bytes) {
  return detail::needPart<detail::Access::Write>(Pointer, 1, 0, Bytes);
}
template <class Element, class Offset, class Length>
MEMSHIFT_HOST_DEVICE inline Element *
hostWriteBytes(Element *Pointer, Offset First, Length Bytes) {
  return detail::needPart<detail::Access::Write>(Pointer, 1, First, Bytes);
}

/// As hostRead and hostWrite for each buffer that was allocated under Name.
/// They serve a library that reaches a buffer by pointers of its own.
MEMSHIFT_HOST_DEVICE inline void hostReadAll(const char *Name) {
  detail::needAll(Name, detail::Access::Read);
}
MEMSHIFT_HOST_DEVICE inline void hostWriteAll(const char *Name) {
  detail::needAll(Name, detail::Access::Write);
}

/// Before the host writes every byte of the range, and reads none before that.
template <class Element, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostOverwrite(Element *Pointer,
                                                   Length Elements) {
  return detail::needPart<detail::Access::Overwrite>(Pointer, sizeof(Element),
                                                     0, Elements);
}
template <class Element, class Offset, class Length>
MEMSHIFT_HOST_DEVICE inline Element *
hostOverwrite(Element *Pointer, Offset First, Length Elements) {
  return detail::needPart<detail::Access::Overwrite>(Pointer, sizeof(Element),
                                                     First, Elements);
}
template <class Element, class Length>
MEMSHIFT_HOST_DEVICE inline Element *hostOverwriteBytes(Element *Pointer,
                                                        Length Bytes) {
  return detail::needPart<detail::Access::Overwrite>(Pointer, 1, 0, Bytes);
}
template <class Element, class Offset, class Length>
MEMSHIFT_HOST_DEVICE inline Element *
hostOverwriteBytes(Element *Pointer, Offset First, Length Bytes) {
  return detail::needPart<detail::Access::Overwrite>(Pointer, 1, First, Bytes);
}

/// The same three for a column or a rectangle. First and Elements give its
/// first row, and each of the others is RowPitch bytes after the last.
template <class Element, class Offset, class Length, class Step, class Number>
MEMSHIFT_HOST_DEVICE inline Element *
hostReadRows(Element *Pointer, Offset First, Length Elements, Step RowPitch,
             Number RowCount) {
  return detail::needRows<detail::Access::Read>(Pointer, sizeof(Element), First,
                                                Elements, RowPitch, RowCount);
}
template <class Element, class Offset, class Length, class Step, class Number>
MEMSHIFT_HOST_DEVICE inline Element *
hostWriteRows(Element *Pointer, Offset First, Length Elements, Step RowPitch,
              Number RowCount) {
  return detail::needRows<detail::Access::Write>(
      Pointer, sizeof(Element), First, Elements, RowPitch, RowCount);
}
template <class Element, class Offset, class Length, class Step, class Number>
MEMSHIFT_HOST_DEVICE inline Element *
hostOverwriteRows(Element *Pointer, Offset First, Length Elements,
                  Step RowPitch, Number RowCount) {
  return detail::needRows<detail::Access::Overwrite>(
      Pointer, sizeof(Element), First, Elements, RowPitch, RowCount);
}

/// The turns of `for (i = 0; i < Distance; i += Step)`. If Step may lead back,
/// that is more rows than any buffer has.
MEMSHIFT_HOST_DEVICE constexpr long long turns(long long Distance,
                                               long long Step) {
  return Step <= 0 || Step >= detail::PitchLimit ? detail::Boundless
         : Distance <= 0                         ? 0
                                                 : (Distance - 1) / Step + 1;
}

/// Returns Pointer, which is an offset from From. If it has left the buffer of
/// From, to give it to the device stops the program.
template <class Element>
MEMSHIFT_HOST_DEVICE inline Element *derived(Element *Pointer,
                                             const volatile void *From) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  memshiftDerived(Pointer, From);
#else
  (void)From;
#endif
  return Pointer;
}

namespace detail {
/// Takes anything, by a conversion that loses to a pointer's.
struct AnyBase {
  template <class Base> MEMSHIFT_HOST_DEVICE AnyBase(const Base &) {}
};
} // namespace detail

/// A template that steps a pointer may also step a number or an iterator.
template <class Value>
MEMSHIFT_HOST_DEVICE inline Value derived(Value Stepped, detail::AnyBase) {
  return Stepped;
}

/// As derived, for a Pointer that is so many Elements past its base.
template <class Element>
MEMSHIFT_HOST_DEVICE inline Element *derivedBy(Element *Pointer,
                                               ptrdiff_t Elements) {
  return derived(Pointer, Pointer - Elements);
}

MEMSHIFT_END_NAMESPACE

} // extern "C++"
#endif // __cplusplus

#include "detail/RestoreMacros.h"

#endif // MEMSHIFT_HOST_H
