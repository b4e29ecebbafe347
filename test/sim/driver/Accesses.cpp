//===- Accesses.cpp - A check before each load and store ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../runtime/Abi.h"
#include "Lowering.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace memshift::sim {

namespace {
struct Access {
  Use *Pointer;
  Value *Bytes;
  bool Writes;
};
} // namespace

static void collectAccesses(Instruction &I, SmallVectorImpl<Access> &Found) {
  auto Add = [&](unsigned Operand, Type *Accessed, bool Writes) {
    Found.push_back(
        {&I.getOperandUse(Operand),
         ConstantInt::get(Type::getInt64Ty(I.getContext()),
                          I.getDataLayout().getTypeStoreSize(Accessed)),
         Writes});
  };
  if (isa<LoadInst>(I)) {
    Add(0, I.getType(), false);
  } else if (isa<StoreInst>(I)) {
    Add(1, I.getOperand(0)->getType(), true);
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    Add(0, I.getOperand(1)->getType(), true);
  } else if (auto *Block = dyn_cast<MemIntrinsic>(&I)) {
    Found.push_back({&Block->getRawDestUse(), Block->getLength(), true});
    if (auto *Transfer = dyn_cast<MemTransferInst>(Block))
      Found.push_back(
          {&Transfer->getRawSourceUse(), Block->getLength(), false});
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    for (unsigned Operand = 0; Operand < Call->arg_size(); ++Operand)
      if (Call->isByValArgument(Operand))
        Add(Operand, Call->getParamByValType(Operand), false);
  }
}

static bool needsCheck(const Value *Pointer,
                       const SmallPtrSetImpl<Value *> &HostVisible) {
  const Value *Object = getUnderlyingObject(Pointer);
  if (const auto *Parameter = dyn_cast<Argument>(Object))
    return !Parameter->hasByValAttr();
  if (isa<GlobalVariable>(Object))
    return HostVisible.contains(Object);
  return !isa<AllocaInst>(Object);
}

static void translate(const Access &A) {
  auto *User = cast<Instruction>(A.Pointer->getUser());
  Module &M = *User->getModule();
  IRBuilder<> Builder(User);
  Type *Word = Builder.getInt64Ty();
  auto *WindowType = ArrayType::get(Word, sizeof(Window) / sizeof(uintptr_t));
  Value *Windows = M.getOrInsertGlobal("MemshiftSimWindows",
                                       ArrayType::get(WindowType, WindowCount));

  Value *Begin = Builder.CreatePtrToInt(A.Pointer->get(), Word);
  Value *Bytes = Builder.CreateZExt(A.Bytes, Word);
  Value *Slot =
      Builder.CreateAnd(Builder.CreateLShr(Begin, PageShift), WindowCount - 1);
  Value *Entry = Builder.CreateGEP(WindowType, Windows, Slot);
  auto Field = [&](size_t Offset) {
    return Builder.CreateLoad(
        Word, Builder.CreatePtrAdd(Entry, Builder.getInt64(Offset)));
  };
  Value *Below = Builder.CreateICmpULT(Begin, Field(offsetof(Window, Begin)));
  Value *Above = Builder.CreateICmpUGT(
      Builder.CreateAdd(Begin, Bytes),
      Field(A.Writes ? offsetof(Window, WriteEnd) : offsetof(Window, End)));
  Value *Quick = Builder.CreateAdd(Begin, Field(offsetof(Window, Offset)));
  BasicBlock *Head = User->getParent();
  Instruction *Miss = SplitBlockAndInsertIfThen(
      Builder.CreateOr(Below, Above), User->getIterator(), false,
      MDBuilder(M.getContext()).createUnlikelyBranchWeights());

  Builder.SetInsertPoint(Miss);
  Value *Checked = Builder.CreateCall(
      M.getOrInsertFunction("memshiftSimTranslate", Word, Word, Word,
                            Builder.getInt32Ty()),
      {Begin, Bytes, Builder.getInt32(A.Writes)});

  Builder.SetInsertPoint(User);
  PHINode *Address = Builder.CreatePHI(Word, 2);
  Address->addIncoming(Quick, Head);
  Address->addIncoming(Checked, Miss->getParent());
  A.Pointer->set(Builder.CreateIntToPtr(Address, A.Pointer->get()->getType()));
}

/// Threads talk through volatile and atomic accesses. Taking turns at each
/// volatile one keeps a warp in step, which older reductions rely on.
static void offerTurn(Instruction &I) {
  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  bool MaySpin = I.isAtomic() && !isa<FenceInst, StoreInst>(I) &&
                 !(Update && Update->use_empty());
  if (!I.isVolatile() && !MaySpin)
    return;
  IRBuilder<> Builder(&I);
  callRuntime(Builder, I.isAtomic() ? "sim_poll" : "sim_yield",
              Builder.getVoidTy());
}

void checkAccesses(Module &Device,
                   const SmallPtrSetImpl<Value *> &HostVisible) {
  SmallVector<Access> Accesses;
  for (Function &F : Device)
    for (Instruction &I : instructions(F)) {
      collectAccesses(I, Accesses);
      offerTurn(I);
      // What the optimizer knew about memory no longer holds.
      I.dropUnknownNonDebugMetadata();
      if (I.isAtomic())
        setAtomicSyncScopeID(&I, SyncScope::System);
    }
  erase_if(Accesses, [&](const Access &A) {
    return !needsCheck(A.Pointer->get(), HostVisible);
  });
  for (const Access &A : Accesses)
    translate(A);
}

} // namespace memshift::sim
