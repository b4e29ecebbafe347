//===- StatusUse.cpp - How a call's status is handled ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/StatusUse.h"
#include "Frontend/Parse/Outline.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {

/// How deep to look into the functions that a check calls.
static constexpr unsigned MaxCheckDepth = 4;

/// Whether S is sure to end the program or to throw.
static bool neverFinishes(const Stmt &S) {
  const bool Stops = any_of(S.Ops, [](const Op &O) {
    return !O.IsConditional && (O.is(Event::Exit) || O.is(Event::Throw));
  });
  const bool IsSequence =
      S.K == Stmt::Block || (S.K == Stmt::Loop && !S.isLoop());
  return Stops ||
         (IsSequence && !mayLeave(S) && any_of(S.Children, neverFinishes));
}

std::optional<bool> StatusValues::truthOf(const Expr *Value) const {
  if (Value->has(Expr::IsStatusTest))
    return outcome(Value->AsBuilt);
  // Lowering gives a Text only to the status of a runtime call.
  if (Value->K == Expr::Unknown || Value->K == Expr::Status) {
    const bool IsStatus =
        !Value->Text.empty() ||
        (Trusted && (Value->K == Expr::Status ||
                     Trusted.contains(Value->Where.Range.begin())));
    return IsStatus ? std::optional(false) : std::nullopt;
  }
  if (Value->K == Expr::Load ||
      (Value->K == Expr::Opaque && Value->Operands.size() == 1))
    return truthOf(Value->base());
  return Value->K == Expr::Address && Truths.contains(Value->Id)
             ? Truths.at(Value->Id)
             : std::nullopt;
}

void StatusValues::assign(const Stmt &S) {
  IdSet Seen;
  // In a loop, `b = a; a = 1;` reaches b only on the second turn.
  for (bool Again = true; std::exchange(Again, false);)
    forEachOp(S, [&](const Op &O) {
      const auto *Stored = O.as<Assign>();
      if (!Stored || Stored->Target->K != Expr::Address ||
          (Stored->IsDeclaration &&
           (!Stored->Value || constantValue(Stored->Value) == 0)))
        return;
      const VariableId Var = Stored->Target->Id;
      std::optional<bool> Truth =
          Stored->Value ? truthOf(Stored->Value) : std::nullopt;
      // An assignment that is skipped may leave a zero.
      if ((Truth == true && !Stored->IsDeclaration) ||
          (Seen.test(Var) && Truth != Truths[Var]))
        Truth.reset();
      Again |= std::exchange(Truths[Var], Truth) != Truth;
      Seen.set(Var);
    });
}

void StatusValues::pass(VariableId Parameter, const Expr *Argument) {
  Truths[Parameter] = truthOf(Argument);
}

std::optional<bool> StatusValues::outcome(const Expr *Condition) const {
  auto Truth = [&](const Expr *Value) {
    return Value->has(Expr::IsPointer) ? std::nullopt : truthOf(Value);
  };
  // A variable that is true becomes the negation of one that is zero.
  ExprPool Pool;
  const Expr *Negated = Pool.rewrite(Condition, [&](const Expr *Part) {
    if (is_contained(
            {Expr::Not, Expr::And, Expr::Or, Expr::Equal, Expr::NotEqual},
            Part->K))
      return static_cast<const Expr *>(nullptr);
    return Truth(Part) == true ? Pool.make({.K = Expr::Not, .Operands = {Part}})
                               : Part;
  });
  return outcomeIfZero(
      Negated, [&](const Expr *Value) { return Truth(Value).has_value(); });
}

namespace {

/// Follows a check along the path that it takes when its call succeeds.
class SuccessPath {
public:
  /// What code that ends the program or throws is taken for, where the status
  /// does not rule it out, as in `if (status || cancelled) throw Stop();`.
  enum Stops : uint8_t { AreEffects, AreFailures };

  /// Own is the code that is checked. Its effects do not count.
  SuccessPath(const Analysis &Facts, Span Own, Stops Taken)
      : Facts(Facts), Own(Own), SkipsStops(Taken == AreFailures),
        Statuses(SkipsStops ? Own : Span()) {}

  bool isSilent(const Stmt &S) {
    Statuses.assign(S);
    return visit(S, 0) == FallsThrough;
  }
  /// After isSilent, whether the checked code is sure to run.
  bool runsOwn() const { return RunsOwn; }

private:
  enum Outcome : uint8_t { HasEffect, FallsThrough, Breaks, Returns };

  bool isSilent(const Op &O, unsigned Depth);
  bool skipsConditionalOps(const Stmt &S) const;
  Outcome visitIf(const Stmt &S, unsigned Depth);
  Outcome visitSwitch(const Stmt &S, unsigned Depth);
  Outcome visitAll(ArrayRef<Stmt> List, unsigned Depth);
  Outcome visit(const Stmt &S, unsigned Depth);

