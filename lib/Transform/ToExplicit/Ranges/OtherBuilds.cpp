//===- OtherBuilds.cpp - What a range may rely on in every build ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Ranges/OtherBuilds.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

bool hasOneBuild(const Program &Prog) {
  return Prog.InactiveBranches.empty() &&
         all_of(Prog.Configurable,
                [](StringRef Name) { return Name == "__FILE__"; });
}

std::optional<int64_t> settledValue(const Program &Prog, const Expr *Named,
                                    bool IsGeneric) {
  if (Prog.isConfigurable(
          StringRef(Named->Text).substr(Named->Text.rfind(':') + 1)))
    return std::nullopt;
  // With no variable and no macro behind it, it may be a template's parameter.
  const bool IsDefined = Named->Id != NoId || Prog.Macros.contains(Named->Text);
  const bool MayVary =
      IsDefined ? anyPart(Named->base(),
                          [&](const Expr *Part) {
                            if (Part->K == Expr::Named)
                              return !settledValue(Prog, Part, IsGeneric);
                            return (Part->K == Expr::Unknown ||
                                    Part->has(Expr::IsSize) ||
                                    Part->has(Expr::HasSize)) &&
                                   (IsGeneric || !hasOneBuild(Prog));
                          })
                : IsGeneric;
  return MayVary ? std::nullopt : std::optional(Named->Value);
}

/// The body of a macro, or else the line that declares Meant.
static StringRef definitionOf(const Program &Prog, const Entity &Meant) {
  if (!Meant.Loc)
    return "";
  const StringRef File = Prog.Files[Meant.Loc.File].Text;
  const size_t Begin = Meant.K == Entity::Macro
                           ? Meant.Loc.Offset + Meant.Name.size()
                           : File.rfind('\n', Meant.Loc.Offset) + 1;
  return File.slice(Begin, File.find('\n', Begin)).trim();
}

static bool isNumber(const Program &Prog, const Entity &Meant) {
  const StringRef Body = definitionOf(Prog, Meant);
  return Meant.K == Entity::Value ||
         (Meant.K == Entity::Macro && !Body.empty() && isDigit(Body.front()));
}

/// Such a type indexes nothing.
static bool isFloatingType(const Program &Prog, const Entity &Meant) {
  const StringRef Body = definitionOf(Prog, Meant);
  return !Body.contains('(') &&
         (Body.contains("float") || Body.contains("double"));
}

static bool hasConditionals(const Program &Prog, Span Text) {
  return any_of(split(Prog.text(Text), '\n'),
                [](StringRef Line) {
                  Line = Line.ltrim();
                  return Line.consume_front("#") &&
                         !Line.ltrim().starts_with("pragma");
                }) ||
         any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
           return Text.contains(Branch.Loc);
         });
}

/// Whether a type or a number may decide what the name means, as for
/// `Traits<real>::width` or an overloaded function.
static bool isChosen(const Program &Prog, const Entity &Meant) {
  if (Meant.K != Entity::Function)
    return Meant.Signature != 0 || StringRef(Meant.QualifiedName).contains('<');
  return Meant.Loc &&
         any_of(Prog.Names.entitiesNamed(Meant.Name), [&](const Entity &Other) {
           return Other.K == Entity::Function && Other.Loc != Meant.Loc;
         });
}

bool isAlikeInAllBuilds(Analysis &Facts, const Site &Launched) {
  const Program &Prog = Facts.Prog;
  const Stmt *Spelled = statementAround(Facts, *Launched.Statement);
  if (!Spelled)
    return false;
  // The model has the result of `divideUp(n, 256)` in place of its call.
  SmallVector<FunctionId> Called;
  for (const Op &O : Launched.Statement->Ops)
    append_range(Called, Facts.Pointers.callees(O));
  SmallVector<Span> Texts{Spelled->Text.Range};
  bool HasChoices = false;
  for (const FunctionId Id : Facts.Pointers.closure(Called)) {
    const Function &F = Prog.Functions[Id];
    const StringRef Name = Prog.nameOf(F);
    if (!F.Text)
      continue;
    // Another build may have another body.
    if (any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
          return Branch.mentions(Name.substr(Name.rfind(':') + 1));
        }))
      return false;
    HasChoices |= F.IsTemplate;
    Texts.push_back(F.Text);
  }

  // A type reaches code that does not name it, by a field or by deduction.
  bool HasSettings =
      (Prog.Functions[Launched.In].IsTemplate && !hasOneBuild(Prog)) ||
      any_of(Prog.Configurable, [&](StringRef Name) {
        return any_of(Prog.Names.entitiesNamed(Name), [&](const Entity &Meant) {
          return Meant.K == Entity::Type || isFloatingType(Prog, Meant);
        });
      });
  for (const Span Text : Texts) {
    if (hasConditionals(Prog, Text))
      return false;
    for (const Reference &Use : Prog.Names.referencesIn(Text)) {
      const Entity &Meant = Prog.Names.Entities[Use.Target];
      HasChoices |= isChosen(Prog, Meant);
      if (!Prog.isConfigurable(Meant.Name))
        continue;
      if (!isNumber(Prog, Meant) && !isFloatingType(Prog, Meant))
        return false;
      HasSettings = true;
    }
  }
  return !HasSettings || !HasChoices;
}

} // namespace memshift::to_explicit
