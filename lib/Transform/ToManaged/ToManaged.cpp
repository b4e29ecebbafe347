//===- ToManaged.cpp - Explicit memory to managed -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A device buffer's forms, from the best down, are: one block and one name with
// its host twin, one block with two names, a block that it borrows from the
// host, a managed block of its own, and refused.
//
//===----------------------------------------------------------------------===//

#include "Edit/Layout.h"
#include "Transform/Common/RewriteDriver.h"
#include "Transform/Common/Selection.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/Prefetch/Prefetch.h"
#include "Transform/ToManaged/Legality.h"

using namespace llvm;

namespace memshift {
namespace {

using namespace to_managed;

constexpr StringLiteral NeedsDeviceMemory = "needs-device-memory";

class Converter : public RewriteDriver {
public:
  Converter(const Program &Prog, const ToManagedOptions &Options);

  std::vector<BufferReport> hostTwins() const;

private:
  void checkLegality() override;
  bool write(EditSet &Edits) override;
  BufferSet guardedIn(const HiddenUse &Use) const override;
  std::unique_ptr<RewriteDriver> forBuild(const Program &Other) const override;
  Error demote(const Rejections &Faults) override {
    for (const auto &[For, Why] : Faults)
      demoteBuffers(For, Why, /*MayKeepAlias=*/true);
    return Error::success();
  }
  Error extend(const Program &Managed, ProgramLoader Load) override;
  void warn() override;
  void describe(BufferId Buffer, BufferReport &Entry) override;

  std::optional<Merge> mergeFor(Twins &Pair) const;
  std::optional<Cause> whyHidden(const BufferSet &Buffers) const;
  void addBorrows();
  /// Whether the plan leaves O nothing to do. For gets the buffers whose merges
  /// bear on that.
  bool isRedundant(const Op &O, BufferSet &For);
  /// These two give false if they have demoted a buffer.
  bool plan();
  bool findRemovals();
  /// With MayKeepAlias, merged twins first try to keep both their names.
  void demoteBuffers(const BufferSet &Buffers, const Cause &Why,
                     bool MayKeepAlias);
  bool involves(const Merge &M, const BufferSet &Buffers) const {
    return Buffers.test(M.Pair->Device) ||
           sharingText(Facts, M.Pair->Host).intersects(Buffers);
  }
  bool involves(const Borrow &B, const BufferSet &Buffers) const {
    return Buffers.test(B.Device) ||
           familyOf(Facts, B.Hosts).intersects(Buffers);
  }

