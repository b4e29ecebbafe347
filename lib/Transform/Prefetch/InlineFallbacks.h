//===- InlineFallbacks.h - Hints with no runtime ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PREFETCH_INLINEFALLBACKS_H
#define MEMSHIFT_TRANSFORM_PREFETCH_INLINEFALLBACKS_H

#include "Edit/Edit.h"

namespace memshift::prefetch {

/// Has File define a function that does what the runtime's of that name does,
/// and gives the name to call.
std::string defineStandIn(const Program &Prog, FileId File,
                          llvm::StringRef Name, Vendor From, const Owners &For,
                          EditSet &Edits);

} // namespace memshift::prefetch

#endif // MEMSHIFT_TRANSFORM_PREFETCH_INLINEFALLBACKS_H
