//===- Operations.cpp - What each operation does in the run ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Interpreter.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace memshift::lint {

static constexpr size_t MaxCallDepth = 64;
/// A library's accessors, such as a vector's `data()`, have no more.
static constexpr size_t SmallFunction = 12;

static bool usesRuntime(const Op &O) {
  return O.as<Transfer>() || O.as<Launch>() || O.as<LibraryCall>() ||
         O.is(Event::ResetDevice) || O.is(Event::FreeOnStream) ||
         (O.as<Allocate>() && O.as<Allocate>()->Kind != Memory::Host) ||
         (O.as<Free>() && O.as<Free>()->Takes != Memory::Host);
}

Trace::Trace(Analysis &Facts) {
  const TimeTraceScope Timed("Trace");
  Interpreter(Facts, *this).runRoots();
}

std::vector<const Use *> Trace::usesOf(const Block &B) const {
  std::vector<const Use *> Found = ByBlock.lookup(&B);
  const size_t First = B.Allocation ? B.Allocation->Index : 0;
  const auto End = find_if(Found, [&](const Use *U) {
    return U->K == Use::Free && B.Allocation && U->dominates(*B.Allocation);
  });
  const size_t Last = End == Found.end() ? Uses.size() : (*End)->Index;
  for (const Use *U :
       make_range(std::ranges::lower_bound(Vague, First, {}, &Use::Index),
                  std::ranges::lower_bound(Vague, Last, {}, &Use::Index)))
    if (U->In != &B && U->mayBeIn(B))
      Found.push_back(U);
  std::ranges::sort(Found, {}, &Use::Index);
  return Found;
}

Interpreter::Interpreter(Analysis &Facts, Trace &Out)
    : Facts(Facts), Prog(Facts.Prog), Pointers(Facts.Pointers), Out(Out),
      Values(Out.Values), Budget(Facts, Precision::Heuristic),
      UsesRuntime(Pointers, usesRuntime),
      ConcernsGpu(Pointers, [this](const Op &O) { return concernsGpu(O); }),
      NullObject(
          Pointers.objects(Facts.Uses.pool().make({Expr::Null})).find_first()) {
  Facts.forEach<Allocate>([&](const Site &At, const Allocate &Made) {
    if (Made.Kind == Memory::Host &&
        (StringRef(Made.Name).starts_with("memshift") ||
         Prog.Functions[At.In].Runs != Function::Host))
      Unplaced.set(Made.Object);
  });
  MayRegister = Facts.hasOp([&](const Op &O) {
    return Pointers.callsUnseenCode(O) ||
           (O.as<Event>() &&
            StringRef(O.as<Event>()->Name).contains("HostRegister"));
  });
  HasCallbacks = any_of(Pointers.roots(), [&](const Root &R) {
    return R.K == Root::External && ConcernsGpu.in(R.F);
  });
}

bool Interpreter::concernsGpu(const Op &O) {
  return usesRuntime(O) || any_of(O.pointers(), [&](const Expr *Pointer) {
           const IdSet &Objects = Pointers.objects(Pointer);
           const auto [Known, IsNew] = HasGpuObject.try_emplace(&Objects);
           if (IsNew)
             Known->second = any_of(Objects, [&](VariableId Object) {
               return Object < Prog.Variables.size() &&
                      Prog.Variables[Object].Space != Memory::Host;
             });
           return Known->second;
         });
}

const ContextPoint *Interpreter::here() {
  if (Kernel)
    return Kernel->When;
  const ContextPoint *When = Facts.Values.keep({Here.At, Here.Caller});
  if (const Op *O = Here.At.Operation; O && O->Loc)
    if (Seen.insert({O->Loc, Here.Caller}).second)
      ++Out.Contexts[O->Loc];
  return When;
}

