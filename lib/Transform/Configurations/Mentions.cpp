//===- Mentions.cpp - Whether unparsed code only reads a name -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Mentions.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

bool isOperand(StringRef Word) {
  return (isIdentifier(Word) && !isControl(Word) && Word != "return") ||
         Word == "]";
}

static bool takesValue(StringRef Token) {
  return is_contained({"+",  "-",  "*",  "/",  "%",   "<",  ">", "<=",
                       ">=", "==", "!=", "&&", "||",  "!",  "~", "&",
                       "|",  "^",  "<<", ">>", "<<<", ">>>"},
                      Token);
}

/// The token before the innermost bracket that is open at At, if that is a
/// parenthesis.
static StringRef calleeAt(TokenRange Code, size_t At) {
  for (int Depth = 0; At-- > 1;) {
    Depth += int(is_contained({")", "]", "}"}, Code[At])) -
             int(is_contained({"(", "[", "{"}, Code[At]));
    if (Depth < 0)
      return Code[At] == "(" ? Code[At - 1] : "";
  }
  return "";
}

bool isPlainlyRead(const NameIndex &Names, Location Loc, TokenRange Code,
                   size_t At) {
  // Before the start, the index wraps around.
  auto Token = [&](size_t Index) {
    return Index < Code.size() ? Code[Index] : "";
  };
  auto IsSelector = [](StringRef Word) { return Word == "." || Word == "->"; };
  // As in `shrink()` of a lambda, and `int n{3}`.
  if (Token(At + 1) == "(" || Token(At + 1) == "{")
    return false;
  size_t Begin = At;
  while (IsSelector(Token(Begin - 1)) && isIdentifier(Token(Begin - 2)))
    Begin -= 2;
  size_t End = endOfElement(Code, At);
  if (IsSelector(Token(End))) {
    // A field is judged by its own name.
    if (!isCalled(Code, End + 1))
      return true;
    if (Names.mayAssignArguments(Code[End + 1]))
      return false;
    End = closerOf(Code, End + 2) + 1;
  }
  // `(n)` is as good as `n`, and End is past its parentheses already.
  while (Token(Begin - 1) == "(" && closerOf(Code, Begin - 1) < End &&
         !isIdentifier(Token(Begin - 2)) &&
         !is_contained({">", ")", "]", "}", ">>>"}, Token(Begin - 2)))
    --Begin;
  const StringRef Before = Token(Begin - 1);
  if (isAssignment(Token(End)) || is_contained({"++", "--", ">>"}, Before) ||
      (Before == "&" && !isOperand(Token(Begin - 2))))
    return false;
  if (takesValue(Before) || takesValue(Token(End)) || Token(End) == "?" ||
      isIdentifier(Before) || is_contained({"", "[", ")", "::"}, Before))
    return true;
  // `int &alias = n`, `decltype(auto) alias = (n)` and a copy of a pointer
  // lead to the same place.
  if (isAssignment(Before))
    return !(is_contained({"&", "&&"}, Token(Begin - 3)) &&
             isOperand(Token(Begin - 4))) &&
           !(Token(Begin - 3) == ")" && isIdentifier(Token(Begin - 2))) &&
           !Names.isPointer(Code[At], Loc);
  const StringRef Callee = calleeAt(Code, Begin);
  // The runtime changes the buffer, which the name itself has brought in.
  if (isGpuName(Callee) && !Names.reach(Code[At], Loc).empty())
    return true;
  if (isIdentifier(Callee))
    return Names.functions(Callee).empty() ? onlyReadsArguments(Callee)
                                           : !Names.mayAssignArguments(Callee);
  return Callee == ">>>";
}

} // namespace memshift
