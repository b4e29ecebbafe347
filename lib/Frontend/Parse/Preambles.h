//===- Preambles.h - Precompiled toolkit headers ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_PREAMBLES_H
#define MEMSHIFT_FRONTEND_PARSE_PREAMBLES_H

#include "Frontend/Cache/Cache.h"
#include "Frontend/Parse/Invocation.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace memshift {

/// A prelude is the headers that come before each CUDA or HIP file. Files with
/// the same macros and language flags share one. CUDA files that include
/// memshift's runtime share a second, which has that too. Thread-safe.
class Preambles {
public:
  explicit Preambles(Cache &Kept);
  ~Preambles();

  /// Tells of a parse to come. One prelude alone is not worth precompiling.
  void expect(const Invocation &Command);
  /// Tells that any file may be parsed again and again.
  void expectEdits() { ExpectsEdits = true; }

  /// Makes a parse with Instance and Disk, which come from Command, start from
  /// a precompiled prelude, if one pays and means the same. With IsDraft, that
  /// may be the file's own, which has the system headers that it starts with.
  void use(const Invocation &Command, FileCache &Files,
           clang::CompilerInstance &Instance,
           llvm::vfs::OverlayFileSystem &Disk, Dependencies &Seen,
           bool IsDraft);
  /// Frees the own preludes of the file at that real path. Call it only between
  /// parses.
  void forget(llvm::StringRef Path);

private:
  struct Prelude;
  struct Client;
  struct Draft;

  Client &clientFor(const Invocation &Command, bool HasRuntime);
  /// Null if its prelude does not pay, or would mean something else.
  const Client *prepare(const Invocation &Command, bool HasRuntime,
                        FileCache &Files, llvm::StringRef Directory);
  const Client *prepareDraft(const Invocation &Command,
                             const FileCache::Entry &Source, FileCache &Files,
                             llvm::StringRef Directory);
  /// Precompiles the prelude of User. Null if it is of no use to that.
  const Client *obtainFor(Client &User, FileCache &Files,
                          llvm::StringRef Directory);
  void obtain(Prelude &Wanted, FileCache &Files);

  Cache &Kept;
  std::mutex Lock;
  llvm::StringMap<std::unique_ptr<Prelude>> ByArguments;
  std::map<std::pair<const Invocation *, bool>, std::unique_ptr<Client>>
      Clients;
  /// By real path.
  llvm::StringMap<std::map<const Invocation *, std::unique_ptr<Draft>>> Drafts;
  unsigned Held = 0;
  bool ExpectsEdits = false;
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_PREAMBLES_H
