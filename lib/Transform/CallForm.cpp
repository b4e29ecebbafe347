//===- CallForm.cpp - How a call's status is handled ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/CallForm.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift {

/// How deep to look into the functions that a check calls.
static constexpr unsigned MaxCheckDepth = 4;

/// Whether S, on the path on which it takes no branch, has no effect but those
/// of the code in Own. Declared holds the variables that it may set.
static bool isSilent(const Analysis &Facts, const Stmt &S, Span Own,
                     SparseBitVector<> &Declared, unsigned Depth = 0) {
  for (const Op &O : S.Ops) {
    const auto *Assigned = O.as<Assign>();
    const auto *Touched = O.as<Access>();
    if (Assigned && Assigned->IsDeclaration)
      Declared.set(Assigned->Target->Id);
    if (Own.contains(O.Loc) || O.IsConditional || O.is(Event::WaitForDevice) ||
        O.as<Compare>() || (Touched && !writes(Touched->How)) ||
        (Assigned && Assigned->Target->K == Expr::Address &&
         Declared.test(Assigned->Target->Id)))
      continue;
    const ArrayRef<FunctionId> Callees = Facts.Pointers.callees(O);
    if (!O.as<Call>() || Callees.size() != 1 || Depth == MaxCheckDepth ||
        !isSilent(Facts, Facts.Prog.Functions[Callees.front()].Body, Own,
                  Declared, Depth + 1))
      return false;
  }
  if (S.K == Stmt::If || S.K == Stmt::Switch)
    return true;
  for (const Stmt &Child : S.Children) {
    if (!isSilent(Facts, Child, Own, Declared, Depth))
      return false;
    if (mayLeave(Child))
      break;
  }
  return true;
}

bool showsArgument(const Analysis &Facts, Span MacroCall) {
  // What the macro itself does is placed at its name.
  const Span Arguments{MacroCall.File, MacroCall.Begin + 1, MacroCall.End};
  return any_of(Facts.Index.functionsIn(MacroCall.File), [&](FunctionId F) {
    const Stmt *S = Facts.Prog.Functions[F].Text.contains(MacroCall.begin())
                        ? Facts.Index.statementAt(F, MacroCall.begin())
                        : nullptr;
    SparseBitVector<> Declared;
    return S && !isSilent(Facts, *S, Arguments, Declared) &&
           Facts.mayRun(*S, [&](const Op &O) {
             return O.is(Event::Other) && !Arguments.contains(O.Loc);
           });
  });
}

CallForm formOf(const Analysis &Facts, const Site &At, const CallText &Text) {
  static const Regex Discards(R"(^(\( *void *\) *)?$)");
  static const Regex Ends("^[[:space:]]*;$");
  static const Regex Opens(
      R"(^[A-Za-z_:][A-Za-z0-9_:]*[[:space:]]*\([[:space:]]*$)");
  static const Regex Closes(R"(^[[:space:]]*(,[^;]*)?\)[[:space:]]*;?$)");
  static const Regex Assigns("^((cuda|hip)Error(_t)? +|auto "
                             "+)?([A-Za-z_][A-Za-z0-9_]*) *=[[:space:]]*$");
  static const Regex Tests(
      R"(^[[:space:]]*!=[[:space:]]*(cuda|hip)Success[[:space:]]*\))");

  const Span Call = Text.Whole.Range;
  CallForm Form{.Statement = Facts.Index.statementAt(At.In, Call.begin())};
  if (!Form.Statement || Text.Whole.In == Spelling::MacroBody)
    return {};
  const Stmt &S = *Form.Statement;
  Form.Prefix = Facts.Prog.text({Call.File, S.Text.Range.Begin, Call.Begin});
  Form.Suffix = Facts.Prog.text({Call.File, Call.End, S.Text.Range.End});

  const bool IsKeyword = !S.IsMacro && S.K != Stmt::Simple;
  SmallVector<StringRef, 5> Parts;
  if (Discards.match(Form.Prefix) && Ends.match(Form.Suffix)) {
    Form.K = CallForm::Bare;
  } else if (Assigns.match(Form.Prefix, &Parts) && Ends.match(Form.Suffix)) {
    Form.K = CallForm::Assigned;
    Form.Status = Parts.back();
  } else if (IsKeyword && S.K == Stmt::If && Opens.match(Form.Prefix) &&
             Tests.match(Form.Suffix)) {
    Form.K = CallForm::Tested;
  } else if (!IsKeyword && Opens.match(Form.Prefix) &&
             Closes.match(Form.Suffix)) {
    SparseBitVector<> Declared;
    if (isSilent(Facts, S, Call, Declared)) {
      const bool Reports = Facts.mayRun(S, [&](const Op &O) {
        return O.as<Event>() && !Call.contains(O.Loc);
      });
      Form.K = CallForm::Checked;
      const bool NamesLocals =
          any_of(Facts.Index.readsIn(S.Text.Range), [&](const auto &Read) {
            const Variable &V = Facts.Prog.Variables[Read.second];
            return V.Owner == At.In && !V.Name.empty() &&
                   !S.Text.Range.contains(V.Loc) && !Call.contains(Read.first);
          });
      // A message that is passed along would be about the wrong call.
      Form.IsReusable =
          Reports && !mayLeave(S) && !NamesLocals && !Form.Suffix.contains('"');
    }
  }
  return Form;
}

const std::vector<CallForm> &CheckFinder::checksIn(FunctionId F) {
  const auto [Entry, IsNew] = Within.try_emplace(F);
  for (const Site &At : IsNew ? Facts.Index.allocationsOf(F) : ArrayRef<Site>())
    if (const auto *Allocated = At.Operation->as<Allocate>();
        Allocated->Kind != Memory::Host)
      if (const CallForm Form = formOf(Facts, At, Allocated->Text);
          Form.IsReusable)
        Entry->second.push_back(Form);
  return Entry->second;
}

std::optional<CallForm> CheckFinder::checkFor(FunctionId F) {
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
