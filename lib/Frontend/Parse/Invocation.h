//===- Invocation.h - Clang's settings for a job ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_INVOCATION_H
#define MEMSHIFT_FRONTEND_PARSE_INVOCATION_H

#include "Frontend/Commands/CompileJob.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include <memory>
#include <mutex>
#include <string>

namespace clang {
class CompilerInvocation;
class DiagnosticConsumer;
class Preprocessor;
} // namespace clang

namespace memshift {

/// What Clang's driver makes of a job's flags, the environment and the machine.
/// It names no file, so jobs share it.
struct Invocation {
  std::shared_ptr<const clang::CompilerInvocation> Settings;
  /// The same, spelled out.
  std::vector<std::string> Arguments;

  std::shared_ptr<clang::CompilerInvocation>
  forFile(llvm::StringRef Path) const;
};

/// Runs the driver once for each set of flags. Thread-safe.
class Invocations {
public:
  /// For Job with Extra after its arguments. Null if the driver rejects them,
  /// which it tells Diagnostics.
  const Invocation *get(const CompileJob &Job,
                        llvm::ArrayRef<std::string> Extra,
                        clang::DiagnosticConsumer &Diagnostics);

private:
  std::mutex Lock;
  llvm::StringMap<Invocation> Known;
};

/// The name under which Clang reads the job's file.
inline llvm::StringRef inputOf(const CompileJob &Job) {
  return Job.Link.empty() ? Job.File : Job.Link;
}

/// No flag can do this: -idirafter would make them system headers.
void addLastIncludes(const CompileJob &Job, clang::Preprocessor &PP);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_INVOCATION_H
