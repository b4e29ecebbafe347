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

extern "C++" {
#include "detail/Platform.h"
}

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
  if (PitchInBytes == static_cast<size_t>(RowLength) * sizeof(Element))
    return FirstRow[FlatIndex];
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

/// The same for `FirstRow[RowNumber * RowLength + ColumnNumber]`. It divides
/// only if the column is outside its row.
template <class Element, class WidthInteger, class RowInteger,
          class ColumnInteger>
MEMSHIFT_ACCESSOR Element &at(Element *FirstRow, size_t PitchInBytes,
                              WidthInteger RowLength, RowInteger RowNumber,
                              ColumnInteger ColumnNumber) {
  // In the subscript's own type, so that a column that has wrapped comes back.
  const auto FlatIndex = (RowNumber * RowLength) + ColumnNumber;
  if (PitchInBytes == static_cast<size_t>(RowLength) * sizeof(Element))
    return FirstRow[FlatIndex];
  if (static_cast<size_t>(ColumnNumber) < static_cast<size_t>(RowLength))
    return memshift::row(FirstRow, PitchInBytes, RowNumber)[ColumnNumber];
  // Programs read a little before their arrays, and throw the value away.
  if (static_cast<ptrdiff_t>(FlatIndex) < 0)
    return FirstRow[FlatIndex];
  return memshift::at(FirstRow, PitchInBytes, RowLength, FlatIndex);
}

namespace detail {
/// Calls Move with a first row, a width and a height: for the whole rows, then
/// for the rest.
template <class Mover>
MemshiftStatus byRows(size_t RowBytes, size_t AllBytes, Mover Move) {
  const size_t WholeRows = RowBytes ? AllBytes / RowBytes : 0;
  const size_t RestBytes = AllBytes - WholeRows * RowBytes;
  MemshiftStatus Outcome = MEMSHIFT_API(Success);
  if (WholeRows != 0)
    Outcome = Move(size_t(0), RowBytes, WholeRows);
  return Outcome == MEMSHIFT_API(Success) && RestBytes != 0
             ? Move(WholeRows, RestBytes, size_t(1))
             : Outcome;
}
} // namespace detail

// The 2D copies and fills, with a total in place of a height. The last row may
// be a part of one. They are static, as stream 0 differs from file to file.

static inline MemshiftStatus copyRows(void *To, size_t ToPitch,
                                      const void *From, size_t FromPitch,
                                      size_t RowBytes, size_t AllBytes,
                                      MemshiftCopyKind Kind) {
  return detail::byRows(
      RowBytes, AllBytes, [=](size_t First, size_t Across, size_t Down) {
        return MEMSHIFT_API(Memcpy2D)(
            static_cast<char *>(To) + First * ToPitch, ToPitch,
            static_cast<const char *>(From) + First * FromPitch, FromPitch,
            Across, Down, Kind);
      });
}

static inline MemshiftStatus copyRowsAsync(void *To, size_t ToPitch,
                                           const void *From, size_t FromPitch,
                                           size_t RowBytes, size_t AllBytes,
                                           MemshiftCopyKind Kind,
                                           MemshiftStream Queue = nullptr) {
  return detail::byRows(
      RowBytes, AllBytes, [=](size_t First, size_t Across, size_t Down) {
        return MEMSHIFT_API(Memcpy2DAsync)(
            static_cast<char *>(To) + First * ToPitch, ToPitch,
            static_cast<const char *>(From) + First * FromPitch, FromPitch,
            Across, Down, Kind, Queue);
      });
}

static inline MemshiftStatus fillRows(void *To, size_t ToPitch, int Byte,
                                      size_t RowBytes, size_t AllBytes) {
  return detail::byRows(
      RowBytes, AllBytes, [=](size_t First, size_t Across, size_t Down) {
        return MEMSHIFT_API(Memset2D)(static_cast<char *>(To) + First * ToPitch,
                                      ToPitch, Byte, Across, Down);
      });
}

static inline MemshiftStatus fillRowsAsync(void *To, size_t ToPitch, int Byte,
                                           size_t RowBytes, size_t AllBytes,
                                           MemshiftStream Queue = nullptr) {
  return detail::byRows(RowBytes, AllBytes,
                        [=](size_t First, size_t Across, size_t Down) {
                          return MEMSHIFT_API(Memset2DAsync)(
                              static_cast<char *>(To) + First * ToPitch,
                              ToPitch, Byte, Across, Down, Queue);
                        });
}

} // namespace memshift
} // extern "C++"

#undef MEMSHIFT_ACCESSOR

#pragma pop_macro("at")
#pragma pop_macro("row")

#endif // MEMSHIFT_PITCH_H
