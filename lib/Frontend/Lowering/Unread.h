//===- Unread.h - What a rejected function can name -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_UNREAD_H
#define MEMSHIFT_FRONTEND_LOWERING_UNREAD_H

#include "Frontend/Lowering/SourceMap.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace memshift {
struct ParseLog;
} // namespace memshift

namespace memshift::lowering {

/// Gives Facts the errors that the parse went past, and the functions whose
/// bodies it skipped for theirs.
void recordTolerated(const ParseLog &Log, const clang::ASTContext &Ctx,
                     const SourceMap &Sources, Program &Facts);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_UNREAD_H
