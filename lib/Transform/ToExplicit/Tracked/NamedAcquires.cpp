//===- NamedAcquires.cpp - Host needs that go by a buffer's name ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A library may reach a buffer through pointers that no text can name, as an
// iterator or the links of a std::map do. `memshift::hostWriteAll("grid")` then
// serves every allocation that was made under the buffer's name. It needs no
// pointer, so it may stand in a caller. It may move more than is used, so it is
// the last resort.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/StreamActivity.h"
#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/AcquirePlacement.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift::to_explicit {
namespace {

/// Finds the statements before which a need serves the uses of some buffers.
class PlaceFinder {
public:
  PlaceFinder(Analysis &Facts, const BufferSet &Buffers)
      : Facts(Facts), Buffers(Buffers) {}

  /// Adds to Places until each path to At has one. False if some path has none.
  bool cover(const Site &At);
  /// Whether a need before O, or before S, may no longer hold in it.
  bool undoes(const Op &O);
  bool undoes(const Stmt &S) {
    return anyStmt(S, [&](const Stmt &Part) { return anyUndoes(Part.Ops); });
  }
  /// The same for all that may run from the start of Parent to that of Child.
  bool undoesBefore(const Stmt &Child, const Stmt &Parent);
  /// The same for the rest of the statement of At.
  bool undoesBeside(const Site &At);

  /// These have no Operation.
  SmallVector<Site, 1> Places;

private:
  bool anyUndoes(ArrayRef<Op> Ops) {
    return any_of(Ops, [&](const Op &O) { return undoes(O); });
  }
  bool mayAllocateUnclaimed(const Op &O);

  Analysis &Facts;
  const BufferSet &Buffers;
  DenseSet<const Op *> Covered;
  MayExecute EndsCapture{Facts.Pointers,
                         [](const Op &O) { return O.is(Event::EndCapture); }};
};

class NamedAcquireWriter {
public:
  explicit NamedAcquireWriter(RewriteContext &Out);

  /// False if the need has no place.
  bool add(const UnplacedAcquire &Need);
  /// Whether those that were added serve U too. Without an Operation, At is the
  /// start of its statement.
  bool serves(const Site &At, const BufferUse &U);
  /// Has each supplier that keeps a new block claim all blocks of that name.
  void claimKeptBlocks();
  /// Comes last, as it may change the names.
  void write();

private:
  struct Acquire {
    FunctionId In = NoId;
    Mode How = Mode::Read;
    BufferSet For;
  };

  void noteConcurrent(ArrayRef<FunctionId> Entries);
  BufferSet namesakesOf(const BufferSet &Buffers) const;
  void makeNamesUnique();
  bool isServedAt(const Stmt &S, const BufferSet &Buffers, Mode How) const;
  /// Whether a need before another statement still holds at the start of At's.
  bool isServedEarlier(const Site &At, const BufferSet &Buffers, Mode How);

  RewriteContext &Out;
  Analysis &Facts;
  /// The buffers that another thread may be giving to the device. A need that
  /// only shares their name would take them back.
  BufferSet Concurrent;
  /// The names that an earlier rewrite gave. Their buffers' uses are not known.
  std::set<StringRef> TakenNames;
  /// The statements that may run where the host must not wait or copy.
  std::set<Span> Barred;
  std::map<std::pair<const Stmt *, std::string>, Acquire> Needs;
};

} // namespace

/// A need covers only the allocations that exist when it runs. A later one must
/// come from a function that claims it on return: see UseStorage.cpp.
bool PlaceFinder::mayAllocateUnclaimed(const Op &O) {
  FunctionSet Seen;
  for (SmallVector<const Op *> Work{&O}; !Work.empty();) {
    const Op &Next = *Work.pop_back_val();
    const BufferSet New =
        buffersOf(Facts.Uses.of(Next), BufferUse::Allocate) & Buffers;
    if (New.empty())
      continue;
    if (Next.as<Allocate>())
      return true;
    for (const FunctionId Callee : Facts.Pointers.callees(Next)) {
      const ArrayRef<Site> Body = Facts.Pointers.sitesIn(Callee);
      BufferSet Unclaimed =
          New & buffersOf(Facts.Uses.ofFunction(Callee), BufferUse::Allocate);
      for (const Site &At : Body)
        if (At.Operation->as<Assign>())
          Unclaimed = Unclaimed -
                      buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Touch);
      if (!Unclaimed.empty() && Seen.test_and_set(Callee))
        append_range(Work, map_range(Body, std::mem_fn(&Site::Operation)));
    }
  }
  return false;
}

