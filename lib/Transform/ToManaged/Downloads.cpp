//===- Downloads.cpp - Who uses the host's end of a copy too soon ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/Downloads.h"
#include "Transform/Common/StatusUse.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

static CellSet hostCellsOf(const PointsTo &Pointers, const Op &Copy,
                           bool OnlyWritten) {
  CellSet Cells;
  for (const Operand &End : Copy.operands())
    if ((writes(End.How) || !OnlyWritten) &&
        Pointers.spaceOf(End.Pointer) != Memory::Device)
      Cells |= Pointers.widen(Pointers.targets(End.Pointer));
  return Cells;
}

CellSet hostEndsOf(const Analysis &Facts, const Op &Copy) {
  return hostCellsOf(Facts.Pointers, Copy, /*OnlyWritten=*/false);
}

/// Whether S itself, whose text is Text, may read any of Cells.
static bool mayLoad(const PointsTo &Pointers, const Stmt &S, Span Text,
                    const CellSet &Cells) {
  auto Loads = [&](const Expr *E) {
    return E && anyPart(E, [&](const Expr *Part) {
             return Part->K == Expr::Load &&
                    Pointers.targets(Part->base()).intersects(Cells);
           });
  };
  // To read a variable by its name is no operation, so its mentions count.
  auto IsMentioned = [&](CellId Cell) {
    const Variable *V = Pointers.variableOf(Cell);
    return V &&
           any_of(V->Reads, [&](Location Loc) { return Text.contains(Loc); });
  };
  return (Text && any_of(membersOf(Cells), IsMentioned)) ||
         anyStmt(S, [&](const Stmt &Part) {
           return any_of(Part.Inputs, Loads) ||
                  any_of(Part.Ops, [&](const Op &O) {
                    const bool Reads =
                        O.as<Access>() || O.as<Call>() || O.as<Transfer>();
                    return any_of(O.pointers(), [&](const Expr *Pointer) {
                      return Loads(Pointer) ||
                             (Reads && Pointer &&
                              Pointers.targets(Pointer).intersects(Cells));
                    });
                  });
         });
}

/// Whether O may write an end of Copy on the host, or call a function that
/// reads what Copy brings there.
static bool overtakes(Analysis &Facts, const Op &O, const Op &Copy) {
  // The device runs a copy or a launch only after Copy.
  if (O.as<Transfer>() || O.as<Launch>())
    return false;
  const PointsTo &Pointers = Facts.Pointers;
  const CellSet Ends = hostEndsOf(Facts, Copy);
  if (Facts.Mods.changes(Facts.Mods.in(ArrayRef(O)), Ends) ||
      (Pointers.callsUnseenCode(O) &&
       any_of(Ends, [&](CellId Cell) { return Pointers.isVolatile(Cell); })))
    return true;
  const CellSet Brought = hostCellsOf(Pointers, Copy, /*OnlyWritten=*/true);
  if (!Brought.empty())
    for (const FunctionId Id : Pointers.closure(Pointers.callees(O)))
      if (const Function &F = Facts.Prog.Functions[Id];
          mayLoad(Pointers, F.Body, F.Text, Brought))
        return true;
  return false;
}

/// Whether Condition, a test within S, holds only if a call in S has failed or
/// Copy has not run, as `!out || copy(out) != ok` does.
static bool meansFailure(const Stmt &S, const Expr *Condition, const Op &Copy) {
  auto IsCopys = [&](const Expr *Part) {
    return Part->K == Expr::Status &&
           Part->Where.Range == Copy.text()->Whole.Range;
  };
  auto Means = [&](unsigned Index) {
    return meansFailure(S, Condition->Operands[Index], Copy);
  };
  if (Condition->K == Expr::And)
    return Means(0) || Means(1);
  if (Condition->K == Expr::Or)
    return Means(1) && (anyPart(Condition->Operands[1], IsCopys) || Means(0));
  StatusValues Statuses;
  Statuses.assign(S);
  return Statuses.outcome(Condition) == false;
}

static bool mayThrow(Analysis &Facts, const Op &O) {
  auto Throws = [](const Op &Inner) { return Inner.is(Event::Throw); };
  return Throws(O) || Facts.Pointers.callsUnseenCode(O) ||
         any_of(Facts.Pointers.callees(O), [&](FunctionId Callee) {
           return Facts.mayRun(Callee, Throws);
         });
}

