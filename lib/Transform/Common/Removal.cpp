//===- Removal.cpp - Calls and variables that go --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/Removal.h"
#include "Api/Api.h"
#include "Edit/Layout.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/Configurations/OtherCode.h"
#include <functional>

using namespace llvm;

namespace memshift {

static bool hasNoEffect(const Op &O) {
  const auto *Touched = O.as<Access>();
  return O.as<Compare>() || O.is(Event::QueryConcurrentAccess) ||
         (Touched && Touched->How == Mode::Read &&
          Touched->Order == Access::Plain);
}

bool CallRemover::becomesEmpty(const Stmt &S) const {
  if (Gone.contains(&S))
    return true;
  if (S.K == Stmt::Loop)
    return S.Counter && !S.IsMacro && !S.IsParallel &&
           S.Children[Stmt::Init].Ops.size() == 1 &&
           S.Children[Stmt::Init].Ops.front().as<Assign>()->IsDeclaration &&
           all_of(S.Children[Stmt::Test].Ops, hasNoEffect) &&
           count_if(S.Children[Stmt::Step].Ops, std::not_fn(hasNoEffect)) ==
               1 &&
           becomesEmpty(S.Children[Stmt::Body]);
  const bool IsPure = all_of(S.Ops, hasNoEffect);
  return (S.K == Stmt::If || S.K == Stmt::Block) && IsPure && !S.IsMacro &&
         !S.Children.empty() && all_of(S.Children, [&](const Stmt &Child) {
           return becomesEmpty(Child);
         });
}

const Stmt *testAfter(const Analysis &Facts, const Site &At,
                      const CallText &Text) {
  const StatusUse Form = formOf(Facts, At, Text);
  const Stmt *Block = Form.K == StatusUse::Assigned
                          ? Facts.Values.parentOf(*Form.Statement)
                          : nullptr;
  if (!Block || Block->K != Stmt::Block ||
      Form.Statement == &Block->Children.back() ||
      Text.Result.Name.begin() != Text.Result.Text.begin())
    return nullptr;
  const Stmt &Next = Form.Statement[1];
  if (Next.K != Stmt::If || !Next.Text || Next.IsMacro ||
      Next.Children.size() != 1 || mayEnter(Next) ||
      !all_of(Next.Ops, hasNoEffect) || Next.Condition->K != Expr::NotEqual)
    return nullptr;
  const Expr *Left = Next.Condition->Operands[0];
  const Expr *Right = Next.Condition->Operands[1];
  return Left->K == Expr::Load &&
                 keyOf(Left->base()) == keyOf(Text.Result.Target) &&
                 Right->K == Expr::Named && Right->Value == 0
             ? &Next
             : nullptr;
}

static const Assign *lastAssignment(const Stmt &S) {
  return S.Ops.empty() || S.Ops.back().IsConditional
             ? nullptr
             : S.Ops.back().as<Assign>();
}

/// Whether nothing but Test can see what the statement Set stores: every other
/// read of the variable comes straight after an assignment of its own, and
/// nothing points to it.
static bool isReadOnlyBy(const Analysis &Facts, FunctionId In, const Stmt &Set,
                         const Stmt &Test) {
  const Assign *Stored = lastAssignment(Set);
  if (!Stored || Stored->Target->K != Expr::Address)
    return false;
  const VariableId Var = Stored->Target->Id;
  auto Assigns = [&](const Stmt &S) {
    const Assign *Other = lastAssignment(S);
    return Other && Other->Value && Other->Target->K == Expr::Address &&
           Other->Target->Id == Var;
  };
  auto SeesAnother = [&](Location Read) {
    for (const Stmt *S = Facts.Index.statementAt(In, Read);
         S && !S->Text.Range.contains(Set.Text.Range.begin()) && !mayEnter(*S);
         S = Facts.Values.parentOf(*S))
      if (const Stmt *Block = Facts.Values.parentOf(*S);
          Block && Block->K == Stmt::Block && S != Block->Children.data() &&
          Assigns(S[-1]))
        return true;
    return false;
  };
  // `rc += 2` and `rc |= call` are not among the variable's Reads. The value of
  // the second is unknown, and unlike a call's result has no text.
  bool IsUpdated = false;
  forEachOp(Facts.Prog.Functions[In].Body, [&](const Op &O) {
    const auto *Other = O.as<Assign>();
    IsUpdated |= Other && Other->Value && !Other->IsDeclaration &&
                 keyOf(Other->Target) == keyOf(Stored->Target) &&
                 anyPart(Other->Value, [&](const Expr *Part) {
                   return Part->loadedVariable() == Var ||
                          (Part->K == Expr::Unknown && !Part->Where &&
                           Part->Text.empty());
                 });
  });
  const Variable &V = Facts.Prog.Variables[Var];
  return V.isAutomatic() && !IsUpdated && Facts.Pointers.holders(Var).empty() &&
         all_of(V.Reads,
                [&](Location Read) {
                  return Test.Text.Range.contains(Read) || SeesAnother(Read);
                }) &&
         !isNamedByOtherBuild(Facts.Prog, V);
}

void CallRemover::remove(FunctionId In, const Stmt &S, const BufferSet &For) {
  auto &[Owner, Buffers] = Gone[&S];
  Owner = In;
  Buffers |= For;
}

bool CallRemover::remove(const Site &At, const CallText &Text,
                         const BufferSet &For) {
  if (!Text.Whole || !Text.IsPure)
    return false;
  const StatusUse Form = formOf(Facts, At, Text);
  const Stmt *Test = testAfter(Facts, At, Text);
  const bool OnlyHandlesFailure = Form.K == StatusUse::Tested &&
                                  Form.Statement->Children.size() == 1 &&
                                  !mayEnter(*Form.Statement);
  // Later code may rely on a check's own wait.
  const bool Waits = Form.K == StatusUse::Checked &&
                     Facts.mayRun(*Form.Statement, [](const Op &O) {
                       return O.is(Event::WaitForDevice);
                     });
  if (Test)
    remove(At.In, *Test, For);
  if ((Form.isWholeStatement() && !Waits) || OnlyHandlesFailure ||
      (Test && isReadOnlyBy(Facts, At.In, *Form.Statement, *Test))) {
    remove(At.In, *Form.Statement, For);
    return true;
  }
  const Span Call = Text.Whole.Range;
  const ResultUse &Use = Text.Result;
  if (Use.K == ResultUse::Chained || Use.K == ResultUse::Sequenced)
    Edits.replace(Use.Text, "", For);
  else if (Use.K == ResultUse::Dropped)
    Edits.replace(Call, "(void)0", For);
  // To compare a constant with itself draws a warning.
  else if (Use.K == ResultUse::Compared || Use.K == ResultUse::Tested)
    Edits.replace(Call, '(' + api::spell(Text.From, "Error_t") + ")0", For);
  else
    Edits.replace(Call, api::spell(Text.From, "Success"), For);
  Edits.noteDropped(Call, For);
  return true;
}

/// A comment is taken to be about the lines from it to the next blank one.
void CallRemover::removeWithComments(std::map<Span, BufferSet> Statements) {
  const Program &Prog = Facts.Prog;
  while (!Statements.empty()) {
    Span Run = Statements.begin()->first;
    BufferSet For = Statements.begin()->second;
    const Layout Text(Prog.Files[Run.File].Text);
    auto Between = [&](size_t Begin, size_t End) {
      return Prog.text({Run.File, unsigned(Begin), unsigned(End)});
    };
    Statements.erase(Statements.begin());
    if (!Text.startsLine(Run.Begin) || !Text.endsLine(Run.End) ||
        Between(Run.End, Text.lineEnd(Run.End)).count("/*") !=
            Between(Run.End, Text.lineEnd(Run.End)).count("*/")) {
      Edits.remove(Run, /*IsBare=*/false, For);
      continue;
    }
    for (auto Next = Statements.begin();
         Next != Statements.end() && Next->first.File == Run.File &&
         Text.endsLine(Next->first.End) && Text.startsLine(Next->first.Begin) &&
         Between(Text.nextLine(Run.End), Next->first.Begin).trim().empty();
         Next = Statements.erase(Next)) {
      Run.End = Next->first.End;
      For |= Next->second;
    }
    Edits.noteDropped(Run, For);
    size_t Begin = Text.lineStart(Run.Begin);
    size_t End = Text.nextLine(Run.End);
    const StringRef Following = Between(End, Text.lineEnd(End)).trim();
    if (Following.empty() || Following.starts_with("}") ||
        Following.starts_with("//") || Following.starts_with("/*"))
      Begin = Text.aboveComments(Begin);
    if (Following.empty() && Begin > 0 &&
        Between(Text.lineStart(Begin - 1), Begin).trim().empty())
      End = Text.nextLine(End);
    Edits.replace({Run.File, unsigned(Begin), unsigned(End)}, "", For);
  }
}

void CallRemover::finish(bool DropsComments) {
  const Program &Prog = Facts.Prog;
  std::map<Span, BufferSet> Lines;
  for (const auto &[Statement, Entry] : Gone) {
    const auto &[In, For] = Entry;
    const Stmt *Outermost = *find_if(
        pathTo(*Statement, Prog.Functions[In].Body), [&](const Stmt *S) {
          const bool HidesCode =
              any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
                return S->Text.Range.contains(Branch.Loc);
              });
          const bool HasComments =
              S->Text && (Prog.text(S->Text.Range).contains("//") ||
                          Prog.text(S->Text.Range).contains("/*"));
          return Gone.contains(S) ||
                 (S->K != Stmt::Block && S->Text && !HidesCode &&
                  (DropsComments || !HasComments) &&
                  !Prog.Functions[In].SharesText && becomesEmpty(*S));
        });
    // A label must have a statement after it.
    const Stmt *Block = Facts.Values.parentOf(*Outermost);
    const bool FollowsLabel =
        Block && Outermost != Block->Children.data() &&
        Outermost[-1].Ops.empty() &&
        is_contained({Stmt::Label, Stmt::Case, Stmt::Default},
                     Outermost[-1].K) &&
        std::all_of(Outermost + 1,
                    Block->Children.data() + Block->Children.size(),
                    [&](const Stmt &Later) {
                      return becomesEmpty(Later) || !Later.Text;
                    });
    if (FollowsLabel) {
      Edits.replace(Outermost->Text.Range, ";", For);
      Edits.noteDropped(Outermost->Text.Range, For);
    } else if (DropsComments && !Outermost->IsBare)
      Lines[Outermost->Text.Range] |= For;
    else
      Edits.remove(Outermost->Text.Range, Outermost->IsBare, For);
  }
  removeWithComments(std::move(Lines));
}

