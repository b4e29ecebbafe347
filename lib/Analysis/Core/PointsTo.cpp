//===- PointsTo.cpp - What each pointer may point to ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/PointsTo.h"
#include "Analysis/Core/CellStore.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

PointsTo::PointsTo(const Program &Prog, bool IsWhole, FutureCalls Future,
                   std::optional<TrackedMemory> View)
    : CallGraph(Prog), Tracks(View.value_or(Prog.Tracks)),
      Outside(objectOfSymbol(Prog.Symbols.size())), Null(Outside + 1),
      FutureCaller(Null + 1), Cells(std::make_unique<CellStore>(
                                  Prog, FutureCaller + 1, sites().size())) {
  for (const VariableId Object : {Outside, FutureCaller})
    Cells->store(cell(Object), only(Object));
  for (const auto [Id, V] : enumerate(Prog.Variables)) {
    if (isBuffer(Id) && (V.Owner != NoId || V.Declaration))
      Buffers.set(Id);
    if (V.IsExternal && (!V.Declaration || V.MayBeUnseen))
      escape(only(Id), {{},
                        {V.Loc, "is reachable from '" + V.Name +
                                    "', which another file defines"}});
  }
  for (unsigned Index = 0; Index < sites().size(); ++Index)
    Cells->enqueue(Index);
  solve();
  exposeToOtherFiles(IsWhole);
  if (Future == FutureCalls::Assumed)
    bindUnreached();
#ifdef MEMSHIFT_EXPENSIVE_CHECKS
  assert(isSolved() && "an operation read a cell without watching it");
#endif
  for (auto &[Object, How] : Escaped)
    if (How.At.Operation)
      How.Why.Loc = locate(How.At);
  if (Tracks == TrackedMemory::All)
    addCopiedVariables();
  findHolders();
  findCaught();
  findComponents();
}

PointsTo::~PointsTo() = default;

bool PointsTo::isBuffer(VariableId Id) const {
  const Variable &V = Prog.Variables[Id];
  if (V.Space == Memory::Managed)
    return Tracks != TrackedMemory::Explicit;
  return Tracks != TrackedMemory::Managed &&
         ((V.Kind == Variable::Allocated && V.Loc) || Buffers.test(Id));
}

void PointsTo::addCopiedVariables() {
  for (const Site &At : sites())
    if (const auto *Moved = At.Operation->as<Transfer>();
        Moved && !Moved->Blocks)
      for (const Operand &End : Moved->Operands)
        for (const VariableId Object : objects(End.Pointer))
          if (Object < Prog.Variables.size() &&
              (Prog.Variables[Object].Loc ||
               Prog.Variables[Object].Kind == Variable::Allocated))
            Buffers.set(Object);
}

CellId PointsTo::cell(VariableId Var, int64_t Offset) const {
  return Cells->cell(Var, Offset);
}

VariableId PointsTo::objectOf(CellId Id) const { return (*Cells)[Id].Object; }
int64_t PointsTo::offsetOf(CellId Id) const { return (*Cells)[Id].Offset; }

SharedSet &PointsTo::only(VariableId Object, int64_t Offset) const {
  return Cells->only(cell(Object, Offset));
}

/// Whether Bytes is all that a copy from or to its base may reach.
static bool isReachOfCopy(const Expr *Bytes) {
  return Bytes->K == Expr::Field && Bytes->Value == Expr::AnyOffset &&
         Bytes->has(Expr::IsArray) && !Bytes->Size;
}

