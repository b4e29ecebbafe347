//===- JsonParts.h - What the JSON reports share ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_JSONPARTS_H
#define MEMSHIFT_REPORT_JSONPARTS_H

#include "Report/Diagnostic.h"
#include "Report/SourceMap.h"
#include "llvm/Support/JSON.h"

namespace memshift {

/// Goes up when a key changes its meaning or goes away.
inline constexpr int FormatVersion = 1;

llvm::StringRef nameOf(Verdict Result);

// Each adds attributes to the object that is open.

void writeText(llvm::StringRef Key, llvm::StringRef Text,
               llvm::json::OStream &Json);
void writePlace(const Position &Place, llvm::json::OStream &Json);
/// With its style and reason.
void writeVerdict(const BufferReport &Buffer, llvm::json::OStream &Json);
/// The version, the buffers and the warnings.
void writeRewrite(llvm::ArrayRef<BufferReport> Buffers,
                  llvm::ArrayRef<Diagnostic> Warnings, const SourceMap &Map,
                  llvm::json::OStream &Json);

} // namespace memshift

#endif // MEMSHIFT_REPORT_JSONPARTS_H
