//===- UnseenCallers.cpp - What callers outside the files may pass --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The part of PointsTo that stands in for two kinds of caller: files that were
// not given, which may do anything, and the future callers of a function that
// nothing calls yet, which may pass any object of the parameter's type.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/CellStore.h"
#include "Analysis/Core/MayExecute.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

/// The calls of the user's functions that have no body, one for each file.
static std::vector<Cause> findMissingBodies(const CallGraph &Calls) {
  std::vector<Cause> Found;
  std::set<FileId> Files;
  for (const Site &At : Calls.sites()) {
    const Op &O = *At.Operation;
    if (!O.call() || !O.Loc || !Calls.isReached(At.In) ||
        O.call()->Callee->K != Expr::Function)
      continue;
    const Symbol &Callee = Calls.program().Symbols[O.call()->Callee->Id];
    if ((Callee.Bodies.empty() || Callee.MayBeUnseen) && !Callee.IsLibrary &&
        !Callee.IsUnread && Files.insert(O.Loc.File).second)
      Found.push_back(
          {O.Loc, "'" + Callee.Name + "' is defined in none of " +
                      (Callee.Bodies.empty() ? "these files"
                                             : "one program's files")});
  }
  return Found;
}

/// A cause with no place holds for all targets.
static std::vector<Cause> findMissingCode(const CallGraph &Calls) {
  if (none_of(Calls.roots(), [](const Root &R) { return R.K == Root::Main; }))
    return {{{}, "these files have no 'main'"}};
  // Its initialisers run, and the linker may give it our inline functions.
  if (const std::string &Other = Calls.program().LinkedWith; !Other.empty())
    return {{{}, "the program links '" + Other + "'"}};
  return findMissingBodies(Calls);
}

static const Cause *firstIn(const LinkTarget &Linked, ArrayRef<Cause> Causes) {
  const auto *Found = find_if(Causes, [&](const Cause &Why) {
    return !Why.Loc || Linked.Files.contains(Why.Loc.File);
  });
  return Found == Causes.end() ? nullptr : Found;
}

/// What one program lacks cannot reach into the files of another.
void PointsTo::exposeToOtherFiles(bool IsWhole) {
  std::vector<Cause> Lookups;
  for (const UnreadFunction &Unread : Prog.UnreadFunctions) {
    HasOtherFiles = true;
    exposeTo(Unread);
    if (Unread.Names.contains("dlsym"))
      Lookups.push_back({Unread.Loc, "the program looks up symbols by name"});
  }
  // No promise of a whole program covers a file that is part of it.
  if (!Prog.UnreadFiles.empty()) {
    HasOtherFiles = true;
    const StringRef Name = sys::path::filename(Prog.UnreadFiles.front().Path);
    std::map<FileId, Cause> Everywhere;
    for (FileId File = 0; File < Prog.Files.size(); ++File)
      Everywhere[File] = {{}, ", as '" + Name.str() + "' cannot be read"};
    return exposeExternals(Everywhere);
  }
  const std::vector<Cause> Missing = findMissingCode(*this);
  for (const Site &At : sites())
    if (At.Operation->is(Event::LoadSymbols))
      Lookups.push_back({locate(At), "the program looks up symbols by name"});

  std::map<FileId, Cause> ByFile;
  for (const LinkTarget &Linked : Prog.Targets) {
    const Cause Stated{{}, Linked.UnseenCallers};
    const Cause *Why = firstIn(Linked, Missing);
    if (!Why && !Stated.Reason.empty())
      Why = &Stated;
    const bool LacksFiles = Why && !IsWhole;
    HasOtherFiles |= LacksFiles;
    if (!LacksFiles)
      Why = firstIn(Linked, Lookups);
    if (!Why)
      continue;
    const std::string Because =
        ", as " + Why->Reason +
        (LacksFiles ? "; name all the files, or pass --whole-program" : "");
    for (const FileId File : Linked.Files)
      ByFile.try_emplace(File, Why->Loc, Because);
  }
  if (!ByFile.empty())
    exposeExternals(ByFile);
}