void removeDeclarations(const Program &Prog,
                        const std::map<VariableId, BufferSet> &Variables,
                        EditSet &Edits) {
  std::map<Span, std::map<unsigned, BufferSet>> ByStatement;
  for (const auto &[Id, For] : Variables)
    ByStatement[Prog.Variables[Id].Declaration]
               [Prog.Variables[Id].Loc.Offset] |= For;
  for (const auto &[Statement, Names] : ByStatement) {
    const StringRef File = Prog.Files[Statement.File].Text;
    const std::vector<std::pair<size_t, size_t>> Pieces =
        Layout(File).listItems(Statement.Begin, Statement.End - 1);
    BufferSet For;
    for (const BufferSet &Some : make_second_range(Names))
      For |= Some;
    if (Names.size() == Pieces.size()) {
      Edits.remove(Statement, /*IsBare=*/false, For);
      continue;
    }
    bool IsLeading = true;
    for (const auto [Index, Piece] : enumerate(Pieces)) {
      const auto Name = Names.lower_bound(Piece.first);
      if (Name == Names.end() || Name->first >= Piece.second) {
        IsLeading = false;
        continue;
      }
      // The first has the type before it, which stays.
      size_t Begin = Index == 0  ? std::min<size_t>(File.find('*', Piece.first),
                                                    Name->first)
                     : IsLeading ? Piece.first
                                 : Pieces[Index - 1].second;
      const Span Gone{
          Statement.File, unsigned(Begin),
          unsigned(IsLeading ? Pieces[Index + 1].first : Piece.second)};
      Edits.replace(
          Gone,
          Index == 0 && File[Begin - 1] != ' ' && File[Begin - 1] != '\t' ? " "
                                                                          : "",
          For);
      Edits.noteDropped(Gone, For);
    }
  }
}

