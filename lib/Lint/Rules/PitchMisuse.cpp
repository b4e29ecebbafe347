//===- PitchMisuse.cpp - A pitched array taken for a dense one ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/CallContexts.h"
#include "Lint/Context.h"
#include "Lint/Rule.h"

using namespace llvm;

namespace memshift::lint {
namespace {

/// What the runtimes round a width up to, at most.
constexpr int64_t PitchAlignment = 512;

class Checker {
public:
  explicit Checker(Analysis &Facts) : Facts(Facts) {
    Facts.forEach<Allocate>([&](const Site &At, const Allocate &Made) {
      if (Made.Pitch)
        Pitched[Made.Object] = At;
    });
    if (!Pitched.empty())
      Facts.forEach<Assign>([&](const Site &, const Assign &Set) {
        if (Set.Value &&
            is_contained({Expr::Unknown, Expr::Opaque}, Set.Value->K))
          Rescaled |= Facts.Pointers.targets(Set.Target);
      });
  }

  std::vector<Finding> run();

private:
  /// Null unless Pointer can only be in pitched memory.
  const Site *allocationOf(const Expr *Pointer) const;
  bool isPitch(const Expr *Value) const;
  bool isPitchInBytes(const Expr *Value) const;
  bool usesPitch(const Expr *Value) const {
    return anyPart(Value, [&](const Expr *Part) { return isPitch(Part); });
  }
  std::optional<Polynomial> rowBytes(const Site &Made, const Expr *Pointer,
                                     const ContextPoint &When);
  bool readsPitch(const ContextPoint &When);
  bool isAfterPitchTest(const ContextPoint &When);
  void checkCopy(const ContextPoint &When);
  void checkAccess(const Expr *Pointer, const ContextPoint &When);
  void report(const ContextPoint &When, const Site &Made, StringRef Message);

