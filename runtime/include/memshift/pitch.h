//===- pitch.h - Elements of arrays with padded rows ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// What host and device code call after `memshift pitch`. It needs no other
// header of memshift or of a vendor. See docs/runtime.md.
//
// The names are long because programs have macros such as Width and Pitch.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_PITCH_H
#define MEMSHIFT_PITCH_H

#include <stddef.h>

#pragma push_macro("at")
#pragma push_macro("row")
#undef at
#undef row

#if defined(__CUDACC__) || defined(__HIP__)
#define MEMSHIFT_ACCESSOR                                                      \
  __host__ __device__ __attribute__((__always_inline__)) inline
#else
#define MEMSHIFT_ACCESSOR __attribute__((__always_inline__)) inline
#endif

// The program may include this header inside extern "C".
extern "C++" {
namespace memshift {

/// Steps in bytes, since a pitch need not be a multiple of the element's size.
template <class Element, class RowInteger>
MEMSHIFT_ACCESSOR Element *row(Element *FirstRow, size_t PitchInBytes,
                               RowInteger RowNumber) {
  char *FirstByte = static_cast<char *>(
      const_cast<void *>(static_cast<const volatile void *>(FirstRow)));
  void *RowStart = FirstByte + static_cast<ptrdiff_t>(RowNumber) *
                                   static_cast<ptrdiff_t>(PitchInBytes);
  return static_cast<Element *>(RowStart);
}

/// What `FirstRow[FlatIndex]` would be if the rows had no padding.
template <class Element, class WidthInteger, class IndexInteger>
MEMSHIFT_ACCESSOR Element &at(Element *FirstRow, size_t PitchInBytes,
                              WidthInteger RowLength, IndexInteger FlatIndex) {
  // A GPU divides in software, and 64 bits take much longer. An index inside
  // the array is not negative, so the division needs no sign either.
  const size_t RowNumber =
      sizeof(decltype(FlatIndex / RowLength)) <= sizeof(unsigned)
          ? static_cast<unsigned>(FlatIndex) / static_cast<unsigned>(RowLength)
          : static_cast<size_t>(FlatIndex) / static_cast<size_t>(RowLength);
  const size_t ColumnNumber = static_cast<size_t>(FlatIndex) -
                              RowNumber * static_cast<size_t>(RowLength);
  return memshift::row(FirstRow, PitchInBytes, RowNumber)[ColumnNumber];
}

} // namespace memshift
} // extern "C++"

#undef MEMSHIFT_ACCESSOR

#pragma pop_macro("at")
#pragma pop_macro("row")

#endif // MEMSHIFT_PITCH_H