Use &Interpreter::record(Use::Kind K, const Expr *Pointer, Mode How,
                         const Expr *Bytes) {
  const Value Place = Pointer ? evaluate(Pointer) : Value();
  Use &New = Out.Uses.emplace_back(
      Use{.K = K,
          .How = How,
          .When = here(),
          .Source = Here.At.Operation,
          .Loc = Here.At.Operation ? Here.At.Operation->Loc : Location(),
          .Pointer = Pointer,
          .In = Place.In,
          .Offset = Place.In ? Place.Number : nullptr,
          .Bytes = Bytes ? number(Bytes) : nullptr,
          .Under = Kernel ? Kernel->Under : Now->Under,
          .InKernel = Now->Under,
          .Launch = Kernel ? Kernel->Number : 0,
          .Index = Out.Uses.size()});
  if (Pointer && !Place.isNull() &&
      (!Place.In || Place.In->K == Block::Untraced))
    New.Objects = Place.In ? &Place.In->Objects : &Pointers.objects(Pointer);
  if (New.Objects || K == Use::Skipped)
    Out.Vague.push_back(&New);
  if (!Place.In)
    return New;
  Out.ByBlock[Place.In].push_back(&New);
  if (Kernel && Kernel->Given.contains(Place.In)) {
    New.Pointer = Kernel->Given.at(Place.In);
    New.IsToShadow =
        Place.In->K == Block::Declared && Place.In->Space == Memory::Device;
  }
  const unsigned Doubt = Now->Under ? Now->Under->LatestDoubt : 0;
  // The loader gives a variable of the device's its first value.
  New.IsSure = Doubt <= Place.In->Born &&
               !(K == Use::Host && Place.In->K == Block::Declared &&
                 Prog.Functions[Stack.front()].isInitializer());
  const Lifetime &Life = Now->peek(*Place.In).Life;
  const bool MayBeEnded = Life.K == Lifetime::Either && Life.If &&
                          (commonGuards(Life.If, New.Under) == New.Under ||
                           allSince(Life.If, New.Under, [&](const Guard &G) {
                             return decide(G, New.Under) == true;
                           }));
  // Each launch of a graph allocates its blocks again, at the same addresses.
  const bool MayBeRenewed =
      Life.Time < GraphLaunched &&
      (!Place.In->Allocation ||
       Place.In->Allocation->Source->as<Allocate>()->Name.ends_with("Async"));
  if ((Life.K == Lifetime::Ended || MayBeEnded) && Doubt <= Life.Time &&
      !MayBeRenewed)
    New.After = Life.End;
  return New;
}

/// A virtual method has a slot of its own, before the start of its object.
static int64_t slotOf(StringRef Method, int64_t Offset) {
  return -int64_t((xxh3_64bits(Method) >> 2) + uint32_t(Offset)) - 1;
}

void Interpreter::assign(const Op &O, const Assign &A) {
  Value Place = evaluate(A.Target);
  if (!A.Value) {
    if (Place.In && A.Target->K == Expr::Address) {
      Now->edit(*Place.In) = {
          .Of = Place.In, .IsComplete = true, .Exposures = Now->Exposures};
      fill(*Place.In);
    }
    return;
  }
  const Value New = evaluate(A.Value);
  if (A.Value->K == Expr::Function && Place.offset())
    if (const StringRef Method = Prog.Symbols[A.Value->Id].Method;
        !Method.empty())
      Place.Number = Values.literal(slotOf(Method, *Place.offset()));
  // A swap is modelled as `a = b, b = a`, where the second means the old `a`.
  auto Reads = [](const Assign &Some, const Assign &Other) {
    return Some.Value && Some.Value->K == Expr::Load &&
           Some.Value->base() == Other.Target;
  };
  const ArrayRef<Op> Ops = Here.At.Statement->Ops;
  for (const Op &Next : Ops.drop_front(&O + 1 - Ops.data()).take_front(2))
    if (const auto *Back = Next.as<Assign>();
        Back && Reads(A, *Back) && Reads(*Back, A)) {
      store(Back->Target, evaluate(Back->Value));
      Done = &Next;
    }
  if (Kernel && Place.In && Place.In->K == Block::Declared &&
      Place.In->isOfGpu())
    Out.WithEffects.insert(Kernel->Number);
  if (New.In && New.In->Allocation && A.Target->K == Expr::Field && !Kernel)
    New.In->Shared = here();
  if (Place.In && Place.In->K == Block::Declared && !Kernel &&
      !A.IsDeclaration && basesOf(A.Target).front()->K == Expr::Address &&
      (Place.In->IsCopied || Place.In->Space == Memory::Device ||
       Prog.Variables[Place.In->object()].IsArray))
    // The pointers of a copy are assigned beside it.
    record(Use::Host, A.Target, Mode::Overwrite).IsSure &=
        !A.Target->has(Expr::IsPrivate);
  store(Place, New, Pointers.targets(A.Target));
}

