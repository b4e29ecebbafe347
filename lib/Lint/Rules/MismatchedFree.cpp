//===- MismatchedFree.cpp - Memory given to the wrong free ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"
#include "Lint/Wording.h"

using namespace llvm;

namespace memshift::lint {

/// How many calls up a pointer is traced.
static constexpr unsigned MaxCallers = 4;

static bool takes(const Free &Freed, Memory Space) {
  return !Freed.Takes || Freed.Takes == Space ||
         (Freed.Takes == Memory::Device &&
          (Space == Memory::Managed ||
           (Space == Memory::Pinned && Freed.Text.From == Vendor::Hip)));
}

static StringRef describe(Memory Space) {
  static constexpr StringLiteral Names[] = {"host", "pinned", "device",
                                            "managed"};
  return Names[unsigned(Space)];
}

/// The call that releases such memory, without its vendor's prefix.
static StringRef releaserOf(Memory Space, Vendor From) {
  if (Space != Memory::Pinned)
    return "Free";
  return From == Vendor::Hip ? "HostFree" : "FreeHost";
}

static std::string describeMismatch(const Allocate &Made, StringRef Name,
                                    Memory Taken) {
  return describe(Made.Kind).str() + " memory " + Name.str() +
         (Name.empty() ? "" : " ") + "is released as " + describe(Taken).str() +
         " memory; use " +
         (Made.Kind == Memory::Host
              ? "free or delete"
              : api::spell(Made.Text.From,
                           releaserOf(Made.Kind, Made.Text.From)));
}

namespace {

class Checker {
public:
  explicit Checker(Analysis &Facts) : Facts(Facts), Prog(Facts.Prog) {
    Facts.forEach<Allocate>(
        [&](const Site &At, const Allocate &A) { Sources[A.Object] = At; });
  }

  void check(const Site &Release, const Site &At, const Expr *Pointer,
             unsigned Depth);

  std::vector<Finding> Findings;

private:
  BufferSet blocksOf(const Expr *Pointer, const Site &At);
  bool isChosen(const Site &At) const;
  bool hasAlternative(const Site &At, VariableId Block) const;
  bool sweepsList(const Site &At, const Expr *Pointer,
                  const BufferSet &Wrong) const;
  void report(const Site &Release, const Site &At, const BufferSet &Blocks);
  std::function<void(EditSet &)> fix(const Site &Release,
                                     const Site &Source) const;

