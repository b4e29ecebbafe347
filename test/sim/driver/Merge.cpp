//===- Merge.cpp - One host module from two sides -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../runtime/Abi.h"
#include "Lowering.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace memshift::sim {

namespace {
/// A call of `__cudaRegisterFunction` or `__cudaRegisterVar`.
struct Registration {
  Constant *HostSymbol;
  std::string DeviceName;
};

struct Variable {
  GlobalVariable *Storage;
  std::string SourceName;
  uint64_t Bytes;
  VariableKind Kind;
};

class Merger {
public:
  Merger(std::unique_ptr<Module> Device, Dialect Api, bool Relocatable)
      : M(std::move(Device)), Api(Api), Relocatable(Relocatable) {}
  Expected<std::unique_ptr<Module>> run(std::unique_ptr<Module> Host);

private:
  void findVisibleVariables(Module &Host);
  void renameSymbols();
  void optimize();
  void retarget(const Module &Host);
  void placeVariables();
  void registerKernel(IRBuilder<> &Builder, const Registration &Stub);
  void registerVariable(IRBuilder<> &Builder, const Variable &V,
                        Constant *Shadow);
  void registerAll();

  std::unique_ptr<Module> M;
  Dialect Api;
  bool Relocatable;
  SmallPtrSet<Value *, 8> HostVisible;
  SmallPtrSet<Value *, 8> Managed;
  /// The device names of the variables that other sources may declare.
  StringSet<> Exported;
  std::vector<Variable> Variables;
};
} // namespace

static std::vector<Registration> registrations(Module &Host, StringRef Callee) {
  std::vector<Registration> Found;
  Function *Registrar = Host.getFunction(Callee);
  if (!Registrar)
    return Found;
  for (User *U : Registrar->users()) {
    StringRef Name;
    getConstantStringInfo(U->getOperand(2), Name);
    Found.push_back({cast<Constant>(U->getOperand(1)), Name.str()});
  }
  return Found;
}

static void removeCalls(Module &M, StringRef Prefix) {
  for (Function &F : M)
    if (F.getName().starts_with(Prefix))
      for (User *U : to_vector(F.users())) {
        auto *Invoke = dyn_cast<InvokeInst>(U);
        Instruction *Call = Invoke ? changeToCall(Invoke) : cast<CallInst>(U);
        if (!Call->use_empty())
          Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
        Call->eraseFromParent();
      }
}

/// Keeps the definition for this source, as nvcc does, and offers it to other
/// sources that lack one.
static void makeLocalWithFallback(GlobalObject &Definition) {
  std::string Name = Definition.getName().str();
  Definition.setName(Name + ".local");
  Definition.setLinkage(GlobalValue::InternalLinkage);
  GlobalAlias::create(GlobalValue::WeakAnyLinkage, Name, &Definition)
      ->setVisibility(GlobalValue::HiddenVisibility);
}

void Merger::findVisibleVariables(Module &Host) {
  for (const Registration &R : registrations(Host, "__cudaRegisterVar"))
    if (GlobalVariable *V = M->getNamedGlobal(R.DeviceName))
      HostVisible.insert(V);
  for (GlobalVariable &V : M->globals())
    if (V.getAddressSpace() != SharedAddressSpace && !V.hasLocalLinkage() &&
        !V.getName().starts_with("llvm.") &&
        (V.isDeclaration() || (Relocatable && !V.isConstant())))
      HostVisible.insert(&V);

  GlobalVariable *Annotations = M->getNamedGlobal("llvm.global.annotations");
  if (!Annotations)
    return;
  for (Value *Entry : Annotations->getInitializer()->operands()) {
    StringRef Text;
    getConstantStringInfo(cast<User>(Entry)->getOperand(1), Text);
    if (Text == "managed")
      Managed.insert(cast<User>(Entry)->getOperand(0)->stripPointerCasts());
  }
  Annotations->eraseFromParent();
}

void Merger::renameSymbols() {
  for (GlobalObject &Symbol : make_early_inc_range(M->global_objects())) {
    Symbol.setComdat(nullptr);
    if (Symbol.getName().starts_with("llvm."))
      continue;
    if (!Symbol.isDeclaration() || !isa<Function>(Symbol)) {
      Symbol.setName(SIM_DEVICE_PREFIX + Symbol.getName());
      continue;
    }
    std::string Name = librarySymbol(Symbol.getName());
    if (GlobalValue *Same = M->getNamedValue(Name))
      Symbol.replaceAllUsesWith(Same);
    else
      Symbol.setName(Name);
  }
  for (GlobalAlias &Alias : M->aliases())
    Alias.setName(SIM_DEVICE_PREFIX + Alias.getName());
  M->getComdatSymbolTable().clear();
}

