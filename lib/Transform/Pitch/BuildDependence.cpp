//===- BuildDependence.cpp - Numbers that another build changes -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/BuildDependence.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/Variants.h"
#include "Transform/Pitch/OpenMacros.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift::pitch {

static bool isInteger(const Expr *Value) {
  return Value && !Value->has(Expr::IsPointer) && Polynomial::of(Value);
}

static bool hasTest(const Stmt &S) {
  return !S.IfTrue.empty() || !S.IfFalse.empty() || S.Counter;
}

static bool givesInteger(const Stmt &S) {
  return any_of(S.Ops, [](const Op &O) {
    return O.as<Launch>() || !O.Given.empty() ||
           (O.as<Call>() && any_of(O.call()->Arguments, isInteger)) ||
           (O.as<Assign>() && isInteger(O.as<Assign>()->Value));
  });
}

/// The part of S that gives the analyses integers: a test, a launch, the
/// arguments of a call or an assigned value. Unset if there is none.
static Span integerText(const Stmt &S) {
  Span Text = S.Text.Range;
  if (S.IsMacro)
    return {};
  if (hasTest(S)) {
    const Stmt &Body = S.Children[S.K == Stmt::Loop ? Stmt::Body : 0];
    if (Text.contains(Body.Text.Range.begin()))
      Text.End = Body.Text.Range.Begin;
    return Text;
  }
  return givesInteger(S) && S.Children.empty() ? Text : Span();
}

static bool hasSizeof(const Program &Prog, Span Text) {
  return Text && findWord(Prog.text(Text), "sizeof") != StringRef::npos;
}

static TypeSizes::NameSet constantsOf(const Program &Prog) {
  TypeSizes::NameSet Found;
  for (const std::unique_ptr<ExprPool> &Pool : Prog.Pools)
    for (const Expr &E : Pool->nodes())
      if (E.K == Expr::Named)
        Found.insert(E.Text);
  return Found;
}

BuildDependence::BuildDependence(Analysis &Facts)
    : Facts(Facts), Prog(Facts.Prog), Constants(constantsOf(Prog)),
      Sizes(Facts, Constants) {
  findOtherBodies();
  HasExpandedInteger = hasSettableIntegerType() || hasOpenStatement(Prog);
  for (const auto [Id, F] : enumerate(Prog.Functions))
    forEachStmt(F.Body, [&](const Stmt &S) {
      const Span Text = integerText(S);
      auto ComparesSize = [&](const Inequality &Test) {
        return !Sizes.in(Test.Less, Text).empty() ||
               !Sizes.in(Test.Greater, {}).empty();
      };
      HasExpandedInteger |= hasExpandedNumber(Text) || expandsToSteps(F, S);
      if (F.Runs == Function::Host)
        HasExpandedInteger |=
            any_of(concat<const Inequality>(S.IfTrue, S.IfFalse),
                   ComparesSize) &&
            Facts.mayRun(S,
                         [](const Op &O) { return O.as<Launch>() != nullptr; });
      else if (hasSizeof(Prog, Text) || !Sizes.in(nullptr, Text).empty())
        UseSizes.insert(Id);
    });
  for (const Site &At : Facts.Sites) {
    // The value of a global or of a field is in no statement's text.
    if (const auto *Stored = At.Operation->as<Assign>();
        Stored && !At.Statement->Text && isInteger(Stored->Value) &&
        Prog.Functions[At.In].Text.contains(At.Operation->Loc) ==
            At.Statement->IsInitializerList)
      HasExpandedInteger |= hasExpandedNumber(assignedText(Prog, At));
    HasExpandedInteger |= At.Operation->as<Launch>() && Sizes.reaches(At);
  }
}

void BuildDependence::findOtherBodies() {
  forEachVariant(Prog, Outlines(Prog), [&](const Variant &V) {
    for (const FunctionId Id : Facts.Index.functionsIn(V.Where.File))
      if (const StringRef Name = unqualified(Prog.nameOf(Prog.Functions[Id]));
          V.Where.contains(Prog.Functions[Id].Text.begin()) &&
          (is_contained(V.Theirs, Name) || V.Theirs == Tokens{Variant::Header}))
        HaveOtherBodies.emplace(Name);
  });
}

