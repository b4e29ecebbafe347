//===- Copies.h - The rewritten files of a build ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_BUILD_COPIES_H
#define MEMSHIFT_BUILD_COPIES_H

#include "Build/StepFolder.h"
#include "Edit/Edit.h"
#include "Frontend/Commands/CompileJob.h"
#include <vector>

namespace memshift {

/// Brings the copies up to date, and leaves alone those that are. Gives the
/// originals: Files, and the headers that only inactive branches include.
llvm::Expected<std::vector<std::string>>
updateCopies(const StepFolder &Step, llvm::ArrayRef<CompileJob> Jobs,
             llvm::ArrayRef<SourceFile> Files,
             llvm::ArrayRef<RewrittenFile> Changed);

} // namespace memshift

#endif // MEMSHIFT_BUILD_COPIES_H