void Interpreter::access(const Op &O, const Access &A) {
  const ArrayRef<Op> Ops = Here.At.Statement->Ops;
  const Block *In = evaluate(A.Pointer).In;
  const bool IsOwn = Kernel ? Kernel->Own.contains(In)
                            : In && In->K == Block::Declared &&
                                  Prog.Variables[In->object()].Name.empty();
  if (!IsOwn) {
    Use &New =
        record(Kernel ? Use::Kernel : Use::Host, A.Pointer, A.How, A.Bytes);
    // Lowering assumes that an unknown function uses what it is given.
    if ((&O != Ops.data() && (&O)[-1].as<Escape>() &&
         (&O)[-1].as<Escape>()->Pointer == A.Pointer) ||
        (!A.Bytes && !A.Object && A.Holds == Access::Objects)) {
      New.IsSure = false;
      New.After = nullptr;
    }
  }
  const bool IsAssignedNext =
      &O != &Ops.back() && ((&O)[1].as<Assign>() || (&O)[1].as<Allocate>()) &&
      (&O)[1].pointers().front() == A.Pointer;
  if (writes(A.How) && !IsAssignedNext)
    overwrite(A.Pointer, A.Bytes, A.Holds != Access::Numbers);
}

bool Interpreter::isSmall(FunctionId F) {
  if (const auto [Known, IsNew] = Small.try_emplace(F); !IsNew)
    return Known->second;
  const ArrayRef<Site> Sites = Pointers.sitesIn(F);
  const bool IsSmall =
      Sites.size() <= SmallFunction && all_of(Sites, [&](const Site &At) {
        return !At.Operation->as<Allocate>() && !At.Operation->as<Free>() &&
               all_of(Pointers.callees(*At.Operation),
                      [&](FunctionId Callee) { return isSmall(Callee); });
      });
  return Small[F] = IsSmall;
}

bool Interpreter::admits(FunctionId F) {
  if (is_contained(Stack, F) || Stack.size() == MaxCallDepth ||
      (!Prog.Functions[F].Text && !ConcernsGpu.in(F) && !isSmall(F)))
    return false;
  if (Budget.admits(F))
    return true;
  if (!Facts.Unfollowed && UsesRuntime.in(F))
    Facts.Unfollowed = Here.At;
  return false;
}

SmallVector<FunctionId, 1> Interpreter::calleesOf(const Op &O) {
  SmallVector<FunctionId, 1> Callees(Pointers.callees(O));
  const Call &C = *O.call();
  auto KeepOnly = [&](auto Predicate) {
    if (any_of(Callees, Predicate))
      erase_if(Callees, std::not_fn(Predicate));
  };
  if (Callees.size() < 2)
    return Callees;
  Value Named;
  if (C.Method.empty())
    Named = evaluate(C.Callee);
  else if (const Value Object = evaluate(C.Arguments.back()); Object.offset())
    if (const Slot *Found =
            Now->peek(*Object.In).find(slotOf(C.Method, *Object.offset())))
      Named = Found->Holds;
  if (Named.Number && Named.Number->K == Expr::Function)
    KeepOnly([&](FunctionId F) {
      return Prog.Functions[F].Symbol == Named.Number->Id;
    });
  KeepOnly([&](FunctionId F) {
    return Prog.Functions[F].Unit.IsDevicePass == (Kernel || O.as<Launch>());
  });
  return Callees;
}

