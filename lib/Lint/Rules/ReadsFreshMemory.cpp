//===- ReadsFreshMemory.cpp - A read before any write ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/CallFlow.h"
#include "Analysis/Dataflow/PersistentMap.h"
#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"
#include "Lint/Wording.h"
#include "Transform/Common/Selection.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace memshift::lint {

static BufferId bufferOf(const ContextPoint &Made) {
  return Made.At.Operation->as<Allocate>()->Object;
}

namespace {

struct Blocks {
  /// For each allocation that has run, whether anything may have written it.
  using OfBuffer = std::map<const ContextPoint *, bool>;

  PersistentMap<OfBuffer> IsWritten;
  const ContextPoint *Call = nullptr;

  void join(const Blocks &Other) {
    IsWritten.join(Other.IsWritten, [](OfBuffer &Ours, const OfBuffer &Theirs) {
      for (const auto &[Made, Written] : Theirs)
        Ours[Made] |= Written;
    });
  }
  bool operator==(const Blocks &) const = default;
};

struct Read {
  const BufferUse *What = nullptr;
  SmallVector<const ContextPoint *, 1> From;
  /// On every turn of every loop so far.
  bool IsFresh = true;
};

class FreshReads : public CallFlow<Blocks> {
public:
  explicit FreshReads(Analysis &Facts) : CallFlow(Facts) { runAll(); }

  /// In the order in which they first run.
  MapVector<std::pair<const ContextPoint *, const BufferUse *>, Read> Reads;

private:
  SmallVector<const ContextPoint *, 1> blocksOf(const BufferUse &U,
                                                const ContextPoint &When,
                                                const Blocks &Now,
                                                bool &AreAll);
  bool writesBack(const Site &At, const BufferUse &U);
  bool mayFillInstead(const Op &Launched, const BufferUse &U) const;
  bool step(const Site &At, Blocks &Now) override;
  bool matters(const Stmt &Loop) override {
    return !Facts.Uses.all(Loop).empty();
  }
};

} // namespace

/// AreAll is set if U cannot be of any other memory.
SmallVector<const ContextPoint *, 1>
FreshReads::blocksOf(const BufferUse &U, const ContextPoint &When,
                     const Blocks &Now, bool &AreAll) {
  const Expr *Root = U.Root ? Facts.Values.of(U.Root, When) : nullptr;
  const ContextPoint *Known =
      Root ? Facts.Values.allocationOf(displacementOf(Root).Base) : nullptr;
  AreAll = Known && Now.IsWritten.lookup(bufferOf(*Known)).contains(Known);
  if (AreAll)
    return {Known};
  BufferSet Left = U.Buffers;
  if (Root && Pointers.buffers(Root).intersects(Left))
    Left &= Pointers.buffers(Root);
  SmallVector<const ContextPoint *, 1> Found;
  for (const BufferId Buffer : Left)
    append_range(Found, make_first_range(Now.IsWritten.lookup(Buffer)));
  Budget.spend(Found.size());
  for (const ContextPoint *Made : Found)
    Left.reset(bufferOf(*Made));
  AreAll = Left.empty() && Root && Pointers.spaceOf(Root) == Memory::Managed;
  return Found;
}

/// Whether U stores what its statement has read there, as `a[i] = a[i] + 1`.
bool FreshReads::writesBack(const Site &At, const BufferUse &U) {
  return U.Root && U.Part &&
         std::any_of(At.Statement->Ops.data(), At.Operation, [&](const Op &O) {
           return !O.IsConditional &&
                  any_of(Facts.Uses.of(O), [&](const BufferUse &Earlier) {
                    return Earlier.How == Mode::Read &&
                           Earlier.Part == U.Part &&
                           keyOf(Earlier.Root) == keyOf(U.Root);
                  });
         });
}

/// Whether the kernel has a store that can run without any of its reads, as in
/// `c[i] = first ? 0 : c[i]`.
bool FreshReads::mayFillInstead(const Op &Launched, const BufferUse &U) const {
  // By pointer, as points-to may not tell a kernel's arguments apart.
  SmallVector<std::pair<ExprKey, const Stmt *>> Stores;
  std::map<ExprKey, SmallVector<const Stmt *>> ReadingArms;
  for (const FunctionId F : Pointers.closure(Pointers.callees(Launched)))
    forEachStmt(Prog.Functions[F].Body, [&](const Stmt &S) {
      for (const Op &O : S.Ops) {
        const auto *Touched = O.as<Access>();
        if (!Touched ||
            !Pointers.buffers(Touched->Pointer).intersects(U.Buffers))
          continue;
        const ExprKey Key = keyOf(basesOf(Touched->Pointer).front());
        if (writes(Touched->How) && !Touched->IsUpdate) {
          Stores.emplace_back(Key, &S);
        } else if (!O.IsConditional) {
          const Stmt *Arm = &S;
          while (Facts.Values.parentOf(*Arm) &&
                 Facts.Values.parentOf(*Arm)->K != Stmt::If)
            Arm = Facts.Values.parentOf(*Arm);
          ReadingArms[Key].push_back(Arm);
        }
      }
    });
  return any_of(Stores, [&](const auto &Store) {
    return all_of(ReadingArms[Store.first], [&](const Stmt *Arm) {
      return pathTo(*Store.second, *Arm).empty();
    });
  });
}

