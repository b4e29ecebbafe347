//===- Conditions.h - What the head of a loop shows -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_CONDITIONS_H
#define MEMSHIFT_FRONTEND_LOWERING_CONDITIONS_H

#include "Model/Program.h"

namespace memshift::lowering {

/// The Sweep of a range-based Loop, if its iterators are pointers.
std::optional<Induction> sweepOfRange(const Stmt &Loop, ExprPool &Pool);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_CONDITIONS_H