/// The first statement of that body, since no other can join a loop's head.
static const Stmt *bodyOfLoopThatDeclares(const Function &In, VariableId Var) {
  const Stmt *Found = nullptr;
  forEachStmt(In.Body, [&](const Stmt &S) {
    if (S.K == Stmt::Loop &&
        any_of(S.Children[Stmt::Init].Ops, [&](const Op &O) {
          const auto *Stored = O.as<Assign>();
          return Stored && Stored->IsDeclaration && Stored->Target->Id == Var;
        }))
      Found = &S.Children[Stmt::Body];
  });
  if (Found && Found->K == Stmt::Block && !Found->Children.empty())
    Found = &Found->Children.front();
  return Found && Found->Text ? Found : nullptr;
}

void removeUnusedVariables(const Analysis &Facts, EditSet &Edits,
                           const std::set<VariableId> &Spared) {
  // Each instantiation of a template has a variable of its own at one place.
  std::set<Location> SparedPlaces;
  for (const VariableId Id : Spared)
    if (Id != NoId)
      SparedPlaces.insert(Facts.Prog.Variables[Id].Loc);
  std::vector<bool> IsDone(Facts.Prog.Variables.size());
  for (bool Again = true; std::exchange(Again, false);)
    for (const auto [Id, V] : enumerate(Facts.Prog.Variables)) {
      if (IsDone[Id] || V.Reads.empty() || SparedPlaces.contains(V.Loc) ||
          V.Kind == Variable::Member || V.IsExternal ||
          Edits.droppedFor(V.Loc) || !all_of(V.Reads, [&](Location Read) {
            return Edits.droppedFor(Read);
          }))
        continue;
      IsDone[Id] = Again = true;
      const Owners For = *Edits.droppedFor(V.Reads.front());
      const Function *In =
          V.Owner == NoId ? nullptr : &Facts.Prog.Functions[V.Owner];
      if (const Stmt *Body = In ? bodyOfLoopThatDeclares(*In, Id) : nullptr)
        Edits.insertBefore(*Body, "(void)" + V.Name + ';', For);
      else if (V.IsDeclaredAlone && !V.IsReassigned && In && !In->SharesText &&
               !isNamedByOtherBuild(Facts.Prog, V))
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

} // namespace memshift
