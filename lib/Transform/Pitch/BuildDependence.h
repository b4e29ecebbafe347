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

#include "Analysis/Polynomial.h"
#include "Model/Program.h"

namespace memshift::pitch {

class BuildDependence {
public:
  explicit BuildDependence(const Program &Prog);

  /// Whether another build may compute the size Text otherwise than the model.
  bool affectsSize(Span Text) const;
  /// The same for a subscript in F, and for the tests around it.
  bool affectsSubscript(FunctionId F, Span Text) const;
  /// Whether Width and the bounds in the type of Rows, as in `float
  /// (*Rows)[N]`, depend on the same settings of the build. Rows may be NoId.
  bool variesAlike(const Polynomial &Width, VariableId Rows) const;

private:
  bool isExpanded(const Entity &Macro) const;
  bool mayBeNumber(const Entity &Macro) const;
  void collectSettings(Location Declared, std::set<std::string> &Into) const;

  const Program &Prog;
  /// The names that the model keeps.
  std::set<std::string, std::less<>> Constants;
  /// An integer that the analyses follow comes from such a macro.
  bool HasExpandedInteger = false;
  /// The device functions in which one comes from a sizeof.
  std::set<FunctionId> UseSizes;
};

} // namespace memshift::pitch

#endif // MEMSHIFT_TRANSFORM_PITCH_BUILDDEPENDENCE_H
