//===- PitchVariables.h - The pitch that goes with a pointer ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Each variable, parameter and field that holds an array's pointer, and whose
// pitch is asked for, gets a shadow: `cells` gets `cells_pitch`. Each store to
// the one then needs a store to the other, which asks for more shadows.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_PITCHVARIABLES_H
#define MEMSHIFT_TRANSFORM_PITCH_PITCHVARIABLES_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Transform/Common/Refusals.h"

namespace memshift::pitch {

enum class Shadowed : uint8_t {
  Pitch,
  /// In elements.
  Width,
  /// For a copy through a pointer of another type, such as `void *`.
  RowBytes,
};

class PitchVariables {
public:
  PitchVariables(Analysis &Facts, const BufferSet &Pitched, bool HasRuntime,
                 EditSet &Edits, Rejections &Failed)
      : Facts(Facts), Prog(Facts.Prog), Pitched(Pitched),
        HasRuntime(HasRuntime), Edits(Edits), Failed(Failed) {
    for (const auto [Id, V] : llvm::enumerate(Prog.Variables))
      DeclaredAt[V.Loc].push_back(Id);
  }

  /// The text of the shadow of Pointer at At. Whole is the text of Pointer, if
  /// that is known. Empty after a failure.
  std::string of(const Expr *Pointer, const Site &At, Shadowed What,
                 Spelling Whole = {});
  /// Whether the pointer that an allocation sets has such a shadow.
  bool has(const Expr *Target, Shadowed What) const {
    return Asked.contains({holderOf(Target), What});
  }
  /// Whether the shadows of Pointer are a RowPitch and a RowWidth, which the
  /// host prepares at a launch, and not plain sizes.
  bool isPrepared(const Expr *Pointer);
  /// Declares the shadows, and keeps them in step.
  void finish();

private:
  VariableId holderOf(const Expr *Address) const;
  std::string ask(const Expr *Address, llvm::StringRef Text, const Site &At,
                  Shadowed What, const BufferSet &For);
  const Expr *asChoice(const Expr *Pointer, Spelling Whole) const;
  bool isIndirect(VariableId Holder) const;
  bool isPrepared(VariableId Holder);
  bool keepsPreparedValue(VariableId Holder);
  std::string typeOf(VariableId Holder, Shadowed What, FileId File,
                     const BufferSet &For);
  std::string suffixOf(VariableId Holder, Shadowed What) const;
  std::string declarationOf(VariableId Holder, Shadowed What,
                            llvm::StringRef Text) const;
  bool goesOnAfter(const Site &At) const;
  bool changesLater(const Site &At, const Expr *Value);
  void declare(VariableId Holder, Shadowed What, const BufferSet &For);
  void addParameter(VariableId Holder, Shadowed What, const BufferSet &For);
  void followStores(VariableId Holder, Shadowed What);
  void follow(const Site &At, const Assign &Stored, Shadowed What);
  void fail(const BufferSet &For, Location Loc, llvm::StringRef Reason) {
    Failed.push_back({For, {Loc, Reason.str()}});
  }

  Analysis &Facts;
  const Program &Prog;
  const BufferSet &Pitched;
  const bool HasRuntime;
  EditSet &Edits;
  Rejections &Failed;
  struct Demand {
    BufferSet For;
    /// The places that it stands for.
    CellSet Cells;
  };
  std::map<std::pair<VariableId, Shadowed>, Demand> Asked;
  std::deque<std::pair<VariableId, Shadowed>> Work;
  struct Declaration {
    Span After;
    std::string Type;
    std::string Declarator;
    BufferSet For;
  };
  /// In the order of their pointers, since one may be set from another.
  std::multimap<Location, Declaration> Declarations;
  std::map<Location, llvm::SmallVector<VariableId, 1>> DeclaredAt;
  std::map<Location, bool> Prepared;
  std::set<std::pair<const Op *, Shadowed>> Followed;
};

} // namespace memshift::pitch

#endif // MEMSHIFT_TRANSFORM_PITCH_PITCHVARIABLES_H
