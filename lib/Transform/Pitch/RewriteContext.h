//===- RewriteContext.h - One try at the edits of pitch ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_REWRITECONTEXT_H
#define MEMSHIFT_TRANSFORM_PITCH_REWRITECONTEXT_H

#include "Transform/Pitch/PitchVariables.h"
#include "Transform/Pitch/Shapes.h"

namespace memshift::pitch {

struct RewriteContext {
  Shapes &Arrays;
  const BufferSet &Pitched;
  bool HasRuntime = true;
  EditSet &Edits;
  Rejections Failed;
  PitchVariables Beside{Arrays.Facts, Pitched, HasRuntime, Edits, Failed};
  /// The variables that new text reads.
  std::set<VariableId> Named;
  /// The arrays that have a subscript that is not proved to stay in its row.
  BufferSet Checked;

  void fail(const BufferSet &For, const Site &At, llvm::StringRef Reason) {
    Failed.push_back({For, {Arrays.Facts.Pointers.locate(At), Reason.str()}});
  }
  void noteNames(const Polynomial &P);
  /// The runtime's function of that name, for a use at At.
  std::string runtime(llvm::StringRef Name, const Site &At,
                      const BufferSet &For);
};

// Accesses.cpp
void writeAccesses(RewriteContext &Out);

// Calls.cpp
/// Whether the callee and all arguments can be edited in one place.
bool isSpelledAlike(const CallText &Text);
void writeCopies(RewriteContext &Out);

// Allocations.cpp
/// Comes last, and finishes the shadows.
void writeAllocations(RewriteContext &Out);

} // namespace memshift::pitch

#endif // MEMSHIFT_TRANSFORM_PITCH_REWRITECONTEXT_H