  const ToManagedOptions &Options;
  SoundValueNumbering Proven{Prog, Facts.Pointers, Facts.Mods};
  Pairings Paired = findTwins(Facts, Proven);
  std::set<const Twins *> Aliased;
  /// They are proved when one is first wanted.
  std::vector<Borrow> Borrows = findLenders(Facts, Proven);
  bool AreBorrowsProved = false;
  const Legality Legal{Facts, Proven};
  Plan Planned;
};

} // namespace

Converter::Converter(const Program &Prog, const ToManagedOptions &Options)
    : RewriteDriver(Prog, Options, check::Goal::ToManaged), Options(Options) {
  judgeInactiveBranches();
  Candidates.clear();
  for (const BufferId Buffer : make_first_range(Facts.Allocations))
    if (Prog.Variables[Buffer].Space == Memory::Device ||
        isTracked(Facts, Buffer))
      Candidates.set(Buffer);
}

/// That the other build could merge more is no fault of these edits.
std::unique_ptr<RewriteDriver> Converter::forBuild(const Program &Other) const {
  auto Theirs = std::make_unique<Converter>(Other, Options);
  BufferSet Separate = Converted;
  for (const Merge &M : Planned.Merges)
    Separate.reset(M.Pair->Device);
  Separate = counterparts(Separate, Facts, Theirs->Facts);
  for (Twins &Pair : Theirs->Paired.Candidates)
    if (Separate.test(Pair.Device))
      Pair.Failure.emplace();
  BufferSet Borrowers;
  for (const BufferId Device : make_first_range(Planned.Borrows))
    Borrowers.set(Device);
  Borrowers = counterparts(Borrowers, Facts, Theirs->Facts);
  for (Borrow &B : Theirs->Borrows)
    if (Separate.test(B.Device) && !Borrowers.test(B.Device))
      B.Failure.emplace();
  return Theirs;
}

std::optional<Merge> Converter::mergeFor(Twins &Pair) const {
  Merge M{&Pair, Pair.IsHostFirst ? Pair.Host : Pair.Device, Pair.Host,
          Aliased.contains(&Pair)};
  auto IsFreed = [&](BufferId Buffer) {
    return any_of(Facts.Index.sitesOn(setOf(Buffer)), [&](const Site &At) {
      return At.Operation->as<Free>() &&
             Facts.Pointers.buffers(At.Operation->as<Free>()->Pointer)
                 .test(Buffer);
    });
  };
  // The device's free has a status, which the program may test.
  const bool KeepsTest =
      Facts.Allocations.at(Pair.Host).In ==
          Facts.Allocations.at(Pair.Device).In &&
      any_of(Facts.Index.sitesOn(setOf(Pair.Device)), [&](const Site &At) {
        const auto *Freed = At.Operation->as<Free>();
        return Freed &&
               Facts.Pointers.buffers(Freed->Pointer).test(Pair.Device) &&
               formOf(Facts, At, Freed->Call).K != StatusUse::Bare;
      });
  const bool IsHostsOwn = Options.From == Allocator::System && Pair.IsHostFirst;
  const bool PrefersDevice =
      !IsHostsOwn && IsFreed(Pair.Device) &&
      (!Pair.IsHostFirst || !IsFreed(Pair.Host) || KeepsTest);
  if (!Pair.CanEndWithHost || (Pair.CanEndWithDevice && PrefersDevice))
    M.Freed = Pair.Device;
  if (!Pair.IsHostFirst && allocationOf(Facts, Pair.Host).IsZeroed) {
    Pair.Failure = {Prog.Variables[Pair.Host].Loc,
                    "has a twin that is allocated later, and as zeros"};
    return std::nullopt;
  }
  return M;
}

void Converter::addBorrows() {
  for (const Borrow &B : Borrows) {
    const BufferSet Family = familyOf(Facts, B.Hosts);
    if (!Planned.Converted.test(B.Device) || Planned.mergeOf(B.Device) ||
        (Family - Planned.Lenders).intersects(Planned.Changed.Managed))
      continue;
    if (!std::exchange(AreBorrowsProved, true)) {
      proveBorrows(Facts, Proven, Borrows);
      for (Borrow &Proved : Borrows) {
        if (!Proved.Failure)
          Proved.Failure = Legal.whyNotMerged(Proved);
        if (!Proved.Failure)
          Proved.Failure = whyHidden(Proved.buffers());
      }
    }
    if (B.Failure)
      continue;
    Planned.Borrows[B.Device] = &B;
    Planned.Lenders |= Family;
    Planned.Changed.Managed |= Family;
  }
}

bool Converter::isRedundant(const Op &O, BufferSet &For) {
  const BufferSet Used = buffersOtherThan(Facts.Uses.of(O), BufferUse::Touch);
  BufferSet Rest = Used;
  for (const BufferId Buffer : Used) {
    const auto Found = Planned.Borrows.find(Buffer);
    if (Found == Planned.Borrows.end())
      continue;
    const Borrow &B = *Found->second;
    if (O.as<Allocate>() || B.Copies.contains(&O) ||
        (O.as<Free>() && O.as<Free>()->Takes == Memory::Device)) {
      For.set(Buffer);
      Rest.intersectWithComplement(B.buffers());
      if (O.as<Transfer>())
        return true;
    }
  }
  bool IsAll = true;
  if (O.as<Transfer>()) {
    const auto Found = Paired.Ends.find(&O);
    if (Found == Paired.Ends.end())
      return true;
    for (const auto &[To, From] : Found->second)
      if (const Merge *M = To == NoId ? nullptr : Planned.mergeOf(To);
          M && M->buffers().test(From))
        For |= M->buffers();
      else
        IsAll = false;
    return IsAll;
  }
  for (const BufferId Buffer : Rest)
    if (const Merge *M = Planned.mergeOf(Buffer);
        M && Buffer != (O.as<Free>() ? M->Freed : M->Allocated))
      For |= M->buffers();
    else
      IsAll = false;
  return IsAll && !Facts.Uses.of(O).empty();
}

/// A call is deleted only if it is redundant in every instantiation and every
/// calling context.
bool Converter::findRemovals() {
  std::map<Span, std::vector<const Op *>> ByText;
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const CallText *Text = O.as<Free>() ? &O.as<Free>()->Call : O.text();
    if (Text && Text->Whole &&
        (O.as<Free>() || O.as<Transfer>() || O.as<Allocate>()))
      ByText[Text->Whole.Range].push_back(&O);
  }
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    BufferSet For;
    if (!O.as<Free>() && !O.as<Transfer>() && !O.as<Allocate>())
      continue;
    bool IsAll = isRedundant(O, For);
    if (For.empty())
      continue;
    const CallText &Text = O.as<Free>() ? O.as<Free>()->Call : *O.text();
    for (const Op *Other : ByText[Text.Whole.Range]) {
      BufferSet Others;
      IsAll &= isRedundant(*Other, Others);
    }
    if (!IsAll) {
      demoteBuffers(For,
                    {Facts.Pointers.locate(At),
                     "shares this call with a buffer that keeps its twin"},
                    /*MayKeepAlias=*/false);
      return false;
    }
    if (!O.as<Allocate>())
      Planned.Changed.Removed.insert(&O);
  }
  return true;
}

