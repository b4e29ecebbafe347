//===- pitch.h - Elements of arrays with padded rows ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// What host and device code call after `memshift pitch`. See docs/runtime.md.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_PITCH_H
#define MEMSHIFT_PITCH_H

extern "C++" {
#include "detail/Platform.h"
}

#include "detail/SuspendMacros.h"

#define MEMSHIFT_ACCESSOR MEMSHIFT_HOST_DEVICE MEMSHIFT_ALWAYS_INLINE

// The program may include this header inside extern "C".
extern "C++" {
#include "detail/Os.h"

MEMSHIFT_BEGIN_NAMESPACE

namespace detail {
// <type_traits> would give a program that uses namespace std the names rank and
// extent.
template <class Integer> struct Unsigned {
  using Type = Integer;
};
template <> struct Unsigned<int> : Unsigned<unsigned> {};
template <> struct Unsigned<long> : Unsigned<unsigned long> {};
template <> struct Unsigned<long long> : Unsigned<unsigned long long> {};

template <class Integer> struct IsUnsignedInt {
  static constexpr bool Holds = false;
};
template <> struct IsUnsignedInt<unsigned> {
  static constexpr bool Holds = true;
};

template <class Element>
MEMSHIFT_ACCESSOR Element *plusBytes(Element *Pointer, ptrdiff_t ByteCount) {
  void *Moved = static_cast<char *>(const_cast<void *>(
                    static_cast<const volatile void *>(Pointer))) +
                ByteCount;
  return static_cast<Element *>(Moved);
}

template <class Integer>
MEMSHIFT_ACCESSOR ptrdiff_t wideProduct(Integer LeftFactor,
                                        Integer RightFactor) {
  return static_cast<ptrdiff_t>(LeftFactor) *
         static_cast<ptrdiff_t>(RightFactor);
}

// nvcc moves the widening of a factor out of a loop, and then multiplies in 64
// bits on each turn. These keep it to one instruction.
#if defined(__CUDA_ARCH__) && !defined(__CUDA__)
MEMSHIFT_ACCESSOR ptrdiff_t wideProduct(int LeftFactor, int RightFactor) {
  ptrdiff_t Product;
  asm("mul.wide.s32 %0, %1, %2;"
      : "=l"(Product)
      : "r"(LeftFactor), "r"(RightFactor));
  return Product;
}

MEMSHIFT_ACCESSOR ptrdiff_t wideProduct(unsigned LeftFactor,
                                        unsigned RightFactor) {
  ptrdiff_t Product;
  asm("mul.wide.u32 %0, %1, %2;"
      : "=l"(Product)
      : "r"(LeftFactor), "r"(RightFactor));
  return Product;
}
#endif

inline int narrowed(size_t RowSize) {
  if (RowSize >> 31 != 0) {
    os::printToFile(os::standardError(),
                    "memshift: a kernel cannot take rows of 2 GiB or more\n");
    os::abortProcess();
  }
  return static_cast<int>(RowSize);
}
} // namespace detail

/// A pitch as a kernel takes it. In 32 bits, a step to a row is one instruction
/// of a GPU and not four. The host ends the program if a pitch does not fit.
class RowPitch {
public:
  RowPitch(size_t PitchInBytes) : ByteCount(detail::narrowed(PitchInBytes)) {}
  MEMSHIFT_ACCESSOR operator size_t() const {
    return static_cast<size_t>(ByteCount);
  }

private:
  int ByteCount;
};

/// A width in elements, as a kernel takes it. The host works out its reciprocal
/// by Granlund and Montgomery's method, since a GPU divides in software.
class RowWidth {
public:
  RowWidth(size_t RowLength) : ElementCount(detail::narrowed(RowLength)) {
    while (size_t(1) << ShiftCount < RowLength)
      ++ShiftCount;
    const size_t Shortfall = (size_t(1) << ShiftCount) - RowLength;
    if (RowLength != 0)
      InverseBits = static_cast<unsigned>((Shortfall << 32) / RowLength) + 1;
  }
  MEMSHIFT_ACCESSOR operator size_t() const {
    return static_cast<size_t>(ElementCount);
  }

  MEMSHIFT_ACCESSOR unsigned rowOf(unsigned FlatIndex) const {
    return static_cast<unsigned>(
        (static_cast<size_t>(FlatIndex) + fractionOf(FlatIndex)) >> ShiftCount);
  }
  /// A stray read before the array stays as near to it as it was.
  MEMSHIFT_ACCESSOR unsigned rowOf(int FlatIndex) const {
    const auto Inside = static_cast<unsigned>(FlatIndex < 0 ? 0 : FlatIndex);
    return (Inside + fractionOf(Inside)) >> ShiftCount;
  }
  template <class WideInteger>
  MEMSHIFT_ACCESSOR WideInteger rowOf(WideInteger FlatIndex) const {
    return FlatIndex / static_cast<WideInteger>(ElementCount);
  }

private:
  MEMSHIFT_ACCESSOR unsigned fractionOf(unsigned FlatIndex) const {
#ifdef __CUDA_ARCH__
    return __umulhi(FlatIndex, InverseBits);
#else
    return static_cast<unsigned>(
        (static_cast<size_t>(FlatIndex) * InverseBits) >> 32);
#endif
  }

  int ElementCount;
  unsigned InverseBits = 0;
  unsigned ShiftCount = 0;
};

/// Steps in bytes, since a pitch need not be a multiple of the element's size.
template <class Element, class RowInteger>
MEMSHIFT_ACCESSOR Element *row(Element *FirstRow, size_t PitchInBytes,
                               RowInteger RowNumber) {
  return detail::plusBytes(FirstRow, static_cast<ptrdiff_t>(RowNumber) *
                                         static_cast<ptrdiff_t>(PitchInBytes));
}

template <class Element, class RowInteger>
MEMSHIFT_ACCESSOR Element *row(Element *FirstRow, RowPitch PitchInBytes,
                               RowInteger RowNumber) {
  // Factors of one type make a single instruction.
  const auto ByteCount = static_cast<decltype(+RowNumber)>(PitchInBytes);
  return detail::plusBytes(FirstRow, static_cast<ptrdiff_t>(RowNumber) *
                                         static_cast<ptrdiff_t>(ByteCount));
}

namespace detail {
template <class Element> struct ColumnView {
  Element *TopElement;
  RowPitch PitchInBytes;

  template <class RowInteger>
  MEMSHIFT_ACCESSOR Element &operator[](RowInteger RowNumber) const {
    const auto ByteCount = static_cast<decltype(+RowNumber)>(PitchInBytes);
    return *detail::plusBytes(TopElement,
                              detail::wideProduct(+RowNumber, ByteCount));
  }
};
} // namespace detail

/// `column(a, pitch, x)[y]` is `row(a, pitch, y)[x]`, for a loop over y.
template <class Element, class ColumnInteger>
MEMSHIFT_ACCESSOR detail::ColumnView<Element>
column(Element *FirstRow, RowPitch PitchInBytes, ColumnInteger ColumnNumber) {
  return {FirstRow + ColumnNumber, PitchInBytes};
}

// `at` has no branch, since a GPU's compiler does not overlap the loads on
// either side of one. That costs more than a division.
namespace detail {
/// ElementCount / RowLength, rounded down. A GPU divides in software, so this
/// takes 32 bits where the count does.
template <class Integer>
MEMSHIFT_ACCESSOR Integer wholeRows(Integer ElementCount, size_t RowLength) {
  using RawBits = typename Unsigned<Integer>::Type;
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

template <class Element, class IndexInteger>
MEMSHIFT_ACCESSOR Element &at(Element *FirstRow, size_t PitchInBytes,
                              RowWidth RowLength, IndexInteger FlatIndex) {
  const auto RowCount = RowLength.rowOf(+FlatIndex);
  const auto PaddingBytes = static_cast<decltype(RowCount)>(
      PitchInBytes - (RowLength * sizeof(Element)));
  return *detail::plusBytes(FirstRow + FlatIndex,
                            detail::wideProduct(RowCount, PaddingBytes));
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
  if (detail::IsUnsignedInt<decltype(+FlatIndex)>::Holds ||
      detail::IsUnsignedInt<decltype(RowNumber * RowLength)>::Holds)
    return memshift::at(FirstRow, PitchInBytes, RowLength, FlatIndex);
  return detail::pastPadding(FirstRow + FlatIndex, PitchInBytes, RowLength,
                             static_cast<decltype(+FlatIndex)>(RowNumber) +
                                 detail::wholeRows(+ColumnNumber, RowLength));
}

namespace detail {
/// Calls Pad, unless padding would waste over a quarter of the memory and over
/// 16 MiB. If Pad is not called or fails, the rows stay dense, so an array that
/// cudaMalloc could give is always given.
template <class Element, class Padder>
MemshiftStatus padIfItFits(Element **FirstRow, size_t *PitchInBytes,
                           size_t RowBytes, size_t AllBytes, Padder Pad) {
  const size_t RowCount =
      AllBytes != 0 && RowBytes != 0 ? ((AllBytes - 1) / RowBytes) + 1 : 0;
  const size_t PaddingBytes = (0 - RowBytes) % 512;
  void *NewBlock = nullptr;
  MemshiftStatus Outcome = MEMSHIFT_API(ErrorNotSupported);
  if (RowCount != 0 && (PaddingBytes <= RowBytes / 3 ||
                        PaddingBytes <= (size_t(16) << 20) / RowCount)) {
    const bool HadError =
        MEMSHIFT_API(PeekAtLastError)() != MEMSHIFT_API(Success);
    Outcome = Pad(&NewBlock, RowCount);
    if (Outcome != MEMSHIFT_API(Success) && !HadError)
      static_cast<void>(MEMSHIFT_API(GetLastError)());
  }
  if (Outcome != MEMSHIFT_API(Success)) {
    *PitchInBytes = RowBytes;
    Outcome = MEMSHIFT_API(Malloc)(&NewBlock, AllBytes);
  }
  // The 2D copies would fail too, and the program may not test their status.
  if (Outcome == MEMSHIFT_API(Success) && RowCount != 0)
    narrowed(*PitchInBytes);
  *FirstRow = static_cast<Element *>(NewBlock);
  return Outcome;
}
} // namespace detail

/// cudaMallocPitch, with a total in place of a height.
template <class Element>
MemshiftStatus mallocPitched(Element **FirstRow, size_t *PitchInBytes,
                             size_t RowBytes, size_t AllBytes) {
  return detail::padIfItFits(FirstRow, PitchInBytes, RowBytes, AllBytes,
                             [=](void **NewBlock, size_t RowCount) {
                               return MEMSHIFT_API(MallocPitch)(
                                   NewBlock, PitchInBytes, RowBytes, RowCount);
                             });
}

/// cudaMalloc3D, with its results where cudaMallocPitch puts them.
template <class Element>
MemshiftStatus malloc3D(Element **FirstRow, size_t *PitchInBytes,
                        size_t RowBytes, size_t SliceRows, size_t SliceCount) {
  return detail::padIfItFits(
      FirstRow, PitchInBytes, RowBytes, RowBytes * SliceRows * SliceCount,
      [=](void **NewBlock, size_t) {
        MEMSHIFT_API(PitchedPtr) NewVolume = {};
        const MemshiftStatus Outcome = MEMSHIFT_API(Malloc3D)(
            &NewVolume, {RowBytes, SliceRows, SliceCount});
        *NewBlock = NewVolume.ptr;
        *PitchInBytes = NewVolume.pitch;
        return Outcome;
      });
}

namespace detail {
/// Calls Move with a first row, a width and a height: for the part of a row at
/// the end, then for the whole rows. So a copy that is too long changes
/// nothing.
template <class Mover>
MemshiftStatus byRows(size_t RowBytes, size_t AllBytes, Mover Move) {
  const size_t WholeRows = RowBytes ? AllBytes / RowBytes : 0;
  const size_t RestBytes = AllBytes - WholeRows * RowBytes;
  MemshiftStatus Outcome = MEMSHIFT_API(Success);
  if (RestBytes != 0)
    Outcome = Move(WholeRows, RestBytes, size_t(1));
  return Outcome == MEMSHIFT_API(Success) && WholeRows != 0
             ? Move(size_t(0), RowBytes, WholeRows)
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

MEMSHIFT_END_NAMESPACE
} // extern "C++"

#undef MEMSHIFT_ACCESSOR

#include "detail/RestoreMacros.h"

#endif // MEMSHIFT_PITCH_H
