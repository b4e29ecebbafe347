//===- GenKill.cpp - Interprocedural gen/kill dataflow --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/GenKill.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ProgramStack.h"
#include "llvm/Support/SaveAndRestore.h"
#include <array>
#include <map>
#include <optional>

using namespace llvm;

namespace memshift::check {

FactSet factsOf(const ObjectSet &Objects,
                std::initializer_list<unsigned> Kinds) {
  FactSet Facts;
  for (const VariableId Object : Objects)
    for (const unsigned Kind : Kinds)
      Facts.set((Object * FactsPerObject) + Kind);
  return Facts;
}

namespace {

/// The facts at a place are those on entry, less Killed, with Generated.
struct State {
  /// On some path.
  FactSet Generated;
  /// On every path.
  FactSet Killed;

  void kill(const FactSet &Facts) {
    Generated.intersectWithComplement(Facts);
    Killed |= Facts;
  }
  void append(const State &Later) {
    kill(Later.Killed);
    Generated |= Later.Generated;
  }
  bool operator==(const State &) const = default;
};

/// Unset where control does not reach.
using Reached = std::optional<State>;

/// Facts that must not all hold.
struct Requirement {
  FactSet Facts;
  Site At;
  StringRef Reason;
};

/// What is killed somewhere in a region, by the kind of step.
struct Kills {
  FactSet Any;
  FactSet ForLoop;
  FactSet ForBranch;

  void add(const Kills &Other) {
    Any |= Other.Any;
    ForLoop |= Other.ForLoop;
    ForBranch |= Other.ForBranch;
  }
  bool operator==(const Kills &) const = default;
};

struct Summary {
  Reached Returned;
  Reached Thrown;
  Kills Inside;
  /// By their facts, which are those that the function leaves to its caller.
  std::map<std::vector<unsigned>, Requirement> OnEntry;
  /// The round in which it was last worked out.
  unsigned Round = 0;
  bool IsOpen = false;
};

class Solver {
public:
  Solver(const Result &Checked, Contexts &Calls, const Problem &Posed)
      : Checked(Checked), Calls(Calls), Posed(Posed) {}

  std::vector<Violation> run();
  const Summary &summarize(Context &In);
  void report(const Requirement &Broken);

  const Result &Checked;
  Contexts &Calls;
  const Problem &Posed;
  /// All that any step generates.
  FactSet Possible;

private:
  std::map<const Context *, Summary> Summaries;
  unsigned Round = 0;
  unsigned Depth = 0;
  bool MetRecursion = false;
  bool HasChanged = false;
  std::vector<Violation> Found;
};

/// Works out the summary of one context. A back edge is handled as a `goto` is,
/// by another pass over the body, so nested loops do not multiply the passes.
class Walker {
public:
  Walker(Solver &Whole, Context &In)
      : Whole(Whole), Prog(Whole.Calls.Prog), In(In) {}

  Summary run();

private:
  Reached visit(const Stmt &S, Reached Now);
  Reached visitOps(const Stmt &S, Reached Now);
  Reached visitScope(const Stmt &S, Reached Now);
  Reached visitIf(const Stmt &S, const Reached &Now);
  Reached visitLoop(const Stmt &S, Reached Now);
  Reached visitSwitch(const Stmt &S, const Reached &Now);
  Reached visitTry(const Stmt &S, const Reached &Now);
  /// Also gives what S kills and leaves killed, of the kind Which.
  std::pair<Reached, FactSet> visitPart(const Stmt &S, const Reached &Now,
                                        FactSet Kills::*Which);
  void apply(const Site &At, const Step &Next, State &Now, State *Skipping);
  Reached call(const Site &At, const State &Now, bool Checks);
  void require(Requirement Needed, const State &Now);
  void jumpBack(Reached &Target, const Reached &Now);

