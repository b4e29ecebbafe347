//===- PlanComparison.cpp - Whether edits suit another build --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/PlanComparison.h"
#include "Transform/Configurations/NameIndex.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <algorithm>

using namespace llvm;

namespace memshift {
namespace {

/// A line of an edit, or with no Text the removal of old text. Files go by
/// their paths, because each build numbers them in its own way.
struct Piece {
  std::string_view Path;
  unsigned Begin = 0;
  unsigned End = 0;
  std::string Text;

  auto operator<=>(const Piece &) const = default;
};

using Pieces = std::map<Piece, BufferSet>;

} // namespace

static Piece pieceAt(const Program &Prog, Location Loc) {
  return {Loc ? Prog.Files[Loc.File].Path : std::string_view(), Loc.Offset};
}

BufferSet counterparts(const BufferSet &Buffers, const Analysis &From,
                       const Analysis &To) {
  std::set<Piece> Places;
  for (const BufferId Buffer : Buffers)
    Places.insert(pieceAt(From.Prog, From.Prog.Variables[Buffer].Loc));
  BufferSet Found;
  for (const BufferId Buffer : To.Pointers.buffers())
    if (Places.contains(pieceAt(To.Prog, To.Prog.Variables[Buffer].Loc)))
      Found.set(Buffer);
  return Found;
}

static FileId fileAt(const Program &Prog, std::string_view Path) {
  const auto Found = std::ranges::find(Prog.Files, Path, &SourceFile::Path);
  return Found == Prog.Files.end() ? FileId(NoId)
                                   : FileId(Found - Prog.Files.begin());
}

FileId counterpart(FileId File, const Program &From, const Program &To) {
  return fileAt(To, From.Files[File].Path);
}

/// An #include only serves the other pieces, and may go in several places.
static Pieces piecesOf(const PlannedBuild &Build) {
  Pieces Found;
  for (const EditSet::Placed &Edit : Build.Edits.Edits) {
    const StringRef Text = std::ranges::find(Build.Edits.Files, Edit.Old.File,
                                             &RewrittenFile::File)
                               ->Text;
    // A cudaMalloc that evicts nothing still works, or says that it failed.
    if (Text.slice(Edit.Begin, Edit.End).ends_with_insensitive("mallocDevice"))
      continue;
    Piece Part = pieceAt(Build.Facts.Prog, Edit.Old);
    Part.End = Edit.OldEnd;
    if (Part.Begin != Part.End)
      Found[Part] |= Edit.For;
    for (const StringRef Line : split(Text.slice(Edit.Begin, Edit.End), '\n'))
      if (Part.Text = Line.trim();
          !Part.Text.empty() && !Part.Text.starts_with("#include"))
        Found[Part] |= Edit.For;
  }
  return Found;
}

/// Whether Made has Part, or a need in its place that asks for more.
static bool covers(const Pieces &Made, Piece Part) {
  static constexpr std::pair<StringLiteral, StringLiteral> Stronger[] = {
      {"::address(", "::in("},
      {"::in(", "::inout("},
      {"::hostRead(", "::hostWrite("}};
  for (const auto &[Weak, Strong] : Stronger)
    if (const size_t At = Part.Text.find(Weak);
        At != std::string::npos && !Made.contains(Part))
      Part.Text.replace(At, Weak.size(), Strong);
  return Made.contains(Part);
}

/// The buffers of Theirs that need an edit which is not Made.
static BufferSet unserved(const Pieces &Needed, const Pieces &Made) {
  BufferSet Found;
  for (const auto &[Part, For] : Needed)
    if (!covers(Made, Part))
      Found |= For;
  return Found;
}

static std::set<Piece> usesOf(Analysis &Facts) {
  std::set<Piece> Places;
  for (const Location Loc : usesOfBuffers(Facts))
    Places.insert(pieceAt(Facts.Prog, Loc));
  return Places;
}

static bool isInactive(const Program &Prog, const Piece &Part) {
  const FileId File = fileAt(Prog, Part.Path);
  return File == NoId ||
         any_of(Prog.InactiveBranches, [&](const InactiveBranch &Gone) {
           return Gone.Text.contains({File, Part.Begin});
         });
}

/// Where Facts stores to buffers, in text that Other compiles too.
static std::set<Piece> sharedStoresOf(Analysis &Facts, const Program &Other) {
  std::set<Piece> Places;
  Facts.forEach<Access>([&](const Site &At, const Access &A) {
    if (const Piece Place = pieceAt(Facts.Prog, At.Operation->Loc);
        writes(A.How) && !Facts.Uses.of(*At.Operation).empty() &&
        !isInactive(Other, Place))
      Places.insert(Place);
  });
  return Places;
}

/// Whether Theirs merely lacks uses. It does more if the same text has other
/// uses and other stores, as when a parameter becomes a reference.
static bool isLeaner(Analysis &Theirs, Analysis &Ours) {
  const std::set<Piece> Before = usesOf(Ours);
  const std::set<Piece> After = usesOf(Theirs);
  auto IsNew = [&](const Piece &Use) {
    return !Before.contains(Use) && !isInactive(Ours.Prog, Use);
  };
  return !std::ranges::includes(After, Before) &&
         (none_of(After, IsNew) || sharedStoresOf(Theirs, Ours.Prog) ==
                                       sharedStoresOf(Ours, Theirs.Prog));
}

/// The buffers that Ours converts, and that Theirs would leave alone.
static BufferSet refusedBy(const PlannedBuild &Theirs,
                           const PlannedBuild &Ours) {
  return Ours.Converted &
         counterparts(Theirs.Facts.Pointers.buffers() - Theirs.Converted,
                      Theirs.Facts, Ours.Facts);
}

BufferSet plannedOtherwise(const PlannedBuild &Ours,
                           const PlannedBuild &Theirs) {
  BufferSet Found = refusedBy(Theirs, Ours);
  if (isLeaner(Theirs.Facts, Ours.Facts))
    return Found;
  const Pieces Made = piecesOf(Ours);
  const Pieces Needed = piecesOf(Theirs);
  const BufferSet Unserved = unserved(Needed, Made);
  Found |= counterparts(Unserved, Theirs.Facts, Ours.Facts);
  // A buffer that only Theirs has may come from a helper that Ours converts.
  for (const auto &[Part, For] : Needed)
    if (const auto Same = Made.find(Part);
        Same != Made.end() && Part.Text.empty() &&
        For.intersects(Unserved -
                       counterparts(Ours.Converted, Ours.Facts, Theirs.Facts)))
      Found |= Same->second;
  // A statement more, such as a wait, does no harm. A removal may.
  for (const auto &[Part, For] : Made)
    if (Part.Text.empty() && !Needed.contains(Part) &&
        !isInactive(Theirs.Facts.Prog, Part))
      Found |= For;
  return Found;
}

BufferSet withSpareEdits(const PlannedBuild &Ours, const PlannedBuild &Theirs) {
  const Pieces Needed = piecesOf(Theirs);
  BufferSet Found;
  for (const auto &[Part, For] : piecesOf(Ours))
    if (!Needed.contains(Part) && !isInactive(Theirs.Facts.Prog, Part))
      Found |= For;
  return Found;
}

/// What the host touches in text that Other lacks.
static BufferSet touchedOnlyBy(Analysis &Facts, const Program &Other) {
  BufferSet Found;
  for (const Site &At : Facts.Sites)
    if (At.Operation->Loc && Facts.Prog.Functions[At.In].Runs == Function::Host)
      if (const BufferSet Touched =
              buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Touch);
          !Touched.empty() &&
          isInactive(Other, pieceAt(Facts.Prog, At.Operation->Loc)))
        Found |= Touched;
  return Found;
}