bool PlaceFinder::undoes(const Op &O) {
  return Barrier(Facts.Uses.of(O))
             .stops({.How = Mode::Write, .Buffers = Buffers}) ||
         EndsCapture.in(O) || mayAllocateUnclaimed(O);
}

bool PlaceFinder::undoesBefore(const Stmt &Child, const Stmt &Parent) {
  if (mayEnter(Parent) ||
      (Parent.isLoop() && &Child != &Parent.Children[Stmt::Init]))
    return undoes(Parent);
  return anyUndoes(Parent.Ops) ||
         std::any_of(Parent.Children.data(), &Child,
                     [&](const Stmt &Earlier) { return undoes(Earlier); });
}

bool PlaceFinder::undoesBeside(const Site &At) {
  // TrackedWriter::checkStatement orders a launch after its arguments' writes.
  return any_of(At.Statement->Ops, [&](const Op &Other) {
    return &Other != At.Operation &&
           !(Other.as<Launch>() && &Other > At.Operation) && undoes(Other);
  });
}

bool PlaceFinder::cover(const Site &At) {
  const Function &F = Facts.Prog.Functions[At.In];
  if (F.Unit.IsDevicePass || F.Runs == Function::Device ||
      F.Runs == Function::Kernel || !Covered.insert(At.Operation).second)
    return true;
  if (runsAtExit(Facts.Prog, *At.Operation) || undoesBeside(At))
    return false;
  const Stmt *Inner = nullptr;
  const auto Path = pathTo(*At.Statement, F.Body);
  for (const Stmt *S : reverse(Path)) {
    if (Inner && undoesBefore(*Inner, *S))
      return false;
    if (S->Text && F.takesHostAcquires() && !F.Unit.IsC && !mayEnter(*S)) {
      Places.push_back({At.In, S});
      return true;
    }
    Inner = S;
  }
  const ArrayRef<Site> Callers = Facts.Pointers.callers(At.In);
  // A constructor's initializers are left to its callers, future ones too.
  if (Callers.empty() && !Facts.Pointers.isReached(At.In) &&
      At.Statement->IsInitializerList)
    return true;
  return !Callers.empty() && !Facts.Pointers.outsideCallOf(At.In) &&
         all_of(Callers, [&](const Site &Caller) {
           return Caller.Operation->as<Launch>() || cover(Caller);
         });
}

void NamedAcquireWriter::noteConcurrent(ArrayRef<FunctionId> Entries) {
  for (const FunctionId Entry : Entries)
    for (const BufferUse &U : Facts.Uses.ofFunction(Entry))
      Concurrent |= U.Buffers;
  for (const FunctionId Id : Facts.Pointers.closure(Entries))
    forEachStmt(Out.Prog.Functions[Id].Body,
                [&](const Stmt &S) { Barred.insert(S.Text.Range); });
}

NamedAcquireWriter::NamedAcquireWriter(RewriteContext &Out)
    : Out(Out), Facts(Out.Facts) {
  for (const Root &Start : Facts.Pointers.roots())
    if (Start.K == Root::External)
      noteConcurrent(Start.F);
  Facts.forEach<Call>([&](const Site &At, const Call &C) {
    if (C.IsSpawned)
      noteConcurrent(Facts.Pointers.callees(*At.Operation));
  });
  Facts.forEach<Allocate>([&](const Site &, const Allocate &Made) {
    if (Made.Name.starts_with("memshift::allocate") &&
        Made.Text.Arguments.back())
      TakenNames.insert(
          Out.Prog.text(Made.Text.Arguments.back().Range).trim('"'));
  });
  for (const Function &F : Out.Prog.Functions)
    if (F.takesHostAcquires())
      forEachStmt(F.Body, [&](const Stmt &S) {
        if (S.IsParallel)
          Concurrent |= buffersOtherThan(Facts.Uses.all(S), BufferUse::Touch);
        if (Out.Activities.before(S).forbidsBlocking())
          Barred.insert(S.Text.Range);
      });
}

