//===- RuntimeWatcher.h - Guards a precompiled runtime ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A preamble that holds memshift/runtime.h has read it before the file, and
// not where the file includes it. That would hide two errors of a rewrite: a
// use above the #include, and a macro such as `#define size 8` that breaks the
// header.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_RUNTIMEWATCHER_H
#define MEMSHIFT_FRONTEND_PARSE_RUNTIMEWATCHER_H

#include "llvm/ADT/StringSet.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace memshift {

/// Adds the identifiers and keywords of Text, which ends in a null character.
void addWords(llvm::StringRef Text, llvm::StringSet<> &Words);

/// Makes the parse fail if it could hide such an error. Words are those of the
/// runtime's headers, and must outlive it.
void watchRuntime(clang::CompilerInstance &Instance,
                  const llvm::StringSet<> &Words);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_RUNTIMEWATCHER_H
