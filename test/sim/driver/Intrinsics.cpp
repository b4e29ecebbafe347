//===- Intrinsics.cpp - NVVM intrinsics and library calls -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../runtime/Abi.h"
#include "Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/WithColor.h"

#include <set>

using namespace llvm;

namespace memshift::sim {

Value *callRuntime(IRBuilderBase &Builder, const Twine &Name, Type *Result,
                   ArrayRef<Value *> Operands) {
  SmallVector<Type *> Types;
  for (Value *Operand : Operands)
    Types.push_back(Operand->getType());
  FunctionCallee Callee =
      Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          (SIM_DEVICE_PREFIX + Name).str(),
          FunctionType::get(Result, Types, false));
  return Builder.CreateCall(Callee, Operands);
}

/// The position of \p Word among the space-separated \p Words, or -1.
static int indexIn(StringRef Words, StringRef Word) {
  int Index = 0;
  for (StringRef Candidate : split(Words, ' ')) {
    if (Candidate == Word)
      return Index;
    ++Index;
  }
  return -1;
}

Value *readRegister(IRBuilderBase &Builder, StringRef Name, Type *Result) {
  auto [Family, Axis] = Name.split('.');
  if (int Index = indexIn("tid ctaid ntid nctaid", Family); Index >= 0) {
    Type *Word = Builder.getInt32Ty();
    Value *Registers = Builder.GetInsertBlock()->getModule()->getOrInsertGlobal(
        "MemshiftSimRegisters", ArrayType::get(Word, RegisterCount));
    return Builder.CreateLoad(
        Word, Builder.CreateConstInBoundsGEP1_32(
                  Word, Registers, 3 * Index + indexIn("x y z", Axis)));
  }
  std::string Known = Name == "clock64" || Name == "globaltimer"
                          ? "clock"
                          : join(split(Name, '.'), "_");
  if (indexIn("laneid warpid warpsize smid clock dynamic_smem_size envreg1 "
              "envreg2 lanemask_eq lanemask_lt lanemask_le lanemask_gt "
              "lanemask_ge",
              Known) < 0)
    return nullptr;
  return Builder.CreateTrunc(
      callRuntime(Builder, "sreg_" + Known, Builder.getInt64Ty()), Result);
}

Value *createAtomic(IRBuilderBase &Builder, StringRef Operation, Value *Pointer,
                    Value *Operand) {
  using Rmw = AtomicRMWInst;
  bool Real = Operand->getType()->isFloatingPointTy();
  auto Kind = StringSwitch<Rmw::BinOp>(Operation)
                  .Case("add", Real ? Rmw::FAdd : Rmw::Add)
                  .Case("and", Rmw::And)
                  .Case("or", Rmw::Or)
                  .Case("xor", Rmw::Xor)
                  .Case("exch", Rmw::Xchg)
                  .Case("min", Rmw::Min)
                  .Case("max", Rmw::Max)
                  .Case("inc", Rmw::UIncWrap)
                  .Case("dec", Rmw::UDecWrap)
                  .Default(Rmw::BAD_BINOP);
  if (Kind == Rmw::BAD_BINOP)
    return nullptr;
  return Builder.CreateAtomicRMW(Kind, Pointer, Operand, MaybeAlign(),
                                 AtomicOrdering::SequentiallyConsistent);
}

namespace {
/// Builds what replaces one call of an intrinsic, or gives null.
class IntrinsicLowering {
public:
  explicit IntrinsicLowering(CallBase &Call)
      : Builder(&Call), Operands(Call.args()), Result(Call.getType()) {}
  Value *lower(StringRef Name);

private:
  /// Calls a function that returns a 32-bit integer, and converts its result.
  Value *call(const Twine &Name, ArrayRef<Value *> Given);
  Value *word(Value *Operand) {
    return Operand->getType()->isIntegerTy()
               ? Builder.CreateZExt(Operand, Builder.getInt32Ty())
               : Builder.CreateBitCast(Operand, Builder.getInt32Ty());
  }
  Value *wide(Value *Operand) {
    return Builder.CreateZExt(Operand, Builder.getInt64Ty());
  }
  Value *lowerAtomic(StringRef Operation);
  Value *lowerWarpOperation(StringRef Name);

  IRBuilder<> Builder;
  SmallVector<Value *> Operands;
  Type *Result;
};
} // namespace

Value *IntrinsicLowering::call(const Twine &Name, ArrayRef<Value *> Given) {
  Value *Answer = callRuntime(Builder, Name, Builder.getInt32Ty(), Given);
  return Result->isVoidTy() ? Answer
                            : Builder.CreateTruncOrBitCast(Answer, Result);
}

