//===- TypeSizes.cpp - Sizes of types that a build can set ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/TypeSizes.h"
#include "Edit/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift::pitch {

/// How many constants, each defined by the next, are read.
static constexpr unsigned MaxDepth = 4;
/// Stands for a size that is not just multiplied. No element has this type.
static constexpr StringLiteral NoFactor = "+";

StringRef macroBody(const Program &Prog, const Entity &Macro) {
  if (!Macro.Loc)
    return "";
  const StringRef File = Prog.Files[Macro.Loc.File].Text;
  size_t End = File.find('\n', Macro.Loc.Offset);
  while (End != StringRef::npos &&
         File.take_front(End).rtrim('\r').ends_with("\\"))
    End = File.find('\n', End + 1);
  return File.slice(Macro.Loc.Offset + Macro.Name.size(), End)
      .split("//")
      .first.split("/*")
      .first;
}

/// From Loc to the first of Ends that is in no bracket, or to a bracket that
/// closes an earlier one.
static Span textFrom(const Program &Prog, Location Loc, StringRef Ends) {
  const StringRef File = Prog.Files[Loc.File].Text;
  unsigned End = Loc.Offset;
  for (int Depth = 0; End < File.size(); ++End) {
    Depth += int(StringRef("({[").contains(File[End])) -
             int(StringRef(")}]").contains(File[End]));
    if (Depth < 0 || (Depth == 0 && Ends.contains(File[End])))
      break;
  }
  return {Loc.File, Loc.Offset, End};
}

/// The bounds, the value or the members that follow a declared name.
static Span textAfterName(const Program &Prog, Location Name) {
  return textFrom(Prog, {Name.File, Name.Offset + 1}, ";");
}

/// The type before a declared name.
static Span textBeforeName(const Program &Prog, Location Name) {
  const StringRef Before =
      StringRef(Prog.Files[Name.File].Text).take_front(Name.Offset);
  // The parenthesis of `float (*rows)[N]` opens no list of parameters.
  const StringRef Type = Before.rtrim("(* ");
  size_t Begin = Type.find_last_of(";{}(");
  if (Begin != StringRef::npos && Type[Begin] == '(')
    Begin = Type.find_last_of("(,");
  return {Name.File, unsigned(Begin + 1), Name.Offset};
}

/// The value of a constant. A template's parameter is followed by no `;` before
/// the template's body, which is no part of its default.
static Span valueText(const Program &Prog, Location Name) {
  const StringRef Before = Prog.text(textBeforeName(Prog, Name));
  Span Text = textAfterName(Prog, Name);
  if (Before.contains("template") && Before.count('<') > Before.count('>'))
    Text.End = Text.Begin + Prog.text(Text).split('{').first.size();
  return Text;
}

Span assignedText(const Program &Prog, const Site &At) {
  const Expr *Target = At.Operation->as<Assign>()->Target;
  const Location Name =
      Target->K == Expr::Address && At.Operation->as<Assign>()->IsDeclaration
          ? Prog.Variables[Target->Id].Loc
          : Location();
  if (Name)
    return textFrom(Prog, Name, ",;");
  if (At.Statement->Text || !At.Operation->Loc)
    return At.Statement->Text.Range;
  return textFrom(Prog, At.Operation->Loc, ";");
}

TypeSizes::TypeSizes(Analysis &Facts, const NameSet &Constants)
    : Facts(Facts), Prog(Facts.Prog), Constants(Constants) {
  for (bool HasGrown = true; HasGrown;) {
    HasGrown = false;
    for (const Site &At : Facts.Sites)
      HasGrown |= propagate(At);
  }
}

/// A template's parameter may stand for any type.
bool TypeSizes::varies(const Entity &Named,
                       std::set<const Entity *> &Seen) const {
  if (Prog.isConfigurable(Named.Name))
    return true;
  if (Named.K != Entity::Type || !Named.Loc || !Seen.insert(&Named).second)
    return false;
  const Span Before = textBeforeName(Prog, Named.Loc);
  static const Regex Parameter("[<,][[:space:]]*(typename|class)[[:space:]]+$");
  if (Parameter.match(Prog.text(Before)))
    return true;
  const Span Whole{Before.File, Before.Begin,
                   textAfterName(Prog, Named.Loc).End};
  return any_of(
             Prog.InactiveBranches,
             [&](const InactiveBranch &Branch) {
               return Whole.contains(Branch.Loc) ||
                      (Branch.mentions(Named.Name) &&
                       (Branch.mentions("struct") || Branch.mentions("class")));
             }) ||
         any_of(Prog.Names.referencesIn(Whole), [&](const Reference &Use) {
           return varies(Prog.Names.Entities[Use.Target], Seen);
         });
}

TypeSizes::Types TypeSizes::namedIn(Span Text) const {
  static const Regex NoType("^\\(|(^|[^A-Za-z0-9_])[0-9]");
  Types Found;
  for (const Reference &Use : Prog.Names.referencesIn(Text)) {
    const Entity &Named = Prog.Names.Entities[Use.Target];
    const bool MayBeType =
        Named.K == Entity::Type ||
        (Named.K == Entity::Macro && !Constants.contains(Named.Name) &&
         !NoType.match(macroBody(Prog, Named)));
    if (std::set<const Entity *> Seen; MayBeType && varies(Named, Seen))
      Found.insert(Named.Name);
  }
  return Found;
}

