//===- Invocation.h - Sets up Clang for a job -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_INVOCATION_H
#define MEMSHIFT_FRONTEND_INVOCATION_H

#include "Frontend/CompileJob.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include <string>

namespace clang {
class DiagnosticConsumer;
class FrontendAction;
class Preprocessor;
} // namespace clang

namespace memshift {

/// Whether MEMSHIFT_CACHE names a folder in which to keep Job's prelude, the
/// headers that come before each CUDA or HIP file, precompiled.
bool hasPreludeCache(const CompileJob &Job);

/// Runs Action on Job's file, with Extra after its arguments and with Overlay
/// in place of the files that it names. Returns false if anything failed.
bool runClang(const CompileJob &Job, llvm::ArrayRef<const char *> Extra,
              const llvm::StringMap<std::string> &Overlay,
              clang::FrontendAction &Action,
              clang::DiagnosticConsumer &Diagnostics, bool UsesCache = false);

/// No flag can do this: -idirafter would make them system headers.
void addLastIncludes(const CompileJob &Job, clang::Preprocessor &PP);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_INVOCATION_H
