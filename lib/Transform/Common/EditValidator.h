//===- EditValidator.h - Edits, tried before they are kept ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_EDITVALIDATOR_H
#define MEMSHIFT_TRANSFORM_COMMON_EDITVALIDATOR_H

#include "Analysis/Analysis.h"
#include "Check/Check.h"
#include "Transform/Common/Refusals.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

/// The likely cause of an error in the text of Result, which has some edits.
const EditSet::Placed &nearestEdit(const Program &Prog,
                                   const EditSet::Applied &Result,
                                   const ParseError &Failed);

class EditValidator {
public:
  EditValidator(const Analysis &Facts, ProgramLoader Load, check::Goal Wanted)
      : Facts(Facts), Load(Load), Wanted(Wanted) {}

  EditSet start() const { return EditSet(Facts.Prog, IncludeFirst); }

  /// If the edits fit together, compile and pass the checker, sets the files
  /// and edits of Out and gives nothing. Otherwise it blames their owners. An
  /// empty list asks for the same edits again, with the #include in another
  /// place.
  std::optional<Rejections> accept(const EditSet &Edits, Rewrite &Out);
  /// What the accepted files were lowered to. There must have been some.
  const Program &result() const { return Accepted; }

private:
  Rejections blameParse(const EditSet::Applied &Result,
                        const ParseError &First);
  Rejections blameFaults(const EditSet::Applied &Result,
                         llvm::ArrayRef<check::Fault> Faults) const;

  const Analysis &Facts;
  ProgramLoader Load;
  check::Goal Wanted;
  bool IncludeFirst = false;
  Program Accepted;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_EDITVALIDATOR_H
