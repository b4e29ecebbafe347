//===- MacroExpander.h - Macro expansion without a parse --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_MACROEXPANDER_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_MACROEXPANDER_H

#include "Frontend/Parse/Outline.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/StringSaver.h"

namespace memshift {

/// Null for a name that is known to be no macro.
using MacroTable = llvm::StringMap<const Outline::Macro *>;

/// Expands the user's macros, each as the first table that has it defines it.
class Expander {
public:
  Expander(std::vector<const MacroTable *> Tables, llvm::StringSaver &Strings)
      : Tables(std::move(Tables)), Strings(Strings) {}

  Tokens expand(TokenRange Code) {
    Tokens Out;
    expand(Code, Out);
    return Out;
  }

private:
  void expand(TokenRange Code, Tokens &Out);
  Tokens substitute(const Outline::Macro &Defined,
                    llvm::ArrayRef<TokenRange> Arguments);

  std::vector<const MacroTable *> Tables;
  llvm::StringSaver &Strings;
  std::vector<const Outline::Macro *> Open;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_MACROEXPANDER_H