/// Empty if one of Buffers has no name that a need can use.
BufferSet NamedAcquireWriter::namesakesOf(const BufferSet &Buffers) const {
  std::set<StringRef> Names;
  for (const BufferId Buffer : Buffers) {
    const auto Named = Out.Names.find(Buffer);
    if (Named == Out.Names.end() || TakenNames.contains(Named->second))
      return {};
    Names.insert(Named->second);
  }
  BufferSet Found;
  for (const auto &[Buffer, Name] : Out.Names)
    if (Names.contains(Name))
      Found.set(Buffer);
  return Found;
}

bool NamedAcquireWriter::add(const UnplacedAcquire &Need) {
  const BufferSet &Buffers = Need.What.Buffers;
  const BufferSet Namesakes = namesakesOf(Buffers);
  PlaceFinder Finder(Facts, Buffers);
  if (Namesakes.empty() || Namesakes.intersects(Concurrent) ||
      Finder.undoes(*Need.At.Operation) || !Finder.cover(Need.At) ||
      any_of(Finder.Places, [&](const Site &Place) {
        return Barred.contains(Place.Statement->Text.Range);
      }))
    return false;
  for (const Site &Place : Finder.Places)
    for (const BufferId Buffer : Buffers) {
      Acquire &Merged = Needs[{Place.Statement, Out.Names.at(Buffer)}];
      Merged.In = Place.In;
      Merged.How = std::max(Merged.How, keepingOldBytes(Need.What.How));
      Merged.For.set(Buffer);
    }
  return true;
}

/// The buffers whose pointers a call of F may store where its caller finds them
/// other than by the result.
static BufferSet keptBy(Analysis &Facts, FunctionId F) {
  const PointsTo &Pointers = Facts.Pointers;
  const FunctionSet Own = Pointers.closure(F);
  auto Outlives = [&](CellId Cell) {
    const Variable *V = Pointers.variableOf(Cell);
    return !V || !V->isAutomatic() || V->Owner == NoId || !Own.test(V->Owner);
  };
  BufferSet Kept;
  for (const FunctionId Id : Own)
    for (const Site &At : Pointers.sitesIn(Id)) {
      const auto *Made = At.Operation->as<Allocate>();
      const auto *Stored = At.Operation->as<Assign>();
      if (Made && any_of(Pointers.targets(Made->Target), Outlives))
        Kept.set(Made->Object);
      if (Stored && Stored->Value &&
          any_of(Pointers.targets(Stored->Target), Outlives))
        Kept |= Pointers.buffers(Stored->Value);
    }
  return Kept;
}

/// A supplier's return claims the one block that it gives. With `old = next;
/// cudaMallocManaged(&next, n); return old;` that is not the new one.
void NamedAcquireWriter::claimKeptBlocks() {
  BufferSet Named;
  for (const Acquire &Need : make_second_range(Needs))
    Named |= Need.For;
  Named = namesakesOf(Named);
  Facts.forEach<Assign>([&](const Site &At, const Assign &) {
    BufferSet New =
        Named & buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Touch) &
        buffersOf(Facts.Uses.ofFunction(At.In), BufferUse::Allocate);
    if (!New.empty())
      New = New & keptBy(Facts, At.In);
    if (!New.empty() && !add({At, {.How = Mode::Write, .Buffers = New}}))
      Out.fail(At, New, "is allocated for later use, where no copy can be put");
  });
}

