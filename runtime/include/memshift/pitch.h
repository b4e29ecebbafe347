//===- pitch.h - Elements of arrays with padded rows ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// What host and device code call after `memshift pitch`. See docs/runtime.md.
//
// The names are long because programs have macros such as Width and Pitch.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_PITCH_H
#define MEMSHIFT_PITCH_H

#include <stddef.h>

extern "C++" {
#include "detail/Platform.h"

#include <type_traits>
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

// `at` has no branch, since a GPU's compiler does not overlap the loads on
// either side of one. That costs more than a division.
namespace detail {
/// ElementCount / RowLength, rounded down. A GPU divides in software, so this
/// takes 32 bits where the count does.
template <class Integer>
MEMSHIFT_ACCESSOR Integer wholeRows(Integer ElementCount, size_t RowLength) {
  using RawBits = typename std::make_unsigned<Integer>::type;
  const RawBits SignBits =
      static_cast<ptrdiff_t>(ElementCount) < 0 ? ~RawBits(0) : 0;
  const bool CanDivide = RowLength - 1 < ~RawBits(0);
  const RawBits RowCount = (static_cast<RawBits>(ElementCount) ^ SignBits) /
                           static_cast<RawBits>(CanDivide ? RowLength : 1);
  return static_cast<Integer>((CanDivide ? RowCount : 0) ^ SignBits);
}

/// Moves DensePlace past the padding of RowCount rows.
template <class Element, class Integer>
MEMSHIFT_ACCESSOR Element &pastPadding(Element *DensePlace, size_t PitchInBytes,
                                       size_t RowLength, Integer RowCount) {
  // Factors of one type make a single instruction.
  const auto PaddingBytes =
      static_cast<Integer>(PitchInBytes - (RowLength * sizeof(Element)));
  return *memshift::row(DensePlace, PaddingBytes, RowCount);
}
} // namespace detail

/// What `FirstRow[FlatIndex]` would be if the rows had no padding.
template <class Element, class WidthInteger, class IndexInteger>
MEMSHIFT_ACCESSOR Element &at(Element *FirstRow, size_t PitchInBytes,
                              WidthInteger RowLength, IndexInteger FlatIndex) {
  return detail::pastPadding(FirstRow + FlatIndex, PitchInBytes, RowLength,
                             detail::wholeRows(+FlatIndex, RowLength));
}

/// The same for `FirstRow[RowNumber * RowLength + ColumnNumber]`. Subscripts
/// with one column share their division.
template <class Element, class WidthInteger, class RowInteger,
          class ColumnInteger>
MEMSHIFT_ACCESSOR Element &at(Element *FirstRow, size_t PitchInBytes,
                              WidthInteger RowLength, RowInteger RowNumber,
                              ColumnInteger ColumnNumber) {
  const auto FlatIndex = (RowNumber * RowLength) + ColumnNumber;
  // With 32 bits and no sign, a column that has wrapped passes for a large one.
  if (std::is_same<decltype(+FlatIndex), unsigned>::value ||
      std::is_same<decltype(RowNumber * RowLength), unsigned>::value)
    return memshift::at(FirstRow, PitchInBytes, RowLength, FlatIndex);
  return detail::pastPadding(FirstRow + FlatIndex, PitchInBytes, RowLength,
                             static_cast<decltype(+FlatIndex)>(RowNumber) +
                                 detail::wholeRows(+ColumnNumber, RowLength));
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
