//===- Bindings.h - Each name means what it should --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_CHECK_BINDINGS_H
#define MEMSHIFT_CHECK_BINDINGS_H

#include "Check/Change.h"

namespace memshift::check {

/// Finds the user's names that now bind to another declaration, overload or
/// instantiation, and the written names that do not bind as Meant says. It goes
/// by Clang's binding in each program, not by the scopes that planners search.
std::vector<Fault> checkBindings(const Change &Made, const Intentions &Meant);

} // namespace memshift::check

#endif // MEMSHIFT_CHECK_BINDINGS_H
