//===- Startup.cpp - Host memory that must not depend on CUDA -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// malloc works with no GPU, starts no context, and gives a forked child a copy.
// cudaMallocManaged does none of that. This flow finds the host buffers for
// which the program could tell the difference.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/SoundFlow.h"
#include "Api/Effects.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace memshift::to_managed {

/// Whether O is sure to fail with no GPU, and so its status tells.
static bool needsDevice(const Op &O) {
  return O.as<Launch>() || O.as<Transfer>() ||
         (O.as<Allocate>() && O.as<Allocate>()->Kind != Memory::Host);
}

namespace {

using api::SideEffect;

/// The paths on which the program may be running without a GPU.
struct DevicelessPaths {
  bool Exist = false;
  /// The pageable buffers that they have allocated.
  BufferSet Buffers;
  /// Those that they have had while they wrote output.
  BufferSet BeforeOutput;

  void join(const DevicelessPaths &Other) {
    Exist |= Other.Exist;
    Buffers |= Other.Buffers;
    BeforeOutput |= Other.BeforeOutput;
  }
  bool operator==(const DevicelessPaths &) const = default;
};

struct Startup {
  DevicelessPaths Unproven{true};
  /// Those that have used the device with no test of the status. They take the
  /// GPU for granted, unless they go on to ask whether something failed.
  DevicelessPaths Trusting;
  /// Filled only if the program forks.
  BufferSet Allocated;
  const ContextPoint *Call = nullptr;

  void join(const Startup &Other) {
    Unproven.join(Other.Unproven);
    Trusting.join(Other.Trusting);
    Allocated |= Other.Allocated;
  }
  bool operator==(const Startup &) const = default;
};

class StartupFlow : public SoundFlow<Startup> {
public:
  StartupFlow(Analysis &Facts, SoundValueNumbering &Proven);

  IndependentMemory find();

private:
  bool follows(const Op &Call, const Startup &Now) override {
    return (Forks || Now.Unproven.Exist || Now.Trusting.Exist) &&
           Matters.in(Call);
  }
  void giveUp(const Site &At, Startup &Now) override;
  void transfer(const Site &At, Startup &Now) override;
  void depart(const Stmt &S, Startup &Now) override;
  bool matters(const Stmt &Loop) override {
    return Matters.in(Loop) || !Facts.Uses.all(Loop).empty();
  }

  bool mayFork(const Op &O) const {
    return api::sideEffectOf(O) == SideEffect::Forks ||
           Pointers.callsUnseenCode(O);
  }
  bool mayWriteOutput(const Op &O) const {
    return api::sideEffectOf(O) == SideEffect::Prints ||
           api::sideEffectOf(O) == SideEffect::WritesOutput ||
           (O.as<Call>() && Pointers.isOpaque(O));
  }
  bool asksForFailure(const Op &O) const;
  void noteOutput(const Site &At, Startup &Now);
  void applyEffects(const Op &O, Location Loc, Startup &Now);
  bool mayAvoidDevice(const Stmt &S);
  bool mayBeShortcut(const Stmt &S);
  bool reachesDevice(BufferId Buffer, const ContextPoint &When);
  void keep(const BufferSet &Buffers, Location Loc, StringRef Reason) {
    for (const BufferId Buffer : Buffers)
      Found.Always.try_emplace(Buffer, Cause{Loc, Reason.str()});
  }

  bool Forks = false;
  BufferSet Copied;
  /// The statements that a failed call does not get past.
  DenseSet<const Stmt *> Checks;
  /// The calls whose status decides a branch of the program's own.
  DenseSet<const Op *> Tested;
  MayExecute UsesDevice{Facts.Pointers, [](const Op &O) {
                          return O.as<Launch>() || O.as<Transfer>();
                        }};
  MayExecute NeedsDevice{Facts.Pointers, needsDevice};
  MayExecute Matters{
      Facts.Pointers, [this](const Op &O) {
        return UsesDevice.isIn(O) || O.as<Allocate>() || O.as<Free>() ||
               asksForFailure(O) || mayFork(O) || mayWriteOutput(O) ||
               api::sideEffectOf(O) == SideEffect::ProbesDevices ||
               api::sideEffectOf(O) == SideEffect::SetsEnvironment;
      }};
  /// The first output after each buffer's allocation.
  std::map<BufferId, Location> Outputs;
  IndependentMemory Found;
};

} // namespace

/// Whether a program that tests the status of O may be asking for a GPU.
static bool mayProbe(const Op &O) {
  if (const auto *Freed = O.as<Free>())
    return Freed->Pointer->withoutCasts()->K == Expr::Null;
  return O.is(Event::SetDevice) ||
         api::sideEffectOf(O) == SideEffect::DescribesDevice;
}

