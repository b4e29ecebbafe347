//===- Edit.h - Changes to source text --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EDIT_EDIT_H
#define MEMSHIFT_EDIT_EDIT_H

#include "Model/Source.h"
#include <string>

namespace memshift {

/// The new contents of one file.
struct RewrittenFile {
  FileId File = NoId;
  std::string Text;
};

} // namespace memshift

#endif // MEMSHIFT_EDIT_EDIT_H
