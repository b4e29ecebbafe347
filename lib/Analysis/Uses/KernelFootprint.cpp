//===- KernelFootprint.cpp - The bytes that a kernel may touch ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/KernelFootprint.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {
namespace {

class Bounder {
public:
  Bounder(const PointsTo &Pointers, UseAnalysis &Uses, const Function &Kernel,
          const ModSet &Region, VariableId Parameter)
      : Uses(Uses), Kernel(Kernel), Region(Region), Parameter(Parameter),
        Buffers(Pointers.buffers(
            Uses.pool().loadPointer(Uses.pool().address(Parameter)))) {}

  /// In terms of the parameters, blockDim and gridDim.
  std::optional<Range> run() {
    if (!visit(Kernel.Body) || !Lowest)
      return std::nullopt;
    return Range{*Lowest, *Highest - *Lowest};
  }

private:
  bool visit(const Stmt &S);
  bool add(const BufferUse &U);
  void assume(ArrayRef<Inequality> Tested);
  const Expr *plain(const Expr *E);
  std::optional<Polynomial> plain(const Polynomial &P);
  bool varies(const Expr *Factor) const;
  std::optional<Polynomial> highest(Polynomial P, bool IsUnguarded);
  std::optional<Polynomial> lowest(const Polynomial &P);

  UseAnalysis &Uses;
  const Function &Kernel;
  const ModSet &Region;
  const VariableId Parameter;
  const BufferSet Buffers;

  /// Each is not positive, where the walk has got to.
  std::vector<Polynomial> Known;
  bool IsGuarded = false;
  std::optional<Polynomial> Lowest;
  std::optional<Polynomial> Highest;
};

} // namespace

/// Whether no term that has a name is negative.
static bool grows(const Polynomial &P) {
  return all_of(P.terms(), [](const auto &Term) {
    return Term.first.empty() || Term.second > 0;
  });
}

static std::optional<Polynomial> greater(const Polynomial &A,
                                         const Polynomial &B) {
  if (const std::optional<int64_t> Difference = (A - B).constant())
    return *Difference > 0 ? A : B;
  if (grows(A - B))
    return A;
  return grows(B - A) ? std::optional(B) : std::nullopt;
}

/// E without its casts, and with locals that are set once written out.
const Expr *Bounder::plain(const Expr *E) {
  auto Strip = [&](auto &Self, const Expr *Whole) -> const Expr * {
    return Uses.pool().rewrite(Whole, [&](const Expr *Part) -> const Expr * {
      return Part->K == Expr::Opaque && Part->Operands.size() == 1
                 ? Self(Self, Part->base())
                 : nullptr;
    });
  };
  return Strip(Strip, Uses.inlineDefinitions(E, Region));
}

std::optional<Polynomial> Bounder::plain(const Polynomial &P) {
  return P.rewrite([&](const Expr *Factor) { return plain(Factor); });
}

bool Bounder::varies(const Expr *Factor) const {
  return anyPart(Factor, [&](const Expr *Part) {
    if (Part->K == Expr::Thread)
      return Coordinate::decode(Part->Value).K <= Coordinate::BlockIndex;
    if (Part->K != Expr::Load)
      return false;
    // A field of a record that is passed by value is as good as a parameter.
    const Expr *Holder = basesOf(Part->base()).front();
    const VariableId Var = Holder->has(Expr::IsReference)
                               ? Holder->loadedVariable()
                               : Part->loadedVariable();
    return !is_contained(Kernel.Parameters, Var) || Region.Direct.contains(Var);
  });
}

void Bounder::assume(ArrayRef<Inequality> Tested) {
  IsGuarded = true;
  for (const Inequality &Test : Tested) {
    const std::optional<Polynomial> Less = Polynomial::of(plain(Test.Less));
    const std::optional<Polynomial> Greater =
        Polynomial::of(plain(Test.Greater));
    if (Less && Greater)
      Known.push_back(*Less - *Greater + 1);
  }
}

std::optional<Polynomial> Bounder::highest(Polynomial P, bool IsUnguarded) {
  auto Varies = [&](const Expr *Factor) { return varies(Factor); };
  // To take away a multiple of what is not positive can only add.
  for (const Polynomial &Slack : reverse(Known))
    for (const auto &[Product, Coefficient] : Slack.terms())
      if (Coefficient == 1 && Product.size() == 1 &&
          varies(Product.front().Node)) {
        const Polynomial Times = P.split(Product.front()).first;
        if (grows(Times) && Times.literalPart() >= 0 &&
            !Times.anyFactor(Varies))
          P = P - Times * Slack;
        break;
      }
  if (!P.anyFactor(Varies))
    return P;
  // A test that was not understood may be what keeps the last threads in.
  if (!IsUnguarded || !grows(P))
    return std::nullopt;
  const std::optional<Polynomial> Last =
      P.rewrite([&](const Expr *Factor) -> const Expr * {
        if (!varies(Factor))
          return Factor;
        if (Factor->K != Expr::Thread)
          return Uses.pool().unknown();
        Expr Size = *Factor;
        Coordinate Which = Coordinate::decode(Factor->Value);
        Which.K = Which.K == Coordinate::ThreadIndex ? Coordinate::BlockSize
                                                     : Coordinate::GridSize;
        Size.Value = Which.encode();
        return Uses.pool().make(
            {.K = Expr::Subtract,
             .Operands = {Uses.pool().make(Size), Uses.pool().literal(1)}});
      });
  return Last;
}