/// A module that was rewritten apart may have a buffer of the same name, which
/// its own thread is giving to the device.
void NamedAcquireWriter::makeNamesUnique() {
  if (!Facts.Pointers.hasOtherFiles() && !Facts.HasOpaqueCalls &&
      any_of(Facts.Pointers.roots(),
             [](const Root &Start) { return Start.K == Root::Main; }))
    return;
  std::map<std::string, std::string> Suffixes;
  for (const auto &[Before, Name] : make_first_range(Needs))
    Suffixes.try_emplace(Name);
  for (auto &[Buffer, Name] : Out.Names) {
    const auto Found = Suffixes.find(Name);
    if (Found == Suffixes.end())
      continue;
    if (Found->second.empty()) {
      const Location Loc = Out.Prog.Variables[Buffer].Loc;
      const SourceFile &File = Out.Prog.Files[Loc.File];
      Found->second =
          '@' +
          sys::path::filename(File.Path)
              .take_until(
                  [](char Letter) { return Letter == '"' || Letter == '\\'; })
              .str() +
          ':' +
          std::to_string(
              StringRef(File.Text).take_front(Loc.Offset).count('\n') + 1);
    }
    Name += Found->second;
  }
}

bool NamedAcquireWriter::isServedAt(const Stmt &S, const BufferSet &Buffers,
                                    Mode How) const {
  return all_of(membersOf(Buffers), [&](BufferId Buffer) {
    const auto Found = Needs.find({&S, Out.Names.at(Buffer)});
    return Found != Needs.end() && Found->second.How >= keepingOldBytes(How);
  });
}

bool NamedAcquireWriter::isServedEarlier(const Site &At,
                                         const BufferSet &Buffers, Mode How) {
  const BufferSet Namesakes = namesakesOf(Buffers);
  PlaceFinder Finder(Facts, Namesakes);
  const auto Path = pathTo(*At.Statement, Out.Prog.Functions[At.In].Body);
  for (const auto [Outer, Inner] :
       reverse(zip(drop_end(Path), drop_begin(Path)))) {
    if (Outer->K == Stmt::Block)
      for (const Stmt &Earlier :
           reverse(ArrayRef(Outer->Children.data(), Inner))) {
        if (mayEnter(Earlier) || Finder.undoes(Earlier))
          return false;
        if (isServedAt(Earlier, Buffers, How))
          return true;
      }
    if (mayEnter(*Outer) || Finder.undoesBefore(*Inner, *Outer))
      return false;
    if (isServedAt(*Outer, Buffers, How))
      return true;
  }
  return false;
}

bool NamedAcquireWriter::serves(const Site &At, const BufferUse &U) {
  PlaceFinder Finder(Facts, U.Buffers);
  return !namesakesOf(U.Buffers).empty() &&
         (!At.Operation ||
          (!Finder.undoes(*At.Operation) && !Finder.undoesBeside(At))) &&
         (isServedAt(*At.Statement, U.Buffers, U.How) ||
          isServedEarlier(At, U.Buffers, U.How));
}

void NamedAcquireWriter::write() {
  std::vector<std::pair<const Stmt *, Acquire>> Kept;
  for (const auto &[Key, Need] : Needs)
    if (!isServedEarlier({Need.In, Key.first}, Need.For, Need.How))
      Kept.emplace_back(Key.first, Need);
  makeNamesUnique();
  for (const auto &[Before, Need] : Kept) {
    const std::string &Name = Out.Names.at(Need.For.find_first());
    Out.Edits.insertBefore(
        *Before,
        runtimeName(Out.Prog, Out.Prog.Functions[Need.In],
                    writes(Need.How) ? "hostWriteAll" : "hostReadAll") +
            "(\"" + Name + "\");",
        Need.For);
    includeRuntime(Before->Text.Range.File, Need.For, Out.Edits);
  }
}

void writeNamedNeeds(RewriteContext &Out, AcquirePlacement &Placed) {
  if (Placed.Unplaced.empty())
    return;
  NamedAcquireWriter Writer(Out);
  for (const UnplacedAcquire &Need : Placed.Unplaced)
    if (!Writer.add(Need))
      Out.fail(Need.At, Need.What.Buffers,
               "is used on the host at a place where no copy can be put");
  Writer.claimKeptBlocks();
  erase_if(Placed.Needs, [&](const HostAcquire &Need) {
    return Writer.serves({Need.In, Need.Before}, Need.What);
  });
  erase_if(Placed.InlineAcquires, [&](const InlineAcquire &Need) {
    return Writer.serves(Need.At, Need.What);
  });
  Writer.write();
}

} // namespace memshift::to_explicit
