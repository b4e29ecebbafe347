//===- PointsTo.cpp - What each pointer may point to ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/PointsTo.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// Bounds the offsets that a cycle of casts and members could make up.
static constexpr size_t MaxCellsPerObject = 256;

PointsTo::PointsTo(const Program &Prog, bool IsWhole)
    : Prog(Prog), Outside(objectOfSymbol(Prog.Symbols.size())),
      Null(Outside + 1), CellsByObject(Null + 1),
      Callers(Prog.Functions.size()), Called(Prog.Functions.size()) {
  Cells[cell(Outside, Expr::AnyOffset)].Contents = only(Outside);
  for (const auto [Id, V] : enumerate(Prog.Variables)) {
    if (isBuffer(V) && (V.Owner != NoId || V.Declaration))
      Buffers.set(Id);
    if (V.Kind == Variable::Token)
      Tokens.set(cell(Id));
    if (V.IsExternal && !V.Declaration)
      escape(only(Id), {{},
                        {V.Loc, "is reachable from '" + V.Name +
                                    "', which another file defines"}});
  }
  solve();
  if (const std::optional<Cause> Missing = findMissingCode();
      Missing && !IsWhole) {
    HasOtherFiles = true;
    exposeToOtherFiles(*Missing);
  }
  for (auto &[Object, How] : Escaped)
    if (How.At.Operation)
      How.Why.Loc = locate(How.At);
  findHolders();
  findCaught();
}

bool PointsTo::isBuffer(const Variable &V) const {
  if (Prog.Tracks == Focus::Managed)
    return V.Space == Memory::Managed;
  return V.Kind == Variable::Allocated && V.Space != Memory::Managed && V.Loc;
}

CellId PointsTo::cell(VariableId Var, int64_t Offset) const {
  auto &Own = CellsByObject[Var];
  if (Var >= Prog.Variables.size())
    Offset = Expr::AnyOffset;
  for (const CellId Id : Own)
    if (Cells[Id].Offset == Offset)
      return Id;
  if (Own.size() >= MaxCellsPerObject && Offset != Expr::AnyOffset)
    return cell(Var, Expr::AnyOffset);
  Own.push_back(Cells.size());
  Cells.push_back({Var, Offset});
  return Own.back();
}

CellSet PointsTo::only(VariableId Object, int64_t Offset) const {
  return setOf(cell(Object, Offset));
}

CellSet PointsTo::shift(const CellSet &From, int64_t Offset) const {
  CellSet Found;
  for (const CellId Id : From) {
    const Cell &Base = Cells[Id];
    const bool IsAny =
        Base.Offset == Expr::AnyOffset || Offset == Expr::AnyOffset;
    Found.set(Tokens.test(Id)
                  ? Id
                  : cell(Base.Object,
                         IsAny ? Expr::AnyOffset : Base.Offset + Offset));
  }
  return Found;
}

CellSet PointsTo::valueOf(const Expr *E) const {
  CellSet Found;
  switch (E->K) {
  case Expr::Null:
    return only(Null);
  case Expr::Outside:
    return only(Outside);
  case Expr::Address:
    return only(E->Id);
  case Expr::Function:
    return only(objectOfSymbol(E->Id));
  case Expr::Load:
    return E->has(Expr::IsPointer) ? valueIn(targets(E->base())) : Found;
  case Expr::Index:
  case Expr::Cast:
    return valueOf(E->base());
  case Expr::Select:
    for (const Expr *Choice : E->Operands)
      Found |= valueOf(Choice);
    return Found;
  case Expr::Field:
    return shift(valueOf(E->base()), E->Value);
  default:
    return Found;
  }
}

static bool mayCoincide(int64_t A, int64_t B) {
  return A == B || A == Expr::AnyOffset || B == Expr::AnyOffset;
}

CellSet PointsTo::valueIn(const CellSet &From) const {
  CellSet Found;
  for (const CellId Id : From)
    for (const CellId Other : CellsByObject[Cells[Id].Object])
      if (mayCoincide(Cells[Id].Offset, Cells[Other].Offset))
        Found |= Cells[Other].Contents;
  return Found;
}