SmallVector<Value> Interpreter::argumentsOf(const Call &C) {
  SmallVector<Value> Arguments(map_range(
      C.Arguments, [&](const Expr *Argument) { return evaluate(Argument); }));
  // The model copies only the pointers of a record.
  for (const auto &[Index, Original] : C.Originals)
    if (const Value From = evaluate(Original);
        From.offset() && Arguments[Index].offset() == 0)
      for (const Slot &S : to_vector(Now->peek(*From.In).Slots))
        if (!S.Holds.In && S.Offset >= *From.offset())
          keep(*Arguments[Index].In,
               {S.Offset - *From.offset(), S.Holds,
                &Pointers.shift(Pointers.targets(C.Arguments[Index]),
                                S.Offset - *From.offset())});
  return Arguments;
}

void Interpreter::expose(const Expr *Pointer) {
  Now->Exposures = ++Clock;
  Use &New = record(Use::Library, Pointer, Mode::Write);
  New.IsSure = false;
  New.After = nullptr;
  if (Block *In = evaluate(Pointer).In)
    In->IsMislaid = true;
}

void Interpreter::skip(const Op &O) {
  const CellSet Written = Facts.Mods.in(O).Indirect;
  Budget.spend(Written.count() / 8);
  forget(Written);
  const bool IsUnseen = Pointers.isOpaque(O) || Pointers.callees(O).empty();
  if (IsUnseen && O.call())
    for (const Expr *Argument : O.call()->Arguments)
      if (!Pointers.objects(Argument).empty())
        expose(Argument);
  if (IsUnseen || any_of(Pointers.callees(O),
                         [&](FunctionId F) { return Prog.Functions[F].Text; }))
    Now->Exposures = ++Clock;
  if ((IsUnseen && HasCallbacks) ||
      any_of(Pointers.callees(O),
             [&](FunctionId F) { return ConcernsGpu.in(F); })) {
    record(Use::Skipped, nullptr, Mode::Write);
  } else if (!Written.empty()) {
    IdSet &Objects = Out.Sets.emplace_back();
    for (const CellId Cell : Written)
      Objects.set(Pointers.objectOf(Cell));
    Use &New = record(Use::Host, nullptr, Mode::Write);
    New.Objects = &Objects;
    Out.Vague.push_back(&New);
  }
}

void Interpreter::invoke(const Op &O, ArrayRef<Value> Arguments) {
  const Call &C = *O.call();
  const SmallVector<FunctionId, 1> Callees = calleesOf(O);
  if (C.IsSpawned)
    Spawned.insert_range(Callees);
  auto Finish = [&](const Value &Result) {
    if (Now && C.Result != NoId)
      set(C.Result, Result);
    else if (Result.Number && Callees.size() == 1 && O.Loc)
      Here.Results.emplace_back(O.Loc, Result.Number);
  };
  if (Callees.empty() || C.IsSpawned || Pointers.isOpaque(O) ||
      !all_of(Callees, [&](FunctionId F) { return admits(F); })) {
    skip(O);
    sizeVector(C);
    return Finish({});
  }
  const ContextPoint *When = here();
  if (Callees.size() == 1)
    return Finish(call(Callees.front(), Arguments, When));
  const State Before = *Now;
  Reached Any;
  for (const FunctionId F : Callees) {
    Now = Before;
    guess(Clock + 1);
    Finish(call(F, Arguments, When));
    join(Any, std::move(Now));
  }
  if ((Now = std::move(Any)))
    Now->Under = Before.Under;
}