void PointsTo::exposeExternals(const std::map<FileId, Cause> &ByFile) {
  const auto Earlier = Escaped;
  auto Expose = [&](VariableId Object, StringRef Name, Location Declared) {
    if (const auto Found = ByFile.find(Declared.File); Found != ByFile.end())
      escape(only(Object), {{},
                            {Found->second.Loc ? Found->second.Loc : Declared,
                             "is within reach of other files through '" +
                                 Name.str() + "'" + Found->second.Reason}});
  };
  // Each file that includes a header has its static variables, with the edits.
  // It may also instantiate a template, whose calls then go to its own code.
  auto IsInHeader = [&](VariableId Id) {
    const Variable &V = Prog.Variables[Id];
    if (!V.Loc || Prog.Configurations.contains(Prog.Files[V.Loc.File].Path))
      return false;
    if (V.Owner != NoId)
      return V.Kind == Variable::Allocated &&
             Prog.Functions[V.Owner].IsTemplate;
    return V.Scope && !V.Key.empty() && V.Kind != Variable::Member &&
           (Buffers.test(Id) || !contents(widen(only(Id))).empty());
  };
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.IsExternal || IsInHeader(Id))
      Expose(Id,
             V.Owner == NoId ? StringRef(V.Name)
                             : Prog.nameOf(Prog.Functions[V.Owner]),
             V.Loc ? V.Loc : V.Declaration.begin());
  for (const Function &F : Prog.Functions)
    if (F.IsExternal)
      Expose(objectOfSymbol(F.Symbol), Prog.nameOf(F), F.Text.begin());
  solve();
  for (auto &[Object, How] : Escaped)
    if (How.At.Operation && !Earlier.contains(Object))
      if (const auto Found = ByFile.find(locate(How.At).File);
          Found != ByFile.end())
        How.Why.Reason += Found->second.Reason;
}

/// The locals of a template escape too: an edit of its text would have to suit
/// instantiations that nobody has seen. So do the objects of each class that it
/// can use, whose fields must stay as they are. And if only the device's pass
/// rejects the body, then the model has the host's, whose locals are no safer.
void PointsTo::exposeTo(const UnreadFunction &Unread) {
  const Exposure How{{},
                     {Unread.Loc, "is within reach of '" + Unread.Name +
                                      "', whose body cannot be read"}};
  FunctionSet Unsafe;
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    if (!F.Text || !Unread.reaches(F, Prog.nameOf(F)))
      continue;
    escape(only(objectOfSymbol(F.Symbol)), How);
    if (F.IsTemplate || Unread.Text.contains(F.Text.begin()))
      Unsafe.set(Id);
  }
  const DenseMap<uint64_t, CellSet> Objects = objectsByType();
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::Member) {
      if (Unread.reaches(V))
        escape(Cells->intern(Objects.lookup(V.Field.RecordHash)), How);
    } else if (V.Kind == Variable::Global || V.Kind == Variable::DeviceGlobal
                   ? Unread.reaches(V)
                   : V.Owner != NoId && Unsafe.test(V.Owner)) {
      escape(only(Id), How);
    }
  solve();
}

/// The objects that the program uses as each type, by Variable::PointeeType.
DenseMap<uint64_t, CellSet> PointsTo::objectsByType() const {
  DenseMap<uint64_t, CellSet> Objects;
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.PointeeType)
      Objects[V.PointeeType] |= contents(only(Id));
  for (const Site &At : sites())
    for (const Expr *Pointer : At.Operation->pointers())
      anyPart(Pointer, [&](const Expr *Part) {
        if (Part->K == Expr::Field && Part->Size)
          Objects[Part->Size] |= targets(Part->base());
        return false;
      });
  return Objects;
}

