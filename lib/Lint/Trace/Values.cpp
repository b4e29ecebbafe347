//===- Values.cpp - Expressions, loads and stores of the run --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Interpreter.h"

using namespace llvm;

namespace memshift::lint {

/// A block keeps no more values, and a pointer to more objects gets no block.
static constexpr size_t MaxSlots = 96;
static constexpr unsigned MaxObjects = 32;

static bool overlap(const PointsTo &Pointers, const CellSet &Written,
                    const Slot &S) {
  return any_of(*S.Cells,
                [&](CellId Cell) { return Pointers.overlaps(Written, Cell); });
}

std::optional<Memory> Interpreter::spaceOf(VariableId Object,
                                           Block::Kind K) const {
  if (Object >= Prog.Variables.size() || Unplaced.test(Object))
    return std::nullopt;
  const Variable &V = Prog.Variables[Object];
  // A kernel's locals, and the records that it gets, count as Host.
  if (V.Space == Memory::Host &&
      ((MayRegister && Pointers.escapeOf(Object)) ||
       (K == Block::Untraced && V.Kind != Variable::Allocated)))
    return std::nullopt;
  return V.Space;
}

Block &Interpreter::newBlock(Block::Kind K, const IdSet &Objects) {
  Block &New = Out.Blocks.emplace_back(
      Block{.K = K, .Id = unsigned(Out.Blocks.size()), .Objects = Objects});
  New.Predates = K == Block::Untraced;
  bool IsFirst = true;
  for (const VariableId Object : Objects) {
    if (Object == NullObject)
      continue;
    const std::optional<Memory> Space = spaceOf(Object, K);
    New.Space = std::exchange(IsFirst, false) || Space == New.Space
                    ? Space
                    : std::nullopt;
    New.Escapes |= Object >= Prog.Variables.size() || Pointers.escapeOf(Object);
  }
  New.Escapes |= IsFirst;
  return New;
}

Block &Interpreter::name(VariableId Var) {
  const Variable &V = Prog.Variables[Var];
  Block *&Own = Variables[Var];
  if (!Own) {
    Own = &newBlock(V.Kind == Variable::Allocated ? Block::Untraced
                                                  : Block::Declared,
                    setOf(Var));
    Own->Predates = !V.isAutomatic();
    Own->Bytes = V.Bytes ? Values.literal(int64_t(V.Bytes), true) : nullptr;
  }
  Own->Born = Clock;
  if (V.isAutomatic() && InScope.insert(Own).second)
    Scopes.back().Locals.push_back(Own);
  if (Kernel && V.Space == Memory::Host)
    Kernel->Own.insert(Own);
  return *Own;
}

Value Interpreter::evaluate(const Expr *E) {
  auto Moved = [&](const Expr *Distance) {
    Value Base = evaluate(E->base());
    if (!Base.In)
      return Value();
    Base.Number = Values.apply(Expr::Add, Base.Number, Distance);
    return Base;
  };
  switch (E->K) {
  case Expr::Null:
    return {.Number = Values.Zero};
  case Expr::Outside:
    return {};
  case Expr::Function:
    return {.Number = E};
  case Expr::Address:
    return {&name(E->Id), Values.Zero};
  case Expr::Load:
    return load(E);
  case Expr::Cast:
    return evaluate(E->base());
  case Expr::Field:
    return Moved(E->Value == Expr::AnyOffset ? Values.symbol(Origin::Lost)
                 : E->Value == 0             ? Values.Zero
                                             : Values.literal(E->Value));
  case Expr::Index:
    return Moved(Values.apply(Expr::Multiply, number(E->Operands[1]),
                              Values.literal(E->Value)));
  case Expr::Select: {
    Value Either = evaluate(E->base());
    for (const Expr *Choice : drop_begin(E->Operands))
      Either = lint::join(Either, evaluate(Choice), Values);
    return Either;
  }
  default:
    return {.Number = number(E)};
  }
}

/// E is the result of a call, or something else that the model does not follow.
const Expr *Interpreter::unknownNumber(const Expr *E) {
  const ArrayRef<Op> Ops = Here.At.Statement->Ops;
  // An unknown call may give its answer as a status.
  if (E->Text == "status" && none_of(Ops, [](const Op &O) {
        return O.as<Escape>() && !O.as<Escape>()->HeldBytes;
      }))
    return Values.Zero;
  for (const auto &[Loc, Result] : reverse(Here.Results))
    if (E->Where && E->Where.Range.begin() == Loc)
      return Result;
  for (const Op &O : Ops) {
    StringRef Name = O.as<Event>() ? StringRef(O.as<Event>()->Name) : "";
    if (const auto *Called = O.as<Call>();
        Called && Called->Callee->K == Expr::Function &&
        Prog.Symbols[Called->Callee->Id].IsLibrary)
      Name = Prog.Symbols[Called->Callee->Id].Name;
    if (Name == "size" && E->Where && E->Where.Range.begin() == O.Loc)
      return Values.symbol(Origin::Count);
    if (is_contained({"atoi", "atol", "strtol", "strtoul", "stoi", "stoul"},
                     Name))
      return Values.symbol(Origin::Input);
  }
  return Values.symbol(Stack.size() == 1 && Here.At.Operation &&
                               Here.At.Operation->as<Assign>()
                           ? Origin::Setting
                           : Origin::Lost);
}

const Expr *Interpreter::number(const Expr *E) {
  switch (E->K) {
  case Expr::Literal:
    return E;
  case Expr::Named:
    return E->base()->has(Expr::IsPointerSize)
               ? E->base()
               : Values.literal(E->Value, isScaled(E));
  case Expr::Thread:
    return Kernel ? Kernel->Coordinates[E->Value] : Values.symbol(Origin::Lost);
  case Expr::Add:
  case Expr::Subtract:
  case Expr::Multiply:
  case Expr::Opaque:
    return Values.apply(
        *E, to_vector<2>(map_range(
                E->Operands, [&](const Expr *Part) { return number(Part); })));
  case Expr::Unknown:
  case Expr::Status:
    return E->AsBuilt ? number(E->AsBuilt) : unknownNumber(E);
  default: {
    const Value Found = E->K < Expr::Not ? evaluate(E) : Value();
    return !Found.In && Found.Number && Found.Number->K != Expr::Function
               ? Found.Number
               : Values.symbol(Origin::Lost);
  }
  }
}

/// Whether two pointers are equal, if that is known.
static std::optional<bool> areSame(const Value &A, const Value &B) {
  auto IsSet = [](const Value &V) {
    return V.In && !V.MayBeNull &&
           (V.In->K != Block::Untraced || V.In->IsWritten);
  };
  if ((IsSet(A) && B.isNull()) || (IsSet(B) && A.isNull()))
    return false;
  if (IsSet(A) && IsSet(B) && A.In == B.In && areEqual(A.Number, B.Number))
    return true;
  return std::nullopt;
}

const Expr *Interpreter::condition(const Expr *E) {
  auto ValueOf = [&](const Expr *Part) {
    return evaluate(Part->AsBuilt ? Part->AsBuilt : Part);
  };
  if (E->AsBuilt)
    return condition(E->AsBuilt);
  if (E->K < Expr::Not || E->K == Expr::Status)
    return areSame(evaluate(E), {.Number = Values.Zero}) == false
               ? Values.literal(1)
               : number(E);
  if (E->K == Expr::Equal || E->K == Expr::NotEqual)
    if (const std::optional<bool> IsSame =
            areSame(ValueOf(E->Operands[0]), ValueOf(E->Operands[1])))
      return Values.literal(IsSame == (E->K == Expr::Equal));
  return Values.apply(
      *E, to_vector<2>(map_range(E->Operands, [&](const Expr *Part) {
        return E->K < Expr::Equal ? condition(Part) : number(Part);
      })));
}

/// Null if there are no Tests.
const Expr *Interpreter::conjunction(ArrayRef<Inequality> Tests) {
  const Expr *All = nullptr;
  for (const Inequality &Test : Tests) {
    const Expr *Next =
        Values.apply(Expr::Less, number(Test.Less), number(Test.Greater));
    All = All ? Values.apply(Expr::And, All, Next) : Next;
  }
  return All;
}

Value Interpreter::load(const Expr *E) {
  const Value Place = evaluate(E->base());
  const std::optional<int64_t> Offset = Place.offset();
  const bool IsPointer = E->has(Expr::IsPointer);
  if (Offset) {
    const Contents &Held =
        Place.In->Escapes ? Now->edit(*Place.In) : Now->peek(*Place.In);
    const Slot *Found = Held.find(*Offset);
    if (Found && (!IsPointer || Found->Holds.In || Found->Holds.isNull() ||
                  Found->Holds.Number->K == Expr::Function))
      return Found->Holds;
    if (!Found && IsPointer && Held.IsComplete)
      return {.Number = Values.Zero};
  }
  Value New{.Number = Values.Zero};
  if (!IsPointer) {
    const bool IsRoots =
        Offset && Place.In->K == Block::Declared &&
        Prog.Variables[Place.In->object()].Owner == Stack.front();
    New.Number = Values.symbol(IsRoots ? Origin::Setting : Origin::Lost);
  } else if (const IdSet &Objects = Pointers.objects(E);
             Objects.count() <= MaxObjects) {
    New.In = &newBlock(Block::Untraced, Objects);
    New.In->Born = RootStart;
  } else {
    return {};
  }
  // The next load gives the same, unless a kernel may be writing there.
  if (Offset && (IsPointer || !Place.In->isOfGpu()))
    keep(*Place.In, {*Offset, New, &Pointers.targets(E->base())});
  return New;
}

void Interpreter::keep(Block &Holder, const Slot &New) {
  Contents &Held = Now->edit(Holder);
  erase_if(Held.Slots, [&](const Slot &S) { return S.Offset == New.Offset; });
  if (Block *Pointee = New.Holds.In) {
    if (!is_contained(Pointee->Holders, &Holder))
      Pointee->Holders.push_back(&Holder);
    // A container moves its elements as bytes.
    Pointee->IsMislaid |= Holder.K == Block::Untraced ||
                          Held.Slots.size() == MaxSlots ||
                          (Holder.Allocation && !Holder.Allocation->Loc);
  }
  if (New.Holds.Number && Held.Slots.size() < MaxSlots)
    Held.Slots.push_back(New);
  else
    Held.IsComplete = false;
  fill(Holder);
}

void Interpreter::fill(Block &Holder) {
  for (const VariableId Object : Holder.Objects)
    Filled[Object][Holder.K == Block::Untraced].insert(&Holder);
}

/// Cells are written. If that is known to be in Written, only its aliases lose
/// their values.
void Interpreter::forget(const CellSet &Cells, const Block *Written) {
  IdSet Objects;
  if (Written)
    Objects = Written->Objects;
  else
    for (const CellId Cell : Cells)
      Objects.set(Pointers.objectOf(Cell));
  const bool IsExact = Written && Written->K != Block::Untraced;
  auto Overlaps = [&](const Slot &S) { return overlap(Pointers, Cells, S); };
  for (const VariableId Object : Objects) {
    const auto Found = Filled.find(Object);
    if (Found == Filled.end() || Object == NullObject)
      continue;
    for (const auto &Blocks : drop_begin(Found->second, IsExact)) {
      Budget.spend(Blocks.size() / 8);
      for (Block *B : Blocks)
        if (const Contents &Held = Now->peek(*B);
            B != Written && (Held.IsComplete || any_of(Held.Slots, Overlaps)))
          Now->edit(*B).forget(Overlaps);
    }
  }
}

void Interpreter::store(const Value &Place, const Value &New,
                        const CellSet &Cells) {
  forget(Cells, Place.In);
  if (Place.In)
    Place.In->IsWritten = true;
  // Another thread may store something else.
  const bool IsShared = Kernel && !Kernel->Own.contains(Place.In);
  if (const std::optional<int64_t> Offset = Place.offset(); Offset && !IsShared)
    return keep(*Place.In, {*Offset, New, &Cells});
  if (New.In)
    New.In->IsMislaid = true;
  if (Place.In)
    Now->edit(*Place.In).forget(
        [&](const Slot &S) { return overlap(Pointers, Cells, S); });
}

void Interpreter::set(VariableId Var, const Value &New) {
  Block &Own = name(Var);
  keep(Own, {0, New, &Pointers.shift(setOf(Pointers.cell(Var)), 0)});
}

/// The current operation writes Size bytes, or any if that is null. The
/// pointers that the Assigns before it have put there stay.
void Interpreter::overwrite(const Expr *Pointer, const Expr *Size,
                            bool MovesPointers) {
  const Value Place = evaluate(Pointer);
  const CellSet &Cells = Pointers.targets(Pointer);
  const std::optional<int64_t> Bytes =
      Size ? constantValue(number(Size)) : std::nullopt;
  const bool IsOneValue = !MovesPointers && Bytes <= 8 && Bytes > 1;
  forget(IsOneValue ? Cells : Pointers.widen(Cells), Place.In);
  if (!Place.In || (!MovesPointers && Now->peek(*Place.In).Slots.empty()))
    return;
  SmallDenseSet<int64_t> Moved;
  const ArrayRef<Op> Ops = Here.At.Statement->Ops;
  for (const Op &O : Ops.take_front(Here.At.Operation - Ops.data()))
    if (const auto *Assigned = O.as<Assign>();
        Assigned && Assigned->Target->K == Expr::Field &&
        Assigned->Target->base() == Pointer && Place.offset())
      Moved.insert(*Place.offset() + Assigned->Target->Value);
  const std::optional<int64_t> First = Place.offset();
  Contents &Held = Now->edit(*Place.In);
  const bool StaysComplete = Held.IsComplete && !MovesPointers;
  Held.forget([&](const Slot &S) {
    if (Moved.contains(S.Offset) || (S.Holds.In && !MovesPointers))
      return false;
    if (First)
      return S.Offset >= *First && (!Bytes || S.Offset - *First < *Bytes);
    return !IsOneValue || overlap(Pointers, Cells, S);
  });
  Held.IsComplete = StaysComplete;
}

} // namespace memshift::lint
