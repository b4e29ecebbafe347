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

class Checker {
public:
  explicit Checker(Analysis &Facts) : Facts(Facts) {
    Facts.forEach<Allocate>([&](const Site &At, const Allocate &Made) {
      if (Made.Pitch)
        Pitched[Made.Object] = At;
    });
  }

  std::vector<Finding> run();

private:
  /// Null unless Pointer can only be in pitched memory.
  const Site *allocationOf(const Expr *Pointer) const;
  bool isPitch(const Expr *Value) const;
  bool usesPitch(const Expr *Value) const {
    return anyPart(Value, [&](const Expr *Part) { return isPitch(Part); });
  }
  std::optional<Polynomial> rowBytes(const Site &Made, const Expr *Pointer,
                                     const ContextPoint &When);
  bool isUnderPitchTest(const ContextPoint &When) const;
  void checkCopy(const ContextPoint &When);
  void checkAccess(const Expr *Pointer, const ContextPoint &When);
  void report(const ContextPoint &When, const Site &Made, StringRef Message);

  Analysis &Facts;
  std::map<VariableId, Site> Pitched;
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

std::optional<Polynomial> Checker::rowBytes(const Site &Made,
                                            const Expr *Pointer,
                                            const ContextPoint &When) {
  const ContextPoint *Exact = Facts.Values.allocationOf(
      Facts.Values.of(basesOf(Pointer).front(), When));
  const ContextPoint At = Exact ? *Exact : ContextPoint{Made};
  return Polynomial::of(
      Facts.Values.of(At.At.Operation->as<Allocate>()->RowBytes, At));
}

/// A program may treat its rows as dense once it has seen that they are.
bool Checker::isUnderPitchTest(const ContextPoint &When) const {
  return any_of(
             pathTo(*When.At.Statement, Facts.Prog.Functions[When.At.In].Body),
             [&](const Stmt *S) {
               return S->K == Stmt::If &&
                      any_of(S->Inputs,
                             [&](const Expr *Input) { return isPitch(Input); });
             }) ||
         (When.Caller && isUnderPitchTest(*When.Caller));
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
        return !isPowerOf2_64(Divisor) && isPitch(Part->Operands[0]);
      }))
    return report(When, *Made,
                  "the pitch is divided by the size of an element, which it "
                  "need not be a multiple of");
  const std::optional<Polynomial> Offset = displacementOf(Value).Offset;
  if (const auto Index = Polynomial::of(Step->Operands[1]);
      Index && Step->Value > 1 &&
      Index->anyFactor([&](const Expr *Factor) { return isPitch(Factor); }))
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
      if (isUnderPitchTest(When))
        return;
      if (const auto *Touched = When.At.Operation->as<Access>())
        checkAccess(Touched->Pointer, When);
      else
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