/// Whether Text, which the other build has no need of, leaves it as it was. The
/// runtime's calls ignore other memory, but for those that make a buffer.
static bool isIdle(StringRef Text, bool IsGone, bool MayBeHoisted) {
  // An overwrite drops a buffer's contents. A need that has left an #if may
  // load through what is a device pointer in that build.
  return !Text.contains_insensitive("allocate") && !Text.contains("mirror") &&
         (IsGone || !Text.contains("Overwrite")) &&
         !(MayBeHoisted && Text.ends_with(";"));
}

std::optional<BufferSet> proveSuitable(const PlannedBuild &Ours,
                                       const PlannedBuild &Theirs) {
  if (!Theirs.Edits.Conflicts.empty() || !refusedBy(Theirs, Ours).empty())
    return std::nullopt;
  Pieces Made = piecesOf(Ours);
  Pieces Needed = piecesOf(Theirs);
  // The other build gets these from another allocator, or not at all.
  const BufferSet Gone =
      Ours.Converted - counterparts(Theirs.Converted, Theirs.Facts, Ours.Facts);
  // Their plain edits are yet to change, and with them what shares a line.
  BufferSet ToTrack;
  std::set<Piece> Open;
  for (const auto &[Part, For] : Made)
    if (const BufferSet Plain = For & Gone & Ours.Trackable;
        !Plain.empty() && !Needed.contains(Part) &&
        !isInactive(Theirs.Facts.Prog, Part)) {
      ToTrack |= Plain;
      Open.insert({Part.Path, Part.Begin});
    }
  for (Pieces *List : {&Made, &Needed})
    std::erase_if(*List, [&](const auto &Entry) {
      return Open.contains({Entry.first.Path, Entry.first.Begin});
    });

  if (!unserved(Needed, Made).empty())
    return std::nullopt;
  const BufferSet Private = touchedOnlyBy(Ours.Facts, Theirs.Facts.Prog);
  for (const auto &[Part, For] : Made)
    if (!Needed.contains(Part) && !isInactive(Theirs.Facts.Prog, Part) &&
        !(Ours.Tracked.contains(For) &&
          isIdle(Part.Text, Gone.contains(For), For.intersects(Private))))
      return std::nullopt;
  return ToTrack;
}

} // namespace memshift
