//===- Selection.cpp - Buffers as the user names them ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/Selection.h"
#include "Edit/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

/// The variable or the field that takes what malloc or its like returns.
static std::string receiverOf(const Program &Prog, const Site &At) {
  const Expr *Result = At.Operation->as<Allocate>()->Target;
  for (const Op &O : At.Statement->Ops)
    if (const auto *Stored = O.as<Assign>();
        Stored && Stored->Value && Result->K == Expr::Address &&
        Stored->Value->withoutCasts()->loadedVariable() == Result->Id) {
      const Expr *Target = Stored->Target;
      while (Target->K == Expr::Index || Target->K == Expr::Load)
        Target = Target->base();
      return Target->K == Expr::Address ? Prog.Variables[Target->Id].Name
                                        : Target->Text;
    }
  return "";
}

std::string targetOf(const Analysis &Facts, BufferId Buffer) {
  const Site *Found = Facts.Index.allocationOf(Buffer);
  if (!Found)
    return Facts.Prog.Variables[Buffer].Name;
  const Allocate &Allocated = *Found->Operation->as<Allocate>();
  if (Allocated.Target->K == Expr::Address &&
      !Facts.Prog.Variables[Allocated.Target->Id].Name.empty())
    return Facts.Prog.Variables[Allocated.Target->Id].Name;
  if (std::string Name = receiverOf(Facts.Prog, *Found); !Name.empty())
    return Name;
  const Spelling &Text =
      Allocated.PointerText ? Allocated.PointerText : Allocated.TargetText;
  return (Text ? Facts.Prog.text(Text.Range)
               : Facts.Prog.nameOf(Facts.Prog.Functions[Found->In]))
      .str();
}

SmallVector<Site, 2> helperCallsOf(const Analysis &Facts, BufferId Buffer) {
  SmallVector<Site, 2> Calls;
  for (const Site *At = Facts.Index.allocationOf(Buffer); At;) {
    const Function &Helper = Facts.Prog.Functions[At->In];
    const ArrayRef<Site> Callers = Facts.Pointers.callers(At->In);
    if (Helper.K != Function::Copy || !Helper.Text || Callers.size() != 1 ||
        Facts.Pointers.components()[Facts.Pointers.componentOf(At->In)]
            .IsRecursive)
      break;
    At = Callers.begin();
    Calls.push_back(*At);
  }
  return Calls;
}

/// Where an allocation or a helper at At leaves Buffer, or null: the place of
/// the pointer, or of an object that leads to it.
static const Expr *keeperOf(const PointsTo &Pointers, const Site &At,
                            BufferId Buffer, ExprPool &Pool) {
  if (const auto *Made = At.Operation->as<Allocate>())
    return Made->Target;
  const Call &Helper = *At.Operation->call();
  SmallVector<const Expr *> Places(ArrayRef(Helper.Arguments));
  if (Helper.Result != NoId)
    Places.push_back(Pool.address(Helper.Result));
  // The result comes last, and before it the object.
  for (const Expr *Place : reverse(Places))
    if (Pointers.heldIn(Pointers.targets(Place)).test(Buffer))
      return Place;
  return nullptr;
}

/// The name of the variable that Place is reached from, and of the fields on
/// the way, as "grid" and ".u.cells". A temporary stands for what S assigns it
/// to.
static std::pair<StringRef, std::string>
pathOf(const Program &Prog, const Expr *Place, const Stmt &S) {
  std::string Fields;
  auto Later = S.Ops.begin();
  for (;; Place = (Later++)->as<Assign>()->Target) {
    for (; Place->isDerived() || Place->K == Expr::Load; Place = Place->base())
      if (Place->K == Expr::Field && !Place->Text.empty())
        Fields.insert(0, '.' + Place->Text);
    if (Place->K != Expr::Address)
      return {"", Fields};
    const StringRef Name = Prog.Variables[Place->Id].Name;
    Later = std::find_if(Later, S.Ops.end(), [&](const Op &O) {
      const auto *Stored = O.as<Assign>();
      return Stored && Stored->Value &&
             Stored->Value->withoutCasts()->loadedVariable() == Place->Id;
    });
    if (!Name.empty() || Later == S.Ops.end())
      return {Name == "this" ? "" : Name, Fields};
  }
}