SharedSet &PointsTo::valueOf(const Expr *E) const {
  switch (E->K) {
  case Expr::Null:
    return only(Null);
  case Expr::Outside:
    return only(Outside);
  case Expr::Address:
    return only(E->Id);
  case Expr::Function:
    return only(objectOfSymbol(E->Id));
  case Expr::Load: {
    if (!E->has(Expr::IsPointer))
      return Cells->none();
    SharedSet &Found = Cells->load(placesOf(E->base()));
    // A field or an element can be null with no assignment to show for it, as
    // after calloc, memset or `Record()`. An empty set means an unknown origin.
    if (E->base()->K != Expr::Address && !Cells->withoutLabels(Found).empty())
      return Cells->unite(Found, only(Null));
    return Found;
  }
  case Expr::Cast:
    if (E->has(Expr::IsNode))
      return Cells->withoutHeads(valueOf(E->base()));
    if (E->has(Expr::IsArray))
      Cells->noteMember(placesOf(E->base()),
                        E->base()->K == Expr::Index ||
                                E->base()->has(Expr::IsArray)
                            ? CellStore::Numbers
                            : CellStore::Number);
    [[fallthrough]];
  case Expr::Index:
    return valueOf(E->base());
  case Expr::Select: {
    SharedSet *Found = &Cells->none();
    for (const Expr *Choice : E->Operands)
      Found = &Cells->unite(*Found, valueOf(Choice));
    return *Found;
  }
  case Expr::Field:
    // A copy from one number on, unlike one of an array, may be of the rest of
    // a record. A member of a union has a name.
    if (isReachOfCopy(E))
      return Cells->shift(
          Cells->withoutNumbers(valueOf(E->base()), CellStore::Numbers),
          E->Value);
    if (E->has(Expr::IsHead))
      return Cells->noteHeads(Cells->shift(valueOf(E->base()), E->Value));
    return Cells->shift(valueOf(E->base()), E->Value);
  default:
    return Cells->none();
  }
}

SharedSet &PointsTo::placesOf(const Expr *Pointer) const {
  return Cells->withoutLabels(valueOf(Pointer));
}

const CellSet &PointsTo::targets(const Expr *Pointer) const {
  return placesOf(Pointer);
}

const IdSet &PointsTo::objects(const Expr *Pointer) const {
  return Cells->objectsOf(placesOf(Pointer));
}

const CellSet &PointsTo::contents(const CellSet &From) const {
  return Cells->withoutLabels(Cells->load(Cells->intern(From)));
}

const CellSet &PointsTo::shift(const CellSet &From, int64_t Offset) const {
  return Cells->shift(Cells->intern(From), Offset);
}

IdSet PointsTo::capturesOf(const Expr *Pointer) const {
  return Cells->objectsOf(Cells->intern(valueOf(Pointer) & Cells->labels()));
}

IdSet PointsTo::capturesIn(const CellSet &From) const {
  return Cells->objectsOf(
      Cells->intern(Cells->load(Cells->intern(From)) & Cells->labels()));
}

bool PointsTo::overlaps(const CellSet &Written, CellId Read) const {
  return !Written.empty() && Cells->anyAlias(Read, [&](CellId Alias) {
    return Written.test(Alias);
  });
}

CellSet PointsTo::widen(const CellSet &From) const {
  return From | shift(From, Expr::AnyOffset);
}

CellSet PointsTo::filled(const CellSet &From) const {
  SharedSet &Places = Cells->intern(From);
  Cells->watch(Places);
  CellSet Found;
  for (const VariableId Object : Cells->objectsOf(Places))
    for (const CellId Id : Cells->cellsOf(Object))
      if (!(*Cells)[Id].Contents.empty())
        Found.set(Id);
  return Found;
}

CellSet PointsTo::reachable(CellSet From) const {
  for (bool Grew = true; Grew;)
    Grew = From |= contents(widen(From));
  return From;
}

const Variable *PointsTo::variableOf(CellId Id) const {
  const VariableId Object = objectOf(Id);
  return Object < Prog.Variables.size() ? &Prog.Variables[Object] : nullptr;
}

