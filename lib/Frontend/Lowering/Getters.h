//===- Getters.h - The private fields of the user's classes -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_GETTERS_H
#define MEMSHIFT_FRONTEND_LOWERING_GETTERS_H

#include "Frontend/Lowering/SourceMap.h"
#include "clang/AST/DeclBase.h"

namespace memshift::lowering {

/// Adds to Bindings::PrivateFields what the user's declaration D tells.
void notePrivateField(const clang::Decl *D, const SourceMap &Sources,
                      Bindings &Out);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_GETTERS_H