  const Analysis &Facts;
  const Span Own;
  const bool SkipsStops;
  StatusValues Statuses;
  /// The check's own variables.
  IdSet Declared;
  /// The path is in an arm or a loop's body that may be skipped.
  bool IsOptional = false;
  bool RunsOwn = false;
};

} // namespace

bool SuccessPath::isSilent(const Op &O, unsigned Depth) {
  if (const auto *Assigned = O.as<Assign>();
      Assigned && Assigned->Target->K == Expr::Address) {
    const VariableId Var = Assigned->Target->Id;
    if (Assigned->IsDeclaration && Facts.Prog.Variables[Var].isAutomatic())
      Declared.set(Var);
    if (Declared.test(Var))
      return true;
  }
  if (const auto *Check = O.as<Event>();
      Check && Check->Name == "memshift::check")
    return Check->Value && Statuses.truthOf(Check->Value) == false;
  const auto *Touched = O.as<Access>();
  if (Own.contains(O.Loc) || O.is(Event::WaitForDevice) || O.as<Compare>() ||
      (Touched && !writes(Touched->How)) ||
      (O.is(Event::Throw) && O.IsConditional))
    return true;
  const ArrayRef<FunctionId> Callees = Facts.Pointers.callees(O);
  if (!O.as<Call>() || Callees.size() != 1 || Depth == MaxCheckDepth)
    return false;
  const Function &Callee = Facts.Prog.Functions[Callees.front()];
  for (const auto [Parameter, Argument] :
       zip(Callee.Parameters, O.call()->Arguments))
    Statuses.pass(Parameter, Argument);
  Statuses.assign(Callee.Body);
  return visit(Callee.Body, Depth + 1) != HasEffect;
}

/// Whether the conditional operations of S run only on failure, as those of
/// `assert(status == cudaSuccess)` do.
bool SuccessPath::skipsConditionalOps(const Stmt &S) const {
  if (SkipsStops)
    return any_of(S.Ops, [](const Op &O) {
      return O.IsConditional && O.is(Event::Exit);
    });
  // Another call in the test may be conditional too, and yet run.
  return S.K == Stmt::Simple && S.Condition &&
         Statuses.outcome(S.Condition) == false &&
         !anyPart(S.Condition, [&](const Expr *Part) {
           return Part->K == Expr::Unknown ||
                  (Part->K == Expr::Status &&
                   !Own.contains(Part->Where.Range.begin()));
         });
}

SuccessPath::Outcome SuccessPath::visitIf(const Stmt &S, unsigned Depth) {
  if (const std::optional<bool> Holds = Statuses.outcome(S.Condition)) {
    const size_t Taken = *Holds ? 0 : 1;
    return Taken < S.Children.size() ? visit(S.Children[Taken], Depth)
                                     : FallsThrough;
  }
  const SaveAndRestore InArm(IsOptional, true);
  const bool AreSilent = all_of(S.Children, [&](const Stmt &Arm) {
    return (SkipsStops && neverFinishes(Arm)) ||
           visit(Arm, Depth) == FallsThrough;
  });
  return AreSilent ? FallsThrough : HasEffect;
}

SuccessPath::Outcome SuccessPath::visitSwitch(const Stmt &S, unsigned Depth) {
  const ArrayRef<Stmt> List = S.Children[0].Children;
  const bool IsDecided =
      S.Children[0].K == Stmt::Block &&
      Statuses.outcome(S.Condition) == false &&
      all_of(List, [](const Stmt &Part) {
        return Part.K == Stmt::Case
                   ? constantValue(Part.Condition).has_value()
                   : !mayEnter(Part) || Part.K == Stmt::Default;
      });
  if (!IsDecided)
    return HasEffect;
  ArrayRef<Stmt> Taken = List.drop_until([](const Stmt &Part) {
    return Part.K == Stmt::Case && constantValue(Part.Condition) == 0;
  });
  if (Taken.empty())
    Taken = List.drop_until(
        [](const Stmt &Part) { return Part.K == Stmt::Default; });
  const Outcome End = visitAll(Taken, Depth);
  return End == Breaks ? FallsThrough : End;
}

SuccessPath::Outcome SuccessPath::visitAll(ArrayRef<Stmt> List,
                                           unsigned Depth) {
  for (const Stmt &S : List)
    if (const Outcome End = visit(S, Depth); End != FallsThrough)
      return End;
  return FallsThrough;
}

SuccessPath::Outcome SuccessPath::visit(const Stmt &S, unsigned Depth) {
  const bool Skips = skipsConditionalOps(S);
  for (const Op &O : S.Ops) {
    if (!(Skips && O.IsConditional) && !isSilent(O, Depth))
      return HasEffect;
    RunsOwn |=
        !IsOptional && (Skips || !O.IsConditional) && Own.contains(O.Loc);
  }
  if (S.K == Stmt::If)
    return visitIf(S, Depth);
  if (S.K == Stmt::Switch)
    return visitSwitch(S, Depth);
  if (S.K == Stmt::Return)
    return Returns;
  if (S.K == Stmt::Break)
    return Breaks;
  if (S.K == Stmt::Goto || S.K == Stmt::Continue)
    return HasEffect;
  const SaveAndRestore InLoop(
      IsOptional, IsOptional || (S.isLoop() && S.Repeats == Stmt::TestFirst));
  // A handler runs only after a failure.
  const Outcome End = visitAll(
      ArrayRef(S.Children).take_front(S.K == Stmt::Try ? 1 : SIZE_MAX), Depth);
  return End == Breaks && S.K == Stmt::Loop ? FallsThrough : End;
}