std::optional<Memory> PointsTo::spaceOf(const Expr *Pointer) const {
  std::optional<Memory> Found;
  for (const CellId Id : targets(Pointer)) {
    if (objectOf(Id) == Null)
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
  return targets(Pointer).test(cell(Null)) || mayBeUnseen(Pointer);
}

bool PointsTo::mayBeUnseen(const Expr *Pointer) const {
  return targets(Pointer).test(cell(Outside));
}

bool PointsTo::isVolatile(CellId Id) const {
  const VariableId Object = objectOf(Id);
  const auto Exposed = Escaped.find(Object);
  return Object == Outside ||
         (Exposed != Escaped.end() && Exposed->second.IsDeep) ||
         (variableOf(Id) && variableOf(Id)->Space != Memory::Host);
}

BufferSet PointsTo::buffersIn(const CellSet &From) const {
  BufferSet Found;
  for (const CellId Id : From)
    if (variableOf(Id) && isBuffer(objectOf(Id)))
      Found.set(objectOf(Id));
  return Found;
}

const BufferSet &PointsTo::buffers(const Expr *Pointer) const {
  SharedSet &Places = placesOf(Pointer);
  if (!Places.Buffers)
    Places.Buffers = buffersIn(Places);
  return *Places.Buffers;
}

void PointsTo::findHolders() {
  Holders.assign(Prog.Variables.size(), {});
  for (const CellStore::Cell &Holder : Cells->cells())
    if (Holder.Object < Holders.size())
      for (const VariableId Held :
           Cells->objectsOf(Cells->intern(Holder.Contents)))
        if (Held < Holders.size())
          Holders[Held].push_back(Holder.Object);
}

const Cause *PointsTo::escapeOf(BufferId Buffer) const {
  const auto Found = Escaped.find(Buffer);
  return Found == Escaped.end() ? nullptr : &Found->second.Why;
}

const Cause *PointsTo::outsideCallOf(FunctionId F) const {
  return escapeOf(objectOfSymbol(Prog.Functions[F].Symbol));
}

/// An operation is applied again whenever an object that it has read changes.
/// Between the rounds of that, the escapes go one step further.
void PointsTo::solve() {
  bool SawUnseenCode = false;
  do {
    Changed = false;
    // See applyEscape.
    if ((HasOtherFiles || hasOpaqueCalls()) &&
        !std::exchange(SawUnseenCode, true))
      for (const auto [Index, At] : enumerate(sites()))
        if (At.Operation->as<Escape>())
          Cells->enqueue(Index);
    Cells->drain([&](unsigned Index) { apply(sites()[Index]); });
    spreadEscapes();
    if (Changed)
      continue;
    findRoots([&](FunctionId F) { return outsideCallOf(F) != nullptr; });
    for (const Site &At : sites())
      checkLostPointers(At);
  } while (Changed);
}

bool PointsTo::isSolved() {
  Changed = false;
  for (const Site &At : sites())
    apply(At);
  return !Changed;
}

void PointsTo::store(const Site &At, SharedSet &Into, SharedSet &Value) {
  if (Value.empty() ||
      (Into.count() > 1 && !Stored.insert({&Into, &Value}).second))
    return;
  for (const CellId Id : Into)
    if (objectOf(Id) == Outside)
      escape(Value, {At, {{}, "is stored where unseen code can read it"}});
    else if (objectOf(Id) == FutureCaller)
      StoredForCallers |= Value;
    else if (variableOf(Id))
      Changed |= Cells->store(Id, Value);
}

void PointsTo::escape(SharedSet &From, const Exposure &How) {
  if (From.HasEscaped)
    return;
  From.HasEscaped = How.IsDeep && !How.Why.IsOnlyAsBytes;
  for (const VariableId Object : Cells->objectsOf(Cells->withoutLabels(From))) {
    if (Object >= Outside)
      continue;
    auto [Entry, IsNew] = Escaped.try_emplace(Object, How);
    const bool WasOnlyAsBytes = Entry->second.Why.IsOnlyAsBytes;
    if (IsNew || (How.IsDeep && !Entry->second.IsDeep)) {
      Entry->second = How;
      Changed = true;
    }
    Entry->second.Why.IsOnlyAsBytes = WasOnlyAsBytes && How.Why.IsOnlyAsBytes;
    Changed |= WasOnlyAsBytes && !How.Why.IsOnlyAsBytes;
  }
}

void PointsTo::spreadEscapes() {
  SharedSet &Unseen = only(Outside);
  for (const auto &[Object, How] : Escaped) {
    if (!How.IsDeep)
      continue;
    if (Object < Prog.Variables.size()) {
      SharedSet &Whole = only(Object, Expr::AnyOffset);
      escape(Cells->load(Whole), How);
      store(How.At, Whole, Unseen);
      continue;
    }
    for (const FunctionId Id :
         Prog.Symbols[Object - Prog.Variables.size()].Bodies) {
      const Function &F = Prog.Functions[Id];
      for (const VariableId Parameter : F.Parameters)
        store(How.At, only(Parameter), Unseen);
      if (F.Result != NoId)
        escape(Cells->load(only(F.Result)), How);
    }
  }
}

/// An access that reads a stored pointer as a number, or as bytes, loses track
/// of it. A `char` at an unknown offset may be a part of any field.
void PointsTo::checkPunning(const Site &At, const Access &A) {
  if (A.Holds == Access::Objects || A.How == Mode::Overwrite)
    return;
  SharedSet &Places = placesOf(A.Pointer);
  auto Escape = [&](SharedSet &Read) {
    if (!Read.empty())
      escape(Read, {At,
                    {.Reason = "has its address read as plain bytes",
                     .IsOnlyAsBytes = A.Holds == Access::Raw}});
  };
  if (A.Holds == Access::Raw)
    return Escape(Cells->load(Cells->shift(
        Cells->withoutNumbers(Places, CellStore::Number), Expr::AnyOffset)));
  Escape(Cells->loadExactly(Places));
  // A named field, such as a bool, is no part of another, unless in a union.
  const bool IsField = A.Pointer->K == Expr::Field && A.Pointer->Size &&
                       A.Pointer->base()->K != Expr::Cast &&
                       !A.Pointer->has(Expr::IsArray);
  if (const auto Size = A.Bytes ? constantValue(A.Bytes) : std::nullopt;
      Size && (IsField || *Size != 1))
    return;
  for (const CellId Id : Places)
    if (offsetOf(Id) == Expr::AnyOffset)
      Escape(Cells->load(Cells->only(Id)));
}

/// A set can be taken for empty only once it has stopped growing.
void PointsTo::checkLostPointers(const Site &At) {
  if (!Prog.Functions[At.In].Text || !isReached(At.In))
    return;
  if (At.Operation == &At.Statement->Ops.front())
    for (const Expr *Load : At.Statement->Inputs)
      if (SharedSet &Read = Cells->loadExactly(placesOf(Load->base()));
          !Read.empty())
        escape(Read, {At, {{}, "has its address read as an integer"}});
  if (const auto *Assigned = At.Operation->as<Assign>();
      Assigned && Assigned->Value && targets(Assigned->Target).empty())
    escape(placesOf(Assigned->Value),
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
      if (offsetOf(Id) == Expr::AnyOffset)
        Tables.try_emplace(Table, false);
      else if (offsetOf(Table) == Expr::AnyOffset ||
               offsetOf(Table) <= offsetOf(Id))
        Tables[Table] = true;
  for (const auto &[Table, IsPlaced] : Tables)
    bindCall(At, C, (*Cells)[Table].Contents - Cells->labels(),
             IsPlaced ? Table : cell(objectOf(Table), Expr::AnyOffset));
}

void PointsTo::bindCall(const Site &At, const Call &C, const CellSet &Callees,
                        CellId Receiver) {
  for (const CellId Id : Callees) {
    const VariableId Object = objectOf(Id);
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

    if (!Target || Target->Bodies.empty() || Target->MayBeUnseen) {
      // A library's own indirect calls, such as a deleter's, lead back to it,
      // unless it was given a function of the user's, as std::function is.
      const Function &Caller = Prog.Functions[At.In];
      const bool IsUsers =
          Target && !Target->IsLibrary && Target->IsAddressTaken;
      if (At.Operation->as<Call>() && Caller.Runs == Function::Host &&
          (Caller.Text || IsUsers) && Object != FutureCaller)
        Changed |= addUnseenCallee(At);
      const std::string Reason =
          Target ? "is passed to '" + Target->Name + "', whose body " +
                       (Target->IsUnread ? "cannot be read"
                                         : "is in none of the files")
                 : "is passed to a function that cannot be identified";
      for (const Expr *Argument : C.Arguments)
        escape(placesOf(Argument),
               {At, {{}, Reason, Target ? Target->SuggestedConfig : ""}});
      if (C.Result != NoId)
        store(At, only(C.Result), only(Outside));
    }
    if (!Target)
      continue;
    for (const FunctionId Body : Target->Bodies) {
      if (Prog.Functions[Body].Unit.IsDevicePass && At.Operation->as<Call>() &&
          Prog.Functions[At.In].Runs == Function::Host)
        continue;
      addEdge(At, Body);
      const Function &F = Prog.Functions[Body];
      for (const auto [Parameter, Argument] : zip(F.Parameters, C.Arguments))
        store(At, only(Parameter),
              Receiver != NoId && &Argument == &C.Arguments.back()
                  ? Cells->only(Receiver)
                  : valueOf(Argument));
      if (C.Result != NoId && F.Result != NoId)
        store(At, only(C.Result), Cells->load(only(F.Result)));
    }
  }
}

void PointsTo::applyEscape(const Site &At, const Escape &E) {
  // Code that is not seen may switch a library too.
  const bool IsSwitched =
      Prog.Switched.contains(E.Library) || HasOtherFiles || hasOpaqueCalls();
  if ((!E.Library.empty() && !IsSwitched) ||
      (E.IsPrinted && !Prog.ForgesPointers))
    return;
  SharedSet &Places = placesOf(E.Pointer);
  // A `void *` is cast back to the number that it was made from.
  SharedSet &Starts = E.HeldBytes == INT64_MAX
                          ? Cells->withoutNumbers(Places, CellStore::Number)
                          : Places;
  escape(E.HeldBytes ? Cells->loadRange(Starts, E.HeldBytes) : Places,
         {At, {{}, E.Reason, E.SuggestedConfig}, !E.IsShallow});
}

void PointsTo::apply(const Site &At) {
  // Each pointer keeps its offset if the copy starts where an object does.
  auto CopyBytes = [&](SharedSet &To, const CellSet &From) {
    for (const CellId Start : From)
      for (const CellId Held : filled(setOf(Start)))
        store(At,
              Cells->shift(To, offsetOf(Start) == 0 ? offsetOf(Held)
                                                    : Expr::AnyOffset),
              Cells->intern((*Cells)[Held].Contents));
  };
  std::visit(Overloaded{
                 [&](const Assign &A) {
                   if (A.Value && A.Value->K == Expr::Load &&
                       isReachOfCopy(A.Target) &&
                       isReachOfCopy(A.Value->base()))
                     CopyBytes(placesOf(A.Target->base()),
                               targets(A.Value->base()->base()));
                   else if (SharedSet &Value =
                                A.Value ? valueOf(A.Value) : Cells->none();
                            !Value.empty())
                     store(At, placesOf(A.Target), Value);
                 },
                 [&](const Access &A) {
                   checkPunning(At, A);
                   // As in `memset(&p, 0, sizeof p)`.
                   if (A.Holds != Access::Numbers && A.How == Mode::Overwrite &&
                       !A.Object)
                     for (const CellId Id : targets(A.Pointer))
                       if (!contents(setOf(Id)).empty())
                         store(At, Cells->only(Id), only(Null));
                 },
                 [&](const Call &C) { applyCall(At, C); },
                 [&](const Launch &L) { applyCall(At, L.Kernel); },
                 [&](const Allocate &A) {
                   store(At, placesOf(A.Target), only(A.Object));
                 },
                 [&](const Escape &E) { applyEscape(At, E); },
                 [&](const CaptureOp &L) {
                   for (const Expr *Slot : L.Slots)
                     store(At, placesOf(Slot), only(L.Token));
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
