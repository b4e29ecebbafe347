//===- RewriteRun.h - The input and output of a rewrite ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DRIVER_REWRITERUN_H
#define MEMSHIFT_DRIVER_REWRITERUN_H

#include "Driver/Session.h"
#include "Report/Text.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

/// Where a rewrite goes. With none of the first three, it is printed as a diff.
struct Destination {
  bool IsInPlace = false;
  std::string Folder;
  /// The StepFolder of a CMake build.
  std::string BuildStep;
  bool HasLineDirectives = false;
  bool IsJson = false;
};

/// Like Session::open, but fails if an earlier run was killed while it wrote.
llvm::Expected<Session> openForRewrite(const SessionOptions &Options);

/// Writes or prints Result, and then its summary. If that fails, no file has
/// changed.
llvm::Error deliver(const Session &Loaded, const Rewrite &Result, Verb Action,
                    const Destination &To);

} // namespace memshift

#endif // MEMSHIFT_DRIVER_REWRITERUN_H
