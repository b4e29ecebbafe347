//===- ParseContext.h - What the parses of a run share ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_PARSECONTEXT_H
#define MEMSHIFT_FRONTEND_PARSE_PARSECONTEXT_H

#include "Frontend/Cache/ParsedUnits.h"
#include "Frontend/Parse/Preambles.h"
#include "Support/Progress.h"
#include <atomic>

namespace memshift {

struct ParseContext {
  /// Threads of 0 means one for each core. CacheFolder may be empty.
  ParseContext(unsigned Threads, llvm::StringRef CacheFolder)
      : Threads(Threads), Kept(CacheFolder) {}

  /// Runs Task for each index below Count, in parallel.
  void forEach(llvm::StringLiteral Phase, size_t Count,
               llvm::function_ref<void(size_t)> Task);

  /// For a result of Kind that comes from running Command on Job's file.
  Cache::Key keyFor(llvm::StringLiteral Kind, const CompileJob &Job,
                    const Invocation &Command, FileCache &Files) const;

  /// Names a result of Kind for Job's file within one run.
  static std::string nameFor(llvm::StringRef Kind, const CompileJob &Job);

  /// Whether Job's file gets a preamble of its own. See AllowsDrafts.
  bool isDraft(const CompileJob &Job, FileCache &Files) const {
    return AllowsDrafts && Files.look(Job.File).IsUnsaved;
  }

  /// An editor's texts, by real path. They stand in for the files, which need
  /// not be on disk. Change them only between loads.
  llvm::StringMap<std::string> Unsaved;
  /// While this is set, an unsaved source is parsed with its first system
  /// headers precompiled. Leniency does not see those, so a rewrite clears it.
  bool AllowsDrafts = false;
  /// Set from any thread, it makes a load fail soon. Clear it only between
  /// loads.
  std::atomic<bool> IsCancelled = false;
  /// By source, where it was last found not to parse. Rewritten text does not
  /// count.
  llvm::StringMap<ParseError> FirstErrors;

  const unsigned Threads;
  Cache Kept;
  ParsedUnits Parsed;
  Invocations Commands;
  Preambles Precompiled{Kept};
  Progress Shown{Progress::terminal()};
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_PARSECONTEXT_H