/// What the macro or the typedef is defined as, in this build.
static StringRef definitionOf(const Program &Prog, const Entity &Named) {
  if (Named.K == Entity::Macro && !Named.Loc) {
    const auto Flag = Prog.Configurable.lower_bound(Named.Name + '=');
    StringRef Value = Flag == Prog.Configurable.end() ? "" : StringRef(*Flag);
    return Value.consume_front(Named.Name + '=') ? Value : "";
  }
  if (Named.K == Entity::Macro || !Named.Loc)
    return macroBody(Prog, Named);
  const StringRef File = Prog.Files[Named.Loc.File].Text;
  StringRef After = File.substr(Named.Loc.Offset + Named.Name.size()).ltrim();
  if (After.consume_front("="))
    return After.split(';').first;
  const StringRef Before = File.take_front(Named.Loc.Offset);
  const StringRef Type = Before.substr(Before.find_last_of(";{}") + 1);
  return Type.rsplit("typedef").second;
}

bool BuildDependence::isIntegerType(const Entity &Named, unsigned Depth) const {
  static const Regex Integer("^(u?(char|short|int|long)|(un)?signed|bool|"
                             "(s?size|ptrdiff|u?int[a-z0-9_]*)_t)$");
  constexpr unsigned MaxDepth = 8;
  if ((Named.K != Entity::Type && Named.K != Entity::Macro) || Depth > MaxDepth)
    return false;
  const StringRef Definition = definitionOf(Prog, Named).trim();
  if (Definition.ends_with("*") || Definition.ends_with("double") ||
      (Named.K == Entity::Macro &&
       Definition.find_first_of("(;=\"") != StringRef::npos))
    return false;
  SmallVector<StringRef> Words;
  SplitString(Definition, Words, " \t\r\n\\:<>,()");
  return any_of(Words, [&](StringRef Word) {
    return Integer.match(Word) ||
           any_of(Prog.Names.entitiesNamed(Word), [&](const Entity &Inner) {
             return Word != Named.Name && isIntegerType(Inner, Depth + 1);
           });
  });
}

/// The model takes an integer of 32 bits or more not to wrap. A type that is
/// only pointed to or measured holds no index that the analyses follow.
bool BuildDependence::hasSettableIntegerType() const {
  static const Regex Points(
      "^[A-Za-z0-9_]+[[:space:]]*(const[[:space:]]*)?\\*");
  std::vector<bool> IsSettable;
  IsSettable.reserve(Prog.Names.Entities.size());
  for (const Entity &Named : Prog.Names.Entities)
    IsSettable.push_back(Prog.isConfigurable(Named.Name) &&
                         isIntegerType(Named));
  return any_of(Prog.Names.References, [&](const Reference &Use) {
    auto IsValueAt = [&](Location Loc) {
      constexpr size_t LongName = 80;
      const StringRef File = Prog.Files[Loc.File].Text;
      return !Points.match(File.substr(Loc.Offset, LongName)) &&
             !File.take_front(Loc.Offset).rtrim("( ").ends_with("sizeof");
    };
    return IsSettable[Use.Target] && IsValueAt(Use.Loc) &&
           (!Use.Spelled || IsValueAt(Use.Spelled));
  });
}

bool BuildDependence::isExpanded(const Entity &Named) const {
  if (Named.K == Entity::Function)
    return HaveOtherBodies.contains(Named.Name);
  return Named.K == Entity::Macro && Prog.isConfigurable(Named.Name) &&
         !Constants.contains(Named.Name);
}