  Analysis &Facts;
  std::map<VariableId, Site> Pitched;
  /// The variables that are given a computed value, as by `pitch /= 4`.
  CellSet Rescaled;
  std::map<Location, Finding> Found;
};

} // namespace

const Site *Checker::allocationOf(const Expr *Pointer) const {
  const Site *Made = nullptr;
  for (const CellId Cell : Facts.Pointers.targets(Pointer)) {
    const auto Known = Pitched.find(Facts.Pointers.objectOf(Cell));
    if (Known != Pitched.end())
      Made = &Known->second;
    else if (Facts.Pointers.variableOf(Cell))
      return nullptr;
  }
  return Made;
}

bool Checker::isPitch(const Expr *Value) const {
  return Value->K == Expr::Load &&
         any_of(make_second_range(Pitched), [&](const Site &Made) {
           return Facts.Pointers.targets(Value->base())
               .intersects(Facts.Pointers.targets(
                   Made.Operation->as<Allocate>()->Pitch));
         });
}

bool Checker::isPitchInBytes(const Expr *Value) const {
  const ContextPoint *Set = Facts.Values.originOf(Value);
  const bool IsFresh =
      Set && Set->At.Operation && Set->At.Operation->as<Access>();
  return isPitch(Value) &&
         (IsFresh ||
          !Facts.Pointers.targets(Value->base()).intersects(Rescaled));
}

/// Unset if the width is not known, or is one that gets no padding.
std::optional<Polynomial> Checker::rowBytes(const Site &Made,
                                            const Expr *Pointer,
                                            const ContextPoint &When) {
  const ContextPoint *Exact = Facts.Values.allocationOf(
      Facts.Values.of(basesOf(Pointer).front(), When));
  const ContextPoint At = Exact ? *Exact : ContextPoint{Made};
  const std::optional<Polynomial> Bytes = Polynomial::of(
      Facts.Values.of(At.At.Operation->as<Allocate>()->RowBytes, At));
  return Bytes && Bytes->divide(PitchAlignment) ? std::nullopt : Bytes;
}

/// Whether the statement at When reads a pitch, or a flag that is made of one.
bool Checker::readsPitch(const ContextPoint &When) {
  auto IsPitch = [&](const Expr *Input) { return isPitch(Input); };
  return any_of(When.At.Statement->Inputs, [&](const Expr *Input) {
    const Expr *Value = Facts.Values.of(Input, When);
    const ContextPoint *Set = Facts.Values.originOf(Value);
    return isPitch(Input) || isPitch(Value) ||
           (Set && Input->Size == 1 &&
            any_of(Set->At.Statement->Inputs, IsPitch));
  });
}

/// Whether S goes on only if two values are equal, as `assert(a == b)` may.
static bool requiresEquality(const Stmt &S) {
  auto Stops = [](const Stmt &Part) {
    return any_of(Part.Ops, [](const Op &O) {
      return O.is(Event::Exit) || O.is(Event::Throw);
    });
  };
  if (S.K != Stmt::If)
    return Stops(S);
  return (mayLeave(S) || anyStmt(S, Stops)) &&
         !anyPart(S.Condition, [](const Expr *Part) {
           return Part->K == Expr::Equal &&
                  constantValue(Part->Operands[1]) == 0;
         });
}

/// A program may treat its rows as dense once it has seen that they are.
bool Checker::isAfterPitchTest(const ContextPoint &When) {
  auto Tests = [&](const Stmt &S) {
    return readsPitch({{When.At.In, &S}, When.Caller});
  };
  const Function &In = Facts.Prog.Functions[When.At.In];
  const auto Path = pathTo(*When.At.Statement, In.Body);
  for (const auto [Outer, Inner] : zip(Path, drop_begin(Path)))
    if (Outer->K == Stmt::If
            ? Tests(*Outer)
            : In.Runs == Function::Host &&
                  std::any_of(Outer->Children.data(), Inner,
                              [&](const Stmt &Earlier) {
                                return anyStmt(Earlier, [&](const Stmt &S) {
                                  return !S.Inputs.empty() &&
                                         requiresEquality(S) && Tests(S);
                                });
                              }))
      return true;
  return When.Caller && isAfterPitchTest(*When.Caller);
}

void Checker::report(const ContextPoint &When, const Site &Made,
                     StringRef Message) {
  const Location Loc = Facts.Pointers.locate(When.At);
  Found.try_emplace(
      Loc, Finding{{Loc,
                    "",
                    Message.str(),
                    {{Made.Operation->Loc, "its rows are padded here"}}}});
}

void Checker::checkCopy(const ContextPoint &When) {
  const Transfer &Copy = *When.At.Operation->as<Transfer>();
  const Expr *Size = Copy.Bytes ? Facts.Values.of(Copy.Bytes, When) : nullptr;
  const std::optional<Polynomial> Bytes =
      Size && !usesPitch(Size) ? Polynomial::of(Size) : std::nullopt;
  for (const Operand &End :
       Bytes ? ArrayRef(Copy.Operands) : ArrayRef<Operand>()) {
    const Site *Made = allocationOf(End.Pointer);
    const std::optional<Polynomial> Row =
        Made ? rowBytes(*Made, End.Pointer, When) : std::nullopt;
    if (!Row)
      continue;
    const Polynomial Excess = *Bytes - *Row;
    const bool IsMultiple =
        !Row->literal() && any_of(Excess.terms(), [&](const auto &Term) {
          const int64_t InRow = Row->coefficientOf(Term.first);
          const int64_t Times = InRow == 0 ? 0 : Term.second / InRow;
          return Times > 0 && *Row * Times == Excess;
        });
    if (Excess.literal() ? Excess.literalPart() > 0
                         : IsMultiple || (Bytes->degree() > Row->degree() &&
                                          !Bytes->literal()))
      report(When, *Made,
             "this copy or fill takes a pitched array to be dense, and runs "
             "through its padding");
  }
}

void Checker::checkAccess(const Expr *Pointer, const ContextPoint &When) {
  const Site *Made = allocationOf(Pointer);
  const Expr *Value = Made ? Facts.Values.of(Pointer, When) : nullptr;
  const Expr *Step = Value;
  while (Step && Step->isDerived() && Step->K != Expr::Index)
    Step = Step->base();
  if (!Step || Step->K != Expr::Index)
    return;
  if (anyPart(Value, [&](const Expr *Part) {
        const int64_t Divisor =
            Part->K == Expr::Opaque && Part->Text == "/"
                ? constantValue(Part->Operands[1]).value_or(1)
                : 1;
        return !isPowerOf2_64(Divisor) && isPitchInBytes(Part->Operands[0]);
      }))
    return report(When, *Made,
                  "the pitch is divided by the size of an element, which it "
                  "need not be a multiple of");
  const std::optional<Polynomial> Offset = displacementOf(Value).Offset;
  for (const Expr *Part = Step; Part->isDerived(); Part = Part->base())
    if (const auto Index = Part->K == Expr::Index && Part->Value > 1
                               ? Polynomial::of(Part->Operands[1])
                               : std::nullopt;
        Index && Index->anyFactor([&](const Expr *Factor) {
          return isPitchInBytes(Factor);
        }))
      return report(When, *Made,
                    "the pitch is in bytes, but this counts it in elements");
  const std::optional<Polynomial> Row = Offset && !usesPitch(Value)
                                            ? rowBytes(*Made, Pointer, When)
                                            : std::nullopt;
  if (Row && Row != Step->Value && Offset->anyFactor([&](const Expr *Factor) {
        return Offset->split(keyOf(Factor)).first == *Row;
      }))
    report(When, *Made,
           "this steps the rows of a pitched array by their width, not by "
           "their pitch");
}

std::vector<Finding> Checker::run() {
  MayExecute Uses(Facts.Pointers, [&](const Op &O) {
    return (O.as<Access>() || O.as<Transfer>()) &&
           any_of(O.pointers(),
                  [&](const Expr *Pointer) { return allocationOf(Pointer); });
  });
  if (!Pitched.empty())
    forEachContext(Facts, Uses, [&](const ContextPoint &When) {
      if (isAfterPitchTest(When))
        return;
      for (const Expr *Pointer : When.At.Operation->pointers())
        checkAccess(Pointer, When);
      if (When.At.Operation->as<Transfer>())
        checkCopy(When);
    });
  const auto Findings = make_second_range(Found);
  return {Findings.begin(), Findings.end()};
}

extern const Rule PitchMisuse{
    "pitch-misuse", "A pitched array is used as if it were dense",
    "The rows of such an array are a pitch apart, which is in bytes and is "
    "known only at run time. Step rows through a char pointer, and use the 2D "
    "copies.",
    [](Context &Shared) { return Checker(Shared.Facts).run(); }};

} // namespace memshift::lint