TypeSizes::Types TypeSizes::measuredIn(Span Text, unsigned Depth) const {
  if (!Text)
    return {};
  static const Regex InOperand("sizeof[ (*]+[-A-Za-z0-9_.>]*$");
  static const Regex InSum(
      "[-+/%<>&|][ (]*sizeof|sizeof *\\([^()]*\\)[ )]*[-+/%<>&|]");
  constexpr size_t LongOperand = 80;
  std::string Expanded = Prog.text(Text).str();
  std::set<const Entity *> Followed;
  Types Found;
  for (const Reference &Use : Prog.Names.referencesIn(Text)) {
    const Entity &Named = Prog.Names.Entities[Use.Target];
    if (Named.K == Entity::Macro)
      Expanded += ';' + macroBody(Prog, Named).str();
    if ((Named.K != Entity::Value && Named.K != Entity::Field) || !Named.Loc ||
        !Use.Spelled)
      continue;
    const StringRef Before =
        Prog.text({Use.Spelled.File, 0, Use.Spelled.Offset})
            .take_back(LongOperand);
    if (Before.contains("sizeof") && InOperand.match(Before))
      Found.merge(namedIn(textBeforeName(Prog, Named.Loc)));
    else if (Constants.contains(Named.Name) && Depth < MaxDepth &&
             Followed.insert(&Named).second)
      Found.merge(measuredIn(valueText(Prog, Named.Loc), Depth + 1));
  }
  if (findWord(Expanded, "sizeof") != StringRef::npos)
    Found.merge(namedIn(Text));
  if (!Found.empty() && InSum.match(Expanded))
    Found.emplace(NoFactor);
  return Found;
}

TypeSizes::Types TypeSizes::in(const Expr *Value, Span Text) const {
  Types Found = measuredIn(Text);
  if (Value && !Held.empty())
    anyPart(Value, [&](const Expr *Part) {
      if (Part->K == Expr::Load)
        for (const CellId Cell : Facts.Pointers.targets(Part->base()))
          if (const auto Own = Held.find(Cell); Own != Held.end())
            Found.insert(Own->second.begin(), Own->second.end());
      return false;
    });
  return Found;
}

/// Gives whether a cell has gained a type.
bool TypeSizes::propagate(const Site &At) {
  ExprPool &Pool = Facts.Uses.pool();
  bool HasGrown = false;
  auto Store = [&](const Expr *Target, const Expr *Value, Span Text) {
    if (!Value || Value->has(Expr::IsPointer) || !Polynomial::of(Value))
      return;
    for (const std::string &Type : in(Value, Text))
      for (const CellId Cell : Facts.Pointers.targets(Target))
        HasGrown |= Held[Cell].insert(Type).second;
  };
  const Op &O = *At.Operation;
  if (const auto *Stored = O.as<Assign>())
    Store(Stored->Target, Stored->Value, assignedText(Prog, At));
  for (const FunctionId Callee : Facts.Pointers.callees(O)) {
    const Function &F = Prog.Functions[Callee];
    const Call &Made = *O.call();
    for (const auto [Index, Pair] :
         enumerate(zip(F.Parameters, Made.Arguments)))
      Store(Pool.address(std::get<0>(Pair)), std::get<1>(Pair),
            Index < Made.Spelled.size() && Made.Spelled[Index]
                ? Made.Spelled[Index].Range
                : At.Statement->Text.Range);
    if (Made.Result != NoId && F.Result != NoId)
      Store(Pool.address(Made.Result),
            Pool.make({.K = Expr::Load, .Operands = {Pool.address(F.Result)}}),
            {});
  }
  return HasGrown;
}

TypeSizes::Types TypeSizes::ofElements(const Expr *Address) const {
  Address = Address->withoutCasts();
  if (Address->K == Expr::Index || Address->K == Expr::Load)
    return ofElements(Address->base());
  VariableId Holder = Address->K == Expr::Address ? Address->Id : NoId;
  if (Address->K == Expr::Field)
    Holder = Prog.memberOf(Address);
  return Holder != NoId && Prog.Variables[Holder].Loc
             ? namedIn(textBeforeName(Prog, Prog.Variables[Holder].Loc))
             : Types();
}

bool TypeSizes::mayRetype(BufferId Buffer, const FunctionSet &Users) const {
  return any_of(Facts.Pointers.holders(Buffer),
                [&](VariableId Holder) {
                  return !ofElements(Facts.Uses.pool().address(Holder)).empty();
                }) ||
         any_of(Users, [&](FunctionId F) {
           return !Prog.Functions[F].Text ||
                  !namedIn(Prog.Functions[F].Text).empty();
         });
}

bool TypeSizes::reaches(const Site &At) const {
  const Launch &L = *At.Operation->as<Launch>();
  auto IsReached = [&](const Expr *Value, Span Text = {}) {
    return !in(Value, Text).empty();
  };
  // The third part of the configuration sizes shared memory alone.
  if (const Span Text = At.Statement->Text.Range;
      Text && Prog.text(Text).contains("<<<")) {
    const auto Begin = unsigned(Text.Begin + Prog.text(Text).find("<<<"));
    const Span Grid = textFrom(Prog, {Text.File, Begin}, ",;");
    const Span Block = textFrom(Prog, {Text.File, Grid.End + 1}, ",;");
    if (IsReached(nullptr, {Text.File, Begin, Block.End}))
      return true;
  }
  if (any_of(L.Grid, IsReached) || any_of(L.Block, IsReached))
    return true;
  for (const auto [Index, Argument] : enumerate(L.Kernel.Arguments)) {
    const Span Text = Index < L.Kernel.Spelled.size()
                          ? L.Kernel.Spelled[Index].Range
                          : Span();
    const CellSet Record = Facts.Pointers.widen(
        Facts.Pointers.targets(L.Kernel.passed(unsigned(Index))));
    if (IsReached(Argument, Text) ||
        any_of(make_first_range(Held), [&](CellId Cell) {
          return Facts.Pointers.overlaps(Record, Cell);
        }))
      return true;
  }
  return false;
}

} // namespace memshift::pitch
