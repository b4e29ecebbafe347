//===- Signatures.h - Parameters that come and go ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_SIGNATURES_H
#define MEMSHIFT_TRANSFORM_SIGNATURES_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"

namespace memshift {

/// Whether every declaration of F and every call to it is spelled, so that its
/// parameters can change.
bool canChangeSignature(const Analysis &Facts, FunctionId F);

/// Takes the parameters at Indices out of all declarations and calls. The
/// arguments must have no effects.
void removeParameters(const Analysis &Facts, FunctionId F,
                      llvm::ArrayRef<unsigned> Indices, const BufferSet &For,
                      EditSet &Edits);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_SIGNATURES_H
