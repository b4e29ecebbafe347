//===- TwinFields.cpp - Two fields that always hold twins -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/TwinFields.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"

using namespace llvm;

namespace memshift {

static bool isNamedField(const Expr *E) {
  return E && E->K == Expr::Field && !E->Text.empty() &&
         E->Value != Expr::AnyOffset;
}

/// The pointers that a copy of a whole record moves have no names.
static bool isSlot(const Expr *E) {
  return E->K == Expr::Field && E->Text.empty() && E->Value != Expr::AnyOffset;
}

static bool isSameField(const Expr *A, const Expr *B) {
  return A->K == Expr::Field && A->Value == B->Value && A->Text == B->Text &&
         A->Size == B->Size;
}

static bool isVague(const Expr *E) {
  return anyPart(E, [](const Expr *Part) {
    return Part->K == Expr::Unknown || Part->K == Expr::Select;
  });
}

/// Whether the siblings from First to Last all run unless an allocation of Made
/// fails, with one record at hand and no copy from it.
static bool isStraight(Analysis &Facts, const TwinFields::Pair &Made,
                       const Stmt *First, const Stmt *Last) {
  const Stmt *Block = Facts.Values.parentOf(*First);
  if (!Block || Block->K != Stmt::Block ||
      Block != Facts.Values.parentOf(*Last))
    return false;
  return all_of(ArrayRef(First, Last + 1), [&](const Stmt &S) {
    return (is_contained(Made.Statements, &S) || !mayLeave(S)) &&
           !mayEnter(S) &&
           Facts.Mods.isInvariant(Made.record(), Facts.Mods.in(S)) &&
           !Facts.mayRun(S, [](const Op &O) {
             return O.as<Transfer>() ||
                    (O.as<Assign>() && isSlot(O.as<Assign>()->Target));
           });
  });
}

static std::optional<TwinFields::Pair> pairOf(Analysis &Facts,
                                              SoundValueNumbering &Proven,
                                              BufferId Host, BufferId Device) {
  TwinFields::Pair Made{.Buffers = {Host, Device}};
  std::array<std::optional<Polynomial>, 2> Sizes;
  for (const bool IsDevice : {false, true}) {
    const Site &At = Facts.Allocations.at(Made.Buffers[IsDevice]);
    const Allocate &Block = *At.Operation->as<Allocate>();
    Made.Fields[IsDevice] = to_managed::holderOf(Facts, Block.Object);
    if (!isNamedField(Made.Fields[IsDevice]) || !Block.Bytes ||
        !Block.Text.Whole || At.Operation->IsConditional ||
        keyOf(Made.Fields[IsDevice]->base()) != keyOf(Made.record()))
      return std::nullopt;
    Made.Statements[IsDevice] = formOf(Facts, At, Block.Text).Statement;
    Sizes[IsDevice] = Polynomial::of(Proven.of(Block.Bytes, {At}));
  }
  if (!Made.Statements[0] || !Made.Statements[1] ||
      Made.Statements[0] == Made.Statements[1] || !Sizes[0] ||
      Sizes[0] != Sizes[1] || isVague(Made.record()) ||
      !isStraight(Facts, Made, Made.Statements[!Made.isHostFirst()],
                  Made.Statements[Made.isHostFirst()]))
    return std::nullopt;
  Made.Second = Facts.Allocations.at(Made.Buffers[Made.isHostFirst()]);
  Made.Bytes = *Sizes[0];
  return Made;
}

/// Whether the program copies between two such fields of any records.
static bool isCopied(const Analysis &Facts, BufferId Host, BufferId Device) {
  return any_of(Facts.Index.sitesOn(setOf(Device)), [&](const Site &At) {
    auto HasEnd = [&](BufferId Buffer) {
      return any_of(At.Operation->operands(), [&](const Operand &End) {
        return Facts.Pointers.buffers(End.Pointer).test(Buffer);
      });
    };
    return At.Operation->as<Transfer>() && HasEnd(Host) && HasEnd(Device);
  });
}

std::vector<TwinFields> findTwinFields(Analysis &Facts,
                                       SoundValueNumbering &Proven) {
  std::vector<TwinFields> Found;
  BufferSet Taken;
  for (const auto &[Device, At] : Facts.Allocations) {
    if (Facts.Prog.Variables[Device].Space != Memory::Device ||
        !isNamedField(to_managed::holderOf(Facts, Device)))
      continue;
    for (const Site &Other : Facts.Index.allocationsOf(At.In)) {
      const Allocate &Block = *Other.Operation->as<Allocate>();
      const BufferId Host = Block.Object;
      if (Block.Kind == Memory::Device || !Facts.Allocations.contains(Host) ||
          Taken.test(Host))
        continue;
      const auto Made = pairOf(Facts, Proven, Host, Device);
      if (!Made || !isCopied(Facts, Host, Device))
        continue;
      const auto Alike = find_if(Found, [&](const TwinFields &Known) {
        return std::ranges::equal(Known.Pairs.front().Fields, Made->Fields,
                                  isSameField);
      });
      TwinFields &Group =
          Alike == Found.end() ? Found.emplace_back(Facts, Proven) : *Alike;
      Group.Pairs.push_back(*Made);
      Group.Buffers[0].set(Host);
      Group.Buffers[1].set(Device);
      Taken.set(Host);
      break;
    }
  }
  return Found;
}

/// Whether the assignment at At, to one twin's field, is part of a copy of a
/// whole record.
bool TwinFields::copiesBoth(const Site &At, bool IsDevice) const {
  const auto &Fields = Pairs.front().Fields;
  const int64_t Step = Fields[!IsDevice]->Value - Fields[IsDevice]->Value;
  auto IsPart = [](const Assign *Some) {
    return Some && Some->Value && isSlot(Some->Target) &&
           Some->Value->K == Expr::Load && isSlot(Some->Value->base());
  };
  auto Follows = [&](const Expr *Own, const Expr *Other) {
    return Other->Value == Own->Value + Step && Other->base() == Own->base();
  };
  const auto *Own = At.Operation->as<Assign>();
  return IsPart(Own) && any_of(At.Statement->Ops, [&](const Op &O) {
           const auto *Other = O.as<Assign>();
           return IsPart(Other) && Follows(Own->Target, Other->Target) &&
                  Follows(Own->Value->base(), Other->Value->base());
         });
}

/// Whether each block of one side that gets into Cells comes with its twin.
bool TwinFields::staysPaired(CellSet Cells, bool IsDevice) const {
  auto Allocates = [&](const Assign &Some) {
    return any_of(Pairs, [&](const Pair &Made) {
      return Some.Target == Made.Fields[IsDevice];
    });
  };
  for (bool Grew = true; std::exchange(Grew, false);)
    for (const Site &At : Facts.Index.sitesOn(Buffers[IsDevice])) {
      const auto *Assigned = At.Operation->as<Assign>();
      if (!Assigned || !Assigned->Value || Allocates(*Assigned) ||
          !Pointers.buffers(Assigned->Value).intersects(Buffers[IsDevice]) ||
          !Facts.Mods.changes({Pointers.targets(Assigned->Target)}, Cells))
        continue;
      if (!copiesBoth(At, IsDevice))
        return false;
      Grew |= Cells |= Pointers.targets(Assigned->Value->base());
    }
  return true;
}

bool TwinFields::isSameRecord(const Expr *A, const Expr *B,
                              const Site &At) const {
  const Expr *Value = Proven.of(A, {At});
  return !isVague(Value) && keyOf(Value) == keyOf(Proven.of(B, {At}));
}

bool TwinFields::joinsTwins(const Site &At) const {
  const ArrayRef<Operand> Ends = At.Operation->operands();
  if (!At.Operation->as<Transfer>() || Ends.size() != 2 ||
      !At.Operation->text()->IsPure)
    return false;
  const bool IsUpload =
      Pointers.buffers(Ends[0].Pointer).intersects(Buffers[1]);
  std::array<BaseAndOffset, 2> Places;
  for (const bool IsDevice : {false, true}) {
    Places[IsDevice] = displacementOf(Ends[IsDevice != IsUpload].Pointer);
    const Expr *End = Places[IsDevice].Base;
    if (End->K != Expr::Load || Pointers.mayBeUnseen(End) ||
        !isSameField(End->base(), Pairs.front().Fields[IsDevice]) ||
        any_of(Pointers.targets(End),
               [&](CellId Cell) {
                 return Pointers.variableOf(Cell) &&
                        !Buffers[IsDevice].test(Pointers.objectOf(Cell));
               }) ||
        !staysPaired(Pointers.targets(End->base()), IsDevice))
      return false;
  }
  const UseList &Uses = Facts.Uses.of(*At.Operation);
  auto OffsetOf = [&](const BaseAndOffset &End) {
    return End.Offset ? Proven.of(*End.Offset, {At}) : std::nullopt;
  };
  // A copy by rows has no Part.
  return Uses.size() == 2 && Uses[0].Part && OffsetOf(Places[0]) &&
         OffsetOf(Places[0]) == OffsetOf(Places[1]) &&
         isSameRecord(Places[0].Base->base()->base(),
                      Places[1].Base->base()->base(), At);
}

/// Whether Store sets a field of the record that gets the twins of Made, each
/// time that it gets them.
bool TwinFields::isStoredWith(const Pair &Made, const Site &Store) const {
  const Assign &Stored = *Store.Operation->as<Assign>();
  const auto [First, Last] =
      std::minmax(Made.Statements[0], Made.Statements[1]);
  return Store.In == Made.Second.In && !Store.Operation->IsConditional &&
         Stored.Value && keyOf(Stored.Target->base()) == keyOf(Made.record()) &&
         (Store.Statement->IsInitializerList ||
          (Proven.parentOf(*Store.Statement) == Proven.parentOf(*First) &&
           isStraight(Facts, Made, std::min(Store.Statement, First),
                      std::max(Store.Statement, Last))));
}

/// Whether an integer Field keeps its value for as long as a record has its
/// twins.
bool TwinFields::isSetOnlyWithTwins(const Expr *Field) const {
  const int64_t Step = Field->Value - Pairs.front().Fields[0]->Value;
  CellSet Cells;
  for (const BufferId Host : Buffers[0])
    for (const VariableId Holder : Pointers.holders(Host))
      for (const CellId Cell : Pointers.filled(setOf(Pointers.cell(Holder))))
        if (Pointers.buffersIn(Pointers.contents(setOf(Cell))).test(Host) &&
            Facts.Prog.Variables[Holder].Declarator.empty())
          Cells |= Pointers.shift(setOf(Cell), Step);
  return all_of(Facts.Sites, [&](const Site &At) {
    const Op &O = *At.Operation;
    if (const auto *Assigned = O.as<Assign>()) {
      if (isSameField(Assigned->Target, Field))
        return any_of(Pairs,
                      [&](const Pair &Made) { return isStoredWith(Made, At); });
      if (Assigned->IsDeclaration || Assigned->Target->K == Expr::Field)
        return true;
    }
    // A whole record has the size of its own twins. An Assign follows the
    // access of a named field.
    const auto *Touched = O.as<Access>();
    return O.call() || O.as<Allocate>() ||
           (Touched &&
            (Touched->Holds == Access::Objects ||
             (Touched->Pointer->K == Expr::Field &&
              &O != &At.Statement->Ops.back() && (&O)[1].as<Assign>() &&
              (&O)[1].as<Assign>()->Target == Touched->Pointer))) ||
           !Facts.Mods.changes(Facts.Mods.in(O), Cells);
  });
}

/// What such a Field holds once Made is done, in terms that hold at its second
/// allocation. Null if that cannot be told.
const Expr *TwinFields::valueWhenMade(const Pair &Made,
                                      const Expr *Field) const {
  Expr Own = *Field;
  Own.Operands = {Made.record()};
  ExprPool &Pool = Facts.Uses.pool();
  const Expr *Value =
      Pool.make({.K = Expr::Load, .Operands = {Pool.make(Own)}});
  const Stmt *Last = Made.Statements[Made.isHostFirst()];
  for (const Site &At : Pointers.sitesIn(Made.Second.In)) {
    const auto *Assigned = At.Operation->as<Assign>();
    if (!Assigned || !isSameField(Assigned->Target, Field) ||
        At.Statement->IsInitializerList || !isStoredWith(Made, At) ||
        At.Statement < Last)
      continue;
    Value = Assigned->Value;
    if (any_of(ArrayRef(Last, At.Statement + 1), [&](const Stmt &S) {
          return !Facts.Mods.isInvariant(Value, Facts.Mods.in(S));
        }))
      return nullptr;
  }
  return Value;
}

bool TwinFields::isWhole(const Site &Copy) const {
  const Transfer &Moved = *Copy.Operation->as<Transfer>();
  const auto [Start, Offset] = displacementOf(Moved.Operands[0].Pointer);
  if (Offset != Polynomial())
    return false;
  auto IsOwnField = [&](const Expr *Address) {
    return isNamedField(Address) &&
           isSameRecord(Address->base(), Start->base()->base(), Copy) &&
           isSetOnlyWithTwins(Address);
  };
  auto IsOfOneCall = [&](const Expr *Part) {
    const ContextPoint *Origin = Proven.originOf(Part);
    return Origin &&
           (Origin->Caller || !Facts.Prog.Functions[Origin->At.In].isMain() ||
            Proven.isOfOneTurn(Part));
  };
  const std::optional<Polynomial> Count =
      Polynomial::of(Proven.of(Moved.Bytes, {Copy}));
  const bool IsFixed = Count && !Count->anyFactor([&](const Expr *Factor) {
    return anyPart(Factor, IsOfOneCall);
  });
  return all_of(Pairs, [&](const Pair &Made) {
    if (IsFixed && Count == Made.Bytes)
      return true;
    // A size such as `b.count * sizeof(float)`, restated for the allocation.
    ExprPool &Pool = Facts.Uses.pool();
    const Expr *Size =
        Pool.rewrite(Moved.Bytes, [&](const Expr *Part) -> const Expr * {
          if (Part->K != Expr::Load)
            return Part->K == Expr::Named ? Part : nullptr;
          const Expr *Value = IsOwnField(Part->base())
                                  ? valueWhenMade(Made, Part->base())
                                  : nullptr;
          return Value ? Value : Pool.unknown();
        });
    return Polynomial::of(Proven.of(Size, {Made.Second})) == Made.Bytes;
  });
}

} // namespace memshift