void Merger::optimize() {
  SmallVector<GlobalValue *> Kept;
  for (GlobalVariable &V : M->globals())
    if (HostVisible.contains(&V) || Managed.contains(&V) ||
        V.getAddressSpace() == SharedAddressSpace)
      Kept.push_back(&V);
  for (Function &F : *M) {
    F.removeFnAttr(Attribute::OptimizeNone);
    // `#pragma unroll` would only cost time, and warn where it fails.
    for (BasicBlock &Block : F)
      Block.getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    // Programs promise `__restrict__` for buffers that other threads write.
    for (Argument &Parameter : F.args())
      Parameter.removeAttr(Attribute::NoAlias);
    if (F.getCallingConv() == CallingConv::PTX_Kernel)
      Kept.push_back(&F);
  }
  appendToCompilerUsed(*M, Kept);

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = false;
  PassBuilder Passes(nullptr, Tuning);
  Passes.registerModuleAnalyses(Modules);
  Passes.registerCGSCCAnalyses(Components);
  Passes.registerFunctionAnalyses(Functions);
  Passes.registerLoopAnalyses(Loops);
  Passes.crossRegisterProxies(Loops, Functions, Components, Modules);
  Passes.buildPerModuleDefaultPipeline(OptimizationLevel::O1).run(*M, Modules);
  removeFromUsedLists(*M, [](Constant *) { return true; });
}

void Merger::retarget(const Module &Host) {
  M->setTargetTriple(Host.getTargetTriple());
  M->setDataLayout(Host.getDataLayout());
  for (NamedMDNode &Named : make_early_inc_range(M->named_metadata()))
    Named.eraseFromParent();
  for (Function &F : *M) {
    if (F.isIntrinsic())
      continue;
    F.setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
    F.setDoesNotThrow();
    if (F.getCallingConv() == CallingConv::PTX_Kernel)
      F.setCallingConv(CallingConv::C);
  }
}

/// Moves each variable to the one address space. Those that the host can name
/// get whole pages, which the runtime protects.
void Merger::placeVariables() {
  SmallVector<GlobalVariable *> Old(make_pointer_range(M->globals()));
  for (GlobalVariable *V : Old) {
    if (V->getName().starts_with("MemshiftSim"))
      continue;
    bool Shared = V->getAddressSpace() == SharedAddressSpace;
    VariableKind Kind = Shared                    ? VariableKind::Shared
                        : Managed.contains(V)     ? VariableKind::Managed
                        : HostVisible.contains(V) ? VariableKind::Device
                                                  : VariableKind::Internal;
    GlobalVariable *New = nullptr;
    if (V->isDeclaration()) {
      std::string Name =
          Shared ? "MemshiftSimDynamicShared" : V->getName().str();
      V->setName("");
      New = M->getOrInsertGlobal(Name, Type::getInt8Ty(M->getContext()));
    } else {
      uint64_t Bytes = M->getDataLayout().getTypeAllocSize(V->getValueType());
      bool Paged =
          Kind == VariableKind::Device || Kind == VariableKind::Managed;
      Constant *Contents = isa<UndefValue>(V->getInitializer())
                               ? Constant::getNullValue(V->getValueType())
                               : V->getInitializer();
      Contents = ConstantStruct::getAnon(
          {Contents, Constant::getNullValue(ArrayType::get(
                         Type::getInt8Ty(M->getContext()),
                         Paged ? alignTo(Bytes, PageSize) - Bytes : 0))},
          true);
      bool SharedBetweenSources = Relocatable && V->isWeakForLinker();
      New = new GlobalVariable(*M, Contents->getType(), false,
                               SharedBetweenSources
                                   ? GlobalValue::WeakAnyLinkage
                                   : GlobalValue::InternalLinkage,
                               Contents);
      New->setAlignment(Paged
                            ? Align(PageSize)
                            : std::max(V->getAlign().valueOrOne(), Align(16)));
      // Shared arrays are not checked, so they are kept away from the rest.
      if (Shared)
        New->setSection(".bss.memshift_shared");
      New->takeName(V);
      StringRef Name = New->getName();
      Name.consume_front(SIM_DEVICE_PREFIX);
      Variables.push_back({New, Name.str(), Bytes, Kind});
      if (V->hasExternalLinkage()) {
        Exported.insert(Name);
        makeLocalWithFallback(*New);
      }
    }
    V->replaceAllUsesWith(ConstantExpr::getPointerCast(New, V->getType()));
    V->eraseFromParent();
  }
}

static void callRegistrar(IRBuilder<> &Builder, StringRef Name,
                          ArrayRef<Value *> Operands) {
  auto Types = to_vector(map_range(Operands, std::mem_fn(&Value::getType)));
  Builder.CreateCall(
      Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          Name, FunctionType::get(Builder.getVoidTy(), Types, false)),
      Operands);
}