std::string nameOf(const Analysis &Facts, BufferId Buffer) {
  std::string Name = targetOf(Facts, Buffer);
  SmallVector<Site, 2> Sites = helperCallsOf(Facts, Buffer);
  if (Sites.empty())
    return Name;
  Sites.insert(Sites.begin(), *Facts.Index.allocationOf(Buffer));
  const bool IsAlone = sharingText(Facts, Buffer).count() == 1;
  ExprPool Pool;
  std::string Path;
  for (const Site &At : Sites) {
    const Expr *Place = keeperOf(Facts.Pointers, At, Buffer, Pool);
    // A field is name enough for the only buffer that it ever holds.
    if (!Place || (IsAlone && !Path.empty()))
      break;
    const auto [Object, Fields] = pathOf(Facts.Prog, Place, *At.Statement);
    Path.insert(0, Fields);
    if (&At != Sites.begin() && !(Object.empty() && Path.empty()))
      Name = Object.empty() ? Path.substr(1) : Object.str() + Path;
  }
  return Name;
}

/// Whether Name is `data`, `s.data`, `s->data` or `data[0]` for "data".
static bool isCalled(StringRef Name, StringRef Pattern) {
  const StringRef Array =
      Name.ends_with("]") ? Name.take_front(Name.find('[')) : Name;
  return Name == Pattern || Array == Pattern ||
         Array.substr(Array.find_last_of(".>:") + 1) == Pattern;
}

static bool isFile(StringRef Path, StringRef Pattern) {
  Pattern = sys::path::remove_leading_dotslash(Pattern);
  return Path == Pattern || Path.ends_with("/" + Pattern.str());
}

static Expected<BufferSet> selectBuffers(const Analysis &Facts,
                                         ArrayRef<std::string> Patterns,
                                         std::vector<Diagnostic> &Warnings) {
  const Program &Prog = Facts.Prog;
  BufferSet Selected;
  for (const StringRef Pattern : Patterns) {
    const auto [File, LineText] = Pattern.rsplit(':');
    size_t Line = 0;
    const bool IsPlace = !LineText.getAsInteger(10, Line);
    BufferSet Named;
    BufferSet Held;
    SmallVector<std::string> Names;
    for (const BufferId Buffer : Facts.Pointers.buffers()) {
      const Location Loc = Prog.Variables[Buffer].Loc;
      Names.push_back(nameOf(Facts, Buffer));
      if (IsPlace
              ? Loc && isFile(Prog.Files[Loc.File].Path, File) &&
                    Prog.text({Loc.File, 0, Loc.Offset}).count('\n') + 1 == Line
              : isCalled(Names.back(), Pattern) ||
                    isCalled(targetOf(Facts, Buffer), Pattern))
        Named.set(Buffer);
      // What a helper allocates is known by the variable that takes it.
      if (any_of(Facts.Pointers.holders(Buffer), [&](VariableId Id) {
            return Prog.Variables[Id].Name == Pattern;
          }))
        Held.set(Buffer);
    }
    Selected |= Named.empty() ? Held : Named;
    if (!Named.empty() || !Held.empty())
      continue;

    const std::string Message =
        "'" + Pattern.str() + "' names no " +
        (Prog.Tracks == TrackedMemory::Explicit ? "explicit" : "managed") +
        " buffer";
    const auto Mention = find_if(Prog.Files, [&](const SourceFile &Source) {
      return IsPlace ? isFile(Source.Path, File)
                     : findWord(Source.Text, Pattern) != StringRef::npos;
    });
    if (Mention == Prog.Files.end())
      return createStringError(
          Message + (Names.empty() ? "" : "; there are " + join(Names, ", ")));
    Warnings.push_back(
        {{FileId(Mention - Prog.Files.begin()),
          unsigned(IsPlace ? 0 : findWord(Mention->Text, Pattern))},
         "no-such-buffer",
         Message});
  }
  return Selected;
}