SparseBitVector<> PointsTo::loansOf(const Expr *Pointer) const {
  SparseBitVector<> Found;
  for (const CellId Id : valueOf(Pointer) & Tokens)
    Found.set(Cells[Id].Object);
  return Found;
}

SparseBitVector<> PointsTo::loansIn(const CellSet &From) const {
  SparseBitVector<> Found;
  for (const CellId Id : valueIn(From) & Tokens)
    Found.set(Cells[Id].Object);
  return Found;
}

bool PointsTo::overlaps(const CellSet &Written, CellId Read) const {
  return any_of(CellsByObject[Cells[Read].Object], [&](CellId Other) {
    return Written.test(Other) &&
           mayCoincide(Cells[Other].Offset, Cells[Read].Offset);
  });
}

CellSet PointsTo::widen(const CellSet &From) const {
  CellSet Whole = From;
  for (const CellId Id : From)
    Whole.set(cell(Cells[Id].Object, Expr::AnyOffset));
  return Whole;
}

CellSet PointsTo::filled(const CellSet &From) const {
  CellSet Found;
  for (const CellId Id : From)
    for (const CellId Other : CellsByObject[Cells[Id].Object])
      if (!Cells[Other].Contents.empty())
        Found.set(Other);
  return Found;
}

CellSet PointsTo::reachable(CellSet From) const {
  for (bool Grew = true; Grew;)
    Grew = From |= contents(widen(From));
  return From;
}

const Variable *PointsTo::variableOf(CellId Id) const {
  const VariableId Object = Cells[Id].Object;
  return Object < Prog.Variables.size() ? &Prog.Variables[Object] : nullptr;
}

std::optional<Memory> PointsTo::spaceOf(const Expr *Pointer) const {
  std::optional<Memory> Found;
  for (const CellId Id : targets(Pointer)) {
    if (Cells[Id].Object == Null)
      continue;
    const Variable *V = variableOf(Id);
    const Memory Space =
        !V || V->Space == Memory::Pinned ? Memory::Host : V->Space;
    if (!V || Found.value_or(Space) != Space)
      return std::nullopt;
    Found = Space;
  }
  return Found;
}

bool PointsTo::mayBeNull(const Expr *Pointer) const {
  return targets(Pointer).intersects(only(Null) | only(Outside));
}

bool PointsTo::isVolatile(CellId Id) const {
  const VariableId Object = Cells[Id].Object;
  const auto Exposed = Escaped.find(Object);
  return Object == Outside ||
         (Exposed != Escaped.end() && Exposed->second.IsDeep) ||
         (variableOf(Id) && variableOf(Id)->Space != Memory::Host);
}

BufferSet PointsTo::buffersIn(const CellSet &From) const {
  BufferSet Found;
  for (const CellId Id : From)
    if (variableOf(Id) && isBuffer(*variableOf(Id)))
      Found.set(Cells[Id].Object);
  return Found;
}

void PointsTo::findHolders() {
  Holders.resize(Prog.Variables.size());
  for (const Cell &Holder : Cells) {
    if (Holder.Object >= Holders.size())
      continue;
    SparseBitVector<> Held;
    for (const CellId Id : Holder.Contents)
      if (variableOf(Id) && Held.test_and_set(objectOf(Id)))
        Holders[objectOf(Id)].push_back(Holder.Object);
  }
}

void PointsTo::findCaught() {
  Caught.resize(Prog.Functions.size());
  SmallVector<FunctionId> Tried;
  for (const auto [Id, F] : enumerate(Prog.Functions))
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (S.K != Stmt::Try)
        return;
      Caught[Id] = true;
      forEachOp(S, [&](const Op &O) { append_range(Tried, callees(O)); });
    });
  for (const FunctionId Id : closure(Tried))
    Caught[Id] = true;
}

const Cause *PointsTo::escapeOf(BufferId Buffer) const {
  const auto Found = Escaped.find(Buffer);
  return Found == Escaped.end() ? nullptr : &Found->second.Why;
}

const Cause *PointsTo::outsideCallOf(FunctionId F) const {
  return escapeOf(objectOfSymbol(Prog.Functions[F].Symbol));
}

