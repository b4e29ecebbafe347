//===- InlinePtx.cpp - Straight-line PTX ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Enough for the toolkit's own headers, CUB's among them. With no branches, a
/// register is just its latest value, and a guard is a select.
///
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace memshift::sim {

namespace {
class PtxBlock {
public:
  explicit PtxBlock(CallBase &Call);
  /// False if the instruction is not known.
  bool lower(StringRef Text);
  /// False if an output was never written.
  bool replaceCall();

private:
  bool has(StringRef Modifier) const { return is_contained(Parts, Modifier); }
  bool isSigned() const { return Parts.back().starts_with("s"); }
  /// The type that a modifier such as `u32` names, or null.
  Type *typeOf(StringRef Modifier);
  Value *convert(Value *Given, Type *To);
  /// Operand Index as the instruction's type, or as the one given.
  Value *read(unsigned Index, Type *As = nullptr);
  Value *word(unsigned Index) { return read(Index, Builder.getInt32Ty()); }
  bool write(unsigned Index, Value *Result);

  bool lowerControl();
  bool lowerMemory();
  bool lowerMove(bool Unpacks);
  bool lowerShuffle();
  Value *lowerConversion();
  Value *lowerComparison();
  Value *lowerShift();
  Value *lowerArithmetic();

  CallBase &Call;
  IRBuilder<> Builder;
  /// Those of the text, and the operands `$0`, `$1` and so on.
  StringMap<Value *> Registers;
  bool HasUnknownOperand = false;

  // The instruction at hand. A vector's elements count as operands.
  SmallVector<StringRef> Parts;
  SmallVector<StringRef> Operands;
  Type *Typed = nullptr;
  Value *Guard = nullptr;
};
} // namespace

PtxBlock::PtxBlock(CallBase &Call) : Call(Call), Builder(&Call) {
  unsigned Argument = 0;
  for (const auto [Index, Constraint] : enumerate(
           cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints())) {
    if (!Constraint.hasArg())
      continue;
    // The input of "+r" has the number of its output for a constraint.
    const std::string &Code = Constraint.Codes.front();
    Registers["$" + (isDigit(Code[0]) ? Code : utostr(Index))] =
        Call.getArgOperand(Argument++);
  }
}

Type *PtxBlock::typeOf(StringRef Modifier) {
  unsigned Bits = 0;
  if (Modifier == "pred")
    return Builder.getInt1Ty();
  if (Modifier.empty() || !StringRef("busf").contains(Modifier[0]) ||
      !to_integer(Modifier.substr(1), Bits))
    return nullptr;
  if (Modifier[0] != 'f')
    return Builder.getIntNTy(Bits);
  return Bits == 16   ? Builder.getHalfTy()
         : Bits == 32 ? Builder.getFloatTy()
                      : Builder.getDoubleTy();
}

/// Keeps the bits, as a register does.
Value *PtxBlock::convert(Value *Given, Type *To) {
  const DataLayout &Sizes = Call.getDataLayout();
  auto BitsOf = [&](Type *T) {
    return Builder.getIntNTy(Sizes.getTypeSizeInBits(T));
  };
  if (Given->getType() == To)
    return Given;
  Given = Builder.CreateBitOrPointerCast(Given, BitsOf(Given->getType()));
  return Builder.CreateBitOrPointerCast(
      Builder.CreateIntCast(Given, BitsOf(To), isSigned()), To);
}

Value *PtxBlock::read(unsigned Index, Type *As) {
  As = As ? As : Typed;
  StringRef Name = Index < Operands.size() ? Operands[Index] : "";
  Value *Found = Registers.lookup(Name);
  if (int64_t Number = 0; to_integer(Name, Number))
    Found = Builder.getInt64(Number);
  else if (!Found && Name.consume_front("%"))
    Found = readRegister(Builder, Name, As);
  HasUnknownOperand |= !Found;
  return Found ? convert(Found, As) : PoisonValue::get(As);
}

bool PtxBlock::write(unsigned Index, Value *Result) {
  if (!Result || Index >= Operands.size())
    return false;
  unsigned Output = 0;
  if (StringRef Name = Operands[Index];
      Name.consume_front("$") && to_integer(Name, Output)) {
    auto *Several = dyn_cast<StructType>(Call.getType());
    Result = convert(Result, Several ? Several->getElementType(Output)
                                     : Call.getType());
  }
  Value *&Held = Registers[Operands[Index]];
  Held = Guard && Held ? Builder.CreateSelect(Guard, Result,
                                              convert(Held, Result->getType()))
                       : Result;
  return true;
}

bool PtxBlock::lowerControl() {
  const StringRef Opcode = Parts[0];
  if (is_contained({"membar", "fence", "prefetch"}, Opcode))
    return Builder.CreateFence(AtomicOrdering::AcquireRelease);
  const StringRef Name =
      Opcode == "bar" && has("sync") && !has("warp") && Operands.size() == 1
          ? "sim_barrier"
          : StringSwitch<StringRef>(Opcode)
                .Case("nanosleep", "sim_yield")
                .Cases({"trap", "brkpt"}, "sim_trap")
                .Case("exit", "sim_exit")
                .Default("");
  return !Name.empty() && callRuntime(Builder, Name, Builder.getVoidTy());
}

bool PtxBlock::lowerMemory() {
  const bool IsLoad = Parts[0] == "ld";
  const unsigned Count = has("v4") ? 4 : has("v2") ? 2 : 1;
  if (has("shared") || Operands.size() != Count + 1 + (Parts[0] == "atom"))
    return false;
  const unsigned First = IsLoad || Parts[0] == "atom" ? Count : 0;
  Value *Pointer = read(First, Builder.getPtrTy());
  if (!IsLoad && Parts[0] != "st") {
    for (StringRef Operation : {"add", "and", "or", "xor", "exch"})
      if (has(Operation) && !has("noftz") && Count == 1) {
        Value *Old = createAtomic(Builder, Operation, Pointer, read(First + 1));
        return Parts[0] == "red" || write(0, Old);
      }
    return false;
  }
  for (unsigned Index = 0; Index < Count; ++Index) {
    Value *Element = Builder.CreateConstGEP1_32(Typed, Pointer, Index);
    if (!IsLoad) {
      Builder.CreateStore(read(Index + 1), Element);
      continue;
    }
    LoadInst *Load = Builder.CreateLoad(Typed, Element);
    // Other threads may run at an ordered load, but not within a vector's.
    if (Index == 0 && (has("acquire") || has("relaxed") || has("volatile")))
      Load->setAtomic(AtomicOrdering::Acquire);
    write(Index, Load);
  }
  return true;
}

/// Also `mov.b64 {low, high}, whole` and `mov.b64 whole, {low, high}`.
bool PtxBlock::lowerMove(bool Unpacks) {
  if (Operands.size() == 2)
    return write(0, read(1));
  if (Operands.size() != 3 || !Typed->isIntegerTy())
    return false;
  const unsigned Bits = Typed->getIntegerBitWidth() / 2;
  Type *Half = Builder.getIntNTy(Bits);
  if (Unpacks) {
    Value *Whole = read(2);
    return write(0, Builder.CreateTrunc(Whole, Half)) &&
           write(1, Builder.CreateTrunc(Builder.CreateLShr(Whole, Bits), Half));
  }
  Value *Low = Builder.CreateZExt(read(1, Half), Typed);
  return write(0, Builder.CreateOr(Builder.CreateShl(read(2), Bits), Low));
}

/// In `shfl.sync.up.b32 r|p, ...`, p tells whether the source lane is in range.
bool PtxBlock::lowerShuffle() {
  const unsigned First = Operands.size() - 4;
  if (!has("sync") || (First != 1 && First != 2))
    return false;
  Value *Mode = Builder.getInt32(has("up")     ? 1
                                 : has("down") ? 2
                                 : has("bfly") ? 3
                                               : 0);
  Value *Lane = word(First + 1);
  Value *Control = word(First + 2);
  Type *Word = Builder.getInt32Ty();
  return write(0, callRuntime(
                      Builder, "sim_shuffle", Word,
                      {Mode, word(First + 3), word(First), Lane, Control})) &&
         (First == 1 || write(1, Builder.CreateIsNotNull(callRuntime(
                                     Builder, "sim_shuffle_is_in_range", Word,
                                     {Mode, Lane, Control}))));
}

Value *PtxBlock::lowerConversion() {
  Type *To = typeOf(Parts[Parts.size() - 2]);
  if (!To || Parts.size() != (has("rn") ? 4U : 3U) ||
      To->isIntegerTy() != Typed->isIntegerTy())
    return nullptr;
  return To->isIntegerTy() ? Builder.CreateIntCast(read(1), To, isSigned())
                           : Builder.CreateFPCast(read(1), To);
}

Value *PtxBlock::lowerComparison() {
  auto Test = StringSwitch<CmpInst::Predicate>(Parts[1])
                  .Case("eq", CmpInst::ICMP_EQ)
                  .Case("ne", CmpInst::ICMP_NE)
                  .Case("lt", CmpInst::ICMP_ULT)
                  .Case("le", CmpInst::ICMP_ULE)
                  .Case("gt", CmpInst::ICMP_UGT)
                  .Case("ge", CmpInst::ICMP_UGE)
                  .Default(CmpInst::BAD_ICMP_PREDICATE);
  if (Test == CmpInst::BAD_ICMP_PREDICATE || !Typed->isIntegerTy() ||
      Operands.size() != 3)
    return nullptr;
  if (isSigned() && !CmpInst::isEquality(Test))
    Test = ICmpInst::getSignedPredicate(Test);
  return Builder.CreateICmp(Test, read(1), read(2));
}

/// PTX clamps a shift's amount where LLVM's is undefined, so these work in
/// integers that are wide enough for any amount up to the limit.
Value *PtxBlock::lowerShift() {
  const StringRef Opcode = Parts[0];
  const unsigned Bits = Typed->getPrimitiveSizeInBits();
  Type *Wide = Builder.getInt128Ty();
  auto Widened = [&](unsigned Index) {
    return Builder.CreateIntCast(read(Index), Wide, isSigned());
  };
  auto Amount = [&](unsigned Index) {
    return Builder.CreateZExt(
        has("wrap") ? Builder.CreateAnd(word(Index), Bits - 1)
                    : Builder.CreateBinaryIntrinsic(
                          Intrinsic::umin, word(Index), Builder.getInt32(Bits)),
        Wide);
  };
  auto Ones = [&](unsigned Index) {
    return Builder.CreateNot(
        Builder.CreateShl(Constant::getAllOnesValue(Wide), Amount(Index)));
  };
  Value *Result = nullptr;
  if (Opcode == "shl") {
    Result = Builder.CreateShl(Widened(1), Amount(2));
  } else if (Opcode == "shr") {
    Result = Builder.CreateAShr(Widened(1), Amount(2));
  } else if (Opcode == "bmsk") {
    Result = Builder.CreateShl(Ones(2), Amount(1));
  } else if (Opcode == "shf") {
    Value *Both =
        Builder.CreateOr(Builder.CreateShl(Widened(2), Bits), Widened(1));
    Result = has("l")
                 ? Builder.CreateLShr(Builder.CreateShl(Both, Amount(3)), Bits)
                 : Builder.CreateLShr(Both, Amount(3));
  } else if (!isSigned()) {
    Result =
        Builder.CreateAnd(Builder.CreateLShr(Widened(1), Amount(2)), Ones(3));
  }
  return Result ? Builder.CreateTrunc(Result, Typed) : nullptr;
}

Value *PtxBlock::lowerArithmetic() {
  const StringRef Opcode = Parts[0];
  const bool IsInteger = Typed->isIntegerTy();
  if (Opcode == "mul" && has("wide")) {
    Type *Wide = Typed->getExtendedType();
    return Builder.CreateMul(Builder.CreateIntCast(read(1), Wide, isSigned()),
                             Builder.CreateIntCast(read(2), Wide, isSigned()));
  }
  // Other modifiers saturate, round or carry.
  if (Parts.size() != 2)
    return nullptr;
  if (Opcode == "not")
    return Builder.CreateNot(read(1));
  const auto Kind =
      StringSwitch<std::optional<Instruction::BinaryOps>>(Opcode)
          .Case("add", IsInteger ? Instruction::Add : Instruction::FAdd)
          .Case("sub", IsInteger ? Instruction::Sub : Instruction::FSub)
          .Case("and", Instruction::And)
          .Case("or", Instruction::Or)
          .Case("xor", Instruction::Xor)
          .Default(std::nullopt);
  return Kind ? Builder.CreateBinOp(*Kind, read(1), read(2)) : nullptr;
}

bool PtxBlock::lower(StringRef Text) {
  Text = Text.ltrim("{}$() \n\t").rtrim();
  if (Text.empty() || Text.starts_with(".reg"))
    return true;
  Guard = nullptr;
  if (Text.consume_front("@")) {
    const bool IsNegated = Text.consume_front("!");
    const auto [Name, Rest] = getToken(Text);
    Guard = Registers.lookup(Name);
    if (!Guard)
      return false;
    Guard = IsNegated ? Builder.CreateNot(Guard) : Guard;
    Text = Rest;
  }
  const auto [Head, Rest] = getToken(Text);
  Parts = to_vector(split(Head, '.'));
  Operands.clear();
  SplitString(Rest, Operands, ",| \t\n[]{}");
  const StringRef Opcode = Parts[0];
  Typed = typeOf(Parts.back());

  // A select cannot undo what has an effect.
  if (!Typed || Opcode == "nanosleep")
    return !Guard && lowerControl();
  bool IsKnown = false;
  if (is_contained({"ld", "st", "atom", "red"}, Opcode))
    IsKnown = !Guard && lowerMemory();
  else if (Opcode == "shfl")
    IsKnown = !Guard && lowerShuffle();
  else if (Opcode == "vote")
    IsKnown =
        !Guard && has("ballot") &&
        write(0, callRuntime(Builder, "sim_ballot", Typed, {word(2), word(1)}));
  else if (Opcode == "mov")
    IsKnown = lowerMove(Rest.ltrim().starts_with("{"));
  else if (Opcode == "cvt")
    IsKnown = write(0, lowerConversion());
  else if (Opcode == "setp")
    IsKnown = write(0, lowerComparison());
  else if (is_contained({"shl", "shr", "shf", "bmsk", "bfe"}, Opcode))
    IsKnown = write(0, lowerShift());
  else
    IsKnown = write(0, lowerArithmetic());
  return IsKnown && !HasUnknownOperand;
}

bool PtxBlock::replaceCall() {
  Value *Result = Registers.lookup("$0");
  if (auto *Several = dyn_cast<StructType>(Call.getType())) {
    Result = PoisonValue::get(Several);
    for (unsigned Index = 0; Result && Index < Several->getNumElements();
         ++Index) {
      Value *Output = Registers.lookup("$" + utostr(Index));
      Result =
          Output ? Builder.CreateInsertValue(Result, Output, Index) : nullptr;
    }
  }
  if (!Call.use_empty() && !Result)
    return false;
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
  return true;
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
  const StringRef Text =
      cast<InlineAsm>(Call.getCalledOperand())->getAsmString();
  if (Text.contains("%reserved_smem_offset")) {
    Call.replaceAllUsesWith(
        reservedSharedMemory(*Call.getModule(), Call.getType()));
    Call.eraseFromParent();
    return true;
  }
  PtxBlock Block(Call);
  return all_of(split(Text, ';'),
                [&](StringRef Statement) { return Block.lower(Statement); }) &&
         Block.replaceCall();
}

} // namespace memshift::sim
