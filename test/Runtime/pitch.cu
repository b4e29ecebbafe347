// Rows and flat indices, in host and device code.
//
// RUN: %sim -I %runtime_include %s -o %t && %t | FileCheck %s
// CHECK: passed 7
//
// RUN: %sim -I %runtime_include -DLONG_ROWS %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=LONG
// LONG: memshift: a kernel cannot take rows of 2 GiB or more

#include "Inputs/Harness.h"

#include <memshift/pitch.h>
#include <sys/mman.h>

namespace {
/// Its size does not divide the pitch.
struct Triple {
  int Flat, Column, Row;
};
} // namespace

static __global__ void number(Triple *Cells, size_t Pitch, int Width) {
  Triple &Cell = memshift::row(Cells, Pitch, blockIdx.x)[threadIdx.x];
  Cell.Column = threadIdx.x;
  Cell.Row = blockIdx.x;
  const int Flat = blockIdx.x * Width + threadIdx.x;
  memshift::at(Cells, Pitch, Width, Flat).Flat = Flat;
}

static void agreesWithCopies() {
  constexpr int Width = 43;
  constexpr int Height = 3;
  void *Cells = nullptr;
  size_t Pitch = 0;
  Triple Dense[Width * Height];
  constexpr size_t RowBytes = Width * sizeof(Triple);
  OK(GPU(MallocPitch)(&Cells, &Pitch, RowBytes, Height));
  number<<<Height, Width>>>(static_cast<Triple *>(Cells), Pitch, Width);
  OK(GPU(Memcpy2D)(Dense, RowBytes, Cells, Pitch, RowBytes, Height,
                   GPU(MemcpyDeviceToHost)));
  for (int I = 0; I < Width * Height; ++I)
    EXPECT(Dense[I].Flat == I && Dense[I].Column == I % Width &&
           Dense[I].Row == I / Width);
  OK(GPU(Free)(Cells));
}

static __global__ void mark(Triple *Cells, memshift::RowPitch Pitch,
                            memshift::RowWidth Width) {
  const int X = threadIdx.x;
  const int Y = blockIdx.x;
  memshift::row(Cells, Pitch, Y)[X].Row = Y;
  memshift::column(Cells, Pitch, X)[Y].Column = X;
  const int Flat = Y * blockDim.x + X;
  memshift::at(Cells, Pitch, Width, Flat).Flat = Flat;
}

static void preparesAVolume() {
  constexpr int Width = 43;
  constexpr int Height = 3;
  constexpr int Depth = 2;
  Triple *Cells = nullptr;
  size_t Pitch = 0;
  Triple Dense[Width * Height * Depth];
  constexpr size_t RowBytes = Width * sizeof(Triple);
  OK(memshift::malloc3D(&Cells, &Pitch, RowBytes, Height, Depth));
  mark<<<Height * Depth, Width>>>(Cells, Pitch, Width);
  OK(memshift::copyRows(Dense, RowBytes, Cells, Pitch, RowBytes, sizeof(Dense),
                        GPU(MemcpyDeviceToHost)));
  for (int I = 0; I < Width * Height * Depth; ++I)
    EXPECT(Dense[I].Flat == I && Dense[I].Column == I % Width &&
           Dense[I].Row == I / Width);
  OK(GPU(Free)(Cells));
}

/// A reciprocal errs first beside the last multiple that the type holds.
static void dividesAtTheEdges(unsigned Length) {
  const memshift::RowWidth Width(Length);
  for (const unsigned Limit : {Length, unsigned(INT_MAX), UINT_MAX}) {
    const unsigned Multiple = Limit / Length * Length;
    for (const unsigned Flat : {0U, Multiple - 1, Multiple, Limit}) {
      EXPECT(Width.rowOf(Flat) == Flat / Length);
      EXPECT(Flat > INT_MAX || Width.rowOf(int(Flat)) == Flat / Length);
    }
  }
  EXPECT(Width.rowOf(-1) == 0);
  EXPECT(Width.rowOf(5000000007) == 5000000007 / Length);
}

