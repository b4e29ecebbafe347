//===- Explain.cpp - Gathers what is known about each buffer --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A program tracks either its managed buffers or all the others, so one that
// has both kinds is loaded twice. Each rewrite is then made in full, and only
// its verdicts are kept.
//
//===----------------------------------------------------------------------===//

#include "Explain/Explain.h"
#include "Explain/Timeline.h"
#include "Transform/Common/Selection.h"
#include "Transform/Pitch/Pitch.h"
#include "Transform/Prefetch/Prefetch.h"
#include "Transform/ToExplicit/ToExplicit.h"
#include "Transform/ToManaged/ToManaged.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

/// A touch of a buffer of this size moves all of it.
static constexpr int64_t PageBytes = 4096;

static std::string onOneLine(StringRef Text) {
  SmallVector<StringRef> Words;
  SplitString(Text, Words);
  erase(Words, "\\");
  return join(Words, " ");
}

static StringRef memoryOf(const Variable &V, const Allocate *Made) {
  if (Made && StringRef(Made->Name).starts_with("memshift::allocate"))
    return "tracked";
  switch (V.Space) {
  case Memory::Host:
    return "host";
  case Memory::Pinned:
    return "pinned";
  case Memory::Device:
    return "device";
  case Memory::Managed:
    return "managed";
  }
  llvm_unreachable("unknown memory");
}

static std::string sizeTextOf(const Program &Prog, const Allocate &Made) {
  if (!Made.SizeText.empty())
    return onOneLine(Made.SizeText);
  // After the pointer comes the size, unless a pitch does.
  ArrayRef<Spelling> Arguments = Made.Text.Arguments;
  if (Made.ReturnsPointer || Arguments.size() < 2 ||
      !all_of(Arguments, [](const Spelling &Text) { return bool(Text); }))
    return "";
  if (!Made.Pitch)
    return onOneLine(Prog.text(Arguments[1].Range));
  if (Arguments.size() != 4)
    return "";
  return onOneLine(Prog.text(Arguments[3].Range)) + " rows of " +
         onOneLine(Prog.text(Arguments[2].Range));
}

static Explanation describe(Analysis &Facts, BufferId Buffer) {
  const Variable &V = Facts.Prog.Variables[Buffer];
  Explanation Found{nameOf(Facts, Buffer), V.Loc, memoryOf(V, nullptr)};
  if (const auto At = Facts.Allocations.find(Buffer);
      At != Facts.Allocations.end()) {
    const Allocate &Made = *At->second.Operation->as<Allocate>();
    Found.Memory = memoryOf(V, &Made);
    Found.Size = sizeTextOf(Facts.Prog, Made);
    if (Made.Bytes)
      Found.Bytes = Facts.Values.constant(Made.Bytes, {At->second});
  } else {
    Found.Bytes = V.Managed.Bytes;
  }
  if (const Cause *Why = Facts.Pointers.escapeOf(Buffer))
    Found.Escape = {Why->Loc, "it " + Why->Reason};
  return Found;
}

/// The first variable outside its helper to hold Buffer, and if one can be had,
/// to hold none of the other Siblings.
static std::string holderOf(const Analysis &Facts, BufferId Buffer,
                            ArrayRef<BufferId> Siblings) {
  const Program &Prog = Facts.Prog;
  std::optional<std::tuple<bool, Location, StringRef>> Best;
  for (const VariableId Id : Facts.Pointers.holders(Buffer)) {
    if (Id >= Prog.Variables.size())
      continue;
    const Variable &V = Prog.Variables[Id];
    if (V.Name.empty() || !V.Loc || V.Kind == Variable::Parameter ||
        V.Kind == Variable::Allocated ||
        V.Owner == Prog.Variables[Buffer].Owner)
      continue;
    const bool IsShared = any_of(Siblings, [&](BufferId Other) {
      return Other != Buffer && is_contained(Facts.Pointers.holders(Other), Id);
    });
    const auto Rank = std::tuple(IsShared, V.Loc, StringRef(V.Name));
    Best = std::min(Best.value_or(Rank), Rank);
  }
  return Best ? std::get<StringRef>(*Best).str() : "";
}

static bool meetsDevice(const Explanation &Buffer) {
  return Buffer.Memory != "host" ||
         any_of(Buffer.Steps, [](const TimelineStep &Step) {
           return Step.IsOnDevice || Step.Crosses != TimelineStep::Stays;
         });
}

std::vector<Explanation> describeBuffers(Analysis &Facts,
                                         const BufferSet &Wanted) {
  const Program &Prog = Facts.Prog;
  Timelines Steps = traceBuffers(Facts);
  // A helper or a template allocates several buffers with one text.
  std::map<std::pair<Location, std::string>, SmallVector<BufferId, 1>> ByText;
  for (const BufferId Buffer : Facts.Pointers.buffers())
    if (const Location Loc = Prog.Variables[Buffer].Loc)
      ByText[{Loc, nameOf(Facts, Buffer)}].push_back(Buffer);

  std::vector<Explanation> All;
  for (auto &Siblings : make_second_range(ByText)) {
    const BufferId First = Siblings.front();
    erase_if(Siblings, [&](BufferId Buffer) { return Steps[Buffer].empty(); });
    if (Siblings.empty())
      Siblings = {First};
    for (const BufferId Buffer : Siblings) {
      Explanation Entry = describe(Facts, Buffer);
      Entry.Steps = std::move(Steps[Buffer]);
      if (Entry.Bytes && *Entry.Bytes <= PageBytes)
        for (TimelineStep &Step : Entry.Steps)
          Step.IsSlight = false;
      if (Siblings.size() > 1)
        Entry.Holder = holderOf(Facts, Buffer, Siblings);
      if (Wanted.test(Buffer) && meetsDevice(Entry))
        All.push_back(std::move(Entry));
    }
  }
  return All;
}

