//===- Effects.h - What a call does besides using memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_API_EFFECTS_H
#define MEMSHIFT_API_EFFECTS_H

#include "Model/Op.h"

namespace memshift::api {

/// The effects that make it matter when CUDA starts, or when the host waits.
enum class SideEffect : uint8_t {
  None,
  /// The child can use neither its parent's context nor its managed memory.
  Forks,
  /// Starts a thread whose function the model does not call.
  StartsThread,
  /// A kernel's output appears at the host's next wait.
  Prints,
  /// Any other call that may write to a stream or a file.
  WritesOutput,
  /// Asks whether there is a GPU, and works without one.
  ProbesDevices,
  /// Asks about a GPU, and fails without one.
  DescribesDevice,
  /// CUDA reads the environment once, when it starts.
  SetsEnvironment,
  /// Fails unless its events have happened.
  ReadsEvents,
  /// Holds a stream until the host, or another process, lets it go on.
  GatesStream,
  /// Holds a stream until a function of the host returns.
  QueuesCallback,
};

SideEffect sideEffectOf(const Op &O);

} // namespace memshift::api

#endif // MEMSHIFT_API_EFFECTS_H
