//===- LayoutUses.h - Code that can tell a record's layout ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_LAYOUTUSES_H
#define MEMSHIFT_FRONTEND_LOWERING_LAYOUTUSES_H

#include "Frontend/Lowering/SourceMap.h"

namespace clang {
class Decl;
} // namespace clang

namespace memshift::lowering {

/// Adds what D has of Bindings::LayoutUses.
void findLayoutUses(const clang::Decl *D, const SourceMap &Sources,
                    std::map<Location, Location> &Into);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_LAYOUTUSES_H