Value *IntrinsicLowering::lowerAtomic(StringRef Operation) {
  if (Operation != "cas")
    return createAtomic(Builder, Operation, Operands[0], Operands[1]);
  constexpr auto Order = AtomicOrdering::SequentiallyConsistent;
  return Builder.CreateExtractValue(
      Builder.CreateAtomicCmpXchg(Operands[0], Operands[1], Operands[2],
                                  MaybeAlign(), Order, Order),
      0);
}

Value *IntrinsicLowering::lowerWarpOperation(StringRef Name) {
  Value *Converged = Builder.getInt32(0);
  if (Name == "activemask")
    return call("sim_ballot", {Converged, Builder.getInt32(1)});
  if (Name == "bar.warp.sync")
    return call("sim_ballot", {Operands[0], Builder.getInt32(1)});
  if (Name.consume_front("redux.sync.")) {
    int Operation = indexIn("add and or xor min max umin umax", Name);
    return Operation < 0 ? nullptr
                         : call("sim_reduce", {Builder.getInt32(Operation),
                                               Operands[0], Operands[1]});
  }
  if (!Name.contains(".sync"))
    Operands.insert(Operands.begin(), Converged);
  if (Name.starts_with("vote.uni"))
    return call("sim_uni", {Operands[0], wide(Operands[1])});
  if (Name.consume_front("vote."))
    return call("sim_" + Name.split('.').first,
                {Operands[0], word(Operands[1])});
  if (Name.starts_with("match.any"))
    return call("sim_match", {Operands[0], wide(Operands[1])});
  if (Name.starts_with("match.all")) {
    Value *Same = Builder.CreateIsNotNull(
        callRuntime(Builder, "sim_uni", Builder.getInt32Ty(),
                    {Operands[0], wide(Operands[1])}));
    Value *Mask = Builder.CreateSelect(Same, Operands[0], Converged);
    return Builder.CreateInsertValue(
        Builder.CreateInsertValue(PoisonValue::get(Result), Mask, 0), Same, 1);
  }
  if (!Name.consume_front("shfl.") || Result->isStructTy())
    return nullptr;
  Name.consume_front("sync.");
  int Mode = indexIn("idx up down bfly", Name.split('.').first);
  return call("sim_shuffle", {Builder.getInt32(Mode), Operands[0],
                              word(Operands[1]), Operands[2], Operands[3]});
}

Value *IntrinsicLowering::lower(StringRef Name) {
  if (Name == "llvm.trap")
    return call("sim_trap", {});
  Name.consume_front("llvm.nvvm.");
  if (Name.consume_front("read.ptx.sreg."))
    return readRegister(Builder, Name, Result);
  if (Name.consume_front("atomic."))
    return lowerAtomic(Name.split('.').first);
  if (Name.starts_with("membar."))
    return Builder.CreateFence(AtomicOrdering::AcquireRelease);
  if (Name.starts_with("barrier.cta.sync") && Name.ends_with(".all"))
    return call("sim_barrier", {});
  if (Name.ends_with(".all") && Name.consume_front("barrier.cta.red."))
    return call("sim_barrier_" + Name.split('.').first, {word(Operands[1])});
  if (Name == "nanosleep")
    return call("sim_yield", {});
  if (Name == "fns")
    return call("sim_fns", Operands);
  if (Name.consume_front("isspacep.") &&
      indexIn("global shared local", Name) >= 0)
    return call("sim_is_" + Name, Operands);
  return lowerWarpOperation(Name);
}

static Value *reportLack(CallBase &Call, const std::string &What,
                         std::set<std::string> &Reported) {
  if (Reported.insert(What).second)
    WithColor::warning(errs(), "memshift-sim")
        << "the simulator lacks " << What << "; reaching it is an error\n";
  IRBuilder<> Builder(&Call);
  callRuntime(Builder, "sim_lacks", Builder.getVoidTy(),
              {Builder.CreateGlobalString(What)});
  return Call.getType()->isVoidTy() ? nullptr
                                    : PoisonValue::get(Call.getType());
}