/// Whether Part of S, which holds the copy At, may be left by a jump or an
/// exception although nothing has failed.
static bool leavesOnSuccess(Analysis &Facts, const Stmt &S, const Stmt &Part,
                            const Site &At) {
  const ArrayRef<Op> Later =
      &Part == At.Statement ? ArrayRef(Part.Ops).drop_until([&](const Op &O) {
        return &O == At.Operation;
      })
                            : ArrayRef(Part.Ops);
  if (Facts.Pointers.mayBeCaught(At.In) &&
      any_of(Later, [&](const Op &O) { return mayThrow(Facts, O); }))
    return true;
  if (Part.Children.empty())
    return mayLeave(Part);
  const bool HasHandler =
      Part.K == Stmt::If && meansFailure(S, Part.Condition, *At.Operation);
  return any_of(drop_begin(Part.Children, HasHandler),
                [&](const Stmt &Child) {
                  return leavesOnSuccess(Facts, S, Child, At);
                }) &&
         (mayLeave(Part) || Facts.Pointers.mayBeCaught(At.In));
}

bool fallsThrough(Analysis &Facts, const Stmt &S, const Site &At) {
  if (S.IsMacro || S.K == Stmt::Simple)
    return !leavesOnSuccess(Facts, S, S, At) ||
           formOf(Facts, At, *At.Operation->text()).K == StatusUse::Checked;
  return S.K == Stmt::If && &S == At.Statement && S.Children.size() == 1 &&
         meansFailure(S, S.Condition, *At.Operation) &&
         !leavesOnSuccess(Facts, S, S, At);
}

bool overtakesItsCopy(Analysis &Facts, const Stmt &S, const Op &Copy) {
  const PointsTo &Pointers = Facts.Pointers;
  const Spelling &Call = Copy.text()->Whole;
  const CellSet Brought = hostCellsOf(Pointers, Copy, /*OnlyWritten=*/true);
  // A macro that makes the copy is given one mention of its variable.
  const bool IsInMacro = Call.In == Spelling::MacroBody;
  auto IsOutsideCall = [&](Location Loc) {
    return S.Text.Range.contains(Loc) &&
           (IsInMacro || !Call.Range.contains(Loc));
  };
  for (const Operand &End : Copy.operands()) {
    if (!writes(End.How) || Pointers.spaceOf(End.Pointer) == Memory::Device)
      continue;
    // Reads through a pointer are operations, but a scalar is read by its name.
    const bool IsNamed = basesOf(End.Pointer).front()->K == Expr::Address;
    for (const CellId Cell : Pointers.targets(End.Pointer))
      if (const Variable *V = Pointers.variableOf(Cell);
          V &&
          count_if(V->Reads, IsOutsideCall) > (IsInMacro && IsNamed ? 1 : 0))
        return true;
  }
  auto IsBrought = [&](const Expr *Pointer) {
    return Pointers.widen(Pointers.targets(Pointer)).intersects(Brought);
  };
  // The arm of `if (copy(...) != ok)` runs only if nothing is under way.
  auto IsInHandler = [&](const Op &O) {
    return S.K == Stmt::If && !S.IsMacro &&
           none_of(S.Ops, [&](const Op &Own) { return &Own == &O; });
  };
  bool IsLater = false;
  bool Found = false;
  forEachOp(S, [&](const Op &O) {
    Found |=
        IsLater &&
        (((O.as<Access>() || O.call()) && any_of(O.pointers(), IsBrought)) ||
         (!IsInHandler(O) && overtakes(Facts, O, Copy)));
    IsLater |= &O == &Copy;
  });
  return Found;
}

bool mayOvertake(Analysis &Facts, const Stmt &Later, const Op &Copy) {
  bool Found = mayLoad(Facts.Pointers, Later, Later.Text.Range,
                       hostCellsOf(Facts.Pointers, Copy, /*OnlyWritten=*/true));
  forEachOp(Later,
            [&](const Op &O) { Found = Found || overtakes(Facts, O, Copy); });
  return Found;
}

} // namespace memshift
