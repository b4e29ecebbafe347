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

/// The text with no byte order mark, and as UTF-8 if it was UTF-16. Cure ends
/// the error's message.
llvm::Expected<std::string> readText(llvm::StringRef Path,
                                     llvm::StringRef HowToFix);

/// Text that is not UTF-8 is taken for Latin-1.
std::string asUtf8(llvm::StringRef Text);

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_TEXTFILE_H