BufferSet sharingText(const Analysis &Facts, BufferId Buffer) {
  BufferSet Found = setOf(Buffer);
  if (const auto Own = Facts.Allocations.find(Buffer);
      Own != Facts.Allocations.end())
    Found |= Facts.Index.allocatedAlike(Own->second);
  // `__managed__ int a, b;`
  for (const ManagedVariable::Declaration &Own :
       Facts.Prog.Variables[Buffer].Managed.Declarations)
    for (const BufferId Other : Facts.Pointers.buffers())
      for (const ManagedVariable::Declaration &One :
           Facts.Prog.Variables[Other].Managed.Declarations)
        if (One.Keyword && One.Keyword.Range == Own.Keyword.Range)
          Found.set(Other);
  return Found;
}

std::string quotedNames(const Analysis &Facts, const BufferSet &Buffers) {
  SmallVector<std::string> Names;
  for (const BufferId Buffer : Buffers)
    if (std::string Name = '\'' + nameOf(Facts, Buffer) + '\'';
        !is_contained(Names, Name))
      Names.push_back(std::move(Name));
  return join(Names, ", ");
}

Expected<BufferSet> chooseBuffers(const Analysis &Facts,
                                  ArrayRef<std::string> Only,
                                  ArrayRef<std::string> Skip,
                                  std::vector<Diagnostic> &Warnings) {
  Expected<BufferSet> Wanted = selectBuffers(Facts, Only, Warnings);
  if (!Wanted)
    return Wanted.takeError();
  Expected<BufferSet> Skipped = selectBuffers(Facts, Skip, Warnings);
  if (!Skipped)
    return Skipped.takeError();
  BufferSet Chosen;
  for (const BufferId Buffer : Facts.Pointers.buffers())
    if ((Only.empty() || Wanted->intersects(sharingText(Facts, Buffer))) &&
        !Skipped->intersects(sharingText(Facts, Buffer)))
      Chosen.set(Buffer);
  return Chosen;
}

Diagnostic noteOn(const BufferReport &Entry, Location Loc, Outcome What,
                  StringRef Reason) {
  return {Loc ? Loc : Entry.Loc,
          What.Rule.str(),
          ("'" + Entry.Name + "' " + What.Text + ": " + Reason).str(),
          {},
          Severity::Note};
}

Diagnostic markRefused(BufferReport &Entry, Outcome What, const Cause &Why) {
  Entry.Result = Verdict::Refused;
  Entry.Reason = "it " + Why.Reason;
  Diagnostic Warning = noteOn(Entry, Why.Loc, What, Entry.Reason);
  Warning.Level = Severity::Warning;
  if (Warning.Loc != Entry.Loc)
    Warning.Notes.push_back({Entry.Loc, "allocated here"});
  if (!Why.SuggestedConfig.empty())
    Warning.Notes.push_back(
        {Warning.Loc,
         "if it keeps no pointer, describe it in .memshift.yaml: functions: {" +
             Why.SuggestedConfig +
             "}; a role is host-read, host-write, device-read, device-write or "
             "none"});
  return Warning;
}

void forEachReport(const Analysis &Facts, const BufferSet &Buffers,
                   std::vector<BufferReport> &Reports,
                   function_ref<void(BufferId, BufferReport &)> Fill) {
  std::set<std::pair<Location, std::string>> Earlier;
  for (const BufferReport &Entry : Reports)
    Earlier.emplace(Entry.Loc, Entry.Name);
  // Each call of a helper may have a verdict of its own.
  std::set<std::tuple<Location, std::string, std::vector<Location>>> Reported;
  for (const BufferId Buffer : Buffers) {
    const BufferReport New{nameOf(Facts, Buffer),
                           Facts.Prog.Variables[Buffer].Loc};
    std::vector<Location> Calls;
    for (const Site &At : helperCallsOf(Facts, Buffer))
      Calls.push_back(At.Operation->Loc);
    if (New.Loc && !Earlier.contains({New.Loc, New.Name}) &&
        Reported.emplace(New.Loc, New.Name, std::move(Calls)).second)
      Fill(Buffer, Reports.emplace_back(New));
  }
}

std::optional<Diagnostic> warnOfUnfollowedCalls(const Analysis &Facts) {
  if (!Facts.Unfollowed)
    return std::nullopt;
  return Diagnostic{
      .Loc = Facts.Pointers.locate(*Facts.Unfollowed),
      .Message = "there are too many chains of calls to follow them all; from "
                 "this call on, each function is analysed for only its first "
                 "few callers"};
}

} // namespace memshift
