//===- Buffers.h - The buffers under the cursor -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_BUFFERS_H
#define MEMSHIFT_SERVER_BUFFERS_H

#include "Server/Project.h"

namespace memshift {

/// The buffers that Text allocates, or that a variable or a field which it
/// names may point to.
BufferSet buffersIn(const Analysis &Facts, Span Text);

/// What `explain` says of the buffers at Offset in the open file at Path, less
/// its verdicts. Unset if there are none.
std::optional<llvm::lsp::Hover> hoverAt(Project &Owner, llvm::StringRef Path,
                                        size_t Offset);

} // namespace memshift

#endif // MEMSHIFT_SERVER_BUFFERS_H
