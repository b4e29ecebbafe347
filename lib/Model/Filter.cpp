//===- Filter.cpp - What one kind of command sees of a unit ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Lowering describes all memory alike, so one cache entry serves every command.
// This pass takes out what a command cannot rely on, or need not pay for.
//
//===----------------------------------------------------------------------===//

#include "Model/Program.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// pitch restates each subscript as a whole, from its text.
static void shapeForPitch(Expr &E, ExprPool &Pool) {
  // The subscript of `p += n` is not in the source.
  if (E.has(Expr::IsStep)) {
    E.Where = {};
    E.Operands[1] = Pool.unknown();
  }
  // `a + y * w + x` is one step, as `a[y * w + x]` is.
  while (E.has(Expr::IsContinued)) {
    const Expr *Left = E.base();
    if (!Left->has(Expr::IsContinued))
      E.Flags &= ~Expr::IsContinued;
    E.Operands = {Left->base(),
                  Pool.make({.K = Expr::Add,
                             .Operands = {Left->Operands[1], E.Operands[1]}})};
  }
}

static void filterExpressions(Program &Unit) {
  ExprPool &Pool = *Unit.Pools.front();
  for (size_t Index = 0, Count = Pool.nodes().size(); Index < Count; ++Index) {
    Expr &E = Pool.nodes()[Index];
    if (E.K == Expr::Function)
      if (const Symbol &Named = Unit.Symbols[E.Id];
          Named.OnlyFor && Named.OnlyFor != Unit.Tracks)
        E.Id = Named.Original;
    if (Unit.Tracks == TrackedMemory::Explicit)
      shapeForPitch(E, Pool);
    else if (E.has(Expr::IsTentative))
      E = {.Where = E.Where, .AsBuilt = Pool.make(E)};
    else if (E.K == Expr::Literal)
      E.Text.clear();
  }
}

static void filterOperations(Stmt &S, TrackedMemory Tracks) {
  erase_if(S.Ops,
           [&](const Op &O) { return O.OnlyFor && O.OnlyFor != Tracks; });
  erase_if(S.Inputs, [](const Expr *E) { return E->K == Expr::Unknown; });
  // Storage leaves a new element to its allocator, which claims only managed
  // memory. See UseStorage.cpp.
  for (Op &O : S.Ops)
    if (auto *Called = std::get_if<Call>(&O.What);
        Called && Tracks == TrackedMemory::Explicit)
      Called->Storage.clear();
  for (Stmt &Child : S.Children)
    filterOperations(Child, Tracks);
}

/// By symbol, whether it is that of a copy which no other function leads to.
static std::vector<bool> findUnusedCopies(const Program &Unit) {
  std::vector<bool> IsUnused(Unit.Symbols.size());
  std::vector<const Function *> Bodies(Unit.Symbols.size());
  std::vector<const Function *> Work;
  for (const Function &F : Unit.Functions) {
    Bodies[F.Symbol] = &F;
    IsUnused[F.Symbol] = F.K == Function::Copy;
    if (F.K != Function::Copy)
      Work.push_back(&F);
  }
  while (!Work.empty()) {
    const Function *Next = Work.back();
    Work.pop_back();
    forEachSymbolIn(Next->Body, [&](SymbolId Named) {
      if (IsUnused[Named])
        Work.push_back(Bodies[Named]);
      IsUnused[Named] = false;
    });
  }
  return IsUnused;
}

static void dropUnusedCopies(Program &Unit) {
  const std::vector<bool> IsUnused = findUnusedCopies(Unit);
  std::vector<FunctionId> NewIds;
  std::map<Span, FunctionId> ByText;
  size_t Kept = 0;
  for (const Function &F : Unit.Functions) {
    NewIds.push_back(IsUnused[F.Symbol] ? FunctionId(NoId)
                                        : FunctionId(Kept++));
    if (IsUnused[F.Symbol])
      Unit.Symbols[F.Symbol] = {};
    else if (F.Text)
      ByText[F.Text] = NewIds.back();
  }
  for (Variable &V : Unit.Variables) {
    if (V.Owner == NoId)
      continue;
    const Span Text = Unit.Functions[V.Owner].Text;
    V.Owner = NewIds[V.Owner];
    // All bodies of a function share its static variables.
    if (V.Owner == NoId && V.Key.empty())
      V = {};
    else if (V.Owner == NoId && ByText.contains(Text))
      V.Owner = ByText.at(Text);
  }
  erase_if(Unit.Functions,
           [&](const Function &F) { return IsUnused[F.Symbol]; });
}

void filter(Program &Unit, TrackedMemory Tracks) {
  Unit.Tracks = Tracks;
  filterExpressions(Unit);
  for (Function &F : Unit.Functions)
    filterOperations(F.Body, Tracks);
  dropUnusedCopies(Unit);
  // Only to-managed and pitch edit the declarations of fields.
  for (Variable &V : Unit.Variables)
    if (V.Kind == Variable::Member && Tracks == TrackedMemory::Managed)
      V = {};
}

} // namespace memshift