ArrayRef<FunctionId> PointsTo::callees(const Op &O) const {
  const auto Found = Callees.find(&O);
  return Found == Callees.end() ? ArrayRef<FunctionId>() : Found->second;
}

SparseBitVector<> PointsTo::closure(ArrayRef<FunctionId> Roots) const {
  SparseBitVector<> Seen;
  for (SmallVector<FunctionId> Work(Roots); !Work.empty();)
    if (const FunctionId F = Work.pop_back_val(); Seen.test_and_set(F))
      append_range(Work, Called[F]);
  return Seen;
}

Location PointsTo::locate(const Site &At) const {
  SparseBitVector<> Seen;
  for (std::deque<Site> Work{At}; !Work.empty(); Work.pop_front()) {
    const Site Next = Work.front();
    if (Next.Operation->Loc)
      return Next.Operation->Loc;
    if (Seen.test_and_set(Next.In))
      append_range(Work, Callers[Next.In]);
  }
  return {};
}

void PointsTo::solve() {
  do {
    Changed = false;
    forEachSite(Prog, [&](const Site &At) { apply(At); });
    spreadEscapes();
  } while (Changed);
}

void PointsTo::store(const Site &At, const CellSet &Into,
                     const CellSet &Value) {
  for (const CellId Id : Into)
    if (Cells[Id].Object == Outside)
      escape(Value, {At, {{}, "is stored where unseen code can read it"}});
    else if (variableOf(Id))
      Changed |= Cells[Id].Contents |= Value;
}

void PointsTo::escape(const CellSet &From, const Exposure &How) {
  for (const CellId Id : From) {
    const VariableId Object = Cells[Id].Object;
    if (Object >= Outside || Tokens.test(Id))
      continue;
    auto [Entry, IsNew] = Escaped.try_emplace(Object, How);
    if (IsNew || (How.IsDeep && !Entry->second.IsDeep)) {
      Entry->second = How;
      Changed = true;
    }
  }
}

void PointsTo::spreadEscapes() {
  const CellSet Unseen = only(Outside);
  for (const auto &[Object, How] : Escaped) {
    if (!How.IsDeep)
      continue;
    if (Object < Prog.Variables.size()) {
      const CellSet Whole = only(Object, Expr::AnyOffset);
      escape(contents(Whole), How);
      store(How.At, Whole, Unseen);
      continue;
    }
    for (const FunctionId Id :
         Prog.Symbols[Object - Prog.Variables.size()].Bodies) {
      const Function &F = Prog.Functions[Id];
      for (const VariableId Parameter : F.Parameters)
        store(How.At, only(Parameter), Unseen);
      if (F.Result != NoId)
        escape(contents(only(F.Result)), How);
    }
  }
}

void PointsTo::checkPunning(const Site &At, const Access &A) {
  if (A.Holds == Access::Objects || A.How == Mode::Overwrite)
    return;
  const bool IsBytes = !A.Bytes || constantValue(A.Bytes).value_or(1) == 1;
  CellSet Read;
  CellSet Wholes;
  for (const CellId Id : targets(A.Pointer))
    if (A.Holds != Access::Raw && Cells[Id].Offset != Expr::AnyOffset)
      Read |= Cells[Id].Contents;
    else if (IsBytes || A.Holds == Access::Raw)
      Wholes.set(cell(Cells[Id].Object, Expr::AnyOffset));
  if (Read |= contents(Wholes); !Read.empty())
    escape(Read, {At, {{}, "has its address read as plain bytes"}});
}

