//===- ManagedVariables.cpp - __managed__ variables -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Such a variable becomes a __device__ one, which device code goes on naming.
// Host code names its mirror, a tracked buffer whose device copy it is.
//
//===----------------------------------------------------------------------===//

#include "Edit/Layout.h"
#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift::to_explicit {

/// The innermost functions whose text holds Loc.
static SmallVector<FunctionId> functionsAt(const Program &Prog, Location Loc) {
  SmallVector<FunctionId> Found;
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    if (!F.Text.contains(Loc))
      continue;
    if (!Found.empty() && Prog.Functions[Found.front()].Text < F.Text)
      Found.clear();
    if (Found.empty() || Prog.Functions[Found.front()].Text == F.Text)
      Found.push_back(Id);
  }
  return Found;
}

/// Gives the places that mean the host's copy.
static std::set<Span> findHostNames(RewriteContext &Out, BufferId Buffer,
                                    const IdSet &RunByDevice) {
  std::set<Span> ByHost;
  std::set<Span> ByDevice;
  auto Refuse = [&](const Mention &Named, StringRef Reason) {
    refuse(Out.Failed, setOf(Buffer), "cannot-edit", {Named.Loc, Reason.str()});
  };
  for (const Mention &Named : Out.Prog.Variables[Buffer].Managed.Mentions) {
    bool IsDevices = Named.By != Mention::Host;
    bool IsHosts = false;
    for (const FunctionId Id : functionsAt(Out.Prog, Named.Loc)) {
      IsDevices |= RunByDevice.test(Id);
      IsHosts |= Out.Given.RunByHost.test(Id);
      if (const Cause *Why = Out.Facts.Pointers.outsideCallOf(Id);
          Why && Named.By != Mention::Host)
        Refuse(Named, "is used by '" +
                          Out.Prog.nameOf(Out.Prog.Functions[Id]).str() +
                          "', which " + Why->Reason);
    }
    (IsDevices ? ByDevice : ByHost).insert(Named.Text.Range);
    if (IsDevices && IsHosts)
      Refuse(Named, "is named by a function that runs on both sides");
    else if (ByHost.contains(Named.Text.Range) &&
             (!Named.Text || ByDevice.contains(Named.Text.Range)))
      Refuse(Named, "is named by a macro that serves both sides");
  }
  return ByHost;
}

void nameMirrors(RewriteContext &Out) {
  SmallVector<FunctionId> Kernels;
  Out.Facts.forEach<Launch>([&](const Site &At, const Launch &) {
    append_range(Kernels, Out.Facts.Pointers.callees(*At.Operation));
  });
  const IdSet RunByDevice = Out.Facts.Pointers.closure(Kernels);
  std::set<std::string> Taken;
  for (const BufferId Buffer : Out.Buffers) {
    const Variable &V = Out.Prog.Variables[Buffer];
    if (V.Kind == Variable::Allocated)
      continue;
    const std::set<Span> Names = findHostNames(Out, Buffer, RunByDevice);
    if (Names.empty() && !Out.Facts.TouchedByHost.test(Buffer) &&
        !Out.Given.Held.contains(Buffer))
      continue;
    const StringRef Own = unqualified(V.Name);
    const std::string Name = unusedName(Out.Facts, ("h_" + Own).str(), Taken);
    Out.Mirrors[Buffer] = StringRef(V.Name).drop_back(Own.size()).str() + Name;
    for (const Span Where : Names)
      if (Where)
        Out.Renamed[Where] = {Name, Buffer};
  }
}

static void writeDeclarations(RewriteContext &Out, BufferId Buffer) {
  const Variable &V = Out.Prog.Variables[Buffer];
  const BufferSet For = setOf(Buffer);
  const auto Mirror = Out.Mirrors.find(Buffer);
  bool IsDeclared = Mirror == Out.Mirrors.end();
  for (const ManagedVariable::Declaration &One : V.Managed.Declarations) {
    Span Keyword = One.Keyword.Range;
    if (!Keyword)
      continue;
    const StringRef File = Out.Prog.Files[Keyword.File].Text;
    if (One.SaysDevice)
      Keyword.End = File.find_first_not_of(" \t", Keyword.End);
    Out.Edits.replace(Keyword, One.SaysDevice ? "" : "__device__", For);
    if (!One.Whole || Mirror == Out.Mirrors.end())
      continue;
    IsDeclared = true;
    Out.Edits.declareAfter(
        One.Whole, "",
        formatv("static auto &{0} = memshift::mirror({1}, \"{1}\")",
                unqualified(Mirror->second), unqualified(V.Name)),
        For);
    includeRuntime(One.Whole.File, For, Out.Edits);
  }
  if (!IsDeclared || none_of(V.Managed.Declarations,
                             [](const ManagedVariable::Declaration &One) {
                               return bool(One.Keyword);
                             }))
    refuse(
        Out.Failed, For, "cannot-edit",
        {V.Loc, "is declared where no copy for the host can be put beside it"});
}

void writeMirrors(RewriteContext &Out) {
  for (const BufferId Buffer : Out.Buffers)
    if (Out.Prog.Variables[Buffer].Kind != Variable::Allocated)
      writeDeclarations(Out, Buffer);
  for (const auto &[Where, New] : Out.Renamed)
    if (!Out.Edits.isReplaced(Where))
      Out.Edits.replace(Where, New.first, setOf(New.second));
}

} // namespace memshift::to_explicit
