//===- Statuses.h - The statuses that calls return --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_STATUSES_H
#define MEMSHIFT_FRONTEND_LOWERING_STATUSES_H

#include "Model/Expr.h"
#include "clang/AST/Expr.h"

namespace memshift::lowering {

/// The value of E, of kind K, which the model does not follow. Its Text is set
/// only if it is a cudaError_t or a hipError_t that is zero unless a call
/// failed.
Expr describeResult(Expr::Kind K, const clang::Expr *E, Spelling Where);

/// The truth of what Helper returns when its first argument, a status, is
/// success, if its body shows that: false for `failed(status)`.
std::optional<bool> verdictOnSuccess(const clang::FunctionDecl &Helper);

} // namespace memshift::lowering

#endif
