//===- EditValidator.h - Edits, tried before they are kept ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_EDITVALIDATOR_H
#define MEMSHIFT_TRANSFORM_COMMON_EDITVALIDATOR_H

#include "Analysis/Analysis.h"
#include "Check/Check.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

/// A rewrite makes its edits afresh, less those at fault, until they pass.
class EditValidator {
public:
  EditValidator(const Analysis &Facts, SyntaxCheck Check, check::Goal Wanted)
      : Facts(Facts), Check(Check), Wanted(Wanted) {}

  EditSet start() const { return EditSet(Facts.Prog, IncludeFirst); }

  /// The owners of the edits at fault. If empty, another try may pass as it is.
  using Rejections = std::vector<std::pair<Owners, Cause>>;
  /// Sets the files and edits of Out and gives nothing if the edits fit
  /// together, compile and pass the checker.
  std::optional<Rejections> accept(const EditSet &Edits, Rewrite &Out);

private:
  Rejections blameParse(const EditSet::Applied &Result,
                        const ParseError &First);
  Rejections blameFaults(const EditSet::Applied &Result,
                         llvm::ArrayRef<check::Fault> Faults) const;

  const Analysis &Facts;
  SyntaxCheck Check;
  check::Goal Wanted;
  bool IncludeFirst = false;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_EDITVALIDATOR_H
