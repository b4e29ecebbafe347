//===- Allocators.h - The hooks of the user's allocators --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_ALLOCATORS_H
#define MEMSHIFT_FRONTEND_LOWERING_ALLOCATORS_H

#include "Frontend/Lowering/SourceMap.h"
#include "clang/AST/Decl.h"

namespace memshift::lowering {

/// Whether Decl is an allocator's `construct` or `destroy` that does no more
/// than the library's own. It then counts as part of the container, so one need
/// before `v.resize(n)` serves all the elements.
bool isElementHook(const clang::FunctionDecl *Decl, const SourceMap &Sources);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_ALLOCATORS_H
