//===- Helpers.cpp - Copies of allocation helpers from other files --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Helpers.h"
#include "Model/Fields.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {
namespace {

/// Bounds the work for a program that allocates in very many places.
constexpr size_t MaxCopies = 512;

class HelperCopier {
public:
  explicit HelperCopier(Program &Prog) : Prog(Prog), Pool(*Prog.Pools.front()) {
    for (const auto [Id, V] : enumerate(Prog.Variables))
      if (V.Owner != NoId && V.Key.empty())
        Locals[V.Owner].emplace_back(Id);
  }

  void run();

private:
  /// Gives the copy of a function its own variables and expressions.
  struct Renaming {
    ExprPool &Pool;
    DenseMap<VariableId, VariableId> &Variables;
    DenseMap<const Expr *, const Expr *> &Nodes;

    void operator()(VariableId &Id) const {
      if (Id != NoId)
        Id = Variables.lookup_or(Id, Id);
    }
    void operator()(const Expr *&E) const;
  };

  FunctionId helperOf(const Call &C) const;
  const Expr *copy(FunctionId Helper);
  /// Gives each call in S a copy of its helper, if IsWanted accepts that.
  void redirect(Stmt &S, function_ref<bool(const Function &)> IsWanted);

  Program &Prog;
  ExprPool &Pool;
  DenseMap<FunctionId, SmallVector<VariableId>> Locals;
  /// They join the program at the end, so that its functions stay in place.
  std::deque<Function> Copies;
  SmallVector<FunctionId> Open;
};

} // namespace

void HelperCopier::Renaming::operator()(const Expr *&E) const {
  if (!E)
    return;
  if (!Nodes.contains(E)) {
    Expr Copy = *E;
    if (Copy.K != Expr::Function && Copy.Id != NoId)
      Copy.Id = Variables.lookup_or(Copy.Id, Copy.Id);
    for (const Expr *&Operand : Copy.Operands)
      (*this)(Operand);
    Nodes[E] = Pool.make(std::move(Copy));
  }
  E = Nodes.at(E);
}

/// The one body that C runs, if that allocates managed memory for its caller.
FunctionId HelperCopier::helperOf(const Call &C) const {
  if (C.Callee->K != Expr::Function || C.IsSpawned)
    return NoId;
  const std::vector<FunctionId> &Bodies = Prog.Symbols[C.Callee->Id].Bodies;
  return Bodies.size() == 1 && Bodies.front() < Prog.Functions.size() &&
                 Prog.Functions[Bodies.front()].AllocatesManaged &&
                 !is_contained(Open, Bodies.front())
             ? Bodies.front()
             : NoId;
}

const Expr *HelperCopier::copy(FunctionId Helper) {
  const auto Id = FunctionId(Prog.Functions.size() + Copies.size());
  Function &Copy = Copies.emplace_back(Prog.Functions[Helper]);
  DenseMap<VariableId, VariableId> Variables;
  for (const VariableId Local : Locals.lookup(Helper)) {
    Variables[Local] = Prog.Variables.size();
    Prog.Variables.push_back(Prog.Variables[Local]);
    Prog.Variables.back().Owner = Id;
  }
  DenseMap<const Expr *, const Expr *> Nodes;
  forEachField(Copy, Renaming{Pool, Variables, Nodes});

  Symbol Named = Prog.Symbols[Copy.Symbol];
  Named.Key += " for " + std::to_string(Id);
  Named.Bodies = {Id};
  Copy.K = Function::Copy;
  Copy.Symbol = Prog.Symbols.size();
  Prog.Symbols.push_back(std::move(Named));
  Open.push_back(Helper);
  redirect(Copy.Body, [](const Function &) { return true; });
  Open.pop_back();
  return Pool.make({.K = Expr::Function, .Id = Copy.Symbol});
}

void HelperCopier::redirect(Stmt &S,
                            function_ref<bool(const Function &)> IsWanted) {
  for (Op &O : S.Ops)
    if (auto *Called = std::get_if<Call>(&O.What))
      if (const FunctionId Helper = helperOf(*Called);
          Helper != NoId && Copies.size() < MaxCopies &&
          IsWanted(Prog.Functions[Helper]))
        Called->Callee = copy(Helper);
  for (Stmt &Child : S.Children)
    redirect(Child, IsWanted);
}

void HelperCopier::run() {
  // A helper's own calls come last, so that its copies are made without them.
  for (const bool IsHelper : {false, true})
    for (Function &F : Prog.Functions)
      if (F.Text && F.AllocatesManaged == IsHelper)
        redirect(F.Body, [&](const Function &Helper) {
          return Helper.K == Function::Ordinary &&
                 Helper.Unit.Index != F.Unit.Index;
        });
  std::ranges::move(Copies, std::back_inserter(Prog.Functions));
}

void copyHelpers(Program &Prog) { HelperCopier(Prog).run(); }

} // namespace memshift
