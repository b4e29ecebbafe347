//===- Offsets.cpp - Pointers that lie before their buffer ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Such a pointer stops the rewritten program when it is used: see
// Tracked/DerivedPointers.cpp. To leave its buffer managed is kinder, so this
// looks for the idiom: a step that goes back from what may be the start, or
// that subtracts a name that nothing has added. It need not find every case.
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Offsets.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {
namespace {

/// A pointer, as a number of elements from a pointer that is loaded.
struct Step {
  const Expr *Base = nullptr;
  Polynomial Known;
  bool AddsUnknown = false;
  bool SubtractsUnknown = false;

  bool addsName() const {
    return AddsUnknown || any_of(Known.terms(), [](const auto &Term) {
             return Term.second > 0 && !Term.first.empty();
           });
  }
  /// `i - 1` and `(i - 1) * w` do not.
  bool subtractsName() const {
    return any_of(Known.terms(), [&](const auto &Taken) {
      return Taken.second < 0 && !Taken.first.empty() &&
             none_of(
                 Known.terms(),
                 [&](const auto &Added) {
                   return Added.second > 0 &&
                          std::ranges::includes(Added.first, Taken.first);
                 });
    });
  }
  bool goesBackFar() const { return SubtractsUnknown || subtractsName(); }
  bool mayGoBack() const {
    const std::optional<int64_t> Value = Known.constant();
    return SubtractsUnknown ||
           (Value ? !AddsUnknown && *Value < 0 : subtractsName());
  }
};

class OffsetChecker {
public:
  OffsetChecker(Analysis &Facts, const BufferSet &Buffers)
      : Facts(Facts), Prog(Facts.Prog), Pointers(Facts.Pointers),
        Buffers(Buffers), Sites(Facts.Index.sitesOn(Buffers)) {}

  Refusals run();

private:
  Step stepOf(const Expr *Pointer, Step Taken = {}) const;
  SmallVector<Step, 1> choicesOf(const Expr *Pointer, const Step &Outer) const;
  void add(const Expr *Offset, int64_t Sign, Step &Into, unsigned Depth) const;
  const Expr *soleValueOf(VariableId Var) const;
  void findStarts();
  bool isAnyOf(const Expr *Load, const CellSet &Places) const;
  bool countsFromEnd(const Step &Taken) const;
  bool isUndone(const Step &Taken) const;
  bool hasRoom(const Step &Taken) const;
  bool isKept(const Site &At) const;
  bool mayPrecedeStart(const Site &At, const Step &Taken) const;
  SmallVector<Step, 1> stepsBy(const Op &O, FunctionId Callee) const;
  BufferSet movedBeforeStartBy(const Op &O);

  Analysis &Facts;
  const Program &Prog;
  const PointsTo &Pointers;
  const BufferSet &Buffers;
  const std::vector<Site> Sites;
  /// The places that may hold the start of a buffer, and those that may hold
  /// any other pointer into one.
  CellSet Starts;
  CellSet Interiors;
};

} // namespace

/// Null unless the local variable is assigned once, as in `int shift = -lo`.
const Expr *OffsetChecker::soleValueOf(VariableId Var) const {
  if (Var == NoId || Prog.Variables[Var].Kind != Variable::Local ||
      Prog.Variables[Var].Owner == NoId)
    return nullptr;
  SmallVector<const Expr *, 1> Values;
  forEachOp(Prog.Functions[Prog.Variables[Var].Owner].Body, [&](const Op &O) {
    if (const auto *Assigned = O.as<Assign>();
        Assigned && Assigned->Value && Assigned->Target->K == Expr::Address &&
        Assigned->Target->Id == Var)
      Values.push_back(Assigned->Value);
  });
  return Values.size() == 1 ? Values.front() : nullptr;
}

void OffsetChecker::add(const Expr *Offset, int64_t Sign, Step &Into,
                        unsigned Depth) const {
  static constexpr unsigned MaxDepth = 3;
  if (Offset->K == Expr::Add || Offset->K == Expr::Subtract) {
    add(Offset->Operands[0], Sign, Into, Depth);
    return add(Offset->Operands[1], Offset->K == Expr::Add ? Sign : -Sign, Into,
               Depth);
  }
  if (const Expr *Value = soleValueOf(Offset->loadedVariable());
      Value && Depth < MaxDepth) {
    Step Defined;
    add(Value, 1, Defined, Depth + 1);
    if (Defined.mayGoBack() && !Defined.addsName())
      return add(Value, Sign, Into, Depth + 1);
  }
  if (const std::optional<Polynomial> Value = Polynomial::of(Offset))
    Into.Known = Into.Known + *Value * Sign;
  else if (Offset->K == Expr::Unknown && Offset->Value == 1 && Sign < 0)
    Into.Known = Into.Known - 1;
  else
    (Sign < 0 ? Into.SubtractsUnknown : Into.AddsUnknown) = true;
}

Step OffsetChecker::stepOf(const Expr *Pointer, Step Taken) const {
  for (; Pointer->isDerived(); Pointer = Pointer->base())
    if (Pointer->K == Expr::Index)
      add(Pointer->Operands[1], 1, Taken, 0);
    else if (Pointer->K == Expr::Field && Pointer->Value > 0)
      Taken.AddsUnknown = true;
  Taken.Base = Pointer;
  return Taken;
}

/// One step for each arm of `(c ? a : b) - 1`.
SmallVector<Step, 1> OffsetChecker::choicesOf(const Expr *Pointer,
                                              const Step &Outer) const {
  const Step Taken = stepOf(Pointer, Outer);
  if (Taken.Base->K != Expr::Select)
    return {Taken};
  SmallVector<Step, 1> Steps;
  for (const Expr *Choice : Taken.Base->Operands)
    append_range(Steps, choicesOf(Choice, Taken));
  return Steps;
}

bool OffsetChecker::isAnyOf(const Expr *Load, const CellSet &Places) const {
  return Load->K == Expr::Load &&
         any_of(membersOf(Pointers.targets(Load->base())),
                [&](CellId Place) { return Pointers.overlaps(Places, Place); });
}

void OffsetChecker::findStarts() {
  bool Grew = true;
  auto Flow = [&](auto &Self, const CellSet &Into, const Expr *Value) -> void {
    const Step Taken = stepOf(Value);
    if (Taken.Base->K == Expr::Select) {
      for (const Expr *Choice : Taken.Base->Operands)
        Self(Self, Into, Choice);
      return;
    }
    const bool Stays =
        Taken.Known == 0 && !Taken.AddsUnknown && !Taken.SubtractsUnknown;
    if (Stays &&
        (isAnyOf(Taken.Base, Starts) || Taken.Base->K == Expr::Address))
      Grew |= Starts |= Into;
    if (Stays ? isAnyOf(Taken.Base, Interiors) : !Taken.mayGoBack())
      Grew |= Interiors |= Into;
  };
  auto Pass = [&](const CellSet &Into, const Expr *Value) {
    if (Pointers.buffers(Value).intersects(Buffers))
      Flow(Flow, Into, Value);
  };
  while (std::exchange(Grew, false))
    for (const Site &At : Facts.Sites) {
      const Op &O = *At.Operation;
      if (const auto *Made = O.as<Allocate>())
        Grew |= Starts |= Pointers.targets(Made->Target);
      else if (const auto *Assigned = O.as<Assign>();
               Assigned && Assigned->Value)
        Pass(Pointers.targets(Assigned->Target), Assigned->Value);
      if (!O.as<Call>())
        continue;
      for (const FunctionId Id : Pointers.callees(O)) {
        const Function &F = Prog.Functions[Id];
        for (const auto [Parameter, Argument] :
             zip(F.Parameters, O.call()->Arguments))
          Pass(setOf(Pointers.cell(Parameter)), Argument);
        if (F.Result != NoId && O.call()->Result != NoId)
          for (CellSet *Places : {&Starts, &Interiors})
            if (Places->test(Pointers.cell(F.Result)))
              Grew |= Places->test_and_set(Pointers.cell(O.call()->Result));
      }
    }
}

/// `n - k` lies inside a buffer of n elements.
bool OffsetChecker::countsFromEnd(const Step &Taken) const {
  return all_of(
      membersOf(Pointers.buffers(Taken.Base) & Buffers), [&](BufferId Buffer) {
        const auto Made = Facts.Allocations.find(Buffer);
        const std::optional<Polynomial> Bytes =
            Made == Facts.Allocations.end()
                ? Polynomial(int64_t(Prog.Variables[Buffer].Managed.Bytes))
                : Polynomial::of(Made->second.Operation->as<Allocate>()->Bytes);
        return Bytes && (Taken.Known * int64_t(Taken.Base->Size) - *Bytes)
                                .terms()
                                .size() < Taken.Known.terms().size();
      });
}

/// Whether the same pointer also walks forwards, as the top of a stack does.
bool OffsetChecker::isUndone(const Step &Taken) const {
  const CellSet &Places = Pointers.targets(Taken.Base->base());
  return any_of(Sites, [&](const Site &At) {
    const auto *Assigned = At.Operation->as<Assign>();
    if (!Assigned || !Assigned->Value ||
        !Pointers.targets(Assigned->Target).intersects(Places))
      return false;
    const Step Other = stepOf(Assigned->Value);
    // `p += halo; p -= lo` is the idiom in two steps.
    const bool IsIdiom = Taken.goesBackFar() && !Other.AddsUnknown &&
                         At.Statement->Text && Other.Known + Taken.Known != 0;
    return isAnyOf(Other.Base, Places) && !Other.mayGoBack() && !IsIdiom;
  });
}

/// Whether the program also steps forwards by what Taken subtracts, as
/// `a + y * w` does for `row - w`, or to the end of the buffer.
bool OffsetChecker::hasRoom(const Step &Taken) const {
  const BufferSet Ours = Pointers.buffers(Taken.Base) & Buffers;
  auto MakesRoom = [&](const Expr *Pointer) {
    if (Pointer->has(Expr::IsReference) ||
        !Pointers.buffers(Pointer).intersects(Ours))
      return false;
    const Step Other = stepOf(Pointer);
    const Step Both{Other.Base, Other.Known + Taken.Known};
    return Other.addsName() &&
           (countsFromEnd(Other) ||
            (!Taken.SubtractsUnknown && !Both.subtractsName()));
  };
  return any_of(Sites, [&](const Site &At) {
    const auto Operands = At.Operation->pointers();
    return (At.Operation->as<Assign>() || At.Operation->as<Call>()) &&
           any_of(drop_begin(Operands), MakesRoom);
  });
}

/// Whether At stores its pointer where it outlasts the function.
bool OffsetChecker::isKept(const Site &At) const {
  const auto *Assigned = At.Operation->as<Assign>();
  return Assigned && (Assigned->Target->K != Expr::Address ||
                      !Prog.Variables[Assigned->Target->Id].isAutomatic() ||
                      Assigned->Target->Id == Prog.Functions[At.In].Result);
}

bool OffsetChecker::mayPrecedeStart(const Site &At, const Step &Taken) const {
  if (!Taken.mayGoBack() || countsFromEnd(Taken))
    return false;
  const bool MayBeStart =
      Taken.Base->K == Expr::Address || isAnyOf(Taken.Base, Starts);
  const VariableId Var = Taken.Base->loadedVariable();
  // A helper is often given a window, as in `signal + i - radius`.
  const bool IsLocal = Var == NoId
                           ? Taken.Base->K == Expr::Address
                           : Prog.Variables[Var].Kind != Variable::Parameter;
  if (MayBeStart && !isAnyOf(Taken.Base, Interiors) && (IsLocal || isKept(At)))
    return true;
  if (Taken.addsName() || Taken.Base->K != Expr::Load || isUndone(Taken))
    return false;
  return MayBeStart || (Taken.goesBackFar() && (isKept(At) || !hasRoom(Taken)));
}

/// The steps that Callee takes from the arguments of O and hands back.
SmallVector<Step, 1> OffsetChecker::stepsBy(const Op &O,
                                            FunctionId Callee) const {
  const Function &F = Prog.Functions[Callee];
  const std::vector<const Expr *> &Arguments = O.call()->Arguments;
  const StringRef Name = Prog.nameOf(F);
  SmallVector<Step, 1> Steps;
  // The standard library takes these steps through a reference.
  if (!F.Text && (Name == "prev" || Name == "next") && Arguments.size() == 2) {
    Steps.push_back(stepOf(Arguments[0]));
    add(Arguments[1], Name == "prev" ? -1 : 1, Steps.back(), 0);
  } else if (F.Text && F.Result != NoId) {
    forEachOp(F.Body, [&](const Op &Inner) {
      const auto *Assigned = Inner.as<Assign>();
      if (Assigned && Assigned->Value && Assigned->Target->K == Expr::Address &&
          Assigned->Target->Id == F.Result &&
          !Assigned->Value->has(Expr::IsReference) &&
          Facts.Mods.isInvariant(Assigned->Value, Facts.Mods.in(F.Body)))
        Steps.push_back(stepOf(Facts.Uses.bind(Assigned->Value, O, Callee)));
    });
  }
  return Steps;
}

/// The buffers from whose start the call O steps back, as `shift(p, -lo)` does.
BufferSet OffsetChecker::movedBeforeStartBy(const Op &O) {
  BufferSet Moved;
  for (const FunctionId Callee : Pointers.callees(O))
    for (const Step &Taken : stepsBy(O, Callee)) {
      if (!Taken.mayGoBack() || Taken.addsName() || Taken.SubtractsUnknown)
        continue;
      if (Starts.empty())
        findStarts();
      if (isAnyOf(Taken.Base, Starts) && !isAnyOf(Taken.Base, Interiors))
        Moved |= Pointers.buffers(Taken.Base) & Buffers;
    }
  return Moved;
}

Refusals OffsetChecker::run() {
  Refusals Found;
  auto Refuse = [&](const BufferSet &Ours, const Site &At) {
    if (!Ours.empty())
      refuse(Found, Ours, "not-modelled",
             {Pointers.locate(At),
              "is used through a pointer that may lie before its start"});
  };
  for (const Site &At : Facts.Sites)
    if (At.Operation->as<Call>() && Prog.Functions[At.In].takesHostAcquires())
      Refuse(movedBeforeStartBy(*At.Operation), At);
  for (const Site &At : Sites) {
    const Op &O = *At.Operation;
    const Function &F = Prog.Functions[At.In];
    if ((!O.as<Assign>() && !O.as<Call>()) || !F.takesHostAcquires())
      continue;
    const auto Operands = O.pointers();
    for (const Expr *Pointer : drop_begin(Operands)) {
      const BufferSet Ours = Pointers.buffers(Pointer) & Buffers;
      if (Ours.empty() || Pointer->has(Expr::IsReference))
        continue;
      for (const Step &Taken : choicesOf(Pointer, {})) {
        if (Taken.mayGoBack() && Starts.empty())
          findStarts();
        if (mayPrecedeStart(At, Taken))
          Refuse(Pointers.buffers(Taken.Base) & Buffers, At);
      }
    }
  }
  return Found;
}

Refusals findPointersBeforeStart(Analysis &Facts, const BufferSet &Buffers) {
  return OffsetChecker(Facts, Buffers).run();
}

} // namespace memshift::to_explicit
