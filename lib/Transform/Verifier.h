//===- Verifier.h - Edits, tried before they are kept -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_VERIFIER_H
#define MEMSHIFT_TRANSFORM_VERIFIER_H

#include "Analysis/Analysis.h"
#include "Transform/Rewrite.h"

namespace memshift {

/// A rewrite makes its edits afresh, less those at fault, until they pass.
class Verifier {
public:
  Verifier(const Analysis &Facts, SyntaxCheck Check)
      : Facts(Facts), Check(Check) {}

  EditSet start() const { return EditSet(Facts.Prog, IncludeFirst); }

  /// The owners of the edits at fault. If empty, another try may pass as it is.
  using Rejections = std::vector<std::pair<Owners, Cause>>;
  /// Sets Files and gives nothing if the edits fit together and compile.
  std::optional<Rejections> accept(const EditSet &Edits,
                                   std::vector<RewrittenFile> &Files);

private:
  const Analysis &Facts;
  SyntaxCheck Check;
  bool IncludeFirst = false;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_VERIFIER_H
