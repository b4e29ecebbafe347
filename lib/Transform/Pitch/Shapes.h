//===- Shapes.h - The widths of arrays --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An array's width is a product of some of the factors of its size, and the one
// by which most of its subscripts multiply a row's number.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_SHAPES_H
#define MEMSHIFT_TRANSFORM_PITCH_SHAPES_H

#include "Transform/Pitch/BuildDependence.h"
#include "Transform/Pitch/Subscripts.h"

namespace memshift::pitch {

struct Shape {
  /// The size of an element, in bytes.
  int64_t Element = 0;
  /// In elements, in terms that hold at the allocation. Unset if the user gives
  /// it.
  std::optional<Polynomial> Width;
  std::optional<Polynomial> Height;
  /// The text of the user's annotation.
  std::string Stated;
  /// For a volume, the rows of a slice and the slices, which make up Height.
  std::optional<std::pair<Polynomial, Polynomial>> Slices;
  /// The text of Element, where the allocation's pointer is to `void` or bytes.
  std::string ElementText;
};

/// A subscript as `Row * Width + Column`, in the terms of its own function.
struct Split {
  Polynomial Row;
  Polynomial Column;
  Polynomial Width;
};

/// The multiples of Stride in P, by its term that has the most factors.
Polynomial rowsOf(const Polynomial &P, const Polynomial &Stride);

class Shapes {
public:
  explicit Shapes(Analysis &Facts);

  /// The products that a size could be made of, with variables and macros
  /// opened up as far as they are products.
  std::vector<std::pair<Polynomial, Polynomial>>
  factorings(const Expr *Bytes, int64_t Element, const ContextPoint &When);
  /// The width of whichever of Buffers Pointer is in, as a value. Unset unless
  /// it is the same for all.
  std::optional<Polynomial> widthOf(const BufferSet &Buffers,
                                    const Expr *Origin) const;
  /// The bytes in a row with the given flags, if the program's text fixes them.
  std::optional<int64_t> rowBytesInThisBuild(BufferId Buffer) const;
  /// Whether Step is `m[y]` in an array of arrays whose rows are those of its
  /// buffers, in every build.
  bool stepsWholeRows(const Subscript &Step, BufferId Buffer) const;

  /// The ways to read Step by rows of that width, the likeliest first.
  std::vector<Split> splits(const Subscript &Step, const Polynomial &Width);
  /// Whether P is Width by its names, not only by today's values.
  bool isNamedAlike(const Polynomial &P, const ContextPoint &When,
                    BufferId Buffer);

  Analysis &Facts;
  mutable SoundValueNumbering Values;
  const BuildDependence Builds;
  Subscripts Steps;
  std::map<BufferId, Shape> Of;
  /// The copies, fills and library calls, in each context.
  std::vector<ContextPoint> HostUses;
  /// Why a buffer that is no 2D array has no Shape, and why one that may be has
  /// none.
  std::map<BufferId, Cause> Flat;
  /// Those of them in whose subscripts no width was seen.
  BufferSet Shapeless;
  std::vector<std::pair<BufferSet, Cause>> Failures;

private:
  ContextPoint adopt(const ContextPoint &When);
  void infer(BufferId Buffer);
  void findElement(BufferId Buffer, Shape &Array,
                   llvm::ArrayRef<const Subscript *> Own) const;
  void findSlices(Shape &Array, llvm::ArrayRef<const Subscript *> Own,
                  const ContextPoint &When);
  void factorsOf(const Expr *E, const ContextPoint &When,
                 std::vector<const Expr *> &Into);
  const Expr *definitionOf(VariableId Var, const ContextPoint &When) const;
  std::optional<Polynomial>
  opened(const Polynomial &P, const ContextPoint &When,
         llvm::function_ref<bool(const Polynomial &)> IsWanted,
         unsigned Depth = 0);
  Polynomial withRows(const Polynomial &P, const Polynomial &Stride,
                      const ContextPoint &When);
  Split withoutCounters(Split Way, const ContextPoint &When);
  bool isEqualByChance(const Polynomial &Stride, const Subscript &Step);
  bool varies(const Expr *Factor, const ContextPoint &When);
  std::vector<Polynomial> stridesOf(const Subscript &Step);

  /// Keeps the names of constants.
  ValueNumbering Named;
  std::map<BufferId, std::vector<ContextPoint>> Allocated;
};

} // namespace memshift::pitch

#endif // MEMSHIFT_TRANSFORM_PITCH_SHAPES_H
