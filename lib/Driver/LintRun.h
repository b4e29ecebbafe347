//===- LintRun.h - Fixes and reports findings -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DRIVER_LINTRUN_H
#define MEMSHIFT_DRIVER_LINTRUN_H

#include "Driver/ExitStatus.h"
#include "Driver/Session.h"

namespace memshift {

/// The flags of `memshift lint`. An empty path is one that was not given.
struct LintOptions {
  enum class Format : uint8_t { Text, Json, Sarif, GitHub };

  bool WholeProgram = false;
  /// These three override the settings.
  RuleChoice Rules;
  std::optional<int64_t> MinBytes;
  std::optional<bool> Pedantic;

  std::string BaselinePath;
  Format Output = Format::Text;
  /// At most one of these three.
  bool Fix = false;
  std::string ExportPath;
  std::string NewBaselinePath;
  /// The StepFolder of a CMake build.
  std::string BuildStep;
  /// This program's, for a SARIF log.
  llvm::StringRef Version;
};

llvm::Expected<ExitStatus> runLint(SessionOptions Sources,
                                   const LintOptions &Options);

} // namespace memshift

#endif // MEMSHIFT_DRIVER_LINTRUN_H
