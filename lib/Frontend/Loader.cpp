//===- Loader.cpp - From compile jobs to one Program ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Loader.h"
#include "Frontend/Lowering/Lowering.h"
#include "clang/AST/ASTConsumer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;

namespace memshift {

/// Runs Task for each index below Count.
static void inParallel(size_t Count, unsigned Threads,
                       function_ref<void(unsigned)> Task) {
  DefaultThreadPool Pool(hardware_concurrency(Threads));
  for (unsigned Index = 0; Index < Count; ++Index)
    Pool.async([Task, Index] { Task(Index); });
  Pool.wait();
}

Expected<Program> loadProgram(ArrayRef<CompileJob> Jobs, unsigned Threads,
                              Focus Tracks, const api::Descriptions &Described,
                              const StringMap<std::string> &Overlay) {
  struct Outcome {
    UnitFacts Host;
    UnitFacts Device;
    ParseResult Parsed;
  };
  std::vector<Outcome> Outcomes(Jobs.size());
  inParallel(Jobs.size(), Threads, [&](unsigned Index) {
    Outcome &Out = Outcomes[Index];
    auto Read = [&](Pass Side, UnitFacts &Facts) {
      Out.Parsed =
          parse(Jobs[Index], Side, Overlay, [&](clang::CompilerInstance &CI) {
            // A parse may be tried again.
            Facts = {.Facts = {Tracks},
                     .Overlay = &Overlay,
                     .Described = &Described};
            return makeLowering(CI, Index, Side, Facts);
          });
    };
    Read(Pass::Host, Out.Host);
    if (Out.Parsed.Errors.empty() && Out.Host.DependsOnSide)
      Read(Pass::Device, Out.Device);
  });

  std::string Errors;
  std::vector<Program> Units;
  for (Outcome &Out : Outcomes) {
    if (!Out.Parsed.Errors.empty())
      Errors += Out.Parsed.Rendered;
    Units.push_back(std::move(Out.Host.Facts));
    Units.push_back(std::move(Out.Device.Facts));
  }
  if (!Errors.empty())
    return createStringError(Errors);
  return link(std::move(Units));
}

StringMap<std::string> overlayOf(const Program &Prog,
                                 ArrayRef<RewrittenFile> Changed) {
  StringMap<std::string> Overlay;
  for (const RewrittenFile &File : Changed)
    Overlay[Prog.Files[File.File].Path] = File.Text;
  return Overlay;
}

std::vector<ParseError> reparse(ArrayRef<CompileJob> Jobs, const Program &Prog,
                                ArrayRef<RewrittenFile> Changed,
                                unsigned Threads) {
  const StringMap<std::string> Overlay = overlayOf(Prog, Changed);
  std::vector<ParseResult> Results(Jobs.size());
  inParallel(Jobs.size(), Threads, [&](unsigned Index) {
    Results[Index] = parse(Jobs[Index], Pass::Host, Overlay);
  });
  std::vector<ParseError> Errors;
  for (const ParseResult &Result : Results)
    append_range(Errors, Result.Errors);
  return Errors;
}

} // namespace memshift
