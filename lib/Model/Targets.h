//===- Targets.h - Several programs in one model ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// All the executables and libraries of a project are linked into one Program,
// so that one analysis and one set of edits suit them all. But two targets mean
// the same by a name only if a unit that both link mentions it. So each program
// has its own `main`, its own `report`, and its own body of a header's inline
// function. A library's call of a function that each defines may go to either.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_TARGETS_H
#define MEMSHIFT_MODEL_TARGETS_H

#include "Model/Program.h"

namespace memshift {

/// What one compile command gives.
struct ObjectFile {
  /// Of its source.
  std::string Path;
  /// These two are as in CompileJob.
  unsigned Configuration = 0;
  std::map<std::string, std::string> Targets;
  /// The host's pass, and then those of the device.
  std::vector<Program> Passes;
  /// As in CompileJob.
  std::vector<std::string> Outputs;
};

/// The objects of one target, by their indices.
struct Membership {
  std::set<unsigned> Objects;
  /// As in LinkTarget.
  std::string UnseenCallers;
};

/// Each object is in one target or more. Where the build names none, there is
/// one for each `main`, with all that it may link. Sets MayBeUnseen on what a
/// target uses and only another defines.
std::vector<Membership> findTargets(llvm::MutableArrayRef<ObjectFile> Objects);

/// The variable that O does no more than to set, if Unit defines it. O is in
/// Unit's initializer.
const Variable *initializedBy(const Op &O, const Program &Unit);

Program linkTargets(std::vector<ObjectFile> Objects);

} // namespace memshift

#endif // MEMSHIFT_MODEL_TARGETS_H
