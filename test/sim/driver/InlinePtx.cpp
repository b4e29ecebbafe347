//===- InlinePtx.cpp - Single PTX instructions ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Enough for the toolkit's own headers: registers, ordered loads and stores,
/// atomics, funnel shifts and conversions of halves.
///
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace memshift::sim {

namespace {
class PtxInstruction {
public:
  PtxInstruction(CallBase &Call, StringRef Text) : Call(Call), Builder(&Call) {
    auto [Opcode, Rest] = getToken(Text);
    Opcode.split(Parts, '.');
    SplitString(Rest, Operands, ", \t[]");
  }
  Value *lower();

private:
  bool has(StringRef Modifier) const { return is_contained(Parts, Modifier); }
  /// Whether the operands are the call's result, if any, and then its inputs.
  bool hasPlainOperands() const;
  Value *input(unsigned Index) { return Call.getArgOperand(Index); }
  Value *pointer() {
    return Builder.CreateBitOrPointerCast(input(0), Builder.getPtrTy());
  }
  unsigned bits() const;
  Value *lowerMemory();
  Value *lowerFunnelShift();
  Value *lowerConversion();

  CallBase &Call;
  IRBuilder<> Builder;
  SmallVector<StringRef> Parts;
  SmallVector<StringRef> Operands;
};
} // namespace

bool PtxInstruction::hasPlainOperands() const {
  if (Operands.size() != Call.arg_size() + !Call.getType()->isVoidTy() ||
      Call.getType()->isStructTy())
    return false;
  return all_of(enumerate(Operands), [](const auto &Operand) {
    return Operand.value() == "$" + utostr(Operand.index());
  });
}

unsigned PtxInstruction::bits() const {
  unsigned Bits = 0;
  return to_integer(Parts.back().substr(1), Bits) ? Bits : 0;
}

Value *PtxInstruction::lowerMemory() {
  Type *Held = Parts[0] == "ld" ? Call.getType() : input(1)->getType();
  if (has("shared") || !bits())
    return nullptr;
  Type *Stored = Held->isIntegerTy() ? Builder.getIntNTy(bits()) : Held;
  if (Parts[0] == "ld") {
    LoadInst *Load = Builder.CreateLoad(Stored, pointer());
    if (has("acquire") || has("relaxed") || has("volatile"))
      Load->setAtomic(AtomicOrdering::Acquire);
    return Stored == Held ? Load
                          : Builder.CreateIntCast(
                                Load, Held, Parts.back().starts_with("s"));
  }
  if (Parts[0] == "st")
    return Builder.CreateStore(Builder.CreateTruncOrBitCast(input(1), Stored),
                               pointer());
  for (StringRef Operation : {"add", "and", "or", "xor", "exch"})
    if (has(Operation) && !has("noftz"))
      return createAtomic(Builder, Operation, pointer(), input(1));
  return nullptr;
}

Value *PtxInstruction::lowerFunnelShift() {
  Value *Shifted =
      Builder.CreateIntrinsic(has("l") ? Intrinsic::fshl : Intrinsic::fshr,
                              {Call.getType()}, {input(1), input(0), input(2)});
  if (has("wrap"))
    return Shifted;
  return Builder.CreateSelect(
      Builder.CreateICmpUGE(input(2), Builder.getInt32(32)),
      input(has("l") ? 0 : 1), Shifted);
}

Value *PtxInstruction::lowerConversion() {
  Type *Half = Builder.getHalfTy();
  if (Parts.size() == 3 && Parts[2] == "f16" && Call.getType()->isFloatTy())
    return Builder.CreateFPExt(Builder.CreateBitCast(input(0), Half),
                               Call.getType());
  if (Parts.size() == 4 && Parts[1] == "rn" && Parts[2] == "f16" &&
      input(0)->getType()->isFloatingPointTy())
    return Builder.CreateBitCast(Builder.CreateFPTrunc(input(0), Half),
                                 Call.getType());
  return nullptr;
}

Value *PtxInstruction::lower() {
  StringRef Opcode = Parts[0];
  if (Opcode == "mov" && Operands.size() == 2 && Operands[1].starts_with("%"))
    return readRegister(Builder, Operands[1].substr(1), Call.getType());
  if (is_contained({"", "membar", "fence", "prefetch"}, Opcode))
    return Builder.CreateFence(AtomicOrdering::AcquireRelease);
  if (Opcode == "nanosleep")
    return callRuntime(Builder, "sim_yield", Builder.getVoidTy());
  if (Opcode == "trap" || Opcode == "brkpt")
    return callRuntime(Builder, "sim_trap", Builder.getVoidTy());
  if (Opcode == "bar" && has("sync") && !has("warp") && Operands.size() == 1)
    return callRuntime(Builder, "sim_barrier", Builder.getVoidTy());
  if (!hasPlainOperands())
    return nullptr;
  if (Call.arg_size() == (Opcode == "ld" ? 1 : 2) &&
      is_contained({"ld", "st", "atom", "red"}, Opcode))
    return lowerMemory();
  if (Opcode == "shf" && Call.arg_size() == 3)
    return lowerFunnelShift();
  if (Opcode == "mul" && has("wide") && Call.arg_size() == 2) {
    const bool IsSigned = Parts.back().starts_with("s");
    return Builder.CreateMul(
        Builder.CreateIntCast(input(0), Call.getType(), IsSigned),
        Builder.CreateIntCast(input(1), Call.getType(), IsSigned));
  }
  if (Opcode == "cvt" && Call.arg_size() == 1)
    return lowerConversion();
  return nullptr;
}

/// The shared memory that cooperative groups expect the system to set aside.
static Constant *reservedSharedMemory(Module &M, Type *Result) {
  constexpr StringRef Name = "sim.reserved";
  GlobalVariable *Reserved = M.getNamedGlobal(Name);
  if (!Reserved) {
    auto *Bytes = ArrayType::get(Type::getInt8Ty(M.getContext()), 1024);
    Reserved =
        new GlobalVariable(M, Bytes, false, GlobalValue::InternalLinkage,
                           Constant::getNullValue(Bytes), Name, nullptr,
                           GlobalValue::NotThreadLocal, SharedAddressSpace);
  }
  return ConstantExpr::getPointerCast(Reserved, Result);
}

bool lowerInlinePtx(CallBase &Call) {
  std::string Text =
      cast<InlineAsm>(Call.getCalledOperand())->getAsmString().str();
  StringRef Statement = StringRef(Text).trim("{}$(); \n\t");
  Value *Replacement = nullptr;
  if (Statement.contains("%reserved_smem_offset"))
    Replacement = reservedSharedMemory(*Call.getModule(), Call.getType());
  else if (!Statement.contains(';'))
    Replacement = PtxInstruction(Call, Statement).lower();
  if (!Replacement)
    return false;
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Replacement);
  Call.eraseFromParent();
  return true;
}

} // namespace memshift::sim
