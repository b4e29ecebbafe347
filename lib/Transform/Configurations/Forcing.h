//===- Forcing.h - The text of another build --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_FORCING_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_FORCING_H

#include "Analysis/Analysis.h"
#include "Transform/Common/Rewrite.h"
#include "Transform/Configurations/Outlines.h"

namespace memshift {

/// The conditions that a trial forces.
struct Forcing {
  Assignment Everywhere;
  /// Outside functions these are left to their tokens, because a header that
  /// they include is missing.
  Assignment InBodies;

  auto operator<=>(const Forcing &) const = default;
};

/// No forced condition makes the build of another compiler or a release build.
/// Nor does it give a value to a macro that loses its default.
bool canForce(const Outlines &Sources, FileId File, unsigned Index,
              const Assignment &Values);

/// Forces each directive that tests one of the conditions, since one flag often
/// rules a declaration in one place and its use in another. All text keeps its
/// offset.
std::vector<RewrittenFile> force(const Analysis &Facts, const Outlines &Sources,
                                 const Forcing &Forced);

/// The program with Files in place, if Clang reads no less of it than of Prog.
std::optional<Program> loadOtherBuild(const Program &Prog, ProgramLoader Load,
                                      llvm::ArrayRef<RewrittenFile> Files);

/// The Forced files, and the others that Edits change, with those edits made.
std::vector<RewrittenFile> withEdits(const Program &Prog,
                                     std::vector<RewrittenFile> Forced,
                                     const EditSet::Applied &Edits);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_FORCING_H