StartupFlow::StartupFlow(Analysis &Facts, SoundValueNumbering &Proven)
    : SoundFlow(Facts, Proven) {
  auto Stops = [&](const Stmt &S) {
    return mayLeave(S) || Facts.mayRun(S, [](const Op &O) {
      return O.is(Event::Exit) || O.is(Event::Throw);
    });
  };
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    Forks |= mayFork(O);
    if (O.as<Transfer>())
      Copied |= buffersOf(Facts.Uses.of(O), BufferUse::Device);
    if (api::sideEffectOf(O) == SideEffect::DescribesDevice &&
        At.Statement->Text && !At.Statement->IsMacro &&
        (At.Statement->K != Stmt::Simple ||
         !is_contained({ResultUse::Dropped, ResultUse::Passed},
                       O.text()->Result.K)))
      Tested.insert(&O);
    const CallText *Text =
        O.as<Free>() && mayProbe(O) ? &O.as<Free>()->Call : O.text();
    if (!Text || !Text->Whole)
      continue;
    const StatusUse Form = formOf(Facts, At, *Text);
    const bool Tells = needsDevice(O) || O.is(Event::GetLastError) ||
                       O.is(Event::WaitForDevice);
    if (Form.isWholeStatement()) {
      if ((Tells || mayProbe(O) || O.is(Event::CreateStream)) &&
          Stops(*Form.Statement))
        Checks.insert(Form.Statement);
      continue;
    }
    if (Tells || mayProbe(O))
      Tested.insert(&O);
    if (!Tells)
      continue;
    const Stmt *Test = statusTestOf(Facts, At);
    if (Test->K == Stmt::If && Test->Children.size() == 1 &&
        Stops(Test->Children.front()) && !UsesDevice.in(Test->Children.front()))
      Checks.insert(Test);
    // A check of the variable, as in `status = call; CHECK(status);`.
    else if (Test != At.Statement && Test->K != Stmt::If && Stops(*Test) &&
             Test->K != Stmt::Return)
      Checks.insert(Test);
  }
}

bool StartupFlow::asksForFailure(const Op &O) const {
  const auto *Compared = O.as<Compare>();
  return O.is(Event::GetLastError) || Tested.contains(&O) ||
         (Compared && Compared->isNullTest() &&
          Pointers.spaceOf(Compared->Left) == Memory::Device);
}

/// Whether S is an `if` with a way through it that needs no GPU.
bool StartupFlow::mayAvoidDevice(const Stmt &S) {
  return S.K == Stmt::If && !S.IsMacro &&
         none_of(S.Ops, [&](const Op &O) { return NeedsDevice.in(O); }) &&
         (S.Children.size() == 1 || any_of(S.Children, [&](const Stmt &Arm) {
            return mayAvoidDevice(Arm) ||
                   (!NeedsDevice.in(Arm) && !mayLeave(Arm) &&
                    !Facts.mayRun(Arm, [](const Op &O) {
                      return O.is(Event::Exit) || O.is(Event::Throw);
                    }));
          }));
}

/// Whether S is an `if` that does not use the device. One that tests a pointer
/// is about a failure, whatever exit code it leaves with.
bool StartupFlow::mayBeShortcut(const Stmt &S) {
  return S.K == Stmt::If && !NeedsDevice.in(S) &&
         none_of(S.Ops, [](const Op &O) { return O.as<Compare>(); });
}

/// Whether a statement after When, on this turn of each loop, may copy Buffer.
/// For a buffer that is never copied, any use of the device counts. Until the
/// program has tried the device, each way that it may choose must get there.
bool StartupFlow::reachesDevice(BufferId Buffer, const ContextPoint &When) {
  bool HasTried = false;
  for (const ContextPoint *Frame = &When; Frame; Frame = Frame->Caller) {
    auto Serves = [&](const Stmt &S) {
      return Copied.test(Buffer)
                 ? buffersOf(Facts.Uses.all(S), BufferUse::Device).test(Buffer)
                 : UsesDevice.in(S);
    };
    bool HasReturned = Frame->At.Statement->K == Stmt::Return;
    if (any_of(Frame->At.Statement->Children, Serves))
      return true;
    for (const Stmt *Inner = Frame->At.Statement;
         const Stmt *Outer = HasReturned ? nullptr : Values.parentOf(*Inner);
         Inner = Outer) {
      if (Outer->K == Stmt::If || Outer->K == Stmt::Try)
        continue;
      for (const Stmt &Later :
           ArrayRef(Outer->Children)
               .drop_front(Inner - Outer->Children.data() + 1)) {
        const bool MayLeave = !HasTried && mayBeShortcut(Later);
        if (MayLeave && exitsWithSuccess(Later))
          return false;
        if ((HasReturned = MayLeave && returnsQuietly(Later)))
          break;
        if (!HasTried && mayAvoidDevice(Later))
          continue;
        if (Serves(Later))
          return true;
        HasTried |= NeedsDevice.in(Later);
        if (any_of(Later.Ops, [](const Op &O) {
              return O.is(Event::Exit) && !O.IsConditional;
            }))
          return false;
        if (Later.K == Stmt::Break &&
            Values.parentOf(*Outer)->K == Stmt::Switch)
          break;
        if ((HasReturned = Later.K == Stmt::Return || Later.K == Stmt::Goto))
          break;
      }
    }
  }
  return false;
}