void Merger::registerKernel(IRBuilder<> &Builder, const Registration &Stub) {
  Function *Kernel = M->getFunction(SIM_DEVICE_PREFIX + Stub.DeviceName);
  if (!Kernel || Kernel->isDeclaration())
    return;
  Kernel->setLinkage(GlobalValue::InternalLinkage);
  Type *Pointer = Builder.getPtrTy();
  Function *Entry = Function::Create(
      FunctionType::get(Builder.getVoidTy(), {Pointer}, false),
      GlobalValue::InternalLinkage, Kernel->getName() + ".entry", *M);
  IRBuilder<> Body(BasicBlock::Create(M->getContext(), "", Entry));
  SmallVector<Value *> Values;
  SmallVector<uint64_t> Sizes;
  for (Argument &Parameter : Kernel->args()) {
    Value *Saved = Body.CreateLoad(
        Pointer,
        Body.CreateConstGEP1_32(Pointer, Entry->getArg(0), Values.size()));
    bool InMemory = Parameter.hasByValAttr();
    Type *Passed =
        InMemory ? Parameter.getParamByValType() : Parameter.getType();
    Sizes.push_back(M->getDataLayout().getTypeAllocSize(Passed));
    Values.push_back(InMemory ? Saved : Body.CreateLoad(Passed, Saved));
  }
  Body.CreateCall(Kernel, Values)->setAttributes(Kernel->getAttributes());
  Body.CreateRetVoid();

  Constant *SizeList = ConstantDataArray::get(M->getContext(), Sizes);
  callRegistrar(Builder, "memshiftSimAddKernel",
                {Stub.HostSymbol,
                 Builder.CreateGlobalString(demangle(Stub.DeviceName)), Entry,
                 new GlobalVariable(*M, SizeList->getType(), true,
                                    GlobalValue::PrivateLinkage, SizeList),
                 Builder.getInt32(Sizes.size()),
                 Builder.getInt32(Api == Dialect::Hip ? 64 : 32)});
}

void Merger::registerVariable(IRBuilder<> &Builder, const Variable &V,
                              Constant *Shadow) {
  auto *HostCopy = dyn_cast_or_null<GlobalVariable>(Shadow);
  if (HostCopy && !HostCopy->isDeclaration()) {
    bool Visible = Exported.contains(V.SourceName);
    // The host's name for a managed variable is the variable itself.
    if (V.Kind == VariableKind::Managed) {
      std::string Name = HostCopy->getName().str();
      HostCopy->replaceAllUsesWith(V.Storage);
      HostCopy->eraseFromParent();
      Shadow = V.Storage;
      if (Visible)
        GlobalAlias::create(GlobalValue::WeakAnyLinkage, Name, V.Storage);
    } else if (Visible) {
      makeLocalWithFallback(*HostCopy);
    }
  }
  callRegistrar(Builder, "memshiftSimAddVariable",
                {Shadow ? Shadow : Constant::getNullValue(Builder.getPtrTy()),
                 Builder.CreateGlobalString(demangle(V.SourceName)), V.Storage,
                 Builder.getInt64(V.Bytes),
                 Builder.getInt32(static_cast<unsigned>(V.Kind))});
}

void Merger::registerAll() {
  Function *Constructor = Function::Create(
      FunctionType::get(Type::getVoidTy(M->getContext()), false),
      GlobalValue::InternalLinkage, "sim.register", *M);
  IRBuilder<> Builder(BasicBlock::Create(M->getContext(), "", Constructor));
  for (const Registration &Stub : registrations(*M, "__cudaRegisterFunction"))
    registerKernel(Builder, Stub);
  StringMap<Constant *> Shadows;
  for (const Registration &R : registrations(*M, "__cudaRegisterVar"))
    Shadows[R.DeviceName] = R.HostSymbol;
  for (const Variable &V : Variables)
    registerVariable(Builder, V, Shadows.lookup(V.SourceName));
  Builder.CreateRetVoid();
  // Before the program's own constructors, which may launch.
  appendToGlobalCtors(*M, Constructor, 101);
  removeCalls(*M, "__cudaRegister");
  removeCalls(*M, "__cudaUnregister");
}

Expected<std::unique_ptr<Module>> Merger::run(std::unique_ptr<Module> Host) {
  findVisibleVariables(*Host);
  HostVisible.insert_range(Managed);
  renameSymbols();
  optimize();
  for (Function &F : *M)
    if (!F.isDeclaration()) {
      if (F.hasExternalLinkage() &&
          F.getCallingConv() != CallingConv::PTX_Kernel)
        makeLocalWithFallback(F);
      F.setLinkage(GlobalValue::InternalLinkage);
    }
  retarget(*Host);
  lowerIntrinsics(*M);
  checkAccesses(*M, HostVisible);
  placeVariables();

  markLaunchSites(*Host);
  if (Api == Dialect::Hip)
    for (auto [Stubs, Own] :
         {std::pair{"cudaLaunchKernel", "hipLaunchKernel"},
          std::pair{"cudaLaunchKernel_ptsz", "hipLaunchKernel_spt"}})
      if (Function *Launch = Host->getFunction(Stubs))
        Launch->replaceAllUsesWith(
            Host->getOrInsertFunction(Own, Launch->getFunctionType())
                .getCallee());
  if (Linker::linkModules(*M, std::move(Host)))
    return createStringError("cannot join host and device code");
  registerAll();
  if (verifyModule(*M, &errs()))
    return createStringError("the simulator made invalid code");
  return std::move(M);
}

Expected<std::unique_ptr<Module>> mergeSides(std::unique_ptr<Module> Host,
                                             std::unique_ptr<Module> Device,
                                             Dialect Api, bool Relocatable) {
  return Merger(std::move(Device), Api, Relocatable).run(std::move(Host));
}

} // namespace memshift::sim