void Interpreter::launch(const Op &O, const Launch &L) {
  if (Kernel)
    return skip(O);
  Launched Made{.When = here(), .Under = Now->Under, .Number = ++Clock};
  for (const Operand &Given : L.Operands) {
    const Block *In = evaluate(Given.Pointer).In;
    if (!In)
      continue;
    if (Given.Type == NoId || Prog.Types[Given.Type].K != DataType::Pointer)
      Made.Own.insert(In);
    else
      Made.Given[In] = Given.Pointer;
  }
  const SmallVector<Value> Arguments = argumentsOf(L.Kernel);
  const Guard *Inside = Now->Under;
  for (unsigned Axis = 0; Axis < L.Grid.size(); ++Axis)
    for (const auto &[Index, Size, Given] :
         {std::tuple(Coordinate::ThreadIndex, Coordinate::BlockSize, &L.Block),
          {Coordinate::BlockIndex, Coordinate::GridSize, &L.Grid}}) {
      const Expr *Count =
          (*Given)[Axis] ? number((*Given)[Axis]) : Values.symbol(Origin::Lost);
      const Expr *Own = constantValue(Count) == 1
                            ? Values.Zero
                            : Values.symbol(Origin::Index);
      Made.Coordinates[Coordinate{Size, Axis}.encode()] = Count;
      Made.Coordinates[Coordinate{Index, Axis}.encode()] = Own;
      if (Own != Values.Zero)
        Inside = Values.bound(Own, Count, Inside, Size == Coordinate::GridSize);
    }
  const SaveAndRestore OnDevice(Kernel, std::optional(std::move(Made)));
  const State Before = *Now;
  Now->Under = Inside;
  // A library's functor gets arguments that the model does not show.
  if (L.IsFunctor)
    skip(O);
  else
    invoke(O, Arguments);
  if (!Now)
    Now = Before;
  Now->Under = Before.Under;
}

void Interpreter::allocate(const Allocate &A) {
  const Value Place = evaluate(A.Target);
  Block &New = newBlock(Block::Allocated, setOf(A.Object));
  Use &Made = record(Use::Allocate, nullptr, Mode::None, A.Bytes);
  Made.In = &New;
  Made.IsSure = !Now->Under || Now->Under->LatestDoubt != Always;
  Made.HasNoTarget = Place.isNull() && A.Target->loadedVariable() != NoId &&
                     (!Now->Under || Now->Under->LatestDoubt <= RootStart);
  New.Allocation = &Made;
  New.Bytes = Made.Bytes;
  New.Born = ++Clock;
  New.Device = Now->Device;
  if (New.isOfGpu())
    OfGpu.push_back(&New);
  Now->edit(New).IsComplete = true;
  fill(New);
  store(Place, {&New, Values.Zero}, Pointers.targets(A.Target));
}

/// realloc is an Allocate, a Free, and an Assign for the case that the old
/// block grows. The run takes it to move.
void Interpreter::reallocate(const Allocate &Made, const Op &Freed) {
  if (Made.Name != "realloc")
    return;
  Done = &Freed + 1;
  const Expr *New = Facts.Uses.pool().loadPointer(Made.Target);
  for (const Expr *Pointer : {Freed.as<Free>()->Pointer, New})
    if (Block *In = evaluate(Pointer).In)
      Now->edit(*In).forget([](const Slot &) { return true; });
}

void Interpreter::release(const Expr *Pointer, std::optional<Memory> Takes) {
  const Value Place = evaluate(Pointer);
  const Use &Freed = record(Use::Free, Pointer, Mode::None);
  if (!Place.In || Place.In->K == Block::Declared)
    return;
  Contents &Held = Now->edit(*Place.In);
  // Such a call is a finding of its own.
  if (Place.offset().value_or(0) != 0 ||
      (Place.In->Space && Place.In->isOfGpu() == (Takes == Memory::Host)))
    Held.Life = {Lifetime::Unknown};
  else if (Held.Life.K != Lifetime::Ended)
    Held.Life = {.K = Lifetime::Ended, .End = &Freed, .Time = Clock};
  Held.Slots.clear();
  Held.IsComplete = false;
}