static void dividesByAnyWidth() {
  for (unsigned Length = 1; Length < 5000; ++Length)
    dividesAtTheEdges(Length);
  for (unsigned Power = 2; Power <= INT_MAX; Power *= 2)
    for (const unsigned Length : {Power, Power + 1, Power + (Power - 1)})
      dividesAtTheEdges(Length);
}

static void stepsBack() {
  int Rows[3][4];
  EXPECT(memshift::row(Rows[2], sizeof(Rows[0]), -2) == Rows[0]);
  EXPECT(memshift::row(Rows[2], sizeof(Rows[0]), short(-1)) == Rows[1]);
}

template <class Width, class Row, class Column> static void leavesItsRow() {
  int Rows[5][8];
  constexpr int Length = 5;
  for (int X = -2 * Length; X < 3 * Length; ++X) {
    const int Flat = 2 * Length + X;
    EXPECT(&memshift::at(Rows[0], sizeof(Rows[0]), Width(Length), Row(2),
                         Column(X)) == &Rows[Flat / Length][Flat % Length]);
  }
}

static void takesAnyIntegers() {
  leavesItsRow<int, int, int>();
  leavesItsRow<short, char, short>();
  leavesItsRow<int, int, unsigned>();
  leavesItsRow<unsigned, int, int>();
  leavesItsRow<unsigned, unsigned, long>();
  leavesItsRow<size_t, int, int>();
  leavesItsRow<int, unsigned, size_t>();
  leavesItsRow<long, int, size_t>();
}

static void reachesPastFourGiB() {
  constexpr size_t Pitch = 1024;
  constexpr size_t Bytes = size_t(6) << 30;
  void *Mapped =
      mmap(nullptr, Bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(Mapped != MAP_FAILED);
  char *Base = static_cast<char *>(Mapped);
  EXPECT(memshift::row(Base, Pitch, 5000000) == Base + 5000000 * Pitch);
  EXPECT(&memshift::at(Base, Pitch, 1000, 4294967295U) ==
         Base + 4294967 * Pitch + 295);
  EXPECT(&memshift::at(Base, Pitch, 1000, 5000000007) ==
         Base + 5000000 * Pitch + 7);
  EXPECT(&memshift::at(Base, Pitch, size_t(1000), 2001) ==
         Base + 2 * Pitch + 1);
  // No index of this type reaches the second row.
  constexpr size_t Long = (size_t(1) << 32) + 5;
  EXPECT(&memshift::at(Base, Long + 3, Long, 4294967295U) == Base + 4294967295);
  munmap(Mapped, Bytes);
}

static void narrowPitchReachesPastFourGiB() {
  constexpr size_t Bytes = size_t(6) << 30;
  void *Mapped =
      mmap(nullptr, Bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(Mapped != MAP_FAILED);
  char *Base = static_cast<char *>(Mapped);
  char *Far = Base + size_t(5000000) * 1024;
  const memshift::RowPitch Pitch(1024);
  EXPECT(memshift::row(Base, Pitch, 5000000) == Far);
  EXPECT(memshift::row(Far, Pitch, -5000000) == Base);
  EXPECT(&memshift::column(Base, Pitch, 7)[5000000U] == Far + 7);
  EXPECT(&memshift::at(Base, Pitch, memshift::RowWidth(10), 50000007) ==
         Far + 7);
  munmap(Mapped, Bytes);
}

int main(int Argc, char **Argv) {
#ifdef LONG_ROWS
  mark<<<1, 1>>>(nullptr, size_t(INT_MAX) + 1, 1);
#endif
  return runScenarios(Argc, Argv,
                      {SCENARIO(agreesWithCopies), SCENARIO(stepsBack),
                       SCENARIO(preparesAVolume), SCENARIO(dividesByAnyWidth),
                       SCENARIO(takesAnyIntegers), SCENARIO(reachesPastFourGiB),
                       SCENARIO(narrowPitchReachesPastFourGiB)});
}
