//===- Signatures.h - Parameters that come and go ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_SIGNATURES_H
#define MEMSHIFT_TRANSFORM_COMMON_SIGNATURES_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"

namespace memshift {

/// Whether every declaration of F and every call to it is spelled, so that its
/// parameters can change.
bool canChangeSignature(const Analysis &Facts, FunctionId F);

/// Whether another overload of F accepts Change more arguments than F has
/// parameters, so that a call to either might come to pick the other.
bool mayCollideWithOverload(const Program &Prog, FunctionId F, int Change);

/// Takes the parameters at Indices out of all declarations and calls, unless
/// that may collide with an overload. The arguments must have no effects.
void removeParameters(const Analysis &Facts, FunctionId F,
                      llvm::ArrayRef<unsigned> Indices, const BufferSet &For,
                      EditSet &Edits);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_SIGNATURES_H