  Analysis &Facts;
  const Program &Prog;
  std::map<VariableId, Site> Sources;
};

} // namespace

/// The allocations that Pointer may be from. None if it may be anything else.
BufferSet Checker::blocksOf(const Expr *Pointer, const Site &At) {
  BufferSet Blocks;
  // A variable may hold one kind of memory and then another. What
  // ValueNumbering says of a callee that returns from several places is only a
  // guess.
  if (const ContextPoint *Made = Facts.Values.allocationOf(
          basesOf(Facts.Values.of(Pointer, {At})).front());
      Made && Made->At.In == At.In && basesOf(Pointer).size() == 1) {
    Blocks.set(Made->At.Operation->as<Allocate>()->Object);
    return Blocks;
  }
  const CellSet Null =
      Facts.Pointers.targets(Facts.Uses.pool().make({Expr::Null}));
  for (const CellId Cell : Facts.Pointers.targets(Pointer) - Null) {
    const VariableId Object = Facts.Pointers.objectOf(Cell);
    if (!Sources.contains(Object))
      return {};
    // What realloc gives is not what it is given.
    if (Sources.at(Object).Operation + 1 != At.Operation ||
        !At.Operation->as<Free>())
      Blocks.set(Object);
  }
  return Blocks;
}

/// Whether more than a test for null decides if At runs.
bool Checker::isChosen(const Site &At) const {
  auto Chooses = [](const Stmt &S) {
    return S.K == Stmt::Switch ||
           (S.K == Stmt::If && !(S.Inputs.empty() && S.Ops.size() == 1 &&
                                 S.Ops.front().as<Compare>() &&
                                 S.Ops.front().as<Compare>()->isNullTest()));
  };
  const auto Path = pathTo(*At.Statement, Prog.Functions[At.In].Body);
  for (const auto [Outer, Inner] : zip(Path, drop_begin(Path)))
    if (Chooses(*Outer) ||
        std::any_of(Outer->Children.data(), Inner, [&](const Stmt &Earlier) {
          return Chooses(Earlier) && mayLeave(Earlier);
        }))
      return true;
  return At.Operation->IsConditional;
}

/// Whether At is one of several ways to release a pointer, and another suits
/// Block. This program may never ask for the first.
bool Checker::hasAlternative(const Site &At, VariableId Block) const {
  auto Suits = [&](const Op &O) {
    const auto *Other = O.as<Free>();
    return Other && takes(*Other, Prog.Variables[Block].Space) &&
           Facts.Pointers.targets(Other->Pointer)
               .test(Facts.Pointers.cell(Block));
  };
  const auto Path = pathTo(*At.Statement, Prog.Functions[At.In].Body);
  for (const Stmt *Outer : drop_end(Path))
    if ((Outer->K == Stmt::If || Outer->K == Stmt::Switch) &&
        Facts.mayRun(*Outer, Suits))
      return true;
  // Where the memory is also allocated, an early return is an error path.
  return isChosen(At) && Facts.mayRun(At.In, Suits) &&
         !Facts.Pointers.closure(At.In).test(Sources.at(Block).In);
}

/// Whether At is in a loop that frees each item of a list, and nothing else in
/// the program suits the Wrong ones.
bool Checker::sweepsList(const Site &At, const Expr *Pointer,
                         const BufferSet &Wrong) const {
  const Function &F = Prog.Functions[At.In];
  const VariableId Var = Pointer->withoutCasts()->loadedVariable();
  const auto Path = pathTo(*At.Statement, F.Body);
  return F.Text && !is_contained(F.Parameters, Var) && !isChosen(At) &&
         any_of(Path, [](const Stmt *S) { return S->isLoop(); }) &&
         !Facts.hasOp([&](const Op &O) {
           const auto *Other = O.as<Free>();
           return Other &&
                  any_of(Facts.Pointers.objects(Other->Pointer) & Wrong,
                         [&](VariableId Block) {
                           return takes(*Other, Prog.Variables[Block].Space);
                         });
         });
}

/// At is Release, or a call that leads to it and gives it Pointer.
void Checker::check(const Site &Release, const Site &At, const Expr *Pointer,
                    unsigned Depth) {
  const Free &Freed = *Release.Operation->as<Free>();
  const BufferSet Blocks = blocksOf(Pointer, At);
  BufferSet Wrong;
  for (const VariableId Block : Blocks)
    if (!takes(Freed, Prog.Variables[Block].Space) &&
        !hasAlternative(At, Block))
      Wrong.set(Block);
  if (Wrong.empty())
    return;
  if (Wrong == Blocks)
    return report(Release, At, Wrong);
  if (Depth == 0 && sweepsList(At, Pointer, Wrong)) {
    report(Release, At, Wrong);
    Findings.back().Fix = nullptr;
    return;
  }

  // A helper that frees whatever it is given may be right for some callers.
  if (Depth == MaxCallers || isChosen(At))
    return;
  Pointer = Facts.Uses.inlineDefinitions(
      Pointer, Facts.Mods.in(Prog.Functions[At.In].Body));
  for (const Site &Caller : Facts.Pointers.callers(At.In))
    if (const Expr *Given = Facts.Uses.bind(Pointer, *Caller.Operation, At.In);
        keyOf(Given) != keyOf(Pointer))
      check(Release, Caller, Given, Depth + 1);
}

void Checker::report(const Site &Release, const Site &At,
                     const BufferSet &Blocks) {
  const Site &Source = Sources.at(Blocks.find_first());
  const Allocate &Made = *Source.Operation->as<Allocate>();
  const Free &Freed = *Release.Operation->as<Free>();
  Finding &Found = Findings.emplace_back();
  Found.Loc = Facts.Pointers.locate(Release.Operation->Loc ? Release : At);
  Found.Message = describeMismatch(
      Made,
      Made.Kind == Memory::Managed
          ? eitherName(Facts, Blocks & Facts.Pointers.buffers())
          : "",
      *Freed.Takes);
  if (const Location Call = Facts.Pointers.locate(At); Call != Found.Loc)
    Found.Notes.push_back({Call, "in this call"});
  bool IsOneKind = true;
  for (const VariableId Block : Blocks) {
    Found.Notes.push_back(
        {Facts.Pointers.locate(Sources.at(Block)), "allocated here"});
    IsOneKind &= Prog.Variables[Block].Space == Made.Kind;
  }
  if (At.Operation == Release.Operation && IsOneKind &&
      (Made.Kind != Memory::Host || Blocks.count() == 1))
    Found.Fix = fix(Release, Source);
}

std::function<void(EditSet &)> Checker::fix(const Site &Release,
                                            const Site &Source) const {
  const Function &In = Prog.Functions[Release.In];
  const Allocate &Made = *Source.Operation->as<Allocate>();
  const Free &Freed = *Release.Operation->as<Free>();
  const CallText &Call = Freed.Call;
  // Another unit may lack the header, and another instance the mistake.
  if (!In.isEditable() || In.IsTemplate ||
      In.Unit.Index != Prog.Functions[Source.In].Unit.Index || Call.IsAlias ||
      Call.Arguments.size() != 1 ||
      (Call.Callee ? Call.Callee : Call.Whole).Range.begin() !=
          Release.Operation->Loc)
    return nullptr;
  auto Replace = [](Span Old, const std::string &New) {
    return [=](EditSet &Edits) { Edits.replace(Old, New, {}); };
  };
  const StringRef Right = releaserOf(Made.Kind, Made.Text.From);
  if (Freed.Takes != Memory::Host && Made.Kind != Memory::Host)
    return Replace(Call.Callee.Range, api::spell(Made.Text.From, Right));

  // The rest differ in their result, so nothing may use that.
  const Stmt &S = *Release.Statement;
  if (Call.Result.K != ResultUse::Dropped || S.IsMacro ||
      S.Text.Range.begin() != Release.Operation->Loc)
    return nullptr;
  if (Made.Kind == Memory::Host)
    return StringRef(Made.Name).ends_with("alloc")
               ? Replace(Call.Callee.Range, "free")
               : std::function<void(EditSet &)>();
  const std::string Callee = uncheckedCall(Made.Text.From, Right);
  if (Call.Callee)
    return Replace(Call.Callee.Range, Callee);
  // It is a `delete`, and cudaFree takes no pointer to const.
  const VariableId Var = Freed.Pointer->loadedVariable();
  if (any_of(S.Ops, [](const Op &O) { return O.as<memshift::Call>(); }) ||
      (Var != NoId && Prog.Variables[Var].PointsToConst))
    return nullptr;
  return Replace(Call.Whole.Range,
                 Callee + '(' + Prog.text(Call.Arguments[0].Range).str() + ')');
}

/// What is wrong with a Free of the trace, or nothing.
static std::string problemOf(const Program &Prog, const Use &U) {
  const Block &B = *U.In;
  if (B.K == Block::Declared && (U.releasesGpuMemory() || B.isOfGpu()))
    return nameOf(Prog, U) + " is a variable, and no allocator's to release";
  if (!B.Allocation)
    return "";
  const auto *Freed = U.Source->as<Free>();
  // A release under a test may be one of several. See hasAlternative.
  if (Freed && B.Space && !takes(*Freed, *B.Space) &&
      U.dominates(*B.Allocation))
    return describeMismatch(*B.Allocation->Source->as<Allocate>(), "",
                            *Freed->Takes);
  const std::optional<Polynomial> Offset = Polynomial::of(U.Offset);
  if (B.isOfGpu() && Offset && Offset != Polynomial() && !isLost(U.Offset))
    return "this pointer is not at the start of its block, so the release "
           "fails";
  return "";
}

static std::vector<Finding> check(Context &Shared) {
  Checker Frees(Shared.Facts);
  Shared.Facts.forEach<Free>([&](const Site &At, const Free &Freed) {
    Frees.check(At, At, Freed.Pointer, 0);
  });
  // The trace tells apart blocks that share a pointer's variable or field.
  std::set<Location> Reported;
  for (const Finding &Found : Frees.Findings)
    Reported.insert(Found.Loc);
  Faults Found(Shared.Facts.Prog, Shared.trace());
  for (const Use &U : Shared.trace().Uses) {
    if (U.K != Use::Free || !U.IsSure)
      continue;
    bool IsNew = true;
    for (const ContextPoint *When = U.When; When; When = When->Caller)
      IsNew &= !Reported.contains(locate(When));
    if (std::string Problem = IsNew ? problemOf(Shared.Facts.Prog, U) : "";
        !Problem.empty())
      Found.add(U, std::move(Problem));
  }
  append_range(Frees.Findings, Found.take());
  return std::move(Frees.Findings);
}

extern const Rule MismatchedFree{
    "mismatched-free", "Memory is released by the wrong function",
    "Each allocator knows only its own memory. Given managed or device memory, "
    "free and delete corrupt the heap; given host memory, cudaFree fails and "
    "the memory leaks. Use the release that matches the allocation.",
    check};

} // namespace memshift::lint