static std::vector<Explanation> describeAll(const Program &Prog, bool IsWhole) {
  Analysis Facts(Prog, IsWhole);
  return describeBuffers(Facts, Facts.Pointers.buffers());
}

/// Otherwise is the reason for the buffers that Reports leave out.
static void addVerdicts(MutableArrayRef<Explanation> Buffers, StringRef Command,
                        ArrayRef<BufferReport> Reports, StringRef Otherwise) {
  for (Explanation &Buffer : Buffers) {
    const auto *Found = find_if(Reports, [&](const BufferReport &Report) {
      return Report.Loc == Buffer.Loc && Report.Name == Buffer.Name;
    });
    Buffer.Rewrites.push_back(
        {Command, Found == Reports.end()
                      ? BufferReport{.Reason = Otherwise.str()}
                      : *Found});
  }
}

static Expected<std::vector<Explanation>>
explainManaged(const Program &Prog, const ExplainOptions &Options,
               ProgramLoader Load) {
  std::vector<Explanation> Buffers = describeAll(Prog, Options.WholeProgram);
  if (Buffers.empty())
    return Buffers;
  const RewriteOptions Common{.WholeProgram = Options.WholeProgram};
  Rewrite Result;
  if (Error Err = toExplicit(Prog, {Common}, Load).moveInto(Result))
    return Err;
  addVerdicts(Buffers, "to-explicit", Result.Buffers, "");
  if (Error Err = insertPrefetches(Prog, {Common, Options.MinBytes}, Load)
                      .moveInto(Result))
    return Err;
  addVerdicts(Buffers, "prefetch", Result.Buffers, "");
  addVerdicts(Buffers, "to-managed", {}, "it is managed already");
  addVerdicts(Buffers, "pitch", {},
              "it is managed; 'to-explicit --pitch' converts it first");
  return Buffers;
}

static Expected<std::vector<Explanation>>
explainExplicit(const Program &Prog, const ExplainOptions &Options,
                ProgramLoader Load) {
  std::vector<Explanation> Buffers = describeAll(Prog, Options.WholeProgram);
  if (Buffers.empty())
    return Buffers;
  const RewriteOptions Common{.WholeProgram = Options.WholeProgram};
  Rewrite Result;
  std::vector<BufferReport> HostTwins;
  // Prefetches take another parse, and change no verdict.
  if (Error Err =
          toManaged(Prog, {Common, Allocator::Managed, /*NoPrefetch=*/true},
                    Load, &HostTwins)
              .moveInto(Result))
    return Err;
  append_range(Result.Buffers, HostTwins);
  addVerdicts(Buffers, "to-managed", Result.Buffers,
              "it is merged with no device buffer");
  if (Error Err = pitchArrays(Prog, Common, Load).moveInto(Result))
    return Err;
  addVerdicts(Buffers, "pitch", Result.Buffers, "it is not device memory");
  for (const StringRef Command : {"to-explicit", "prefetch"})
    addVerdicts(Buffers, Command, {}, "it is not managed");
  return Buffers;
}

/// Whether the program may have a buffer for explainExplicit.
static bool mayHaveExplicitBuffers(const Program &Prog) {
  bool Found = false;
  forEachSite(Prog, [&](const Site &At) {
    const auto *Made = At.Operation->as<Allocate>();
    Found |= (Made && Made->Kind != Memory::Managed && At.Operation->Loc);
  });
  return Found;
}

Expected<std::vector<Explanation>> explain(const Program &Prog,
                                           const ExplainOptions &Options,
                                           ProgramLoader Load) {
  std::vector<Explanation> Buffers;
  if (Error Err = explainManaged(Prog, Options, Load).moveInto(Buffers))
    return Err;
  if (!mayHaveExplicitBuffers(Prog))
    return Buffers;
  Expected<Program> Explicit = Load({}, {TrackedMemory::Explicit});
  if (!Explicit)
    return Explicit.takeError();
  // The places of both loads must mean the same.
  if (!std::ranges::equal(Prog.Files, Explicit->Files,
                          [](const SourceFile &A, const SourceFile &B) {
                            return A.Path == B.Path && A.Text == B.Text;
                          }))
    return createStringError(
        "a source changed while it was read; run the command again");
  Expected<std::vector<Explanation>> Others =
      explainExplicit(*Explicit, Options, Load);
  if (!Others)
    return Others.takeError();
  append_range(Buffers, *Others);
  return Buffers;
}

} // namespace memshift