/// False for a type, a floating-point number, a string or a statement.
bool BuildDependence::mayBeNumber(const Reference &Use) const {
  const Entity &Named = Prog.Names.Entities[Use.Target];
  if (Named.K == Entity::Function)
    return true;
  const StringRef Body = macroBody(Prog, Named);
  static const Regex Arithmetic("[-+*/%<>&|~]|(^|[^A-Za-z0-9_])[0-9]");
  static const Regex Other("[;\"]|__FILE__|[0-9]\\.|\\.[0-9]|[0-9][eE]-");
  // A lone literal keeps its name wherever the model has its value.
  static const Regex Literal("^[[:space:]]*[0-9][0-9A-Za-z]*[[:space:]]*$");
  if (Literal.match(Body) || Other.match(Body))
    return false;
  const bool HasArguments =
      Use.Spelled && StringRef(Prog.Files[Use.Spelled.File].Text)
                         .substr(Use.Spelled.Offset + Named.Name.size())
                         .ltrim()
                         .starts_with("(");
  // The names in a macro's body are placed at its call.
  return Arithmetic.match(Body) || Body.starts_with("(") ||
         (!Named.Loc && HasArguments) ||
         any_of(Prog.Names.referencesAt(Use.Loc), [&](const Reference &Inner) {
           return Prog.Names.Entities[Inner.Target].K == Entity::Value;
         });
}

bool BuildDependence::hasExpandedNumber(Span Text) const {
  return any_of(Prog.Names.referencesIn(Text), [&](const Reference &Use) {
    return isExpanded(Prog.Names.Entities[Use.Target]) && mayBeNumber(Use);
  });
}

/// Whether S begins with a macro, and another build may give it other tests,
/// integers or launches. On the host, such a macro mostly checks a status.
bool BuildDependence::expandsToSteps(const Function &F, const Stmt &S) const {
  if (!S.IsMacro || !S.Text || !anyStmt(S, [](const Stmt &Part) {
        return hasTest(Part) || givesInteger(Part);
      }))
    return false;
  const Span Text = S.Text.Range;
  auto HoldsSteps = [&](const Reference &Use) {
    const Entity &Named = Prog.Names.Entities[Use.Target];
    const StringRef Body =
        Named.K == Entity::Macro ? macroBody(Prog, Named) : "";
    return isExpanded(Named) &&
           (F.Runs == Function::Host
                ? Body.contains("<<<") ||
                      findWord(Body, "for") != StringRef::npos
                : Body.find_first_of(";(=") != StringRef::npos);
  };
  return any_of(Prog.Names.referencesAt(Text.begin()), HoldsSteps) ||
         hasExpandedNumber({Text.File, Text.Begin + 1, Text.End});
}

bool BuildDependence::affectsText(Span Text) const {
  return HasExpandedInteger ||
         any_of(Prog.Names.referencesIn(Text), [&](const Reference &Use) {
           // Sizes judges the operand of a sizeof.
           const bool IsSized =
               Prog.text({Text.File, Text.Begin, Use.Loc.Offset})
                   .rtrim("( ")
                   .ends_with("sizeof");
           return isExpanded(Prog.Names.Entities[Use.Target]) && !IsSized;
         });
}

bool BuildDependence::affectsOffset(const Expr *Pointer, Span Text) const {
  return affectsText(Text) || !Sizes.in(Pointer, Text).empty();
}

/// The size of an element is written as `sizeof *p`, so that of no other type
/// may be lost.
bool BuildDependence::affectsSize(const Expr *Bytes, Span Text, BufferId Buffer,
                                  const Expr *Pointer) const {
  const TypeSizes::Types Measured = Sizes.in(Bytes, Text);
  const Expr *Holder =
      Facts.Allocations.at(Buffer).Operation->as<Allocate>()->Target;
  const bool IsOfElements =
      Measured == Sizes.ofElements(Holder) ||
      (Pointer && !Measured.empty() && Measured == Sizes.ofElements(Pointer));
  return affectsText(Text) || !IsOfElements;
}

bool BuildDependence::affectsSubscript(FunctionId F, Span Text) const {
  return UseSizes.contains(F) || hasSizeof(Prog, Text) ||
         affectsOffset(nullptr, Text);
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
