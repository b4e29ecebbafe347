//===- LineDirectives.h - Ties a copy to its original -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EDIT_LINEDIRECTIVES_H
#define MEMSHIFT_EDIT_LINEDIRECTIVES_H

#include "Edit/Edit.h"
#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace memshift {

/// Text, with the #line directives that make a compiler name Original and its
/// lines. An added line takes the number of an old one beside it.
std::string withLineDirectives(const SourceFile &Original,
                               llvm::StringRef Text);

/// The same for each of Files, changed or not, in their order.
std::vector<RewrittenFile>
withLineDirectives(llvm::ArrayRef<SourceFile> Files,
                   llvm::ArrayRef<RewrittenFile> Changed);

} // namespace memshift

#endif // MEMSHIFT_EDIT_LINEDIRECTIVES_H