bool Converter::plan() {
  Planned = Plan{.From = Options.From};
  refuseSharedText();
  // The runtime would no longer find a tracked buffer through a managed one.
  for (const BufferId Holder : Chosen)
    for (const BufferId Held :
         Facts.Pointers.heldIn(setOf(Facts.Pointers.cell(Holder))))
      if (isTracked(Facts, Holder) && isTracked(Facts, Held) &&
          (!Chosen.test(Held) || Refused.contains(Held)) &&
          !Refused.contains(Holder)) {
        refuse(Refused, setOf(Holder), NeedsDeviceMemory,
               {Prog.Variables[Held].Loc,
                "holds a pointer to a buffer that stays tracked"});
        return false;
      }
  for (const BufferId Buffer : Chosen)
    if (!Refused.contains(Buffer))
      Planned.Converted.set(Buffer);
  Planned.Changed.Managed = Converted = Planned.Converted;
  for (Twins &Pair : Paired.Candidates)
    if (!Pair.Failure && Planned.Converted.test(Pair.Device) &&
        !Planned.mergeOf(Pair.Device) && !Planned.mergeOf(Pair.Host))
      if (const std::optional<Merge> M = mergeFor(Pair)) {
        Planned.add(*M);
        Planned.Changed.Managed.set(Pair.Host);
        if (M->Allocated == Pair.Host)
          Planned.Changed.Managed |= sharingText(Facts, Pair.Host);
      }
  addBorrows();
  if (!findRemovals())
    return false;
  // A check that to-explicit added is not the program's own.
  for (const Site &At : Facts.Sites)
    if (const CallText *Text = At.Operation->text(); Text && Text->Whole)
      if (const StatusUse Form = formOf(Facts, At, *Text);
          Form.K != StatusUse::Bare && !Form.Name.starts_with("memshift"))
        Planned.Changed.Checked.insert(At.Operation);
  Planned.Needed = placeWaits(Facts, Proven, Planned.Changed);
  return true;
}

void Converter::demoteBuffers(const BufferSet &Buffers, const Cause &Why,
                              bool MayKeepAlias) {
  bool WasMerged = false;
  for (const Merge &M : Planned.Merges)
    if (involves(M, Buffers)) {
      WasMerged = true;
      Twins &Pair = Paired.Candidates[M.Pair - Paired.Candidates.data()];
      if (!MayKeepAlias || !Aliased.insert(&Pair).second)
        Pair.Failure = Why;
    }
  for (Borrow &B : Borrows)
    if (Planned.Borrows.contains(B.Device) && involves(B, Buffers)) {
      WasMerged = true;
      B.Failure = Why;
    }
  if (!WasMerged)
    refuse(Refused, Buffers.intersects(Converted) ? Buffers : Converted,
           NeedsDeviceMemory, Why);
}

/// Tokens count only against a merge, since the rest keeps every copy.
BufferSet Converter::guardedIn(const HiddenUse &Use) const {
  BufferSet Found = Use.WasTried ? Use.Buffers : BufferSet();
  for (const Merge &M : Planned.Merges)
    if (involves(M, Use.Buffers))
      Found |= M.buffers();
  for (const auto &[Device, B] : Planned.Borrows)
    if (involves(*B, Use.Buffers))
      Found.set(Device);
  return Found & Converted;
}