namespace {

/// Tells the instances of a class template apart, as objectsByType does not. A
/// method of `Array<int>` must not be given an `Array<Cell>`.
class Instances {
public:
  Instances(const Program &Prog, const PointsTo &Pointers) {
    for (const auto [Id, V] : enumerate(Prog.Variables))
      if (V.PointeeArguments) {
        const CellSet &Known = Pointers.contents(setOf(Pointers.cell(Id)));
        OfTemplate[V.PointeeType] |= Known;
        OfInstance[V.PointeeArguments] |= Known;
      }
  }

  /// The objects that are known only as other instances than Parameter's.
  CellSet otherThan(const Variable &Parameter) const {
    return OfTemplate.lookup(Parameter.PointeeType) -
           OfInstance.lookup(Parameter.PointeeArguments);
  }

private:
  DenseMap<uint64_t, CellSet> OfTemplate;
  DenseMap<uint64_t, CellSet> OfInstance;
};

} // namespace

/// Whether a future caller of F may give it Object for a parameter such as
/// `float *`. Nearly every buffer has such a type, and a buffer that one
/// variable owns is its owner's to copy. So that kind counts only if F uses the
/// device.
bool PointsTo::mayBePassed(VariableId Object, const Function &F,
                           bool UsesDevice) const {
  if (!Buffers.test(Object))
    return false;
  const Variable &V = Prog.Variables[Object];
  return UsesDevice || (V.Loc.File == F.Text.File &&
                        any_of(holders(Object), [&](VariableId Id) {
                          const Variable &Holder = Prog.Variables[Id];
                          return Holder.Kind == Variable::Allocated ||
                                 (!Holder.Name.empty() && !Holder.PointeeType);
                        }));
}

static bool involvesDevice(const Op &O) {
  return O.as<Launch>() || O.as<LibraryCall>() || O.as<Transfer>();
}

/// The objects that a rewrite may change, and all that lead to one. Pageable
/// memory is changed only if it is the runtime's, or if the device is given
/// some from the same call.
static IdSet objectsAtStake(const Program &Prog, const PointsTo &Pointers) {
  std::set<Location> Calls;
  for (const Site &At : Pointers.sites()) {
    if (const auto *Made = At.Operation->as<Allocate>();
        Made && StringRef(Made->Name).starts_with("memshift::"))
      Calls.insert(Prog.Variables[Made->Object].Loc);
    if (involvesDevice(*At.Operation))
      for (const Expr *Pointer : At.Operation->pointers())
        for (const BufferId Buffer : Pointers.buffers(Pointer))
          Calls.insert(Prog.Variables[Buffer].Loc);
  }
  std::vector<VariableId> Pending;
  for (const BufferId Buffer : Pointers.buffers())
    if (const Variable &V = Prog.Variables[Buffer];
        V.Space != Memory::Host || Calls.contains(V.Loc))
      Pending.push_back(Buffer);
  IdSet Found;
  while (!Pending.empty()) {
    const VariableId Object = Pending.back();
    Pending.pop_back();
    if (Found.test_and_set(Object))
      append_range(Pending, Pointers.holders(Object));
  }
  return Found;
}

/// The functions that the user declares, that no file defines, and that nothing
/// which runs calls. A program that called one would not link.
static IdSet findUndefined(const Program &Prog, const PointsTo &Pointers) {
  IdSet Undefined;
  for (const auto [Id, Named] : enumerate(Prog.Symbols))
    if (Named.Bodies.empty() && !Named.IsLibrary && !Named.IsUnread &&
        !Pointers.hasOtherFiles())
      Undefined.set(Id);
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (Pointers.isReached(Id))
      forEachSymbolIn(F.Body, [&](SymbolId Named) { Undefined.reset(Named); });
  return Undefined;
}