void StartupFlow::applyEffects(const Op &O, Location Loc, Startup &Now) {
  if (asksForFailure(O))
    Now.Unproven.join(std::exchange(Now.Trusting, {}));
  const SideEffect Does = api::sideEffectOf(O);
  if (mayFork(O))
    keep(Now.Allocated, Loc,
         Does == SideEffect::Forks
             ? "has a twin that is allocated before this fork, and the child "
               "could not use managed memory"
             : "has a twin that is allocated before this call of unseen code, "
               "which may fork");
  else if (Does == SideEffect::ProbesDevices ||
           (mayProbe(O) && Tested.contains(&O)))
    keep(Now.Unproven.Buffers, Loc,
         "has a twin that is allocated before this test for a GPU");
  else if (Does == SideEffect::SetsEnvironment)
    keep(Now.Unproven.Buffers, Loc,
         "has a twin whose allocation would start the GPU's runtime before "
         "this change of its environment");
}

/// What a check prints is about its failure, and does not count. Nor does what
/// follows an untested use of the device, which means nothing with no GPU.
void StartupFlow::noteOutput(const Site &At, Startup &Now) {
  const BufferSet Fresh = Now.Unproven.Buffers - Now.Unproven.BeforeOutput;
  if (Fresh.empty())
    return;
  const ContextPoint When = pointOf(At);
  Location Loc;
  for (const ContextPoint *Frame = &When; Frame; Frame = Frame->Caller) {
    for (const Stmt *S = Frame->At.Statement; S; S = Values.parentOf(*S))
      if (Checks.contains(S))
        return;
    Loc = Loc ? Loc : Frame->At.Operation->Loc;
  }
  for (const BufferId Buffer : Fresh)
    Outputs[Buffer] = Loc ? Loc : Pointers.locate(At);
  Now.Unproven.BeforeOutput |= Fresh;
}

/// The call's allocations are taken to come before all else that it does.
void StartupFlow::giveUp(const Site &At, Startup &Now) {
  transfer(At, Now);
  for (const FunctionId F : Pointers.closure(Pointers.callees(*At.Operation)))
    forEachOp(Prog.Functions[F].Body, [&](const Op &O) {
      applyEffects(O, Pointers.locate(At), Now);
      if (mayWriteOutput(O))
        noteOutput(At, Now);
    });
}

void StartupFlow::transfer(const Site &At, Startup &Now) {
  const Op &O = *At.Operation;
  if (needsDevice(O))
    Now.Trusting.join(std::exchange(Now.Unproven, {}));
  applyEffects(O, Pointers.locate(At), Now);
  if (mayWriteOutput(O))
    noteOutput(At, Now);
  const UseList &Uses = Facts.Uses.of(O);
  for (const BufferId Buffer : buffersOf(Uses, BufferUse::Allocate)) {
    if (Forks)
      Now.Allocated.set(Buffer);
    for (DevicelessPaths *Paths : {&Now.Unproven, &Now.Trusting})
      if (Paths->Exist && Prog.Variables[Buffer].Space == Memory::Host)
        Paths->Buffers.set(Buffer);
  }
  for (const BufferId Buffer :
       buffersOf(Uses, BufferUse::Touch) & Now.Unproven.Buffers)
    if (!Found.Always.contains(Buffer) && !reachesDevice(Buffer, pointOf(At)))
      keep(setOf(Buffer), Pointers.locate(At),
           "has a twin that is used here on a path that needs no GPU");
  if (const BufferSet Freed = buffersOf(Uses, BufferUse::Free);
      O.as<Free>() && Freed.count() == 1) {
    Now.Unproven.Buffers.intersectWithComplement(Freed);
    Now.Trusting.Buffers.intersectWithComplement(Freed);
  }
}

void StartupFlow::depart(const Stmt &S, Startup &Now) {
  if (!Checks.contains(&S))
    return;
  // With no GPU the program ends here, and a merged one at the allocation.
  for (const BufferId Buffer :
       Now.Unproven.BeforeOutput | Now.Trusting.BeforeOutput)
    Found.BeforeOutput.try_emplace(
        Buffer, Cause{Outputs.at(Buffer), "has a twin that is allocated before "
                                          "this output, which the program "
                                          "writes even with no GPU"});
  Now.Unproven = Now.Trusting = {};
}

IndependentMemory StartupFlow::find() {
  runRoots({}, [](const Startup &) { return Startup(); });
  return std::move(Found);
}

IndependentMemory findIndependentMemory(Analysis &Facts,
                                        SoundValueNumbering &Proven) {
  return StartupFlow(Facts, Proven).find();
}

} // namespace memshift::to_managed
