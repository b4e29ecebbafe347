//===- Doubts.cpp - What tokens leave open --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Doubts.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Api/Origin.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift {

bool callsInEachBuild(const PointsTo &Pointers, const Stmt &S,
                      FunctionId Callee) {
  return S.K != Stmt::PPConditional &&
         (any_of(S.Ops,
                 [&](const Op &O) {
                   return O.call() && is_contained(Pointers.callees(O), Callee);
                 }) ||
          any_of(S.Children, [&](const Stmt &Child) {
            return callsInEachBuild(Pointers, Child, Callee);
          }));
}

/// Whether the header is C's, C++'s or the toolkit's, or that of a library for
/// messages, files, logs or profiles. Those leave the GPU alone, or the names
/// of their functions tell what they do.
static bool isFamiliarHeader(StringRef Name) {
  static const Regex Familiar(
      "^(std|limits|float|cuda|hip/|device_|vector_|cooperative|mpi|nvtx|"
      "nvtools|roctx|roctracer|papi|likwid|caliper|adiak|scorep|tau|gptl|"
      "ittnotify|tracy|gperftools|valgrind|spdlog|glog|fmt|hdf5|h5|p?netcdf|"
      "silo|zlib|numa|cpuid)|intrin",
      Regex::IgnoreCase);
  return !Name.contains('.') || api::isHostOnlyHeader(Name) ||
         Familiar.match(Name);
}

/// The headers under such a condition are the operating system's.
static bool namesPlatform(StringRef Word) {
  static const Regex Platform(
      "^_*(WIN(32|64|DOWS)|MSC_VER|CYGWIN|MINGW..|APPLE|MACH|linux|unix|"
      ".*BSD|sun|AIX)_*$");
  return Platform.match(Word);
}

void Doubts::addLibrariesOf(FileId File, unsigned Index) {
  const Outline::Branch &B = Sources.Files[File].Branches[Index];
  const bool IsActive = Sources.isActive(File, Index);
  const TokenRange Code = B.Code;
  // As in `extern "C" void start_tracer();`.
  for (size_t At = 1; !IsActive && At < Code.size(); ++At)
    if (isIdentifier(Code[At]) && isCalled(Code, At) &&
        Names.functions(Code[At]).empty() &&
        (isOperand(Code[At - 1]) || Code[At - 1] == "*") &&
        Code.drop_front(closerOf(Code, At + 1)).take_front(2) ==
            TokenRange{")", ";"} &&
        Names.functionsAt({File, B.Begin}).empty())
      Opaque.insert(Code[At]);
  if (all_of(concat<const StringRef>(B.Includes, B.AngledIncludes),
             [&](StringRef Name) {
               return isFamiliarHeader(Name) ||
                      !findHeader(Facts.Prog, Name, Facts.Prog.Files[File].Path)
                           .empty();
             }))
    return;
  const std::vector<std::string> Macros = Sources.macrosFor(File, Index);
  if (IsActive)
    LeadToLibrary.insert("");
  else if (none_of(Macros, namesPlatform))
    LeadToLibrary.insert_range(Macros);
}

Doubts::Doubts(Analysis &Facts, const Outlines &Sources, const NameIndex &Names,
               CallEffects &Calls)
    : Facts(Facts), Sources(Sources), Names(Names), Calls(Calls) {
  for (const auto [File, Parts] : enumerate(Sources.Files))
    for (const auto [Index, B] : enumerate(Parts.Branches))
      if (!B.IsDead)
        addLibrariesOf(File, Index);
  for (const Site &At : Facts.Sites)
    if (const auto *Called = At.Operation->as<Event>();
        Called && Called->IsOpaque)
      Opaque.insert(unqualified(Called->Name));
}

bool Doubts::includesLibrary(const OtherBuild &Build) const {
  const std::vector<std::string> Macros =
      Sources.macrosFor(Build.Start.File, Build.Branch);
  return none_of(Macros, namesPlatform) &&
         (LeadToLibrary.contains("") || any_of(Macros, [&](StringRef Name) {
            return LeadToLibrary.contains(Name);
          }));
}

bool Doubts::isDeviceCode(const Variant &V) const {
  const std::vector<FunctionId> Around = Names.functionsAt(V.Where.begin());
  return !Around.empty() &&
         is_contained({Function::Device, Function::Kernel},
                      Facts.Prog.Functions[Around.back()].Runs);
}