bool FreshReads::step(const Site &At, Blocks &Now) {
  const Op &O = *At.Operation;
  const UseList &Uses = Facts.Uses.of(O);
  if (Uses.empty())
    return false;
  if (requestEntry(At))
    return true;
  const ContextPoint When = pointOf(At);
  if (O.as<Allocate>()) {
    // A loop may still hold the blocks of its earlier turns.
    Now.IsWritten[bufferOf(When)].try_emplace(Facts.Values.keep(When), false);
    return false;
  }
  // An update builds on what was there, so it does not count as a first value.
  // A launch may fill by one pointer what it reads by another.
  bool AreAll = false;
  for (const BufferUse &U : Uses)
    if (writes(U.How) &&
        (O.as<Call>() || !(U.ReadsFirst || writesBack(At, U)) ||
         (O.as<Launch>() && mayFillInstead(O, U))))
      for (const ContextPoint *Made : blocksOf(U, When, Now, AreAll))
        Now.IsWritten[bufferOf(*Made)][Made] = true;
  for (const BufferUse &U : Uses) {
    if (O.as<Call>() || O.as<Transfer>() || !(U.ReadsFirst || O.as<Free>()))
      continue;
    const auto From = blocksOf(U, When, Now, AreAll);
    if (O.as<Free>()) {
      if (From.size() == 1 && U.Root &&
          Facts.Values.allocationOf(Facts.Values.of(U.Root, When)))
        Now.IsWritten[bufferOf(*From.front())].erase(From.front());
      continue;
    }
    Read &Seen = Reads[{Facts.Values.keep(When), &U}];
    Seen.What = &U;
    Seen.From = From;
    Seen.IsFresh &= AreAll && none_of(From, [&](const ContextPoint *Made) {
                      return Now.IsWritten.lookup(bufferOf(*Made)).at(Made);
                    });
  }
  return false;
}

/// Zeroes the buffer after its allocation, if that spells its pointer and size.
static std::function<void(EditSet &)> fix(Analysis &Facts, BufferId Buffer) {
  const Program &Prog = Facts.Prog;
  const Site &At = Facts.Allocations.at(Buffer);
  const CallText &Text = *At.Operation->text();
  auto IsSpelled = [](const Spelling &S) {
    return S && S.In != Spelling::MacroBody;
  };
  if (!Prog.Functions[At.In].isEditable() || At.Operation->IsConditional ||
      !Text.IsPure || Text.Arguments.size() < 2 ||
      !all_of(Text.Arguments, IsSpelled) || !IsSpelled(Text.Callee) ||
      !IsSpelled(At.Operation->as<Allocate>()->PointerText))
    return nullptr;
  // The statement as it is written, which may be a macro around the call.
  const Stmt *S = At.Statement;
  while (S && !(S->Text && S->Text.In == Spelling::File))
    S = Facts.Values.parentOf(*S);
  if (!S || !(S->IsMacro || (S == At.Statement && S->K == Stmt::Simple)))
    return nullptr;
  // The rest of it must leave the size and the pointer as they were.
  const Allocate &Made = *At.Operation->as<Allocate>();
  ModSet Later;
  bool IsLater = false;
  forEachOp(*S, [&](const Op &O) {
    if (IsLater)
      Later.add(Facts.Mods.in(ArrayRef(O)));
    IsLater |= &O == At.Operation;
  });
  auto IsChanged = [&](const Expr *Part) {
    return Part->K == Expr::Load &&
           Facts.Mods.changes(Later, Facts.Pointers.targets(Part->base()));
  };
  if (anyPart(Facts.Uses.pool().loadPointer(Made.Target), IsChanged) ||
      (Made.Bytes && anyPart(Made.Bytes, IsChanged)))
    return nullptr;

  const Vendor From = vendorOf(Facts, Buffer);
  std::vector<std::string> Lines{
      uncheckedCall(From, "Memset") + '(' +
      Prog.text(Made.PointerText.Range).str() + ", 0, " +
      Prog.text(Text.Arguments[1].Range).str() + ");"};
  // A fill of managed memory does not promise to wait.
  if (Facts.TouchedByHost.test(Buffer) || !Facts.defaultStreamOrdersAll())
    Lines.push_back(uncheckedCall(From, "DeviceSynchronize") + "();");
  return [S, Lines](EditSet &Edits) {
    for (const std::string &Line : Lines)
      Edits.insertAfter(*S, Line, {});
  };
}

