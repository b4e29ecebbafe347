//===- Legality.cpp - Why a buffer must stay managed ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Legality.h"
#include "Api/Api.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

namespace {

class ObstacleFinder {
public:
  explicit ObstacleFinder(Analysis &Facts)
      : Facts(Facts), Prog(Facts.Prog), Pointers(Facts.Pointers) {}

  Refusals run(ArrayRef<Race> Races, const DeepCopies &Given,
               ArrayRef<ThreadUse> Threads) {
    addRaces(Races);
    findEscapes();
    for (const auto &[Buffers, Why] : Given.Obstacles)
      refuse(Found, Buffers, "pointer-in-memory", Why);
    findHiddenPointers();
    findSignals();
    findCallbacks();
    findCustomizations();
    findUneditable();
    findTextOfBothSides();
    findCollectives(Threads);
    for (const ThreadUse &Shared : Threads)
      refuse(
          Found, Shared.Contested, "concurrent-use",
          {Shared.Loc,
           Shared.IsSpawned
               ? "is used on both sides by threads that may run at once"
               : "is used on both sides by the threads of a parallel region"});
    return std::move(Found);
  }

private:
  void add(const BufferSet &Buffers, StringRef Rule, const Site &At,
           StringRef Reason) {
    if (!Buffers.empty())
      refuse(Found, Buffers, Rule, {Pointers.locate(At), Reason.str()});
  }

  void addRaces(ArrayRef<Race> Races);
  void findGraphEdits(const Race &Recorded);
  void findEscapes();
  void findHiddenPointers();
  void findSignals();
  void findCallbacks();
  void findCustomizations();
  void findCollectives(ArrayRef<ThreadUse> Threads);
  BufferSet exposedToJumps(FunctionId Target);
  void findUneditable();
  void findTextOfBothSides();

  Analysis &Facts;
  const Program &Prog;
  const PointsTo &Pointers;
  Refusals Found;
};

} // namespace

/// The runtime must see each step from a capture to the launch of its graph.
void ObstacleFinder::findGraphEdits(const Race &Recorded) {
  if (Pointers.hasOtherFiles())
    refuse(
        Found, Recorded.Buffers, "unseen-code",
        {Recorded.Loc, "is captured in a graph that other files may launch"});
  Facts.forEach<Event>([&](const Site &At, const Event &E) {
    const Function &F = Prog.Functions[At.In];
    const bool IsStep =
        E.K == Event::InstantiateGraph || E.K == Event::LaunchGraph;
    const bool Extends = E.K == Event::BeginCapture && E.Value;
    if (E.K == Event::EditGraph || Extends ||
        (IsStep && (!F.isEditable() || F.Unit.IsC)))
      add(Recorded.Buffers, "not-modelled", At,
          "is captured in a graph, and this use of a graph is not followed");
  });
}

void ObstacleFinder::addRaces(ArrayRef<Race> Races) {
  for (const Race &R : Races)
    if (R.K == Race::Polling)
      refuse(Found, R.Buffers, "concurrent-use",
             {R.Loc, "is used by the host while a kernel runs, and each must "
                     "see what the other writes"});
    else if (R.K == Race::Captured)
      refuse(Found, R.Buffers, "not-modelled",
             {R.Loc,
              "is used while a stream is being captured, and not by a kernel, "
              "a copy or a fill"});
    else if (R.K == Race::Recorded)
      findGraphEdits(R);
}

void ObstacleFinder::findEscapes() {
  for (const BufferId Buffer : Pointers.buffers())
    if (const Cause *Why = Pointers.escapeOf(Buffer))
      Found.try_emplace(Buffer, Refusal{"unseen-code", *Why});
  Facts.forEach<Compare>([&](const Site &At, const Compare &C) {
    const BufferSet &Left = Pointers.buffers(C.Left);
    const BufferSet &Right = Pointers.buffers(C.Right);
    if (C.IsDifference && Prog.Functions[At.In].Text &&
        !Left.intersects(Right) && !Pointers.targets(C.Left).empty() &&
        !Pointers.targets(C.Right).empty())
      add(Left | Right, "not-modelled", At,
          "is measured against another allocation");
  });
}

