//===- Wording.h - What several rules say or write --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_WORDING_H
#define MEMSHIFT_LINT_WORDING_H

#include "Analysis/Streams/MissingSync.h"
#include "Lint/Rule.h"

namespace memshift::lint {

/// `'a'`, or `'a' or 'b'`.
std::string eitherName(const Analysis &Facts, const BufferSet &Buffers);
void noteAllocations(const Analysis &Facts, const BufferSet &Buffers,
                     Finding &Found);

/// A finding at the use, with notes on the path that leads to it, on the
/// running work, and on the buffers.
Finding describe(const Analysis &Facts, const MissingWait &Missing,
                 std::string Message, llvm::StringRef OfWork);

/// Whose runtime the buffer is from.
Vendor vendorOf(const Analysis &Facts, BufferId Buffer);
/// The callee for a statement that ignores its status, as `(void)hipFree`.
std::string uncheckedCall(Vendor From, llvm::StringRef Name);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_WORDING_H
