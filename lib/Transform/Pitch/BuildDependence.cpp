//===- BuildDependence.cpp - Numbers that another build changes -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/BuildDependence.h"
#include "Edit/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift::pitch {

/// The part of S that gives the analyses integers: a test, a launch, the
/// arguments of a call or an assigned value. Unset if there is none.
static Span integerText(const Stmt &S) {
  Span Text = S.Text.Range;
  if (S.IsMacro)
    return {};
  if (!S.IfTrue.empty() || !S.IfFalse.empty() || S.Counter) {
    const Stmt &Body = S.Children[S.K == Stmt::Loop ? Stmt::Body : 0];
    if (Text.contains(Body.Text.Range.begin()))
      Text.End = Body.Text.Range.Begin;
    return Text;
  }
  auto IsInteger = [](const Expr *Value) {
    return Value && !Value->has(Expr::IsPointer) && Polynomial::of(Value);
  };
  const bool GivesInteger = any_of(S.Ops, [&](const Op &O) {
    return O.as<Launch>() || !O.Given.empty() ||
           (O.as<Call>() && any_of(O.call()->Arguments, IsInteger)) ||
           (O.as<Assign>() && IsInteger(O.as<Assign>()->Value));
  });
  return GivesInteger && S.Children.empty() ? Text : Span();
}

static bool hasSizeof(const Program &Prog, Span Text) {
  return Text && findWord(Prog.text(Text), "sizeof") != StringRef::npos;
}

BuildDependence::BuildDependence(const Program &Prog) : Prog(Prog) {
  for (const std::unique_ptr<ExprPool> &Pool : Prog.Pools)
    for (const Expr &E : Pool->nodes())
      if (E.K == Expr::Named)
        Constants.insert(E.Text);
  auto IsExpandedNumber = [&](const Reference &Use) {
    const Entity &Named = Prog.Names.Entities[Use.Target];
    return isExpanded(Named) && mayBeNumber(Named);
  };
  for (const auto [Id, F] : enumerate(Prog.Functions))
    forEachStmt(F.Body, [&](const Stmt &S) {
      const Span Text = integerText(S);
      HasExpandedInteger |=
          any_of(Prog.Names.referencesIn(Text), IsExpandedNumber);
      if (F.Runs != Function::Host && hasSizeof(Prog, Text))
        UseSizes.insert(Id);
    });
}

bool BuildDependence::isExpanded(const Entity &Macro) const {
  return Macro.K == Entity::Macro && Prog.isConfigurable(Macro.Name) &&
         !Constants.contains(Macro.Name);
}

/// False for a type, a floating-point number, a string or a statement.
bool BuildDependence::mayBeNumber(const Entity &Macro) const {
  if (!Macro.Loc)
    return false;
  const StringRef File = Prog.Files[Macro.Loc.File].Text;
  size_t End = File.find('\n', Macro.Loc.Offset);
  while (End != StringRef::npos &&
         File.take_front(End).rtrim('\r').ends_with("\\"))
    End = File.find('\n', End + 1);
  const StringRef Body = File.slice(Macro.Loc.Offset + Macro.Name.size(), End)
                             .split("//")
                             .first.split("/*")
                             .first;
  static const Regex Arithmetic("[-+*/%<>&|~]|(^|[^A-Za-z0-9_])[0-9]");
  static const Regex Other("[;\"]|[0-9]\\.|\\.[0-9]|[0-9][eE]-");
  // A lone literal keeps its name wherever the model has its value.
  static const Regex Literal("^[[:space:]]*[0-9][0-9A-Za-z]*[[:space:]]*$");
  return !Literal.match(Body) && Arithmetic.match(Body) && !Other.match(Body);
}

bool BuildDependence::affectsSize(Span Text) const {
  return HasExpandedInteger ||
         any_of(Prog.Names.referencesIn(Text), [&](const Reference &Use) {
           const Entity &Named = Prog.Names.Entities[Use.Target];
           // The element's type is written as `sizeof *p`.
           const bool IsSized =
               Prog.text({Text.File, Text.Begin, Use.Loc.Offset})
                   .rtrim("( ")
                   .ends_with("sizeof");
           return isExpanded(Named) && !IsSized;
         });
}

bool BuildDependence::affectsSubscript(FunctionId F, Span Text) const {
  return UseSizes.contains(F) || hasSizeof(Prog, Text) || affectsSize(Text);
}

/// Adds what a build can set among the names that follow a declared one, and
/// among those that define them.
void BuildDependence::collectSettings(Location Declared,
                                      std::set<std::string> &Into) const {
  const StringRef File = Prog.Files[Declared.File].Text;
  const size_t End = File.find_first_of(",;{", Declared.Offset);
  for (const Reference &Use : Prog.Names.referencesIn(
           {Declared.File, Declared.Offset + 1, unsigned(End)})) {
    const Entity &Named = Prog.Names.Entities[Use.Target];
    if (Prog.isConfigurable(Named.Name) && Constants.contains(Named.Name))
      Into.insert(Named.Name);
    else if (Named.K == Entity::Value && Constants.contains(Named.Name) &&
             Named.Loc && Named.Loc < Declared)
      collectSettings(Named.Loc, Into);
  }
}

bool BuildDependence::variesAlike(const Polynomial &Width,
                                  VariableId Rows) const {
  std::set<std::string> InType;
  if (const Location Loc =
          Rows == NoId ? Location() : Prog.Variables[Rows].Loc) {
    collectSettings(Loc, InType);
    // The bounds may be in a typedef.
    const StringRef File = Prog.Files[Loc.File].Text;
    const auto Begin = unsigned(File.find_last_of(",;{(", Loc.Offset) + 1);
    for (const Reference &Use :
         Prog.Names.referencesIn({Loc.File, Begin, Loc.Offset}))
      if (const Entity &Type = Prog.Names.Entities[Use.Target];
          Type.K == Entity::Type && Type.Loc)
        collectSettings(Type.Loc, InType);
  }
  bool IsFixed = true;
  const bool HasOther = Width.anyFactor([&](const Expr *Factor) {
    return anyPart(Factor, [&](const Expr *Part) {
      if (Part->K != Expr::Opaque || !Prog.isConfigurable(Part->Text))
        return false;
      IsFixed = false;
      return !InType.contains(Part->Text);
    });
  });
  return !HasOther && IsFixed == InType.empty();
}

} // namespace memshift::pitch