bool Doubts::callsUnknownLibrary(const Variant &V) const {
  if (isDeviceCode(V))
    return false;
  const bool HasLibrary = includesLibrary(V.Build);
  const TokenRange Code = V.Theirs;
  for (const auto [At, Word] : enumerate(Code)) {
    const bool FollowsName =
        At > 0 && (isOperand(Code[At - 1]) ||
                   is_contained({".", "->", "::"}, Code[At - 1]));
    if (isCalled(Code, At) && Opaque.contains(Word) &&
        (At == 0 || !isOperand(Code[At - 1])))
      return true;
    // As in `start()` or `tracer::Scope timed;`.
    const bool MayRun =
        isCalled(Code, At) || (At + 1 < Code.size() && Code[At + 1] == "::");
    if (!HasLibrary || !MayRun || FollowsName || !isOperand(Word) ||
        !isIdentifier(Word) || Word == "std" || Word.starts_with("__") ||
        Word.starts_with("omp_") || isGpuName(Word) ||
        onlyReadsArguments(Word) ||
        !Facts.Prog.Names.entitiesNamed(Word).empty())
      continue;
    if (api::effectsOf(Word).MayQueue)
      return true;
  }
  return false;
}

/// In `halving / count`, an operator of the user's may assign `count`.
BufferSet Doubts::byOperators(const Variant &V) {
  const Location Loc = V.Where.begin();
  BufferSet Found;
  bool MayAssign = false;
  for (const StringRef Word : std::set(V.Theirs.begin(), V.Theirs.end())) {
    const std::string Name =
        ("operator" + Word + (Word == "[" ? "]" : "")).str();
    if (isAssignment(Word) || Names.functions(Name).empty())
      continue;
    Found |= Calls.affectedBy({Name, "("}, Loc);
    MayAssign |= Names.mayAssignArguments(Name);
  }
  for (const StringRef Word : V.Theirs)
    if (MayAssign)
      Found |= Names.restingOn(Word, Loc);
  return Found;
}

/// What the branch gets from a converted helper or macro, it uses unconverted.
BufferSet Doubts::byAllocators(const Variant &V) const {
  BufferSet Found;
  for (const StringRef Word : V.Theirs) {
    for (const FunctionId Id : Names.functions(Word))
      if (!is_contained(V.Ours, Word) &&
          Facts.Prog.Tracks == TrackedMemory::Managed)
        Found |= buffersOf(Facts.Uses.ofFunction(Id), BufferUse::Allocate);
    if (Word.ends_with("MallocManaged"))
      for (const auto &[Buffer, At] : Facts.Allocations)
        if (const Spelling Callee = At.Operation->text()->Callee;
            Callee && Facts.Prog.text(Callee.Range).data() == Word.data())
          Found.set(Buffer);
  }
  return Found;
}

/// Another class under the same name may have other members and other types.
BufferSet Doubts::byOtherClass(const Variant &V) const {
  const bool NamesClass = any_of(V.Ours, [&](StringRef Word) {
    return Word != V.Macro &&
           any_of(Facts.Prog.Names.entitiesNamed(Word),
                  [](const Entity &E) { return E.K == Entity::Type && E.Loc; });
  });
  const bool IsAlias =
      V.Ours.size() == 1 || is_contained({"typedef", "using"}, V.Ours.front());
  return NamesClass && IsAlias
             ? Names.usedBy(Names.functionsAt(V.Where.begin()))
             : BufferSet();
}

/// A library may define a function for which this build has a stub.
BufferSet Doubts::byLostBodies(const Variant &V) const {
  const Program &Prog = Facts.Prog;
  BufferSet Found;
  for (const FunctionId Id : Facts.Index.functionsIn(V.Where.File)) {
    const Function &F = Prog.Functions[Id];
    if (F.Runs == Function::Host && V.Where.contains(F.Text.begin()) &&
        !is_contained(V.Theirs, unqualified(Prog.nameOf(F))) &&
        any_of(Facts.Pointers.callers(Id), [&](const Site &At) {
          const Function &Caller = Prog.Functions[At.In];
          return !V.Where.contains(Caller.Text.begin()) &&
                 callsInEachBuild(Facts.Pointers, Caller.Body, Id);
        }))
      Found |= Names.usedBy(Id);
  }
  return Found;
}

/// No wait was planned for a kernel that calls a function which prints.
BufferSet Doubts::byOutput(const Variant &V) const {
  auto Prints = [&](const Op &O) {
    return printsOnDevice(Facts.Pointers, O, ForeignCode::IsSilent);
  };
  for (const StringRef Word : V.Theirs)
    for (const FunctionId Id : Names.functions(Word))
      if (!is_contained(V.Ours, Word) && Facts.mayRun(Id, Prints))
        return restingOnWaits(Facts);
  return {};
}

BufferSet Doubts::about(const Variant &V) {
  if (V.Theirs == Tokens{Variant::Setting})
    return V.Ours.empty() ? BufferSet() : byOtherClass(V);
  if (isDeviceCode(V))
    return byOutput(V);
  // What the compiler's own macros hide, no library brings.
  const bool IsUsers =
      V.Macro.empty() && Names.functionsAt(V.Where.begin()).empty() &&
      none_of(Sources.macrosFor(V.Build.Start.File, V.Build.Branch),
              [](StringRef Name) { return Name.starts_with("__"); });
  return byOperators(V) | byAllocators(V) |
         (IsUsers ? byLostBodies(V) : BufferSet());
}

} // namespace memshift