/// Takes out an #include of the runtime that nothing needs any more.
static void dropRuntimeHeader(const Program &Prog, const BufferSet &For,
                              EditSet &Edits) {
  static constexpr StringLiteral Whole = "#include <memshift/runtime.h>";
  static constexpr StringLiteral HostPart = "#include <memshift/host.h>";
  for (const RewrittenFile &File : Edits.apply().Files) {
    const SourceFile &Old = Prog.Files[File.File];
    const StringRef Include =
        StringRef(Old.Text).contains(Whole) ? Whole : HostPart;
    const size_t At = Old.Text.find(Include);
    const StringRef Text = File.Text;
    if (At == std::string::npos ||
        Text.count("memshift") !=
            Text.count("<memshift/") + Text.count("\"memshift "))
      continue;
    Span Line{File.File, unsigned(At), unsigned(At + Include.size())};
    // In a host file, that header may be what declares the vendor's calls.
    if (Include == HostPart || StringRef(Old.Path).ends_with(".cu") ||
        Text.contains("_runtime")) {
      Line.End = Layout(Old.Text).nextLine(At);
      Edits.replace(Line, "", For);
    } else {
      Edits.replace(Line,
                    Prog.ApiVendor == Vendor::Hip
                        ? "#include <hip/hip_runtime.h>"
                        : "#include <cuda_runtime.h>",
                    For);
    }
  }
}

/// AMD's instructions for floating-point atomics do nothing on fine-grained
/// memory. A flag makes the compiler use them, and so does `unsafeAtomicAdd`.
static void guardFloatAtomics(RewriteContext &Out) {
  const Program &Prog = Out.Facts.Prog;
  Out.Facts.forEach<Access>([&](const Site &At, const Access &Touched) {
    if (Prog.ApiVendor != Vendor::Hip || !Touched.IsFloatAtomic)
      return;
    const BufferSet For =
        Out.Facts.Pointers.buffers(Touched.Pointer) & Out.Planned.Converted;
    const FileId File = Out.Facts.Pointers.locate(At).File;
    if (For.empty())
      return;
    if (File == NoId || any_of(At.Statement->Ops, [](const Op &O) {
          return O.as<Event>() &&
                 StringRef(O.as<Event>()->Name).starts_with("unsafeAtomic");
        }))
      Out.fail(For, At,
               "has an atomic here that may lose updates in managed memory");
    else if (!StringRef(Prog.Files[File].Text)
                  .contains("__AMDGCN_UNSAFE_FP_ATOMICS__"))
      Out.Edits.define(File,
                       "#ifdef __AMDGCN_UNSAFE_FP_ATOMICS__\n"
                       "#error \"-munsafe-fp-atomics loses updates in managed "
                       "memory: build without it\"\n"
                       "#endif",
                       For);
  });
}

Error Converter::extend(const Program &Managed, ProgramLoader Load) {
  if (Options.NoPrefetch || Options.From != Allocator::Managed)
    return Error::success();
  const PrefetchOptions Hints{{Options.NoRuntime, Options.WholeProgram},
                              Options.MinBytes};
  // Memory that was managed before gets no prefetch.
  return rewriteAgain(Prog, Out, Managed, Load,
                      [&](ProgramLoader Again, AllocationFilter IsNew) {
                        return insertPrefetches(Managed, Hints, Again, IsNew);
                      })
      .takeError();
}

void Converter::warn() {
  Facts.forEach<Access>([&](const Site &At, const Access &Touched) {
    const BufferSet For =
        Facts.Pointers.buffers(Touched.Pointer) & Planned.Converted;
    if (Prog.ApiVendor == Vendor::Hip && Touched.Order == Access::Atomic &&
        !For.empty())
      Out.Warnings.push_back(
          {Facts.Pointers.locate(At), "hip-managed-atomics",
           quotedNames(Facts, For) +
               " becomes fine-grained, where this atomic is slower" +
               (Touched.IsFloatAtomic
                    ? ", and may lose updates under -munsafe-fp-atomics, so "
                      "that flag now stops the build"
                    : "")});
  });
}

