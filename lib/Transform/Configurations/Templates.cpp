//===- Templates.cpp - Code that template arguments choose ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Templates.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include <algorithm>

using namespace llvm;

namespace memshift {

static int anglesOpenedBy(StringRef Word) {
  return (Word == "<") - (Word == ">") - (2 * (Word == ">>")) -
         (3 * (Word == ">>>"));
}

/// What the declaration that Code starts with defines, or nothing.
static StringRef definedName(TokenRange Code) {
  StringRef Name;
  bool IsNamed = false;
  int Angles = 0;
  for (size_t At = 0; At < Code.size() && Code[At] != ";"; ++At) {
    const StringRef Word = Code[At];
    Angles = std::max(0, Angles + anglesOpenedBy(Word));
    if (Angles == 0 && (Word == "{" || Word == "="))
      return Name;
    // An attribute such as __launch_bounds__ may come before the name.
    if (Angles == 0 && (Word == "(" || Word == ":"))
      IsNamed |= At > 0 && !Code[At - 1].starts_with("__");
    else if (Angles == 0 && !IsNamed && isIdentifier(Word) && Word != "final")
      Name = Word;
    At = Word == "(" ? closerOf(Code, At) : At;
  }
  return {};
}

/// Whether the declaration that Code starts with has only types for template
/// parameters, and is viable for any, as `template <class T> T *load(const
/// std::vector<T> &from)` is. No number chooses among such overloads.
static bool isViableForAll(TokenRange Code) {
  Code = Code.take_until([](StringRef Word) { return Word == "{"; });
  StringSet<> Plain{"template",   "typename",    "class",    "const",
                    "static",     "inline",      "void",     "std",
                    "vector",     "nodiscard",   "__host__", "__device__",
                    "__global__", "__restrict__"};
  size_t At = 2;
  for (; At + 2 < Code.size() && is_contained({"class", "typename"}, Code[At]);
       At += 3)
    Plain.insert(Code[At + 1]);
  if (At == 2 || Code[At - 1] != ">" || Code.back() != ")")
    return false;
  return all_of(seq(At, Code.size()), [&](size_t Next) {
    const StringRef Word = Code[Next];
    const bool IsDeclared =
        isIdentifier(Word) &&
        !is_contained({"(", ",", "<", "::", "const"}, Code[Next - 1]) &&
        is_contained({"(", ",", ")"}, Code[Next + 1]);
    return IsDeclared || Plain.contains(Word) || isBasicType(Word) ||
           is_contained({"(", ")", "[", "]", "<", ">", ",", "*", "&", "::"},
                        Word);
  });
}

Templates::Templates(Analysis &Facts, const Outlines &Sources,
                     const NameIndex &Names)
    : Facts(Facts), Names(Names) {
  auto Add = [&](const BufferSet &Buffers, bool IsByType, bool IsByNumber) {
    Selectable |= Buffers;
    if (IsByNumber)
      ByNumber |= Buffers;
    if (IsByType)
      ByType |= Buffers;
  };
  StringSet<> Typed;
  StringSet<> Constrained;
  for (const auto [File, Parts] : enumerate(Sources.Files)) {
    Tokens All;
    for (const Outline::Branch &B : Parts.Branches)
      if (!B.IsDead)
        append_range(All, B.Code);
    std::ranges::sort(All, {}, &StringRef::data);
    const TokenRange Code = All;
    // Whether the last template has a type among its parameters.
    bool TakesType = false;
    for (size_t At = 0; At + 2 < Code.size(); ++At) {
      const Location Loc{FileId(File), Parts.offsetOf(Code[At])};
      if (Code[At] == "template" && Code[At + 1] == "<" &&
          (At == 0 || Code[At - 1] != ">")) {
        TakesType = any_of(Code.drop_front(At).take_until(
                               [](StringRef Word) { return Word == ">"; }),
                           [](StringRef Word) {
                             return Word == "class" || Word == "typename";
                           });
        const StringRef Name = definedName(Code.drop_front(At + 1));
        if (!Name.empty()) {
          Definitions[Name].push_back(Loc);
          const TokenRange Whole =
              Code.slice(At, endOfStatement(Code, At) - At);
          addIfUnread(Name,
                      {Loc.File, Loc.Offset, Parts.offsetOf(Whole.back())},
                      Whole);
        }
        if (TakesType)
          Typed.insert(Name);
        if (!isViableForAll(Code.drop_front(At)))
          Constrained.insert(Name);
      } else if (Code[At] == "if" && Code[At + 1] == "constexpr" &&
                 isCalled(Code, At + 1)) {
        const size_t Body = closerOf(Code, At + 2);
        const TokenRange Test = Code.slice(At, Body - At);
        Add(usedInArms(Loc,
                       Code.slice(Body, endOfStatement(Code, Body) - Body)),
            TakesType || is_contained(Test, "sizeof") ||
                is_contained(Test, "::"),
            /*IsByNumber=*/true);
      }
    }
  }
  for (const auto &[Name, Places] : Definitions)
    if (Places.size() > 1)
      Add(Names.usedBy(Names.functions(Name)) |
              Names.usedBy(Names.methods(Name)),
          Typed.contains(Name), Constrained.contains(Name));
  findOverloaded();
}

void Templates::addIfUnread(StringRef Name, Span Where, TokenRange Code) {
  if (none_of(Facts.Index.functionsIn(Where.File), [&](FunctionId Id) {
        const Span Text = Facts.Prog.Functions[Id].Text;
        return Where.contains(Text.begin());
      }))
    Uninstantiated[Name].push_back({Where, Tokens(Code.begin(), Code.end())});
}

std::vector<const Templates::Unread *>
Templates::unreadBy(TokenRange Code) const {
  std::vector<const Unread *> Found;
  StringSet<> Seen;
  for (Tokens Work(Code.begin(), Code.end()); !Work.empty();) {
    const auto Named = Uninstantiated.find(Work.back());
    Work.pop_back();
    if (Named == Uninstantiated.end() || !Seen.insert(Named->first()).second)
      continue;
    for (const Unread &Definition : Named->second) {
      Found.push_back(&Definition);
      append_range(Work, Definition.Code);
    }
  }
  return Found;
}

/// Arms are those of an `if constexpr`.
BufferSet Templates::usedInArms(Location Loc, TokenRange Arms) const {
  const std::vector<FunctionId> In = Names.functionsAt(Loc);
  if (none_of(In, [&](FunctionId Id) {
        return Facts.Prog.Functions[Id].IsTemplate;
      }))
    return {};
  BufferSet Found;
  for (const StringRef Word : Arms)
    Found |= Names.reach(Word, Loc);
  return is_contained(Arms, "return") || any_of(Arms, isGpuName)
             ? Found | Names.usedBy(In)
             : Found;
}

/// The text without its names and numbers, which are all that a function for
/// `float` and one for `double` usually differ in.
static std::string punctuationOf(StringRef Text) {
  const std::string Copy = Text.str();
  const Outline Parts(Copy);
  std::string Found;
  for (const StringRef Word : Parts.Branches[Outline::Whole].Code)
    if (!isAlnum(Word[0]) && Word[0] != '_' && Word[0] != '"')
      Found += Word;
  return Found;
}

/// An overload that nothing calls may be there for another type.
void Templates::findOverloaded() {
  const Program &Prog = Facts.Prog;
  // A key is Clang's USR, as in `c:file@N@space@S@Class@F@method`.
  auto ScopeOf = [&](const Function &F) {
    return StringRef(Prog.Symbols[F.Symbol].Key).split("@F").first;
  };
  DenseSet<FunctionId> Called;
  for (const Site &At : Facts.Sites)
    if (At.Operation->call())
      Called.insert_range(Facts.Pointers.callees(*At.Operation));
  for (const auto [Id, Idle] : enumerate(Prog.Functions)) {
    if (!Idle.Text || Called.contains(Id))
      continue;
    for (const FunctionId Other :
         Names.functions(unqualified(Prog.nameOf(Idle))))
      if (const Function &Taken = Prog.Functions[Other];
          Called.contains(Other) && ScopeOf(Taken) == ScopeOf(Idle) &&
          Taken.Parameters.size() == Idle.Parameters.size() &&
          punctuationOf(Prog.text(Taken.Text)) !=
              punctuationOf(Prog.text(Idle.Text)))
        ByType |= Names.usedBy(Other);
  }
}

BufferSet Templates::selectedBy(const Variant &Setting) const {
  const TokenRange Meaning = Setting.Ours;
  BufferSet Found;
  if (is_contained(Setting.Before, "conditional") ||
      is_contained(Setting.Before, "conditional_t"))
    for (const StringRef Word : Setting.After)
      Found |= Names.usedBy(Names.methods(Word));
  if (endsInSelector(Setting.Before) ||
      (Facts.Prog.Macros.contains(Setting.Macro) &&
       any_of(seq(Meaning.size()), [&](size_t At) {
         return endsInSelector(Meaning.take_front(At));
       })))
    Found |=
        !Meaning.empty() && all_of(Meaning,
                                   [](StringRef Word) {
                                     return Word == "," || isDigit(Word[0]);
                                   })
            ? ByNumber
            : Selectable;
  if (is_contained(Setting.Before, "bool_constant") ||
      is_contained(Setting.Before, "integral_constant"))
    Found |= ByType;
  if (Meaning.empty() || (Meaning[0] != "typedef" && Meaning[0] != "using" &&
                          !all_of(Meaning, isBasicType)))
    return Found;
  // A type reaches templates by deduction too.
  Found |= ByType;
  // The model takes the sizes of a type under its two names to be equal.
  if (Facts.Prog.Tracks == TrackedMemory::Explicit &&
      Setting.Before.take_back(2) == TokenRange{"sizeof", "("})
    for (const FunctionId Id : Names.functionsAt(Setting.Where.begin()))
      if (any_of(Meaning, [&](StringRef Word) {
            return isBasicType(Word) && Word != Setting.Macro &&
                   Facts.Prog.text(Facts.Prog.Functions[Id].Text)
                       .contains(("sizeof(" + Word + ")").str());
          }))
        Found |= Names.usedBy(Id);
  return Found;
}

ArrayRef<Location> Templates::definitionsOf(StringRef Name) const {
  const auto Found = Definitions.find(Name);
  if (Found == Definitions.end())
    return {};
  return Found->second;
}

bool Templates::endsInSelector(TokenRange Code) const {
  int Angles = 0;
  for (size_t At = Code.size(); At > 1 && Code[At - 1] != "<<<"; --At) {
    const StringRef Before = Code[At - 2];
    if (Before == "constexpr" && Code[At - 1] == "(")
      return closerOf(Code, At - 1) == Code.size();
    Angles += anglesOpenedBy(Code[At - 1]);
    if (Code[At - 1] == "<" && Angles > 0 &&
        (Before == "template" || Definitions.contains(Before)))
      return true;
    Angles = std::min(Angles, 0);
  }
  return false;
}

} // namespace memshift
