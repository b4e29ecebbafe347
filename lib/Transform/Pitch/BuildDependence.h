//===- BuildDependence.h - Numbers that another build changes ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A constant such as `#define N 100` keeps its name in the model, and is a
// symbol in proofs if a build can set it. But the model holds only this build's
// expansion of `IDX(y, x)`, `#define LAG -1` or `sizeof(Real)`. Where one of
// those may matter, pitch keeps the user's text and proves nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_BUILDDEPENDENCE_H
#define MEMSHIFT_TRANSFORM_PITCH_BUILDDEPENDENCE_H

#include "Analysis/Symbolic/Polynomial.h"
#include "Model/Program.h"
#include "Transform/Pitch/TypeSizes.h"

namespace memshift::pitch {

class BuildDependence {
public:
  explicit BuildDependence(Analysis &Facts);

  /// Whether any integer may be computed otherwise in another build than in the
  /// model.
  bool affectsIntegers() const { return HasExpandedInteger; }
  /// The same for the offset in Pointer, which is spelled as Text.
  bool affectsOffset(const Expr *Pointer, Span Text) const;
  /// The same for Bytes, as a number of the elements of Buffer. Pointer, which
  /// may be null, is the name that Buffer has there.
  bool affectsSize(const Expr *Bytes, Span Text, BufferId Buffer,
                   const Expr *Pointer = nullptr) const;
  /// The same for a subscript in F, and for the tests around it.
  bool affectsSubscript(FunctionId F, Span Text) const;
  /// Whether the functions that are Users may take Buffer for another type.
  bool affectsElements(BufferId Buffer, const FunctionSet &Users) const {
    return Sizes.mayRetype(Buffer, Users);
  }
  /// Whether Width and the bounds in the type of Rows, as in `float
  /// (*Rows)[N]`, depend on the same settings of the build. Rows may be NoId.
  bool variesAlike(const Polynomial &Width, VariableId Rows) const;

private:
  bool isExpanded(const Entity &Named) const;
  bool mayBeNumber(const Reference &Use) const;
  bool hasExpandedNumber(Span Text) const;
  bool expandsToSteps(const Function &F, const Stmt &S) const;
  bool affectsText(Span Text) const;
  bool isIntegerType(const Entity &Named, unsigned Depth = 0) const;
  bool hasSettableIntegerType() const;
  void findOtherBodies();
  void collectSettings(Location Declared, std::set<std::string> &Into) const;

  Analysis &Facts;
  const Program &Prog;
  /// The names that the model keeps.
  const TypeSizes::NameSet Constants;
  const TypeSizes Sizes;
  /// The functions that another build defines otherwise.
  TypeSizes::NameSet HaveOtherBodies;
  /// An integer that the analyses follow comes from such a macro, function or
  /// size, or has a type that another build may narrow.
  bool HasExpandedInteger = false;
  /// The device functions in which one comes from a sizeof.
  std::set<FunctionId> UseSizes;
};

} // namespace memshift::pitch

#endif // MEMSHIFT_TRANSFORM_PITCH_BUILDDEPENDENCE_H