void PointsTo::applyCall(const Site &At, const Call &C) {
  for (const CellId Id : targets(C.Callee)) {
    const VariableId Object = Cells[Id].Object;
    if (Object < Prog.Variables.size() || Object == Null)
      continue;
    const Symbol *Target = Object == Outside
                               ? nullptr
                               : &Prog.Symbols[Object - Prog.Variables.size()];
    if (Target && !C.Method.empty() && Target->Method != C.Method)
      continue;

    if (!Target || Target->Bodies.empty()) {
      const std::string Reason =
          Target ? "is passed to '" + Target->Name +
                       "', whose body is in none of the files"
                 : "is passed to a function that cannot be identified";
      for (const Expr *Argument : C.Arguments)
        escape(targets(Argument),
               {At, {{}, Reason, Target ? Target->Remedy : ""}});
      if (C.Result != NoId)
        store(At, only(C.Result), only(Outside));
      continue;
    }
    for (const FunctionId Body : Target->Bodies) {
      if (Prog.Functions[Body].IsDevicePass && At.Operation->as<Call>() &&
          Prog.Functions[At.In].Runs == Function::Host)
        continue;
      if (auto &Known = Callees[At.Operation]; !is_contained(Known, Body)) {
        Known.push_back(Body);
        Callers[Body].push_back(At);
        Called[At.In].push_back(Body);
      }
      const Function &F = Prog.Functions[Body];
      for (const auto [Parameter, Argument] : zip(F.Parameters, C.Arguments))
        store(At, only(Parameter), valueOf(Argument));
      if (C.Result != NoId && F.Result != NoId)
        store(At, only(C.Result), valueIn(only(F.Result)));
    }
  }
}

void PointsTo::apply(const Site &At) {
  std::visit(Overloaded{
                 [&](const Assign &A) {
                   if (const CellSet Value =
                           A.Value ? valueOf(A.Value) : CellSet();
                       !Value.empty())
                     store(At, targets(A.Target), Value);
                 },
                 [&](const Access &A) { checkPunning(At, A); },
                 [&](const Call &C) { applyCall(At, C); },
                 [&](const Launch &L) { applyCall(At, L.Kernel); },
                 [&](const Allocate &A) {
                   store(At, targets(A.Target), only(A.Object));
                 },
                 [&](const Escape &E) {
                   if (E.Library.empty() || Prog.Switched.contains(E.Library))
                     escape(targets(E.Pointer),
                            {At, {{}, E.Reason, E.Remedy}, !E.IsShallow});
                 },
                 [&](const Lend &L) {
                   for (const Expr *Slot : L.Slots)
                     store(At, targets(Slot), only(L.Token));
                 },
                 [](const auto &) {},
             },
             At.Operation->What);
}

std::optional<Cause> PointsTo::findMissingCode() const {
  SmallVector<FunctionId> Roots;
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.IsMain || F.IsInitializer || outsideCallOf(Id))
      Roots.push_back(Id);
  if (none_of(Prog.Functions, [](const Function &F) { return F.IsMain; }))
    return Cause{{}, "these files have no 'main'"};
  // Its initialisers run, and the linker may give it our inline functions.
  if (!Prog.LinkedWith.empty())
    return Cause{{}, "the program links '" + Prog.LinkedWith + "'"};

  std::optional<Cause> Missing;
  for (const FunctionId Id : closure(Roots))
    forEachOp(Prog.Functions[Id].Body, [&](const Op &O) {
      if (Missing || !O.call() || O.call()->Callee->K != Expr::Function)
        return;
      const Symbol &Target = Prog.Symbols[O.call()->Callee->Id];
      if (Target.Bodies.empty() && !Target.IsLibrary && O.Loc)
        Missing = {O.Loc,
                   "'" + Target.Name + "' is defined in none of these files"};
    });
  return Missing;
}

void PointsTo::exposeToOtherFiles(const Cause &Why) {
  const std::string Because =
      ", as " + Why.Reason + "; name all the files, or pass --whole-program";
  const auto Earlier = Escaped;
  auto Expose = [&](VariableId Object, StringRef Name, Location Loc) {
    escape(only(Object), {{},
                          {Why.Loc ? Why.Loc : Loc,
                           "is within reach of other files through '" +
                               Name.str() + "'" + Because}});
  };
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.IsExternal)
      Expose(Id, V.Name, V.Loc);
  for (const Function &F : Prog.Functions)
    if (F.IsExternal)
      Expose(objectOfSymbol(F.Symbol), Prog.nameOf(F), F.Text.begin());
  solve();
  for (auto &[Object, How] : Escaped)
    if (How.At.Operation && !Earlier.contains(Object))
      How.Why.Reason += Because;
}

} // namespace memshift
