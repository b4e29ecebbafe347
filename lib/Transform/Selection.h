//===- Selection.h - Buffers as the user names them -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_SELECTION_H
#define MEMSHIFT_TRANSFORM_SELECTION_H

#include "Analysis/Analysis.h"
#include "Report/Diagnostic.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// The pointer that a buffer's allocation fills in, as the source spells it.
std::string nameOf(const Analysis &Facts, BufferId Buffer);

/// The buffers that Patterns name, each as NAME or FILE:LINE. A pattern that
/// names nothing in the program is an error. One that names something else gets
/// a warning, as its buffer may have been converted before.
llvm::Expected<BufferSet> selectBuffers(const Analysis &Facts,
                                        llvm::ArrayRef<std::string> Patterns,
                                        std::vector<Diagnostic> &Warnings);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_SELECTION_H
