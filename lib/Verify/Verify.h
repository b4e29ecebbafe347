//===- Verify.h - Runs a program before and after a rewrite -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_VERIFY_H
#define MEMSHIFT_VERIFY_VERIFY_H

#include "Transform/Common/Rewrite.h"
#include "Verify/Outputs.h"
#include "Verify/Recipe.h"
#include "llvm/Support/GlobPattern.h"

namespace memshift {

struct VerifyOptions {
  BuildOptions Build;
  Words Arguments;
  /// The bytes of standard input.
  std::string Input;
  /// These two are relative to the working folder. Each run gets a copy of the
  /// first, and is to write the second.
  Words InputFiles;
  Words OutputFiles;
  /// Files that are not compared, by their paths from the working folder or
  /// their last names.
  std::vector<llvm::GlobPattern> IgnoredFiles;
  Leeway Allowed;
  /// The programs may change the user's files.
  bool IsUnguarded = false;
};

/// Fails unless the original runs well, on a device that works, reaches the
/// rewritten code, and gives the same on each run. Notes, and what a failed
/// step printed, go to Log.
llvm::Expected<Verification> verify(llvm::ArrayRef<CompileJob> Jobs,
                                    const Program &Prog, const Rewrite &Result,
                                    const VerifyOptions &Options,
                                    llvm::raw_ostream &Log);

} // namespace memshift

#endif // MEMSHIFT_VERIFY_VERIFY_H
