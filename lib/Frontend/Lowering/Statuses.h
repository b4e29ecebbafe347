//===- Statuses.h - The statuses that calls return --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_STATUSES_H
#define MEMSHIFT_FRONTEND_LOWERING_STATUSES_H

#include "Frontend/Lowering/UnitLowering.h"
#include "clang/AST/Expr.h"

namespace memshift::lowering {

/// The library's call whose cudaError_t or hipError_t is the value of E, if
/// that is zero unless the call failed. `(int)(e = call)` has one, and
/// `cudaStreamQuery(s)` has none.
const clang::Expr *statusCall(const UnitLowering &Unit, const clang::Expr *E);

/// Whether E is a truth value that is made from a status.
bool isStatusTest(const clang::Expr *E);

/// In a statement such as `test ? (void)0 : fail()`, `test || fail()`,
/// `({ if (test) fail(); })` or `assert(test)`: the test, and the outcome on
/// which the rest runs. Otherwise the test is null.
std::pair<const clang::Expr *, bool> guardOf(const clang::Expr *Statement,
                                             const clang::ASTContext &Ctx);

/// The truth of what Helper returns when its first argument, a status, is
/// success, if its body shows that: false for `failed(status)`.
std::optional<bool> verdictOnSuccess(const clang::FunctionDecl &Helper);

} // namespace memshift::lowering

#endif