/// The runtime translates pointers only in the memory that it tracks.
void ObstacleFinder::findHiddenPointers() {
  for (const Site &At : Facts.Sites) {
    const auto *Assigned = At.Operation->as<Assign>();
    const auto *Allocated = At.Operation->as<Allocate>();
    if (!Allocated && !(Assigned && Assigned->Value))
      continue;
    CellSet Stored;
    if (Allocated)
      Stored.set(Pointers.cell(Allocated->Object));
    else
      Stored = Pointers.targets(Assigned->Value);
    for (const CellId Cell :
         Pointers.targets(Allocated ? Allocated->Target : Assigned->Target))
      if (const Variable *Holder = Pointers.variableOf(Cell);
          Holder && Holder->Space != Memory::Host &&
          Holder->Space != Memory::Managed &&
          (Holder->Space != Memory::Pinned ||
           Prog.Functions[At.In].Runs != Function::Host))
        add(Pointers.buffersIn(Pointers.reachable(Stored)), "pointer-in-memory",
            At,
            "has its address stored in memory that the device uses, and that "
            "is not managed");
  }
}

/// A kernel that talks to the running host must not be waited for.
void ObstacleFinder::findSignals() {
  auto Signals = [&](const Op &O) {
    const auto *Touched = O.as<Access>();
    if (!Touched)
      return O.is(Event::SystemFence);
    for (const CellId Cell : Pointers.targets(Touched->Pointer))
      if (const Variable *V = Pointers.variableOf(Cell);
          V && V->Space == Memory::Pinned && Touched->Order == Access::Volatile)
        return true;
    return false;
  };
  Facts.forEach<Launch>([&](const Site &At, const Launch &) {
    const UseList &Uses = Facts.Uses.of(*At.Operation);
    for (const BufferUse &U : Uses)
      if (U.Order == Access::SystemWide)
        add(U.Buffers, "concurrent-use", At,
            "is used with system-wide atomics");
    if (!Uses.empty() &&
        any_of(Pointers.callees(*At.Operation),
               [&](FunctionId F) { return Facts.mayRun(F, Signals); }))
      add(buffersOf(Uses, BufferUse::Device), "concurrent-use", At,
          "is used by a kernel that signals to the host while it runs");
  });
}

/// Unseen code may call a function at any time and on any thread, so what the
/// function finds through a global cannot be brought to it in time.
void ObstacleFinder::findCallbacks() {
  CellSet Globals;
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::Global || V.Kind == Variable::DeviceGlobal)
      Globals.set(Pointers.cell(Id));
  const BufferSet Shared =
      Pointers.buffersIn(Globals) | Pointers.heldIn(Globals);
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    const Cause *Why = Pointers.outsideCallOf(Id);
    if (!Why || F.Runs == Function::Kernel)
      continue;
    for (const BufferUse &U : Facts.Uses.ofFunction(Id)) {
      const VariableId Root = U.Root ? U.Root->loadedVariable() : NoId;
      if ((U.K == BufferUse::Touch || U.K == BufferUse::Device) &&
          !is_contained(F.Parameters, Root))
        refuse(Found, U.Buffers & Shared, "unseen-code",
               {U.Source->Loc ? U.Source->Loc : Why->Loc,
                "is used by '" + Prog.nameOf(F).str() + "', which " +
                    Why->Reason});
    }
  }
}

/// Thrust and CUB may run device code that no argument leads to, such as the
/// user's specialization of `thrust::less`.
void ObstacleFinder::findCustomizations() {
  if (none_of(Facts.Sites, [](const Site &At) {
        const auto *Work = At.Operation->as<LibraryCall>();
        return Work && api::libraryOf(Work->Name).empty() &&
               !Work->Name.starts_with("MPI_") &&
               !Work->Name.starts_with("nccl");
      }))
    return;
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.Text && F.Runs != Function::Host && F.Runs != Function::Kernel &&
        Pointers.callers(Id).empty())
      for (const BufferUse &U : Facts.Uses.ofFunction(Id))
        refuse(
            Found, U.Buffers, "unseen-code",
            {F.Text.begin(), "is used by '" + Prog.nameOf(F).str() +
                                 "', which a library may run on the device"});
}

/// A call of NCCL waits for those of the other ranks. If a rank is a thread,
/// its need may be waiting in turn for that call to end.
void ObstacleFinder::findCollectives(ArrayRef<ThreadUse> Threads) {
  if (any_of(Threads, [](const ThreadUse &Shared) {
        return Shared.IsSpawned || !Shared.GivenToDevice.empty();
      }))
    Facts.forEach<LibraryCall>([&](const Site &At, const LibraryCall &Work) {
      if (Work.Name.starts_with("nccl"))
        add(buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device),
            "concurrent-use", At,
            "is passed to NCCL in a program whose ranks may be threads");
    });
}

/// A longjmp cuts short only the function that called setjmp, and its callees.
/// The flows miss what those have done, which for the GPU matters to any
/// buffer.
BufferSet ObstacleFinder::exposedToJumps(FunctionId Target) {
  if (Facts.mayRun(Target, [&](const Op &O) {
        const auto *Happened = O.as<Event>();
        return Happened
                   ? Happened->MayQueue || Happened->MayWait ||
                         (Happened->Text.Callee && !O.is(Event::HiddenJump))
                   : O.stream() || Pointers.isOpaque(O);
      }))
    return Pointers.buffers();
  BufferSet Used;
  for (const BufferUse &U : Facts.Uses.ofFunction(Target))
    Used |= U.Buffers;
  return Used;
}

