//===- Mentions.cpp - The names that unparsed code may change -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Mentions.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {
namespace {

/// No compiler has limited the nesting of code that none has read.
constexpr unsigned MaxDepth = 256;

/// A recursive descent over statements. Each method takes a part of Code.
class Scanner {
public:
  Scanner(const NameIndex &Names, Location Loc, TokenRange Code)
      : Changed(Code.size()), Names(Names), Loc(Loc), Code(Code) {}

  void statements(TokenRange Part);

  BitVector Changed;

private:
  void clause(TokenRange Part);
  void assignment(TokenRange Target, TokenRange Value);
  void value(TokenRange Part);
  void arguments(StringRef Callee, TokenRange List);
  bool readsArguments(TokenRange Callee) const;
  void markAddresses(TokenRange Value);
  void mark(TokenRange Part);
  void markAll(TokenRange Part) {
    Changed.set(Part.begin() - Code.begin(), Part.end() - Code.begin());
  }

  const NameIndex &Names;
  const Location Loc;
  const TokenRange Code;
  unsigned Depth = 0;
};

} // namespace

/// What lies between the bracket at Open and its closer.
static TokenRange inside(TokenRange Part, size_t Open) {
  return Part.slice(Open + 1, closerOf(Part, Open) - (Open + 1));
}

static bool opens(StringRef Word) {
  return is_contained({"(", "[", "{"}, Word);
}

static bool isNumberType(TokenRange Type) {
  return !Type.empty() && all_of(Type, [](StringRef Word) {
    return isBasicType(Word) ||
           is_contained({"bool", "const", "constexpr", "static", "std", "::"},
                        Word);
  });
}

void Scanner::statements(TokenRange Part) {
  const SaveAndRestore Outer(Depth, Depth + 1);
  if (Depth > MaxDepth)
    return markAll(Part);
  size_t Begin = 0;
  for (size_t At = 0; At < Part.size(); ++At) {
    const StringRef Word = Part[At];
    const TokenRange Head = Part.slice(Begin, At - Begin);
    // Other braces hold an initializer, or the body of a lambda.
    const bool IsBlock = Word == "{" && !is_contained(Head, "=") &&
                         !is_contained(Head, "[") &&
                         (Head.empty() || is_contained(inside(Part, At), ";"));
    const bool IsCondition =
        Word == "(" && !Head.empty() && isControl(Head.back());
    if (IsBlock || IsCondition)
      statements(inside(Part, At));
    if (opens(Word))
      At = closerOf(Part, At);
    const bool IsLabel =
        Word == ":" && is_contained({"case", "default"}, Part[Begin]);
    if (IsBlock || IsCondition || IsLabel ||
        is_contained({";", "else", "do"}, Word)) {
      clause(Head);
      Begin = std::min(At + 1, Part.size());
    }
  }
  clause(Part.drop_front(Begin));
}

/// An expression or a declaration, or several with commas between them.
void Scanner::clause(TokenRange Part) {
  const SaveAndRestore Outer(Depth, Depth + 1);
  if (Depth > MaxDepth)
    return markAll(Part);
  for (size_t At = 0; At < Part.size(); At = closerOf(Part, At) + 1)
    if (isAssignment(Part[At]))
      return assignment(Part.take_front(At), Part.drop_front(At + 1));
  value(Part);
}

/// Part may change any of its names, but for those in subscripts.
void Scanner::mark(TokenRange Part) {
  for (size_t At = 0; At < Part.size(); ++At)
    if (Part[At] == "[" && At > 0 && isOperand(Part[At - 1])) {
      clause(inside(Part, At));
      At = closerOf(Part, At);
    } else {
      markAll(Part.slice(At, 1));
    }
}

void Scanner::assignment(TokenRange Target, TokenRange Value) {
  mark(Target);
  const TokenRange Type = Target.drop_back(!Target.empty());
  const bool IsOne = splitArguments(Value).size() == 1;
  if (IsOne && isNumberType(Type))
    return clause(Value);
  // Here `++n` changes its operand, and `Ref r = n` may bind to it.
  if (!IsOne || !(isPlace(Target) ||
                  (!Type.empty() && is_contained({"*", "auto"}, Type.back()))))
    return mark(Value);
  clause(Value);
  markAddresses(Value);
}

/// A copy of Value, as in `p = sizes`, may be an alias.
void Scanner::markAddresses(TokenRange Value) {
  for (const auto [At, Word] : enumerate(Value))
    if (Names.mayGiveAddress(Word, Loc) &&
        (At + 1 == Value.size() ||
         !is_contained({"[", ".", "->"}, Value[At + 1])))
      mark(Value.slice(At, 1));
}

/// Callee is all that comes before a parenthesis.
bool Scanner::readsArguments(TokenRange Callee) const {
  if (Callee.empty() || Callee.back() == ">>>")
    return true;
  const StringRef Name = Callee.back();
  if (isIdentifier(Name))
    return Names.functions(Name).empty() ? onlyReadsArguments(Name)
                                         : !Names.mayAssignArguments(Name);
  if (Name != ")" && Name != ">")
    return Name != "]" && Name != "}";
  // As in `(double)(n)` and `static_cast<float *>(p)`.
  const auto *Open = find(reverse(Callee), Name == ")" ? "(" : "<").base();
  const TokenRange Type(Open, Callee.end() - 1);
  return (isNumberType(Type) || (Type.size() > 1 && Type.back() == "*")) &&
         (Name == ")" ||
          (Open - Callee.begin() > 1 && Open[-2].ends_with("_cast")));
}

/// List is given to a function that may assign through some argument.
void Scanner::arguments(StringRef Callee, TokenRange List) {
  for (const auto [Index, Argument] : enumerate(splitArguments(List)))
    if (Names.takesByValue(Callee, Index)) {
      clause(Argument);
      markAddresses(Argument);
    } else {
      mark(Argument);
    }
}

void Scanner::value(TokenRange Part) {
  for (size_t At = 0; At < Part.size(); At = closerOf(Part, At) + 1) {
    const StringRef Word = Part[At];
    const TokenRange Before = Part.take_front(At);
    const bool FollowsOperand = At > 0 && isOperand(Before.back());
    // A colon alone is that of `for (int &n : sizes)`.
    if (Word == "{" || Word == "..." ||
        (is_contained({"&", "["}, Word) && !FollowsOperand) ||
        (Word == ":" && !is_contained(Before, "?")))
      return mark(Part);
    if (Word == ">>")
      return mark(Part.drop_front(At));
    // This name is being declared, or is that of a functor.
    if (isIdentifier(Word) && (FollowsOperand || isCalled(Part, At)))
      mark(Part.slice(At, 1));
    if (Word == "(" && !readsArguments(Before)) {
      const bool IsFreeFunction =
          isIdentifier(Before.back()) &&
          (At < 2 || !is_contained({".", "->"}, Part[At - 2]));
      if (!IsFreeFunction)
        return mark(Part);
      arguments(Before.back(), inside(Part, At));
    } else if (opens(Word)) {
      for (const TokenRange Argument : splitArguments(inside(Part, At)))
        clause(Argument);
    }
  }
}

BitVector findChangedNames(const NameIndex &Names, Location Loc,
                           TokenRange Code) {
  Scanner Scan(Names, Loc, Code);
  Scan.statements(Code);
  return std::move(Scan.Changed);
}

} // namespace memshift
