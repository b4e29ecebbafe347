//===- Lowering.cpp - From Clang's AST to the model -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Lowering.h"
#include "Frontend/Lowering/Bindings.h"
#include "Frontend/Lowering/UnitLowering.h"
#include "Frontend/Lowering/Unread.h"
#include "Frontend/Lowering/UnusedMembers.h"
#include "Frontend/Parse/Sides.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/SemaConsumer.h"

namespace memshift::lowering {
namespace {

class Consumer : public clang::SemaConsumer {
public:
  Consumer(clang::Preprocessor &PP, const ParseLog &Log, llvm::StringRef Path,
           Pass Side, UnitFacts &Out)
      : PP(PP), Log(Log), Sources(PP, Out.Facts, *Out.Files),
        Names(PP, Sources), Path(Path), Side(Side), Out(Out) {}

  void InitializeSema(clang::Sema &S) override { Actions = &S; }

  void HandleTranslationUnit(clang::ASTContext &Ctx) override {
    if (Ctx.getDiagnostics().hasErrorOccurred())
      return;
    Sources.readConditionals();
    // The build takes other branches for its compiler than this parse has.
    if (PP.isMacroDefined("__clang__") && PP.isMacroDefined("__NVCC__"))
      Out.Facts.Configurable.insert({"__clang__", "__GNUC__"});
    instantiateUnusedMembers(*Actions, Sources);
    Out.DependsOnSide = Ctx.getLangOpts().CUDA && dependsOnSide(PP);
    Out.Facts.HasPerThreadStreams =
        PP.isMacroDefined("CUDA_API_PER_THREAD_DEFAULT_STREAM") ||
        PP.isMacroDefined("HIP_API_PER_THREAD_DEFAULT_STREAM");
    if (PP.isMacroDefined("HIP_VERSION"))
      Out.Facts.ApiVendor = Vendor::Hip;
    UnitLowering(Ctx, Sources, Out.Facts, *Out.Described, Path,
                 Side == Pass::Device)
        .run();
    Out.Facts.Names = Names.record(Ctx);
    recordTolerated(Log, Ctx, Sources, Out.Facts);
    TranslationUnit Unit{.IsC = !Ctx.getLangOpts().CPlusPlus,
                         .SeesRuntime = PP.isMacroDefined("CUDART_VERSION") ||
                                        PP.isMacroDefined("HIP_VERSION"),
                         .IsDevicePass = Side == Pass::Device};
    if (Unit.IsDevicePass)
      Unit.Architecture = Ctx.getTargetInfo().getTargetOpts().CPU;
    for (Function &F : Out.Facts.Functions)
      F.Unit = Unit;
  }

private:
  clang::Preprocessor &PP;
  const ParseLog &Log;
  clang::Sema *Actions = nullptr;
  SourceMap Sources;
  BindingRecorder Names;
  llvm::StringRef Path;
  Pass Side;
  UnitFacts &Out;
};

} // namespace
} // namespace memshift::lowering

std::unique_ptr<clang::ASTConsumer>
memshift::makeLowering(clang::CompilerInstance &CI, const ParseLog &Log,
                       llvm::StringRef UnitPath, Pass Side, UnitFacts &Out) {
  return std::make_unique<lowering::Consumer>(CI.getPreprocessor(), Log,
                                              UnitPath, Side, Out);
}