void Interpreter::transfer(const Transfer &T) {
  Copy Made{.What = &T,
            .Direction =
                T.Direction ? constantValue(number(T.Direction)) : std::nullopt,
            .Filler = T.Filler ? number(T.Filler) : nullptr};
  const Expr *Bytes = T.Bytes ? number(T.Bytes) : nullptr;
  auto Add = [&](const Expr *Pointer, Mode How) {
    Use &End = record(Use::Transfer, Pointer, How);
    End.Bytes = Bytes;
    if (Block *In = evaluate(Pointer).In)
      In->IsCopied = true;
    (writes(How) ? Made.To : Made.From) = &End;
    if (writes(How))
      overwrite(Pointer, T.Bytes, /*MovesPointers=*/true);
    return &End;
  };
  if (T.Symbol && !T.Operands.empty())
    Made.Symbol = Add(T.Symbol, writes(T.Operands.front().How) ? Mode::Read
                                                               : Mode::Write);
  for (const Operand &End : reverse(T.Operands))
    Add(End.Pointer, End.How);
  if (Made.To && !T.Name.empty())
    Out.Copies.push_back(Made);
}

void Interpreter::happen(const Op &O, const Event &E) {
  if (Kernel && (E.K == Event::Exit || StringRef(E.Name).contains("printf")))
    Out.WithEffects.insert(Kernel->Number);
  if (E.K == Event::Exit || E.K == Event::Throw) {
    Now.reset();
  } else if (E.K == Event::FreeOnStream) {
    release(E.Value, Memory::Device);
  } else if (E.K == Event::SetDevice) {
    Now->Device = E.Value ? number(E.Value) : Values.symbol(Origin::Lost);
  } else if (E.K == Event::ResetDevice) {
    const Use &Reset = record(Use::Reset, nullptr, Mode::None);
    Budget.spend(OfGpu.size());
    for (Block *B : OfGpu)
      if (const Contents &Held = Now->peek(*B);
          Held.Of && Held.Life.K != Lifetime::Ended)
        Now->edit(*B).Life =
            areEqual(B->Device, Now->Device)
                ? Lifetime{.K = Lifetime::Ended, .End = &Reset, .Time = Clock}
                : Lifetime{Lifetime::Unknown};
  } else if (E.K == Event::BeginCapture || E.K == Event::LaunchGraph ||
             E.K == Event::HiddenJump) {
    if (E.K == Event::LaunchGraph)
      GraphLaunched = ++Clock;
    // What is captured runs later, and in another order than the text's.
    record(Use::Skipped, nullptr, Mode::Write);
  } else if (E.IsOpaque) {
    skip(O);
  }
}

void Interpreter::apply(const Op &O) {
  if (&O == Done) {
    Done = nullptr;
    return;
  }
  // A function's first run is paid for as it is entered.
  Budget.spend(Repeats > 1);
  std::visit(
      Overloaded{
          [&](const Assign &A) { assign(O, A); },
          [&](const Access &A) { access(O, A); },
          [&](const Call &C) { invoke(O, argumentsOf(C)); },
          [&](const Launch &L) { launch(O, L); },
          [&](const Allocate &A) { allocate(A); },
          [&](const Free &F) {
            if (&O != Here.At.Statement->Ops.data() && (&O)[-1].as<Allocate>())
              reallocate(*(&O)[-1].as<Allocate>(), O);
            release(F.Pointer, F.Takes);
          },
          [&](const Transfer &T) { transfer(T); },
          [&](const Hint &H) { record(Use::Library, H.Pointer, Mode::None); },
          [&](const LibraryCall &L) {
            for (const Operand &Given : L.Operands) {
              record(Use::Library, Given.Pointer, Given.How);
              if (writes(Given.How))
                overwrite(Given.Pointer, nullptr, /*MovesPointers=*/false);
            }
          },
          [&](const Escape &E) {
            if (const Block *In = evaluate(E.Pointer).In; In && E.HeldBytes) {
              for (const Slot &S : Now->peek(*In).Slots)
                if (S.Holds.In)
                  S.Holds.In->IsMislaid = true;
            } else if (!E.IsPrinted && !E.HeldBytes && E.Library.empty()) {
              expose(E.Pointer);
            }
          },
          [&](const Event &E) { happen(O, E); },
          [](const Compare &) {},
          [](const CaptureOp &) {},
      },
      O.What);
}

} // namespace memshift::lint
