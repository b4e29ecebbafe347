//===- Helpers.h - Copies of allocation helpers from other files *- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_HELPERS_H
#define MEMSHIFT_MODEL_HELPERS_H

#include "Model/Program.h"

namespace memshift {

/// Gives each call from another unit its own copy of a helper that allocates
/// managed memory, and so its own buffers. Lowering does that within a unit.
void copyHelpers(Program &Prog);

} // namespace memshift

#endif // MEMSHIFT_MODEL_HELPERS_H
