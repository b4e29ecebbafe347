//===- TextFile.h - Reading a file that a person may have saved -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_TEXTFILE_H
#define MEMSHIFT_SUPPORT_TEXTFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>

namespace memshift {

inline constexpr llvm::StringLiteral ByteOrderMark = "\xEF\xBB\xBF";

/// The file without its byte order mark. If that mark says UTF-16, the text is
/// converted to UTF-8; any other bytes stay as they are. HowToFix ends the
/// message of an error.
llvm::Expected<std::string> readText(llvm::StringRef Path,
                                     llvm::StringRef HowToFix);

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_TEXTFILE_H
