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

/// The text as UTF-8, with no byte order mark. Cure ends the error's message.
llvm::Expected<std::string> readText(llvm::StringRef Path,
                                     llvm::StringRef Cure);

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_TEXTFILE_H
