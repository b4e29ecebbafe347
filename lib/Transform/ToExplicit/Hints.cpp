//===- Hints.cpp - Removes prefetches and advice --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Hints.h"
#include "Api/Api.h"
#include "Transform/CallForm.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

/// Whether S would do nothing once the statements in Gone are removed.
static bool becomesEmpty(const Stmt &S,
                         const std::map<const Stmt *, BufferSet> &Gone) {
  if (Gone.contains(&S))
    return true;
  if (S.K == Stmt::Loop)
    return S.Counter && !S.IsMacro && !S.IsParallel &&
           S.Children[Stmt::Init].Ops.size() == 1 &&
           S.Children[Stmt::Init].Ops.front().as<Assign>()->IsDeclaration &&
           becomesEmpty(S.Children[Stmt::Body], Gone);
  const bool IsPure = all_of(S.Ops, [](const Op &O) {
    const auto *Touched = O.as<Access>();
    return O.as<Compare>() || (Touched && Touched->How == Mode::Read &&
                               Touched->Order == Access::Plain);
  });
  return (S.K == Stmt::If || S.K == Stmt::Block) && IsPure && !S.IsMacro &&
         !S.Children.empty() && all_of(S.Children, [&](const Stmt &Child) {
           return becomesEmpty(Child, Gone);
         });
}

/// Whether the text around Call makes it a statement.
static bool looksDiscarded(const Program &Prog, Span Call) {
  const StringRef File = Prog.Files[Call.File].Text;
  const StringRef Before = File.take_front(Call.Begin).rtrim(" \t\r\n\\");
  return File.drop_front(Call.End).ltrim().starts_with(";") &&
         (StringRef("{};)").contains(Before.back()) ||
          Before.ends_with("else"));
}

Refusals removeHints(Analysis &Facts, const BufferSet &Buffers,
                     EditSet &Edits) {
  const Program &Prog = Facts.Prog;
  Refusals Failed;
  std::map<const Stmt *, BufferSet> Gone;
  std::vector<Site> Statements;
  Facts.forEach<Hint>([&](const Site &At, const Hint &H) {
    const BufferSet For = Facts.Pointers.buffers(H.Pointer) & Buffers;
    if (For.empty())
      return;
    if (!H.Text.Whole || !H.Text.IsPure)
      return refuse(Failed, For, "cannot-edit",
                    {Facts.Pointers.locate(At),
                     "has a prefetch or advice that cannot be removed"});
    const CallForm Form = formOf(Facts, At, H.Text);
    const bool OnlyHandlesFailure = Form.K == CallForm::Tested &&
                                    Form.Statement->Children.size() == 1 &&
                                    !mayEnter(*Form.Statement);
    if (Form.isWholeStatement() || OnlyHandlesFailure) {
      Gone[Form.Statement] |= For;
      Statements.push_back({At.In, Form.Statement});
      return;
    }
    const Span Call = H.Text.Whole.Range;
    // To compare a constant with itself draws a warning.
    const StringRef Next =
        StringRef(Prog.Files[Call.File].Text).substr(Call.End).ltrim();
    const bool IsCompared = Next.starts_with("==") || Next.starts_with("!=");
    const std::string Success =
        IsCompared ? '(' + api::spell(H.Text.From, "Error_t") + ")0"
                   : api::spell(H.Text.From, "Success");
    Edits.replace(Call, looksDiscarded(Prog, Call) ? "(void)0" : Success, For);
    Edits.noteDropped(Call, For);
  });

  // An `if` or a loop that held only hints goes with them.
  for (const Site &At : Statements) {
    const auto Path = pathTo(*At.Statement, Prog.Functions[At.In].Body);
    const Stmt *Outermost = *find_if(Path, [&](const Stmt *S) {
      const bool HidesCode =
          any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
            return S->Text.Range.contains(Branch.Loc);
          });
      return S == At.Statement ||
             (S->K != Stmt::Block && S->Text && !HidesCode &&
              !Prog.text(S->Text.Range).contains("//") &&
              !Prog.text(S->Text.Range).contains("/*") &&
              !Prog.Functions[At.In].SharesText && becomesEmpty(*S, Gone));
    });
    Edits.remove(Outermost->Text.Range, Outermost->IsBare,
                 Gone.at(At.Statement));
  }
  return Failed;
}

void removeUnusedVariables(const Analysis &Facts, EditSet &Edits) {
  std::vector<bool> IsDone(Facts.Prog.Variables.size());
  for (bool Again = true; std::exchange(Again, false);)
    for (const auto [Id, V] : enumerate(Facts.Prog.Variables)) {
      if (IsDone[Id] || V.Reads.empty() || V.IsExternal ||
          Edits.droppedFor(V.Loc) || !all_of(V.Reads, [&](Location Read) {
            return Edits.droppedFor(Read);
          }))
        continue;
      IsDone[Id] = Again = true;
      const Owners For = *Edits.droppedFor(V.Reads.front());
      const bool IsNamedElsewhere = any_of(Facts.Prog.InactiveBranches,
                                           [&](const InactiveBranch &Branch) {
                                             return Branch.mentions(V.Name);
                                           });
      const Function *In =
          V.Owner == NoId ? nullptr : &Facts.Prog.Functions[V.Owner];
      if (V.IsDeclaredAlone && !V.IsReassigned && !IsNamedElsewhere && In &&
          !In->SharesText)
        Edits.remove(V.Declaration, /*IsBare=*/false, For);
      else if (In && V.Declaration)
        Edits.declareAfter(V.Declaration, "", "(void)" + V.Name, For);
      else if (In && V.Kind == Variable::Parameter)
        for (const Stmt &Body : In->Body.Children)
          if (Body.K == Stmt::Block && !Body.Children.empty() &&
              Body.Children.front().Text)
            Edits.insertBefore(Body.Children.front(), "(void)" + V.Name + ';',
                               For);
    }
}

} // namespace memshift::to_explicit
