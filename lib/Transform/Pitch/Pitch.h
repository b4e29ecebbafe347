//===- Pitch.h - Flat arrays to pitched ones --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_PITCH_H
#define MEMSHIFT_TRANSFORM_PITCH_PITCH_H

#include "Transform/Common/Rewrite.h"

namespace memshift {

/// The program's TrackedMemory must be on explicit allocations.
llvm::Expected<Rewrite> pitchArrays(const Program &Prog,
                                    const RewriteOptions &Options,
                                    ProgramLoader Load,
                                    AllocationFilter IsWanted = nullptr);

/// Pitches the device arrays that Converted, a rewrite of Prog, has made.
llvm::Error pitchResult(const Program &Prog, Rewrite &Converted,
                        const RewriteOptions &Options, ProgramLoader Load);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_PITCH_PITCH_H
