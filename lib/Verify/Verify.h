//===- Verify.h - Runs a program before and after a rewrite -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_VERIFY_H
#define MEMSHIFT_VERIFY_VERIFY_H

#include "Edit/Edit.h"
#include "Verify/Outputs.h"
#include "Verify/Recipe.h"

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
  Leeway Allowed;
};

/// Fails unless the original runs well, on a device that works, and gives the
/// same on each run. Notes, and what a failed step printed, go to Log.
llvm::Expected<Verification> verify(llvm::ArrayRef<CompileJob> Jobs,
                                    const Program &Prog,
                                    llvm::ArrayRef<RewrittenFile> Changed,
                                    const VerifyOptions &Options,
                                    llvm::raw_ostream &Log);

} // namespace memshift

#endif // MEMSHIFT_VERIFY_VERIFY_H
