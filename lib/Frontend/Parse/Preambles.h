//===- Preambles.h - Precompiled toolkit headers ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_PREAMBLES_H
#define MEMSHIFT_FRONTEND_PARSE_PREAMBLES_H

#include "Frontend/Cache/Cache.h"
#include "Frontend/Parse/Invocation.h"

namespace memshift {

/// A prelude is the headers that come before each CUDA or HIP file. Files with
/// the same macros and language flags share one. Thread-safe.
class Preambles {
public:
  explicit Preambles(Cache &Kept);
  ~Preambles();

  /// Tells of a parse to come. One prelude alone is not worth precompiling.
  void expect(const Invocation &Command);

  /// Makes a parse with Settings and Disk, which come from Command, start from
  /// a precompiled prelude, if one pays and means the same.
  void use(const Invocation &Command, FileCache &Files,
           clang::CompilerInvocation &Settings,
           llvm::vfs::OverlayFileSystem &Disk, Dependencies &Seen);

private:
  struct Prelude;
  struct Client;

  Client &clientFor(const Invocation &Command);
  void obtain(Prelude &Wanted, FileCache &Files);

  Cache &Kept;
  std::mutex Lock;
  llvm::StringMap<std::unique_ptr<Prelude>> ByArguments;
  std::map<const Invocation *, std::unique_ptr<Client>> Clients;
  unsigned Held = 0;
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_PREAMBLES_H
