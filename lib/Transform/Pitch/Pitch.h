//===- Pitch.h - Flat arrays to pitched ones --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_PITCH_H
#define MEMSHIFT_TRANSFORM_PITCH_PITCH_H

#include "Transform/Rewrite.h"

namespace memshift {

struct PitchOptions {
  bool NoRuntime = false;
  bool WholeProgram = false;
  bool Strict = false;
  /// Device buffers, as NAME or FILE:LINE.
  std::vector<std::string> Only;
  std::vector<std::string> Skip;
  /// If set, chooses further among the buffers by where they are allocated.
  std::function<bool(Location)> IsWanted;
};

/// The program's Focus must be on explicit allocations.
llvm::Expected<Rewrite> pitchArrays(const Program &Prog,
                                    const PitchOptions &Options,
                                    SyntaxCheck Check);

/// Pitches the device arrays that Converted, a rewrite of Prog, has made.
llvm::Error pitchResult(const Program &Prog, Rewrite &Converted,
                        PitchOptions Options, const Workspace &Sources);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_PITCH_PITCH_H
