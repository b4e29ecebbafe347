//===- TypeSizes.h - Sizes of types that a build can set --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The model holds `3 * sizeof(Real)` as 12. This taint analysis finds in the
// text which types such a number stands for, and follows it through assignments
// and calls.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_TYPESIZES_H
#define MEMSHIFT_TRANSFORM_PITCH_TYPESIZES_H

#include "Analysis/Analysis.h"
#include <map>
#include <set>
#include <string>

namespace memshift::pitch {

class TypeSizes {
public:
  /// The names of types that another build may give another size.
  using Types = std::set<std::string>;
  using NameSet = std::set<std::string, std::less<>>;

  /// Constants are the names that the model keeps.
  TypeSizes(Analysis &Facts, const NameSet &Constants);

  /// Those whose sizes go into Value, which is spelled as Text. Either may be
  /// unset.
  Types in(const Expr *Value, Span Text) const;
  /// Those that the pointer at Address is declared to point to.
  Types ofElements(const Expr *Address) const;
  /// Whether a pointer to Buffer is declared with such a type, or one of Users
  /// names one.
  bool mayRetype(BufferId Buffer, const FunctionSet &Users) const;
  /// Whether such a size goes into the shape or the arguments of the launch.
  bool reaches(const Site &At) const;

private:
  bool varies(const Entity &Named, std::set<const Entity *> &Seen) const;
  Types namedIn(Span Text) const;
  Types measuredIn(Span Text, unsigned Depth = 0) const;
  bool propagate(const Site &At);

  Analysis &Facts;
  const Program &Prog;
  const NameSet &Constants;
  std::map<CellId, Types> Held;
};

/// The text after the name of a macro that a user's file defines.
llvm::StringRef macroBody(const Program &Prog, const Entity &Macro);
/// The text in which the assignment at At spells its value.
Span assignedText(const Program &Prog, const Site &At);

} // namespace memshift::pitch

#endif // MEMSHIFT_TRANSFORM_PITCH_TYPESIZES_H