std::optional<Polynomial> Bounder::lowest(const Polynomial &P) {
  const std::optional<Polynomial> First = P.rewrite([&](const Expr *Factor) {
    return varies(Factor) ? Uses.pool().literal(0) : Factor;
  });
  if (!First || !grows(P))
    return std::nullopt;
  return *First - First->literalPart();
}

bool Bounder::add(const BufferUse &U) {
  if (U.K != BufferUse::Touch || !U.Buffers.intersects(Buffers))
    return true;
  if (!U.Root)
    return false;
  const auto [Base, Offset] = displacementOf(plain(U.Root));
  const VariableId Var = Base->loadedVariable();
  if (Var != Parameter)
    return is_contained(Kernel.Parameters, Var);
  const auto First =
      U.Part && Offset ? plain(U.Part->First + *Offset) : std::nullopt;
  const auto Count = First ? plain(U.Part->Count) : std::nullopt;
  if (!Count || Region.Direct.contains(Var))
    return false;
  const std::optional<Polynomial> Low = lowest(*First);
  const std::optional<Polynomial> High =
      highest(*First + *Count, !IsGuarded && !U.IsConditional);
  if (!Low || !High)
    return false;
  Lowest = Lowest && Lowest != Low ? Polynomial() : Low;
  Highest = Highest ? greater(*Highest, *High) : High;
  return Highest.has_value();
}

bool Bounder::visit(const Stmt &S) {
  for (const Op &O : S.Ops)
    if (!all_of(Uses.of(O), [&](const BufferUse &U) { return add(U); }))
      return false;
  SaveAndRestore Outer(Known);
  SaveAndRestore WasGuarded(IsGuarded);
  for (const auto [Index, Child] : enumerate(S.Children)) {
    if (S.K == Stmt::If) {
      Known = Outer.get();
      assume(Index == 0 ? S.IfTrue : S.IfFalse);
    } else if (S.K == Stmt::Switch || (S.isLoop() && Index == Stmt::Body)) {
      assume(S.IfTrue);
      // A loop that counts does not keep threads out.
      IsGuarded = WasGuarded.get() || !S.Counter;
    }
    if (!visit(Child))
      return false;
    if (mayLeave(Child))
      assume(Child.K == Stmt::If && Child.Children.size() == 1
                 ? ArrayRef(Child.IfFalse)
                 : ArrayRef<Inequality>());
  }
  return true;
}

std::optional<Range> &Footprints::likelyRange(BufferUse &U) {
  return U.IsKernel ? U.Footprint.Value : U.Part;
}

const std::optional<Range> &Footprints::likelyRange(const BufferUse &U) {
  return U.IsKernel ? U.Footprint.Value : U.Part;
}

std::optional<Range> UseAnalysis::footprintOf(const Op &Launched,
                                              unsigned Index) {
  const Launch &L = *Launched.as<Launch>();
  std::optional<Range> Found;
  for (const FunctionId Id : Pointers.callees(Launched)) {
    const Function &Kernel = Prog.Functions[Id];
    if (Index >= Kernel.Parameters.size())
      return std::nullopt;
    const VariableId Parameter = Kernel.Parameters[Index];
    if (!KernelRanges.contains(Parameter))
      KernelRanges.try_emplace(
          Parameter,
          Bounder(Pointers, *this, Kernel, Mods.in(Kernel.Body), Parameter)
              .run());
    const std::optional<Range> Own = KernelRanges.at(Parameter);
    auto Bind = [&](const Expr *Factor) {
      if (Factor->K != Expr::Thread)
        return anyPart(Factor,
                       [](const Expr *Part) { return Part->K == Expr::Thread; })
                   ? Pool.unknown()
                   : bind(Factor, Launched, Id);
      const Coordinate Which = Coordinate::decode(Factor->Value);
      return (Which.K == Coordinate::BlockSize ? L.Block : L.Grid)[Which.Axis];
    };
    const auto First = Own ? Own->First.rewrite(Bind) : std::nullopt;
    const auto Count = First ? Own->Count.rewrite(Bind) : std::nullopt;
    if (!Count || (Found && Found != Range{*First, *Count}))
      return std::nullopt;
    Found = {*First, *Count};
  }
  return Found;
}

} // namespace memshift