/// What unseen code may write, itself or by a call to one of the program's
/// functions that finds the buffer in a global.
static BufferSet exposedBuffers(const Analysis &Facts) {
  auto IsGlobal = [&](const Expr *Part) {
    return Part->K == Expr::Address &&
           !Facts.Prog.Variables[Part->Id].isAutomatic();
  };
  BufferSet Exposed;
  for (const BufferId Buffer : Facts.Pointers.buffers())
    if (Facts.Pointers.escapeOf(Buffer))
      Exposed.set(Buffer);
  for (FunctionId F = 0; F < Facts.Prog.Functions.size(); ++F)
    if (Facts.Pointers.outsideCallOf(F))
      for (const BufferUse &U : Facts.Uses.ofFunction(F))
        if (writes(U.How) && U.Root && anyPart(U.Root, IsGlobal))
          Exposed |= U.Buffers;
  return Exposed;
}

static bool isUpdate(const Use &U) {
  return U.K == Use::Kernel && U.Source->as<Access>()->IsUpdate;
}

/// The first read of a device block by a kernel or a library, if nothing can
/// have written the block.
static const Use *freshRead(const Trace &Run, const Use &Made) {
  const Use *Read = nullptr;
  for (const Use *U : Run.usesOf(*Made.In)) {
    if (Read && U->When != Read->When)
      break;
    // Another thread may write what this one reads, unless it too reads first.
    if (writes(U->How) && !isUpdate(*U) &&
        (!Read || U->K != Use::Kernel ||
         commonGuards(Read->InKernel, U->InKernel) != Read->InKernel))
      return nullptr;
    if (!Read && U->In == Made.In && U->IsSure && !U->After &&
        (U->K == Use::Kernel || U->K == Use::Library) && U->How != Mode::None &&
        allSince(U->Under, Made.Under,
                 [](const Guard &G) { return G.Doubt == 0; }))
      Read = U;
  }
  return Read;
}

/// A device block has no fix, as it may lack an upload as well as a fill.
static std::vector<Finding> checkDeviceMemory(Context &Shared) {
  const Program &Prog = Shared.Facts.Prog;
  const Trace &Run = Shared.trace();
  Faults Found(Prog, Run);
  for (const Use &Made : Run.Uses)
    if (Made.K == Use::Allocate && Made.isIn(Memory::Device) &&
        !Made.In->isExposed())
      if (const Use *Read = freshRead(Run, Made))
        Found.add(*Read, (Read->K == Use::Kernel ? "this kernel reads "
                                                 : "this call reads ") +
                             nameOf(Prog, *Read) +
                             " before anything has written it");
  return Found.take();
}

static std::vector<Finding> check(Context &Shared) {
  Analysis &Facts = Shared.Facts;
  const BufferSet Exposed = exposedBuffers(Facts);
  std::vector<Finding> Findings = checkDeviceMemory(Shared);
  std::set<const ContextPoint *> Reported;
  const FreshReads Finder(Facts);
  for (const auto &[Key, Seen] : Finder.Reads) {
    BufferSet Buffers;
    for (const ContextPoint *Made : Seen.From)
      if (!Reported.contains(Made))
        Buffers.set(bufferOf(*Made));
    if (!Seen.IsFresh || Buffers.empty() || Buffers.intersects(Exposed))
      continue;
    Reported.insert(Seen.From.begin(), Seen.From.end());
    const ContextPoint *When = Key.first;
    while (!When->At.Operation->Loc && When->Caller)
      When = When->Caller;
    Finding &Found = Findings.emplace_back();
    Found.Loc = Facts.Pointers.locate(When->At);
    Found.Message =
        std::string(Seen.What->IsKernel ? "this kernel" : "the host") +
        " reads " + eitherName(Facts, Buffers) +
        " before anything has written it";
    noteAllocations(Facts, Buffers, Found);
    if (Buffers.count() == 1)
      Found.Fix = fix(Facts, Buffers.find_first());
  }
  return Findings;
}

extern const Rule ReadsFreshMemory{
    "reads-fresh-memory",
    "Device or managed memory is read before anything writes it",
    "Fresh memory often reads as zero, but neither CUDA nor HIP "
    "promises that, and a block that is reused may hold old data. Set it after "
    "the allocation.",
    check};

} // namespace memshift::lint
