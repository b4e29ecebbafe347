//===- StatusUse.cpp - How a call's status is handled ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/StatusUse.h"
#include "Frontend/Parse/Outline.h"
#include "llvm/ADT/STLExtras.h"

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

namespace {

/// Follows a check along the path that it takes when its call succeeds.
class SuccessPath {
public:
  /// Own is the code that is checked. Its effects do not count.
  SuccessPath(const Analysis &Facts, Span Own) : Facts(Facts), Own(Own) {}

  bool isSilent(const Stmt &S) { return visit(S, 0) == FallsThrough; }

private:
  enum Outcome : uint8_t { HasEffect, FallsThrough, Breaks, Returns };

  bool isStatus(const Expr *Value, bool FollowsCall) const;
  bool isSilent(const Op &O, bool FollowsCall, unsigned Depth);
  bool mayTestStatus(const Stmt &If, bool FollowsCall) const;
  Outcome visitIf(const Stmt &S, bool FollowsCall, unsigned Depth);
  Outcome visit(const Stmt &S, unsigned Depth);

  const Analysis &Facts;
  const Span Own;
  /// The check's own variables, and those that hold a status.
  SparseBitVector<> Declared;
  SparseBitVector<> Statuses;
};

} // namespace

/// The model does not follow what a call returns. So a result that FollowsCall
/// in one statement is its status, if it has the runtime's type for one (then
/// it has a Text) or comes from the checked code. `call == cudaSuccess` is not.
bool SuccessPath::isStatus(const Expr *Value, bool FollowsCall) const {
  if (Value->K == Expr::Unknown || Value->K == Expr::Status)
    return FollowsCall &&
           (!Value->Text.empty() || Own.contains(Value->Where.Range.begin()));
  while (Value->K == Expr::Load ||
         (Value->K == Expr::Opaque && Value->Operands.size() == 1))
    Value = Value->base();
  return Value->K == Expr::Address && Statuses.test(Value->Id);
}

bool SuccessPath::isSilent(const Op &O, bool FollowsCall, unsigned Depth) {
  if (const auto *Assigned = O.as<Assign>();
      Assigned && Assigned->Target->K == Expr::Address) {
    const VariableId Var = Assigned->Target->Id;
    if (Assigned->IsDeclaration)
      Declared.set(Var);
    if (Assigned->Value && isStatus(Assigned->Value, FollowsCall))
      Statuses.set(Var);
    else
      Statuses.reset(Var);
    if (Declared.test(Var))
      return true;
  }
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
    if (isStatus(Argument, std::exchange(FollowsCall, false)))
      Statuses.set(Parameter);
  return visit(Callee.Body, Depth + 1) != HasEffect;
}

/// Once the status is in a variable, a test that names neither that nor a
/// variable of the check's own is about something else, as `if (cancelled)
/// throw Stop();` is.
bool SuccessPath::mayTestStatus(const Stmt &If, bool FollowsCall) const {
  auto NamesOwn = [&](const Expr *Value) {
    return anyPart(Value, [&](const Expr *Part) {
      return Part->K == Expr::Address &&
             (Statuses.test(Part->Id) || Declared.test(Part->Id));
    });
  };
  return FollowsCall || Statuses.empty() || NamesOwn(If.Condition) ||
         any_of(If.Ops, [&](const Op &O) {
           return O.call() && any_of(O.call()->Arguments, NamesOwn);
         });
}

SuccessPath::Outcome SuccessPath::visitIf(const Stmt &S, bool FollowsCall,
                                          unsigned Depth) {
  if (const std::optional<bool> Holds =
          outcomeIfZero(S.Condition, [&](const Expr *Value) {
            return isStatus(Value, FollowsCall);
          })) {
    const size_t Taken = *Holds ? 0 : 1;
    return Taken < S.Children.size() ? visit(S.Children[Taken], Depth)
                                     : FallsThrough;
  }
  // An arm that ends the program is about a failure, however that is tested.
  const bool AreSilent = all_of(S.Children, [&](const Stmt &Arm) {
    return (neverFinishes(Arm) && mayTestStatus(S, FollowsCall)) ||
           visit(Arm, Depth) == FallsThrough;
  });
  return AreSilent ? FallsThrough : HasEffect;
}

SuccessPath::Outcome SuccessPath::visit(const Stmt &S, unsigned Depth) {
  // As in `assert`, what leads up to an exit runs only on failure.
  const bool Asserts = any_of(
      S.Ops, [](const Op &O) { return O.IsConditional && O.is(Event::Exit); });
  bool FollowsCall = false;
  for (const Op &O : S.Ops) {
    if (!(Asserts && O.IsConditional) && !isSilent(O, FollowsCall, Depth))
      return HasEffect;
    FollowsCall |= Own.contains(O.Loc) || O.is(Event::WaitForDevice);
  }
  if (S.K == Stmt::If)
    return visitIf(S, FollowsCall, Depth);
  if (S.K == Stmt::Return)
    return Returns;
  if (S.K == Stmt::Break || S.K == Stmt::Continue)
    return Breaks;
  if (S.K == Stmt::Goto)
    return HasEffect;
  if (S.K == Stmt::Switch) {
    // Which case is taken is not known.
    const bool AreSilent =
        all_of(S.Children[0].Children, [&](const Stmt &Part) {
          const Outcome End = neverFinishes(Part) ? Breaks : visit(Part, Depth);
          return End == FallsThrough || End == Breaks;
        });
    return AreSilent && S.Children[0].K == Stmt::Block ? FallsThrough
                                                       : HasEffect;
  }
  // A handler runs only after a failure.
  for (const Stmt &Child :
       ArrayRef(S.Children).take_front(S.K == Stmt::Try ? 1 : SIZE_MAX))
    if (const Outcome Result = visit(Child, Depth); Result != FallsThrough)
      return Result == Breaks && S.K == Stmt::Loop ? FallsThrough : Result;
  return FallsThrough;
}

bool showsArgument(const Analysis &Facts, Span MacroCall) {
  // What the macro itself does is placed at its name.
  const Span Arguments{MacroCall.File, MacroCall.Begin + 1, MacroCall.End};
  return any_of(Facts.Index.functionsAt(MacroCall.begin()), [&](FunctionId F) {
    const Stmt *S = Facts.Index.statementAt(F, MacroCall.begin());
    return S && !SuccessPath(Facts, Arguments).isSilent(*S) &&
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
  if (Use.K != ResultUse::Passed || !SuccessPath(Facts, Call).isSilent(S))
    return Form;

  const bool Reports = Facts.mayRun(
      S, [&](const Op &O) { return O.as<Event>() && !Call.contains(O.Loc); });
  const bool NamesOwns =
      any_of(Facts.Index.readsIn(S.Text.Range), [&](const auto &Read) {
        const Variable &V = Facts.Prog.Variables[Read.second];
        return V.Owner == At.In && !V.Name.empty() &&
               !S.Text.Range.contains(V.Loc) && !Call.contains(Read.first);
      });
  Form.K = StatusUse::Checked;
  Form.IsReplaceable = isOpenMacro(Facts.Prog, Form.Name);
  // A message that is passed along would be about the wrong call.
  Form.IsReusable =
      Reports && !mayLeave(S) && !NamesOwns && !Form.Suffix.contains('"');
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