/// The library functions that are too small to be worth a call.
static Intrinsic::ID inlineForm(StringRef Symbol) {
  Symbol.consume_front(SIM_DEVICE_PREFIX "nv_");
  return StringSwitch<Intrinsic::ID>(Symbol)
      .Cases({"min", "llmin"}, Intrinsic::smin)
      .Cases({"max", "llmax"}, Intrinsic::smax)
      .Cases({"umin", "ullmin"}, Intrinsic::umin)
      .Cases({"umax", "ullmax"}, Intrinsic::umax)
      .Cases({"fmin", "fminf"}, Intrinsic::minnum)
      .Cases({"fmax", "fmaxf"}, Intrinsic::maxnum)
      .Cases({"fabs", "fabsf"}, Intrinsic::fabs)
      .Cases({"sqrt", "sqrtf"}, Intrinsic::sqrt)
      .Default(Intrinsic::not_intrinsic);
}

void lowerIntrinsics(Module &Device) {
  SmallVector<CallBase *> Calls;
  for (Function &F : Device)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        Calls.push_back(Call);

  std::set<std::string> Reported;
  for (CallBase *Call : Calls) {
    Value *Callee = Call->getCalledOperand();
    StringRef Name = Callee->getName();
    Value *Replacement = nullptr;
    if (auto *Assembly = dyn_cast<InlineAsm>(Callee)) {
      if (lowerInlinePtx(*Call))
        continue;
      StringRef Text = Assembly->getAsmString().ltrim("{ \n\t");
      Replacement = reportLack(
          *Call, "the inline PTX '" + Text.split('\n').first.str() + "'",
          Reported);
    } else if (Name.starts_with("llvm.nvvm.") || Name == "llvm.trap") {
      Replacement = IntrinsicLowering(*Call).lower(Name);
      if (!Replacement)
        Replacement = reportLack(*Call, Name.str(), Reported);
    } else if (Intrinsic::ID Inline =
                   isa<Function>(Callee) ? inlineForm(Name) : 0) {
      Replacement = IRBuilder<>(Call).CreateIntrinsic(
          Call->getType(), Inline, SmallVector<Value *>(Call->args()));
    } else {
      continue;
    }
    if (!Call->use_empty())
      Call->replaceAllUsesWith(Replacement);
    Call->eraseFromParent();
  }
  for (Function &F : make_early_inc_range(Device))
    if (F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
}

static bool isInLibm(StringRef Name) {
  constexpr StringRef Names =
      "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh "
      "erf erfc exp exp10 exp2 expm1 fabs fdim ffs ffsll floor fma fmax fmin "
      "fmod hypot ilogb j0 j1 jn ldexp lgamma llabs llrint llround log log10 "
      "log1p log2 logb nearbyint nextafter pow remainder rint round scalbn sin "
      "sinh sqrt tan tanh tgamma trunc y0 y1 yn";
  return indexIn(Names, Name) >= 0 ||
         (Name.consume_back("f") && indexIn(Names, Name) >= 0);
}

/// libdevice's name for `__ocml_NAME_f32` or `__ocml_NAME_f64`.
static std::string libdeviceName(StringRef Name) {
  StringRef Suffix = Name.ends_with("_f32") ? "f" : "";
  Name = Name.drop_back(4);
  Name.consume_front("native_");
  return (StringSwitch<StringRef>(Name)
              .Case("pown", "powi")
              .Case("ncdf", "normcdf")
              .Case("ncdfinv", "normcdfinv")
              .Case("len3", "norm3d")
              .Case("len4", "norm4d")
              .Case("rlen3", "rnorm3d")
              .Case("rlen4", "rnorm4d")
              .Default(Name) +
          Suffix)
      .str();
}

std::string librarySymbol(StringRef Name) {
  std::string Prefix = SIM_DEVICE_PREFIX;
  if (Name == "_Znwm" || Name == "_Znam" || Name == "__ockl_dm_alloc")
    return Prefix + "malloc";
  if (Name.starts_with("_ZdlPv") || Name.starts_with("_ZdaPv") ||
      Name == "__ockl_dm_dealloc")
    return Prefix + "free";
  if (Name == "__cxa_pure_virtual" || Name == "__cxa_deleted_virtual")
    return Prefix + "sim_trap";
  if (Name == "__atomic_work_item_fence")
    return Prefix + "sim_fence";
  std::string Math;
  if (Name.consume_front("__ocml_")) {
    Math = libdeviceName(Name);
    // It returns the sine, where libdevice's stores it.
    if (Name.starts_with("sincos"))
      return Prefix + "ocml_" + Math;
  } else if (Name.consume_front("__nv_")) {
    Name.consume_front("fast_");
    Math = Name;
  } else {
    if (Name.starts_with("__ockl_") || Name == "__assertfail")
      Name = Name.ltrim('_');
    return Prefix + Name.str();
  }
  return isInLibm(Math) ? Math : Prefix + "nv_" + Math;
}

} // namespace memshift::sim