void Converter::describe(BufferId Buffer, BufferReport &Entry) {
  if (describeRefusal(Buffer, Entry, "stays in device memory"))
    return;
  Entry.Result = Verdict::Converted;
  Entry.Style = Planned.mergeOf(Buffer) || Planned.Borrows.contains(Buffer) ||
                        isTracked(Facts, Buffer)
                    ? "merged"
                    : "separate";
  if (Entry.Style == "merged")
    return;
  const auto Pair = find_if(Paired.Candidates,
                            [&](const Twins &T) { return T.Device == Buffer; });
  const std::vector<Site> Sites = Facts.Index.sitesOn(setOf(Buffer));
  const auto Copy = find_if(Sites, [&](const Site &At) {
    return At.Operation->as<Transfer>() &&
           At.Operation->as<Transfer>()->Operands.size() == 2 &&
           buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device)
               .test(Buffer);
  });
  if (Copy == Sites.end()) {
    Entry.Reason = "it is never copied, so it has no twin";
    return;
  }
  const auto Borrowed = find_if(Borrows, [&](const Borrow &B) {
    return B.Device == Buffer && B.Failure;
  });
  Cause Why{Facts.Pointers.locate(*Copy),
            "is not copied place for place to or from one host block of its "
            "own: the other end is a vector, an array, a scalar, device memory "
            "or one of several"};
  if (Borrowed != Borrows.end() && Borrowed->Hosts.count() > 1)
    Why = *Borrowed->Failure;
  else if (Pair != Paired.Candidates.end())
    Why = Pair->Failure.value_or(
        Cause{Prog.Variables[Pair->Host].Loc,
              "has a twin that is merged with another buffer"});
  Entry.Reason = "it " + Why.Reason;
  Out.Warnings.push_back(
      noteOn(Entry, Why.Loc, {"copy-kept", "keeps its copies"}, Entry.Reason));
}

/// Why a branch that must keep compiling forbids a merge of Buffers.
std::optional<Cause> Converter::whyHidden(const BufferSet &Buffers) const {
  for (const HiddenUse &Use : Hidden)
    if ((Options.Strict || Use.MustBuild ||
         Use.Build.K == OtherBuild::Assertion) &&
        Use.Buffers.intersects(Buffers))
      return Use.cause();
  return std::nullopt;
}

void Converter::checkLegality() {
  for (const BufferId Buffer : Chosen)
    if (const std::optional<Cause> Why = Legal.whyNotManaged(Buffer))
      refuse(Refused, setOf(Buffer), NeedsDeviceMemory, *Why);
  for (Twins &Pair : Paired.Candidates) {
    if (!Pair.Failure)
      Pair.Failure = Legal.whyNotMerged(Pair);
    if (!Pair.Failure)
      Pair.Failure = whyHidden(setOf(Pair.Host) | setOf(Pair.Device));
  }
}

bool Converter::write(EditSet &Edits) {
  if (!plan())
    return false;
  RewriteContext Try{Facts, Proven, Planned, Edits, {Facts, Edits}};
  writeAllocations(Try);
  for (const Borrow *B : make_second_range(Planned.Borrows))
    writeBorrow(Try, *B);
  writeCopiesAndWaits(Try);
  writeUntracking(Try);
  writeNames(Try);
  guardFloatAtomics(Try);
  for (const auto &[For, Why] : Try.Failed)
    demoteBuffers(For, Why, /*MayKeepAlias=*/false);
  if (Try.Failed.empty())
    dropRuntimeHeader(Prog, Converted, Edits);
  return Try.Failed.empty();
}

std::vector<BufferReport> Converter::hostTwins() const {
  std::vector<BufferReport> Reports;
  auto Add = [&](const BufferSet &Hosts, BufferId Device) {
    forEachReport(Facts, Hosts, Reports, [&](BufferId, BufferReport &Entry) {
      Entry.Result = Verdict::Converted;
      Entry.Style = "merged";
      Entry.Reason = "it is the twin of '" + nameOf(Facts, Device) + "'";
    });
  };
  for (const Merge &M : Planned.Merges)
    Add(setOf(M.Pair->Host), M.Pair->Device);
  for (const auto &[Device, B] : Planned.Borrows)
    Add(B->Hosts, Device);
  return Reports;
}

Expected<Rewrite> toManaged(const Program &Prog,
                            const ToManagedOptions &Options, ProgramLoader Load,
                            std::vector<BufferReport> *HostTwins) {
  Converter Job(Prog, Options);
  Expected<Rewrite> Result = Job.run(Load);
  if (HostTwins)
    *HostTwins = Job.hostTwins();
  return Result;
}

} // namespace memshift