bool showsArgument(const Analysis &Facts, Span MacroCall) {
  // What the macro itself does is placed at its name.
  const Span Arguments{MacroCall.File, MacroCall.Begin + 1, MacroCall.End};
  return any_of(Facts.Index.functionsAt(MacroCall.begin()), [&](FunctionId F) {
    const Stmt *S = Facts.Index.statementAt(F, MacroCall.begin());
    return S &&
           !SuccessPath(Facts, Arguments, SuccessPath::AreFailures)
                .isSilent(*S) &&
           Facts.mayRun(*S, [&](const Op &O) {
             return O.is(Event::Other) && !Arguments.contains(O.Loc);
           });
  });
}

/// Whether Name is a macro from -D, or a default under its own #ifndef.
static bool isOpenMacro(const Program &Prog, StringRef Name) {
  auto HasDefault = [&](const SourceFile &File) {
    if (!StringRef(File.Text).contains(Name))
      return false;
    const Outline Parts(File.Text);
    return any_of(Parts.Branches, [&](const Outline::Branch &B) {
      return B.fallback() && B.fallback()->Name == Name;
    });
  };
  return Prog.isConfigurable(Name) &&
         (!Prog.Macros.contains(Name) || any_of(Prog.Files, HasDefault));
}

StatusUse formOf(const Analysis &Facts, const Site &At, const CallText &Text) {
  const Span Call = Text.Whole.Range;
  StatusUse Form{.Statement = Facts.Index.statementAt(At.In, Call.begin())};
  if (!Form.Statement || Text.Whole.In == Spelling::MacroBody)
    return {};
  const Stmt &S = *Form.Statement;
  Form.Prefix = Facts.Prog.text({Call.File, S.Text.Range.Begin, Call.Begin});
  Form.Suffix = Facts.Prog.text({Call.File, Call.End, S.Text.Range.End});

  const ResultUse &Use = Text.Result;
  if (Use.Text != S.Text.Range)
    return Form;
  Form.Name = Use.Name ? Facts.Prog.text(Use.Name) : "";
  if (Use.K == ResultUse::Dropped)
    Form.K = StatusUse::Bare;
  else if (Use.K == ResultUse::Assigned)
    Form.K = StatusUse::Assigned;
  else if (Use.K == ResultUse::Tested)
    Form.K = StatusUse::Tested;
  if (SuccessPath Path(Facts, Call, SuccessPath::AreEffects);
      Use.K != ResultUse::Passed || !Path.isSilent(S) || !Path.runsOwn())
    return Form;

  const bool Reports = Facts.mayRun(
      S, [&](const Op &O) { return O.as<Event>() && !Call.contains(O.Loc); });
  const bool NamesLocals =
      any_of(Facts.Index.readsIn(S.Text.Range), [&](const auto &Read) {
        const Variable &V = Facts.Prog.Variables[Read.second];
        return V.Owner == At.In && !V.Name.empty() &&
               !S.Text.Range.contains(V.Loc) && !Call.contains(Read.first);
      });
  Form.K = StatusUse::Checked;
  Form.IsReplaceable = isOpenMacro(Facts.Prog, Form.Name);
  // A message that is passed along would be about the wrong call.
  Form.IsReusable =
      Reports && !mayLeave(S) && !NamesLocals && !Form.Suffix.contains('"');
  return Form;
}

const std::vector<StatusUse> &CheckFinder::checksIn(FunctionId F) {
  const auto [Entry, IsNew] = Within.try_emplace(F);
  for (const Site &At : IsNew ? Facts.Index.allocationsOf(F) : ArrayRef<Site>())
    if (const auto *Allocated = At.Operation->as<Allocate>();
        Allocated->Kind != Memory::Host)
      if (const StatusUse Form = formOf(Facts, At, Allocated->Text);
          Form.IsReusable && !Form.IsReplaceable)
        Entry->second.push_back(Form);
  return Entry->second;
}

std::optional<StatusUse> CheckFinder::checkFor(FunctionId F) {
  if (!checksIn(F).empty())
    return checksIn(F).back();
  const auto [Entry, IsNew] = Chosen.try_emplace(F);
  if (!IsNew)
    return Entry->second;
  const Span User = Facts.Prog.Functions[F].Text;
  for (const FunctionId Other : Facts.Index.functionsIn(User.File))
    if (Facts.Prog.Functions[Other].Text.Begin <= User.Begin &&
        !checksIn(Other).empty())
      return Entry->second = checksIn(Other).front();
  return std::nullopt;
}

} // namespace memshift
