//===- Selection.h - Buffers as the user names them -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_SELECTION_H
#define MEMSHIFT_TRANSFORM_COMMON_SELECTION_H

#include "Analysis/Analysis.h"
#include "Report/Diagnostic.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// The pointer that a buffer's allocation fills in, as the source spells it.
std::string targetOf(const Analysis &Facts, BufferId Buffer);

/// What the user calls a buffer. For one from a helper, that is where the
/// callers keep it, as with `x = allocate(n)` or `Grid water(n)`.
std::string nameOf(const Analysis &Facts, BufferId Buffer);

/// The only calls that lead to a buffer's allocation, from the innermost on, as
/// far as each helper has a body for that one call.
llvm::SmallVector<Site, 2> helperCallsOf(const Analysis &Facts,
                                         BufferId Buffer);

/// The names, each in quotes and each once.
std::string quotedNames(const Analysis &Facts, const BufferSet &Buffers);

/// A template or a macro allocates several buffers with one text.
BufferSet sharingText(const Analysis &Facts, BufferId Buffer);

/// The buffers that --only and --skip leave, whose entries are each a NAME or
/// FILE:LINE. One that names nothing in the program is an error. One that names
/// something else gets a warning, as its buffer may have been converted before.
llvm::Expected<BufferSet> chooseBuffers(const Analysis &Facts,
                                        llvm::ArrayRef<std::string> Only,
                                        llvm::ArrayRef<std::string> Skip,
                                        std::vector<Diagnostic> &Warnings);

/// What becomes of a buffer that a rewrite does not convert in full.
struct Outcome {
  llvm::StringRef Rule;
  /// Follows the buffer's name, as in "stays managed".
  llvm::StringRef Text;
};

/// Loc may be unset, for the buffer's own place.
Diagnostic noteOn(const BufferReport &Entry, Location Loc, Outcome What,
                  llvm::StringRef Reason);
/// Records the refusal in Entry, and gives the warning about it.
Diagnostic markRefused(BufferReport &Entry, Outcome What, const Cause &Why);

/// Adds a report for each buffer that the user can tell from the others.
void forEachReport(const Analysis &Facts, const BufferSet &Buffers,
                   std::vector<BufferReport> &Reports,
                   llvm::function_ref<void(BufferId, BufferReport &)> Fill);

/// Says so if an analysis for warnings or hints has reached its ContextBudget.
/// The warning has no rule, since it is about no fault of the program's.
std::optional<Diagnostic> warnOfUnfollowedCalls(const Analysis &Facts);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_SELECTION_H
