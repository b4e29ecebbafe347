//===- MacroExpander.cpp - Macro expansion without a parse ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/MacroExpander.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"
#include <utility>

using namespace llvm;

namespace memshift {

using Macro = Outline::Macro;

/// Macros may double their size at each level. What is past this many tokens
/// stays as it is written.
constexpr size_t MaxExpansion = 1 << 16;

Tokens Expander::substitute(const Macro &Defined,
                            ArrayRef<TokenRange> Arguments) {
  Tokens Out;
  StringRef Last;
  for (const StringRef Word : Defined.Body) {
    const StringRef Operator = std::exchange(Last, Word);
    if (Word == "#" || Word == "##")
      continue;
    const size_t Begin = Out.size();
    const size_t Index =
        find(Defined.Parameters, Word) - Defined.Parameters.begin();
    if (Operator == "#") {
      Out.emplace_back("\"\"");
    } else if (Index == Defined.Parameters.size()) {
      Out.push_back(Word);
    } else if (Index < Arguments.size()) {
      const bool TakesRest =
          Defined.IsVariadic && Index + 1 == Defined.Parameters.size();
      Out.insert(Out.end(), Arguments[Index].begin(),
                 (TakesRest ? Arguments.back() : Arguments[Index]).end());
    }
    if (Operator == "##" && Begin > 0 && Begin < Out.size() &&
        Out[Begin - 1] != ",") {
      Out[Begin - 1] = Strings.save(Out[Begin - 1] + Out[Begin]);
      Out.erase(Out.begin() + ptrdiff_t(Begin));
    }
  }
  return Out;
}

void Expander::expand(TokenRange Code, Tokens &Out) {
  for (size_t At = 0; At < Code.size(); ++At) {
    const Macro *Defined = nullptr;
    for (const MacroTable *Table : reverse(Tables))
      if (const auto Found = Table->find(Code[At]); Found != Table->end())
        Defined = Found->second;
    const bool HasArguments = At + 1 < Code.size() && Code[At + 1] == "(";
    if (!Defined || is_contained(Open, Defined) || Out.size() > MaxExpansion ||
        (Defined->IsFunctionLike && !HasArguments)) {
      Out.push_back(Code[At]);
      continue;
    }
    Tokens List;
    if (Defined->IsFunctionLike) {
      const size_t Closer = closerOf(Code, At + 1);
      expand(Code.slice(At + 2, Closer - (At + 2)), List);
      At = Closer;
    }
    Open.push_back(Defined);
    expand(substitute(*Defined, splitArguments(List)), Out);
    Open.pop_back();
  }
}

} // namespace memshift
