//===- Dump.h - What the shared analyses find, as text ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DRIVER_DUMP_H
#define MEMSHIFT_DRIVER_DUMP_H

#include "Model/Program.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// For tests and for developers, so the text may change with any release. Fails
/// with a list of the analyses if Name is none of them.
llvm::Error dumpAnalysis(llvm::StringRef Name, const Program &Prog,
                         bool IsWhole, llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_DRIVER_DUMP_H
