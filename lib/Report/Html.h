//===- Html.h - Explanations as a web page ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_HTML_H
#define MEMSHIFT_REPORT_HTML_H

#include "Report/Explanation.h"

namespace memshift {

/// Every page holds this, by which an old one is known.
inline constexpr llvm::StringLiteral PageMark =
    R"(<meta name="generator" content="memshift explain">)";

/// A page that loads nothing and has no script. It shows those of Files that
/// the buffers have a place in.
std::string makePage(llvm::ArrayRef<Explanation> Buffers,
                     llvm::ArrayRef<SourceFile> Files, const SourceMap &Map);

} // namespace memshift

#endif // MEMSHIFT_REPORT_HTML_H
