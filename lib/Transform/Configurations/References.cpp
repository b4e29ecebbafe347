//===- References.cpp - Reads that another build turns into writes --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/References.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include <algorithm>

using namespace llvm;

namespace memshift {

/// Whether the name at At may be the one that is declared, as in `T *name;`.
static bool isDeclarator(TokenRange Code, size_t At) {
  return At > 0 && At + 1 < Code.size() && isOperand(Code[At]) &&
         isIdentifier(Code[At]) &&
         (isOperand(Code[At - 1]) ||
          is_contained({">", "*", "&"}, Code[At - 1])) &&
         is_contained({"(", "{", "=", ";", ":", ",", ")", "[", "<"},
                      Code[At + 1]);
}

/// The index of the brace that opens the body of the function whose parameters
/// start at Open. Otherwise that of the end of the parameters.
static size_t bodyAfter(TokenRange Code, size_t Open) {
  const size_t Close = std::min(closerOf(Code, Open), Code.size() - 1);
  for (size_t At = Close + 1; At < Code.size(); ++At) {
    if (Code[At] == "{")
      return At;
    if (is_contained({";", ")", "}"}, Code[At]))
      break;
    At = closerOf(Code, At);
  }
  return Close;
}

void References::read(FileId File, const Outline &Parts) {
  Tokens &Flat = Files[File];
  auto SpanOf = [&](TokenRange Part) {
    return Span{File, Parts.offsetOf(Part.front()),
                unsigned(Parts.offsetOf(Part.back()) + Part.back().size())};
  };
  for (const Outline::Branch &B : Parts.Branches) {
    if (B.IsDead)
      continue;
    append_range(Flat, B.Code);
    for (const Outline::Macro &Defined : B.Macros)
      All.push_back({Defined.Name, Defined.Body, SpanOf(Defined.Name)});
  }
  std::ranges::sort(Flat, {}, &StringRef::data);
  const TokenRange Code = Flat;
  Span Scope;
  size_t Start = 0;
  for (const auto [At, Word] : enumerate(Code)) {
    const bool IsLocal = Scope.contains(SpanOf(Word).begin());
    if (is_contained({";", "{", "}"}, Word)) {
      Start = At + 1;
    } else if (Word == "(" && !IsLocal) {
      Scope = SpanOf(Code.drop_front(At).take_front(
          closerOf(Code, bodyAfter(Code, At)) + 1 - At));
    } else if (isDeclarator(Code, At)) {
      const size_t End = Code[At + 1] == "(" ? bodyAfter(Code, At + 1) + 1
                         : is_contained({",", ")"}, Code[At + 1])
                             ? At + 1
                             : endOfStatement(Code, At);
      const TokenRange Own = Code.slice(Start, End - Start);
      All.push_back({Word, Own, SpanOf(Own), IsLocal ? Scope : Span()});
    }
  }
}

References::References(const Analysis &Facts, const Outlines &Sources)
    : Facts(Facts), Files(Sources.Files.size()) {
  for (const auto [File, Parts] : enumerate(Sources.Files))
    read(File, Parts);
  Declarations Direct;
  for (const Declaration &Each : All) {
    for (const StringRef Word : make_filter_range(Each.Code, isIdentifier))
      if (Declarations &Known = Users[Word];
          Known.empty() || Known.back() != &Each)
        Known.push_back(&Each);
    if (!Each.Scope && countReferences(Each.Code) != 0)
      Direct.push_back(&Each);
  }
  for (const Declaration *Each : withUsers(std::move(Direct)))
    if (!Each->Scope)
      LeadToReference.insert(Each->Name);
}

/// Counts those through which an element could be changed. A result, as in
/// `T &at(int)`, binds no argument.
size_t References::countReferences(TokenRange Code) const {
  size_t Count = 0;
  bool IsConstant = false;
  for (const auto [At, Word] : enumerate(Code)) {
    IsConstant = Word == "const" ||
                 (IsConstant && !is_contained({"(", ")", ",", ";", "{"}, Word));
    if (Word != "&" || IsConstant)
      continue;
    const StringRef Type = At == 0 ? ">" : Code[At - 1];
    const bool IsType =
        Type == ">" ||
        (isIdentifier(Type) && isOperand(Type) && !Type.ends_with("stream") &&
         Type != "string" &&
         none_of(Facts.Prog.Names.entitiesNamed(Type),
                 [](const Entity &E) { return E.K == Entity::Value; }));
    const TokenRange Rest = Code.drop_front(At + 1);
    Count += IsType && !(Rest.size() > 1 && isIdentifier(Rest[0]) &&
                         (Rest[0] == "operator" || Rest[1] == "("));
  }
  return Count;
}

bool References::mayAddReference(const Variant &V) const {
  auto Leads = [&](StringRef Word) { return LeadToReference.contains(Word); };
  // As in `std::conditional_t<IN_PLACE, int &, int>` or `Policy<IN_PLACE>`.
  if (isSwitch(V.Ours) && count(V.Before, "<") > count(V.Before, ">"))
    return countReferences(V.Before) + countReferences(V.After) != 0 ||
           any_of(concat<const StringRef>(V.Before, V.After), Leads);
  return countReferences(V.Theirs) > countReferences(V.Ours) ||
         any_of(V.Theirs, [&](StringRef Word) {
           return Leads(Word) && !is_contained(V.Ours, Word);
         });
}

References::Declarations References::withUsers(Declarations Found) const {
  SetVector<const Declaration *> Closed(Found.begin(), Found.end());
  for (size_t Next = 0; Next < Closed.size(); ++Next) {
    const Declaration &Used = *Closed[Next];
    if (const auto Known = Users.find(Used.Name); Known != Users.end())
      for (const Declaration *User : Known->second)
        if (!Used.Scope || Used.Scope == User->Scope)
          Closed.insert(User);
  }
  return {Closed.begin(), Closed.end()};
}

References::Declarations References::changedBy(const Variant &V) const {
  const Location Loc = V.Where.begin();
  // Code in a method's body does not change what its class binds.
  const bool IsInBody =
      any_of(Facts.Index.functionsAt(Loc), [&](FunctionId Id) {
        return Facts.Prog
            .text({Loc.File, Facts.Prog.Functions[Id].Text.Begin, Loc.Offset})
            .contains('{');
      });
  SmallVector<Span> Changed{V.Where};
  // `using namespace other;` brings all that is declared there.
  for (const Declaration &Each : All)
    if (is_contained(V.Theirs, "namespace") &&
        is_contained(V.Theirs, Each.Name) &&
        is_contained(Each.Code, "namespace"))
      Changed.push_back(Each.Text);
  Declarations Found;
  for (const Declaration &Each : All)
    if (any_of(Changed, [&](Span Text) {
          return (Text.contains(Each.Text.begin()) ||
                  Each.Text.contains(Text.begin())) &&
                 (Each.Scope || !IsInBody || Text != V.Where);
        }))
      Found.push_back(&Each);
  return withUsers(std::move(Found));
}

BufferSet References::boundBy(const Variant &V) const {
  if (!mayAddReference(V))
    return {};
  const Declarations Changed = changedBy(V);
  BufferSet Found;
  Facts.forEach<Access>([&](const Site &At, const Access &Read) {
    const BufferSet &Buffers = Facts.Pointers.buffers(Read.Pointer);
    const Span Text = At.Statement->Text.Range;
    if (writes(Read.How) || !Text || Found.contains(Buffers) ||
        V.Where.contains(Text.begin()))
      return;
    if (any_of(Changed, [&](const Declaration *Each) {
          return (!Each->Scope || Each->Scope.contains(Text.begin())) &&
                 findWord(Facts.Prog.text(Text), Each->Name) != StringRef::npos;
        }))
      Found |= Buffers;
  });
  return Found;
}

} // namespace memshift
