//===- PointsTo.cpp - What each pointer may point to ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/PointsTo.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include <numeric>

using namespace llvm;

namespace memshift {

/// Bounds the offsets that a cycle of casts and members could make up.
static constexpr size_t MaxCellsPerObject = 256;

PointsTo::PointsTo(const Program &Prog, bool IsWhole, FutureCalls Future)
    : CallGraph(Prog), Outside(objectOfSymbol(Prog.Symbols.size())),
      Null(Outside + 1), FutureCaller(Null + 1),
      CellsByObject(FutureCaller + 1) {
  for (const VariableId Object : {Outside, FutureCaller})
    Cells[cell(Object)].Contents = only(Object);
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
    exposeExternals(Missing->Loc,
                    ", as " + Missing->Reason +
                        "; name all the files, or pass --whole-program");
  } else if (const std::optional<Cause> Lookup = findLookupByName()) {
    exposeExternals(Lookup->Loc, ", as " + Lookup->Reason);
  }
  if (Future == FutureCalls::Assumed)
    bindUnreached();
  for (auto &[Object, How] : Escaped)
    if (How.At.Operation)
      How.Why.Loc = locate(How.At);
  findHolders();
  findCaught();
  findComponents();
}

bool PointsTo::isBuffer(const Variable &V) const {
  if (Prog.Tracks == TrackedMemory::Managed)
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
    if (E->has(Expr::IsPointer))
      Found = valueIn(targets(E->base()));
    // A field or an element can be null with no assignment to show for it, as
    // after calloc, memset or `Record()`. An empty set means an unknown origin.
    if (E->base()->K != Expr::Address && !withoutLabels(Found).empty())
      Found |= only(Null);
    return Found;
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

ArrayRef<CellId> PointsTo::read(VariableId Object) const {
  if (Applying != NoId)
    Readers[Object].set(Applying);
  return CellsByObject[Object];
}

CellSet PointsTo::valueIn(const CellSet &From) const {
  CellSet Found;
  for (const CellId Id : From)
    for (const CellId Other : read(Cells[Id].Object))
      if (mayCoincide(Cells[Id].Offset, Cells[Other].Offset))
        Found |= Cells[Other].Contents;
  return Found;
}

SparseBitVector<> PointsTo::capturesOf(const Expr *Pointer) const {
  SparseBitVector<> Found;
  for (const CellId Id : valueOf(Pointer) & Tokens)
    Found.set(Cells[Id].Object);
  return Found;
}

SparseBitVector<> PointsTo::capturesIn(const CellSet &From) const {
  SparseBitVector<> Found;
  for (const CellId Id : valueIn(From) & Tokens)
    Found.set(Cells[Id].Object);
  return Found;
}

bool PointsTo::overlaps(const CellSet &Written, CellId Read) const {
  return any_of(CellsByObject[Cells[Read].Object], [&](CellId Other) {
    return mayCoincide(Cells[Other].Offset, Cells[Read].Offset) &&
           Written.test(Other);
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
    for (const CellId Other : read(Cells[Id].Object))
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
  Holders.assign(Prog.Variables.size(), {});
  for (const Cell &Holder : Cells) {
    if (Holder.Object >= Holders.size())
      continue;
    SparseBitVector<> Held;
    for (const CellId Id : Holder.Contents)
      if (variableOf(Id) && Held.test_and_set(objectOf(Id)))
        Holders[objectOf(Id)].push_back(Holder.Object);
  }
}

const Cause *PointsTo::escapeOf(BufferId Buffer) const {
  const auto Found = Escaped.find(Buffer);
  return Found == Escaped.end() ? nullptr : &Found->second.Why;
}

const Cause *PointsTo::outsideCallOf(FunctionId F) const {
  return escapeOf(objectOfSymbol(Prog.Functions[F].Symbol));
}

/// Each round applies every operation once, and again whenever an object that
/// it has read changes. The last round changes nothing.
void PointsTo::solve() {
  std::vector<Site> Sites;
  forEachSite(Prog, [&](const Site &At) { Sites.push_back(At); });
  Readers.assign(CellsByObject.size(), {});
  do {
    Changed = false;
    Worklist.resize(Sites.size());
    std::iota(Worklist.begin(), Worklist.end(), 0);
    IsQueued = BitVector(Sites.size(), true);
    for (; !Worklist.empty(); Worklist.pop_front()) {
      const SaveAndRestore Current(Applying, Worklist.front());
      IsQueued.reset(Applying);
      apply(Sites[Applying]);
    }
    spreadEscapes();
    if (Changed)
      continue;
    findRoots([&](FunctionId F) { return outsideCallOf(F) != nullptr; });
    forEachSite(Prog, [&](const Site &At) { checkLostPointers(At); });
  } while (Changed);
  Readers = {};
}

void PointsTo::wakeReaders(VariableId Object) {
  Changed = true;
  if (Applying == NoId)
    return;
  for (const unsigned Reader : Readers[Object])
    if (!IsQueued.test(Reader)) {
      IsQueued.set(Reader);
      Worklist.push_back(Reader);
    }
}

void PointsTo::store(const Site &At, const CellSet &Into,
                     const CellSet &Value) {
  for (const CellId Id : Into)
    if (Cells[Id].Object == Outside)
      escape(Value, {At, {{}, "is stored where unseen code can read it"}});
    else if (Cells[Id].Object == FutureCaller)
      StoredForCallers |= Value;
    else if (variableOf(Id) && (Cells[Id].Contents |= Value))
      wakeReaders(Cells[Id].Object);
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

/// A set can be taken for empty only once it has stopped growing.
void PointsTo::checkLostPointers(const Site &At) {
  if (!Prog.Functions[At.In].Text || !isReached(At.In))
    return;
  if (At.Operation == &At.Statement->Ops.front())
    for (const Expr *Load : At.Statement->Inputs)
      for (const CellId Id : targets(Load->base()))
        if (Cells[Id].Offset != Expr::AnyOffset)
          escape(Cells[Id].Contents,
                 {At, {{}, "has its address read as an integer"}});
  if (const auto *Assigned = At.Operation->as<Assign>();
      Assigned && Assigned->Value && targets(Assigned->Target).empty())
    escape(targets(Assigned->Value),
           {At, {{}, "is stored through a pointer of unknown origin"}});
}

/// A constructor stores its class's virtual methods at the start of its object,
/// so the cell that holds a method is also that method's `this`. To give each
/// method every receiver would let casts make up offsets without end. So would
/// a `this` past the pointer, although no object starts after one of its bases.
void PointsTo::applyCall(const Site &At, const Call &C) {
  if (C.Method.empty())
    return bindCall(At, C, targets(C.Callee), NoId);
  // For each cell of methods, whether a known offset may have led to it.
  std::map<CellId, bool> Tables;
  for (const CellId Id : targets(C.Callee->base()->base()))
    for (const CellId Table : filled(setOf(Id)))
      if (Cells[Id].Offset == Expr::AnyOffset)
        Tables.try_emplace(Table, false);
      else if (Cells[Table].Offset == Expr::AnyOffset ||
               Cells[Table].Offset <= Cells[Id].Offset)
        Tables[Table] = true;
  for (const auto &[Table, IsPlaced] : Tables)
    bindCall(At, C, withoutLabels(Cells[Table].Contents),
             IsPlaced ? Table : cell(Cells[Table].Object, Expr::AnyOffset));
}

void PointsTo::bindCall(const Site &At, const Call &C, const CellSet &Callees,
                        CellId Receiver) {
  for (const CellId Id : Callees) {
    const VariableId Object = Cells[Id].Object;
    if (Object < Prog.Variables.size() || Object == Null)
      continue;
    const Symbol *Target = Object >= Outside
                               ? nullptr
                               : &Prog.Symbols[Object - Prog.Variables.size()];
    // A pointer to a function never holds a virtual method, though a copy from
    // an unknown offset, as in std::function's swap, may seem to put one there.
    if (Target && Target->Method != C.Method &&
        (!C.Method.empty() || C.Callee->K == Expr::Load))
      continue;

    if (!Target || Target->Bodies.empty()) {
      // A library's own indirect calls, such as a deleter's, lead back to it,
      // unless it was given a function of the user's, as std::function is.
      const Function &Caller = Prog.Functions[At.In];
      const bool IsUsers =
          Target && !Target->IsLibrary && Target->IsAddressTaken;
      if (At.Operation->as<Call>() && Caller.Runs == Function::Host &&
          (Caller.Text || IsUsers) && Object != FutureCaller)
        Changed |= addUnseenCallee(At);
      const std::string Reason =
          Target ? "is passed to '" + Target->Name +
                       "', whose body is in none of the files"
                 : "is passed to a function that cannot be identified";
      for (const Expr *Argument : C.Arguments)
        escape(targets(Argument),
               {At, {{}, Reason, Target ? Target->SuggestedConfig : ""}});
      if (C.Result != NoId)
        store(At, only(C.Result), only(Outside));
      continue;
    }
    for (const FunctionId Body : Target->Bodies) {
      if (Prog.Functions[Body].IsDevicePass && At.Operation->as<Call>() &&
          Prog.Functions[At.In].Runs == Function::Host)
        continue;
      addEdge(At, Body);
      const Function &F = Prog.Functions[Body];
      for (const auto [Parameter, Argument] : zip(F.Parameters, C.Arguments))
        store(At, only(Parameter),
              Receiver != NoId && &Argument == &C.Arguments.back()
                  ? setOf(Receiver)
                  : valueOf(Argument));
      if (C.Result != NoId && F.Result != NoId)
        store(At, only(C.Result), valueIn(only(F.Result)));
    }
  }
}

CellSet PointsTo::contentsOfRange(const CellSet &Starts, uint64_t Bytes) const {
  CellSet Found;
  for (const CellId Start : Starts)
    for (const CellId Id : CellsByObject[Cells[Start].Object])
      if (mayCoincide(Cells[Id].Offset, Cells[Start].Offset) ||
          uint64_t(Cells[Id].Offset - Cells[Start].Offset) < Bytes)
        Found |= Cells[Id].Contents;
  return withoutLabels(Found);
}

void PointsTo::applyEscape(const Site &At, const Escape &E) {
  // Code that is not seen may switch a library too.
  const bool IsSwitched =
      Prog.Switched.contains(E.Library) || HasOtherFiles || hasOpaqueCalls();
  if ((!E.Library.empty() && !IsSwitched) ||
      (E.IsPrinted && !Prog.ForgesPointers))
    return;
  const CellSet Places = targets(E.Pointer);
  escape(E.HeldBytes ? contentsOfRange(Places, E.HeldBytes) : Places,
         {At, {{}, E.Reason, E.SuggestedConfig}, !E.IsShallow});
}

void PointsTo::apply(const Site &At) {
  std::visit(Overloaded{
                 [&](const Assign &A) {
                   if (const CellSet Value =
                           A.Value ? valueOf(A.Value) : CellSet();
                       !Value.empty())
                     store(At, targets(A.Target), Value);
                 },
                 [&](const Access &A) {
                   checkPunning(At, A);
                   // As in `memset(&p, 0, sizeof p)`.
                   if (A.Holds != Access::Numbers && A.How == Mode::Overwrite &&
                       !A.Object)
                     for (const CellId Id : targets(A.Pointer))
                       if (!contents(setOf(Id)).empty())
                         store(At, setOf(Id), only(Null));
                 },
                 [&](const Call &C) { applyCall(At, C); },
                 [&](const Launch &L) { applyCall(At, L.Kernel); },
                 [&](const Allocate &A) {
                   store(At, targets(A.Target), only(A.Object));
                 },
                 [&](const Escape &E) { applyEscape(At, E); },
                 [&](const CaptureOp &L) {
                   for (const Expr *Slot : L.Slots)
                     store(At, targets(Slot), only(L.Token));
                 },
                 // Lowering adds assignments for the pointers that these move.
                 [](const Transfer &) {},
                 [](const LibraryCall &) {},
                 [](const Free &) {},
                 [](const Hint &) {},
                 [](const Compare &) {},
                 [&](const Event &E) {
                   if (E.IsOpaque)
                     Changed |= addUnseenCallee(At);
                 },
             },
             At.Operation->What);
}

} // namespace memshift
