//===- Outputs.h - Compares what two programs wrote -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Texts are compared line by line, and lines that differ, number by number. A
// unit of time does not make a number a timing: a simulation prints seconds
// too. It must also change from one run of the original to the next.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_OUTPUTS_H
#define MEMSHIFT_VERIFY_OUTPUTS_H

#include "Report/Verification.h"
#include "llvm/Support/Regex.h"

namespace memshift {

struct Leeway {
  /// Relative, and for numbers with a point or an exponent alone.
  double Tolerance = 0;
  /// The first match of each in a line is left out.
  std::vector<llvm::Regex> Ignored;
};

/// The contents of one stream or file.
struct Outputs {
  llvm::StringRef Original;
  llvm::StringRef Rewritten;
  /// From the original's later runs.
  std::vector<llvm::StringRef> Repeated;
};

/// Adds to the lists of Into, under the name In.
void compareOutputs(llvm::StringRef In, const Outputs &Texts,
                    const Leeway &Allowed, Verification &Into);

/// The first line of Output, less those that are ignored, by which a program
/// says that its device or its input failed it. Empty if there is none.
llvm::StringRef findComplaint(llvm::StringRef Output, const Leeway &Allowed);

} // namespace memshift

#endif // MEMSHIFT_VERIFY_OUTPUTS_H
