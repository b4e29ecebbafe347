//===- RuntimeText.cpp - Text that calls the runtime ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/RuntimeText.h"

using namespace llvm;

namespace memshift {

std::string runtimeName(const Program &Prog, const Function &In,
                        StringRef Name) {
  if (In.IsC)
    return "memshift" + Name.take_front().upper() + Name.drop_front().str();
  // Parentheses keep a macro of the same name from expanding.
  const std::string Qualified = "memshift::" + Name.str();
  return Prog.Macros.contains(Name) ? '(' + Qualified + ')' : Qualified;
}

std::string inBytes(StringRef Count, StringRef Pointer) {
  std::string Size = "sizeof *" + Pointer.str();
  if (Count == "1")
    return Size;
  return (Count.contains(' ') ? '(' + Count.str() + ')' : Count.str()) + " * " +
         Size;
}

} // namespace memshift