/// A root that can reach no buffer is given none of the program's objects. To
/// mix up those of a parser of options, say, would cost minutes for nothing.
void PointsTo::bindUnreached() {
  if (roots().empty() || roots().back().K != Root::Unreached)
    return;
  findHolders();
  findComponents();
  const MayExecute UsesDevice(
      *this, [](const Op &O) { return O.as<Launch>() || O.as<LibraryCall>(); });
  const MayExecute Frees(*this, [](const Op &O) {
    return O.as<Free>() && O.as<Free>()->Takes != Memory::Device;
  });
  const DenseMap<uint64_t, CellSet> Objects = objectsByType();
  const Instances Templates(Prog, *this);
  const IdSet Undefined = findUndefined(Prog, *this);
  const MayExecute CannotLink(*this, [&](const Op &O) {
    return O.call() && O.call()->Callee->K == Expr::Function &&
           Undefined.test(O.call()->Callee->Id);
  });
  std::map<FunctionId, std::map<VariableId, CellSet>> Unbound;
  for (const Root &R : roots()) {
    if (R.K != Root::Unreached || CannotLink.in(R.F))
      continue;
    const Function &F = Prog.Functions[R.F];
    for (const VariableId Id : F.Parameters) {
      const Variable &Parameter = Prog.Variables[Id];
      CellSet &Given = Unbound[R.F][Id];
      for (const CellId Cell : Objects.lookup(Parameter.PointeeType) -
                                   Templates.otherThan(Parameter))
        if (Parameter.PointsToRecord
                ? variableOf(Cell) != nullptr
                : Prog.Tracks == TrackedMemory::Managed && !Frees.in(R.F) &&
                      Parameter.Name != "this" &&
                      mayBePassed(objectOf(Cell), F, UsesDevice.in(R.F)))
          Given.set(Cell);
    }
  }

  const Site Nowhere;
  for (size_t Before = 0; Before != Unbound.size();) {
    Before = Unbound.size();
    const IdSet AtStake = objectsAtStake(Prog, *this);
    auto Matters = [&](const CellSet &Given) {
      return Cells->objectsOf(Cells->intern(Given)).intersects(AtStake);
    };
    const MayExecute MeetsStake(*this, [&](const Op &O) {
      return involvesDevice(O) ||
             (O.as<Allocate>() && AtStake.test(O.as<Allocate>()->Object)) ||
             any_of(O.pointers(), [&](const Expr *Pointer) {
               return objects(Pointer).intersects(AtStake);
             });
    });
    std::erase_if(Unbound, [&](const auto &Entry) {
      const auto &[F, Parameters] = Entry;
      if (none_of(make_second_range(Parameters), Matters) && !MeetsStake.in(F))
        return false;
      for (const auto &[Id, Given] : Parameters)
        store(Nowhere, only(Id),
              Given.empty() ? only(FutureCaller) : Cells->intern(Given));
      return true;
    });
    if (Before != Unbound.size()) {
      solve();
      findHolders();
      findComponents();
    }
  }
  exposeToFutureCallers();
}

/// Nothing shows how a future caller will use a buffer that it is handed.
void PointsTo::exposeToFutureCallers() {
  CellSet Handed = StoredForCallers;
  for (const Root &R : roots())
    if (const VariableId Result = Prog.Functions[R.F].Result;
        R.K == Root::Unreached && Result != NoId)
      Handed |= contents(only(Result));
  // The text of an allocation that is reached too suits the callers it has.
  std::set<Location> InUse;
  auto IsReached = [&](const Variable &V) {
    return V.Owner == NoId || isReached(V.Owner);
  };
  for (const BufferId Buffer : Buffers)
    if (IsReached(Prog.Variables[Buffer]))
      InUse.insert(Prog.Variables[Buffer].Loc);
  for (const BufferId Buffer : buffersIn(reachable(Handed)))
    if (const Variable &V = Prog.Variables[Buffer]; !InUse.contains(V.Loc))
      escape(only(Buffer),
             {{},
              {V.Loc, "is allocated for the callers of '" +
                          Prog.nameOf(Prog.Functions[V.Owner]).str() +
                          "', and no code in these files reaches that"},
              /*IsDeep=*/false});
}

} // namespace memshift