  Solver &Whole;
  const Program &Prog;
  Context &In;
  Summary Out;
  DenseMap<const Op *, Steps> StepsByOp;
  std::map<const Stmt *, Reached> BackEdges;
  std::map<unsigned, Reached> Labels;
  Reached Broken;
  Reached Continued;
  Reached Switched;
  bool HasDefault = false;
  bool NeedsPass = false;
};

} // namespace

static void join(Reached &Into, const Reached &From) {
  if (Into && From) {
    Into->Generated |= From->Generated;
    Into->Killed &= From->Killed;
  } else if (From) {
    Into = From;
  }
}

void Walker::jumpBack(Reached &Target, const Reached &Now) {
  const Reached Old = Target;
  join(Target, Now);
  NeedsPass |= Target != Old;
}

void Walker::require(Requirement Needed, const State &Now) {
  const FactSet Open = Needed.Facts - Now.Generated;
  if (Open.empty())
    return Whole.report(Needed);
  if (Open.intersects(Now.Killed))
    return;
  std::vector<unsigned> Key;
  for (const unsigned Fact : Open)
    Key.push_back(Fact);
  Needed.Facts = Open;
  Out.OnEntry.try_emplace(std::move(Key), std::move(Needed));
}

/// Skipping is null if the operation may not run.
void Walker::apply(const Site &At, const Step &Next, State &Now,
                   State *Skipping) {
  if (Next.Facts.empty())
    return;
  switch (Next.K) {
  case Step::Forbid:
    return require({Next.Facts, At, Next.Reason}, Now);
  case Step::Gen:
    Whole.Possible |= Next.Facts;
    Now.Generated |= Next.Facts;
    if (Skipping)
      Skipping->Generated |= Next.Facts;
    return;
  case Step::KillForStatement:
    return Now.kill(Next.Facts);
  case Step::KillForBranch:
    Out.Inside.ForBranch |= Next.Facts;
    [[fallthrough]];
  case Step::KillForLoop:
    Out.Inside.ForLoop |= Next.Facts;
    [[fallthrough]];
  case Step::Kill:
    Out.Inside.Any |= Next.Facts;
    Now.kill(Next.Facts);
    if (Skipping)
      Skipping->kill(Next.Facts);
  }
}

Reached Walker::call(const Site &At, const State &Now, bool Checks) {
  const Op &O = *At.Operation;
  Reached After;
  bool IsSeen = false;
  for (const FunctionId F : Whole.Calls.Pointers.callees(O)) {
    if (Prog.Functions[F].Unit.IsDevicePass)
      continue;
    IsSeen = true;
    const Summary &Called = Whole.summarize(Whole.Calls.callee(In, O, F));
    for (const auto &[Part, Into] : {std::pair(&Called.Returned, &After),
                                     std::pair(&Called.Thrown, &Out.Thrown)})
      if (*Part && (Checks || Into == &After)) {
        State Next = Now;
        Next.append(**Part);
        join(*Into, Next);
      }
    if (!Checks)
      continue;
    Out.Inside.add(Called.Inside);
    for (Requirement Needed : make_second_range(Called.OnEntry)) {
      if (!Needed.At.Operation->Loc)
        Needed.At = At;
      require(std::move(Needed), Now);
    }
  }
  if (IsSeen)
    return After;
  if (Checks)
    join(Out.Thrown, Now);
  return Now;
}

/// In `c && *hostRead(p)` the access runs only if its need does. So the steps
/// are checked on the path that runs every operation, and that is then joined
/// with the path that runs only those that it must.
Reached Walker::visitOps(const Stmt &S, Reached Now) {
  Reached Skipping = Now;
  for (const Op &O : S.Ops) {
    if (!Now)
      break;
    const Site At{In.F, &S, &O};
    const auto [Entry, IsNew] = StepsByOp.try_emplace(&O);
    if (IsNew)
      Entry->second = Whole.Posed.StepsOf(In, At);
    const bool IsSure = Skipping && !O.IsConditional;
    for (const Step &Next : Entry->second)
      apply(At, Next, *Now, IsSure ? &*Skipping : nullptr);
    if (O.is(Event::Throw))
      join(Out.Thrown, Now);
    if (O.is(Event::Throw) || O.is(Event::Exit)) {
      if (!O.IsConditional)
        return std::nullopt;
    } else if (O.as<Call>()) {
      if (Reached After = call(At, *Now, /*Checks=*/true);
          After || !O.IsConditional)
        Now = std::move(After);
      if (IsSure)
        Skipping = call(At, *Skipping, /*Checks=*/false);
    }
  }
  if (Now)
    join(Now, Skipping);
  return Now;
}

std::pair<Reached, FactSet> Walker::visitPart(const Stmt &S, const Reached &Now,
                                              FactSet Kills::*Which) {
  const FactSet Earlier = std::exchange(Out.Inside.*Which, {});
  Reached End = visit(S, Now);
  FactSet Left = End ? Out.Inside.*Which - End->Generated : FactSet();
  Out.Inside.*Which |= Earlier;
  return {std::move(End), std::move(Left)};
}

/// The destructors that end the block S run on every way out of it.
Reached Walker::visitScope(const Stmt &S, Reached Now) {
  const std::array Exits{&Broken, &Continued, &Out.Returned, &Out.Thrown};
  std::array<Reached, Exits.size()> Earlier;
  for (const auto [Exit, Saved] : zip(Exits, Earlier))
    Saved = std::exchange(*Exit, std::nullopt);
  for (const Stmt &Child : drop_end(S.Children))
    Now = visit(Child, std::move(Now));
  for (const auto [Exit, Saved] : zip(Exits, Earlier))
    join(Saved, visit(S.Children.back(), std::exchange(*Exit, std::nullopt)));
  for (const auto [Exit, Saved] : zip(Exits, Earlier))
    join(*Exit, Saved);
  return visit(S.Children.back(), std::move(Now));
}

Reached Walker::visitIf(const Stmt &S, const Reached &Now) {
  auto [End, Killed] = visitPart(S.Children[0], Now, &Kills::ForBranch);
  if (S.Children.size() > 1) {
    const auto [Other, AlsoKilled] =
        visitPart(S.Children[1], Now, &Kills::ForBranch);
    join(End, Other);
    Killed |= AlsoKilled;
  } else if (!End || !Whole.Checked.Made.editThatWrote(S.Text.Range.begin())) {
    // A test that the rewrite wrote, as in `if (d_a) copy`, fails only where
    // there is no buffer.
    join(End, Now);
  }
  if (End)
    End->kill(Killed);
  return End;
}

Reached Walker::visitLoop(const Stmt &S, Reached Now) {
  const SaveAndRestore Breaks(Broken, Reached());
  const SaveAndRestore Continues(Continued, Reached());
  const bool TestsLast = S.Repeats == Stmt::TestLast || S.Repeats == Stmt::Once;
  Now = visit(S.Children[Stmt::Init], std::move(Now));
  join(Now, BackEdges[&S]);
  Reached Left;
  if (!TestsLast)
    Left = Now = visit(S.Children[Stmt::Test], std::move(Now));
  auto [End, Killed] = visitPart(S.Children[Stmt::Body], Now, &Kills::ForLoop);
  join(End, Continued);
  End = visit(S.Children[Stmt::Step], std::move(End));
  if (TestsLast)
    Left = End = visit(S.Children[Stmt::Test], std::move(End));
  if (S.isLoop())
    jumpBack(BackEdges[&S], End);
  if (S.Repeats == Stmt::Forever)
    Left.reset();
  if (Left)
    Left->kill(Killed);
  join(Left, Broken);
  return Left;
}

Reached Walker::visitSwitch(const Stmt &S, const Reached &Now) {
  const SaveAndRestore Breaks(Broken, Reached());
  const SaveAndRestore Cases(Switched, Now);
  const SaveAndRestore Default(HasDefault, false);
  Reached End = visit(S.Children[0], std::nullopt);
  join(End, Broken);
  if (!HasDefault)
    join(End, Now);
  return End;
}

Reached Walker::visitTry(const Stmt &S, const Reached &Now) {
  const Reached Outer = std::exchange(Out.Thrown, std::nullopt);
  Reached End = visit(S.Children[0], Now);
  // No handler may match, so the exception also goes on.
  const Reached Caught = Out.Thrown;
  for (const Stmt &Handler : drop_begin(S.Children))
    join(End, visit(Handler, Caught));
  join(Out.Thrown, Outer);
  return End;
}

Reached Walker::visit(const Stmt &S, Reached Now) {
  if (!S.Ops.empty())
    Now = visitOps(S, std::move(Now));
  switch (S.K) {
  case Stmt::Simple:
  case Stmt::Block:
  case Stmt::PPConditional:
    if (!S.Children.empty() && S.Children.back().IsCleanup)
      return visitScope(S, std::move(Now));
    for (const Stmt &Child : S.Children)
      Now = visit(Child, std::move(Now));
    return Now;
  case Stmt::If:
    return visitIf(S, Now);
  case Stmt::Loop:
    return visitLoop(S, std::move(Now));
  case Stmt::Switch:
    return visitSwitch(S, Now);
  case Stmt::Try:
    return visitTry(S, Now);
  case Stmt::Default:
    HasDefault = true;
    [[fallthrough]];
  case Stmt::Case:
    join(Now, Switched);
    return Now;
  case Stmt::Label:
    join(Now, Labels[S.LabelId]);
    return Now;
  case Stmt::Goto:
    jumpBack(Labels[S.LabelId], Now);
    break;
  case Stmt::Break:
    join(Broken, Now);
    break;
  case Stmt::Continue:
    join(Continued, Now);
    break;
  case Stmt::Return:
    join(Out.Returned, Now);
    break;
  }
  return std::nullopt;
}

Summary Walker::run() {
  const Function &F = Prog.Functions[In.F];
  do {
    NeedsPass = false;
    const Reached End = visit(F.Body, State());
    join(Out.Returned, End);
  } while (NeedsPass);
  // A container fills only the storage that it has asked the user's allocator
  // for, under tests that are not followed.
  if (!F.Text && !F.isInitializer())
    std::erase_if(Out.OnEntry, [&](const auto &Entry) {
      return Entry.second.Facts.intersects(Out.Inside.Any);
    });
  return std::move(Out);
}

const Summary &Solver::summarize(Context &In) {
  Summary &Known = Summaries[&In];
  MetRecursion |= Known.IsOpen;
  if (std::exchange(Known.Round, Round) == Round)
    return Known;
  Known.IsOpen = true;
  // A call takes about 8 KB of stack, and more under branches and loops.
  constexpr unsigned CallsPerStack = 1000;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  Summary New;
  if (Depth % CallsPerStack == 0)
    runOnNewStack(/*StackSize=*/0, [&] { New = Walker(*this, In).run(); });
  else
    New = Walker(*this, In).run();
  // Joining with the last round's makes the rounds end.
  join(New.Returned, Known.Returned);
  join(New.Thrown, Known.Thrown);
  New.Inside.add(Known.Inside);
  New.OnEntry.insert(Known.OnEntry.begin(), Known.OnEntry.end());
  HasChanged |= New.Returned != Known.Returned || New.Thrown != Known.Thrown ||
                New.Inside != Known.Inside ||
                New.OnEntry.size() != Known.OnEntry.size();
  New.Round = Round;
  Known = std::move(New);
  return Known;
}

void Solver::report(const Requirement &Broken) {
  Violation New{Calls.Pointers.locate(Broken.At), Broken.Reason};
  for (const unsigned Fact : Broken.Facts)
    New.Objects.set(Fact / FactsPerObject);
  if (none_of(Found, [&](const Violation &Old) {
        return Old.Loc == New.Loc && Old.Objects == New.Objects;
      }))
    Found.push_back(std::move(New));
}

std::vector<Violation> Solver::run() {
  std::vector<std::pair<Context *, Root::Kind>> Starts;
  for (const Root &Start : Calls.Pointers.roots())
    Starts.emplace_back(Start.K == Root::External ? &Calls.external(Start.F)
                                                  : &Calls.merged(Start.F),
                        Start.K);
  do {
    ++Round;
    HasChanged = false;
    for (Context *In : make_first_range(Starts))
      summarize(*In);
  } while (MetRecursion && HasChanged);

  FactSet AtMain = Posed.AtStart;
  const FactSet AtOthers = Posed.AtStart | (Posed.AtAnyTime & Possible);
  for (const auto &[In, Kind] : Starts) {
    const Summary &Own = Summaries[In];
    const FactSet &Entry =
        Kind == Root::Initializer || Kind == Root::Main ? AtMain : AtOthers;
    for (const Requirement &Needed : make_second_range(Own.OnEntry))
      if (Entry.contains(Needed.Facts))
        report(Needed);
    if (Kind == Root::Initializer && Own.Returned)
      AtMain |= Own.Returned->Generated;
  }
  return std::move(Found);
}

std::vector<Violation> findViolations(const Result &Checked, Contexts &Calls,
                                      const Problem &Posed) {
  return Solver(Checked, Calls, Posed).run();
}

} // namespace memshift::check