/// A view that counts its copies frees under `#ifndef __CUDA_ARCH__`, in a
/// destructor for both sides.
bool isHostCall(const Program &Prog, const Site &At) {
  const Function &F = Prog.Functions[At.In];
  if (F.Runs != Function::HostAndDevice || !F.Text || !At.Operation->as<Free>())
    return F.isEditable();
  bool HasDevicePass = false;
  bool IsOnDevice = false;
  for (const FunctionId Id : Prog.Symbols[F.Symbol].Bodies)
    if (const Function &Body = Prog.Functions[Id]; Body.Unit.IsDevicePass) {
      HasDevicePass = true;
      forEachOp(Body.Body,
                [&](const Op &O) { IsOnDevice |= O.as<Free>() != nullptr; });
    }
  return HasDevicePass && !IsOnDevice;
}

void ObstacleFinder::findUneditable() {
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const Function &F = Prog.Functions[At.In];
    if (O.is(Event::HiddenJump) && F.Text &&
        !O.as<Event>()->Text.Arguments.empty())
      add(exposedToJumps(At.In), "not-modelled", At,
          "may be used after a longjmp to here");
    if (O.is(Event::ResetDevice) && !F.isEditable())
      add(Pointers.buffers(), "cannot-edit", At,
          "is in a program that resets the device in code that is not its own");
    if (!O.as<Allocate>() && !O.as<Free>() && !O.as<Launch>() &&
        O.operands().empty())
      continue;
    const BufferSet Buffers =
        buffersOtherThan(Facts.Uses.of(O), BufferUse::Touch);
    if (O.as<Free>() && O.as<Free>()->Text.Arguments.empty() && F.Text) {
      // A pointer that may be from malloc as well is freed to match.
      if (Pointers.spaceOf(O.as<Free>()->Pointer) == Memory::Managed)
        add(Buffers, "not-modelled", At,
            "is released by a call that is not meant for managed memory");
    } else if (!isHostCall(Prog, At) &&
               !(O.as<Free>() &&
                 Pointers.spaceOf(O.as<Free>()->Pointer) != Memory::Managed)) {
      add(Buffers, "cannot-edit", At,
          F.Text
              ? "is used by the runtime in a function that may run on the "
                "device"
              : "is used by the runtime in code that is not the program's own");
    }
  }
}

/// A macro may make `RUN(step)(x)` a launch in one configuration and a call in
/// another, or a variable __managed__ in only one.
void ObstacleFinder::findTextOfBothSides() {
  std::map<Span, BufferSet> ForDevice;
  for (const Site &At : Facts.Sites)
    if (Prog.Functions[At.In].SharesText &&
        (At.Operation->as<Launch>() || At.Operation->as<LibraryCall>()))
      for (const Operand &Given : At.Operation->operands())
        if (Given.Text && Given.Text.In != Spelling::MacroBody)
          ForDevice[Given.Text.Range] |= Pointers.buffersIn(
              Pointers.reachable(Pointers.targets(Given.Pointer)));
  Facts.forEach<Call>([&](const Site &At, const Call &C) {
    for (const Spelling &Text : C.Spelled)
      if (const auto Same = ForDevice.find(Text.Range);
          Same != ForDevice.end() &&
          none_of(At.Statement->Ops, [](const Op &O) {
            return O.as<Launch>() || O.as<LibraryCall>();
          }))
        add(Same->second, "cannot-edit", At,
            "is passed by text that another configuration gives to the device");
  });

  std::map<Location, BufferSet> Managed;
  for (const BufferId Buffer : Pointers.buffers())
    if (const Variable &V = Prog.Variables[Buffer];
        V.Kind == Variable::DeviceGlobal && V.Loc)
      Managed[V.Loc].set(Buffer);
  for (const Variable &V : Prog.Variables)
    if (const auto Same = Managed.find(V.Loc);
        Same != Managed.end() && !V.Key.empty() && V.Space != Memory::Managed)
      refuse(Found, Same->second, "cannot-edit",
             {V.Loc, "is not __managed__ in every configuration"});
}

Refusals findObstacles(Analysis &Facts, ArrayRef<Race> Races,
                       const DeepCopies &Given, ArrayRef<ThreadUse> Threads) {
  return ObstacleFinder(Facts).run(Races, Given, Threads);
}

} // namespace memshift::to_explicit
