//===- DeepCopy.cpp - What device work reaches, and through what ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/DeepCopy.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

/// What one launch or library call does to memory.
struct Work {
  Site At;
  /// The places that it takes pointers from, and puts pointers in.
  CellSet Loaded;
  CellSet Stored;
  /// Those of both that its own code uses, and not only an inactive branch.
  CellSet UsedByThisBuild;
  BufferSet Written;
  /// The __managed__ variables that it names.
  BufferSet Named;
  /// The places that the walks have passed.
  CellSet Covered;
  /// Why a walk stopped, by the object that it stopped in.
  std::map<VariableId, std::string> Stops;
  /// The objects in which one stopped at a class of the program's own.
  IdSet HaveOwnStops;
};

class DeepCopyFinder {
public:
  DeepCopyFinder(Analysis &Facts, bool NoPageableAccess)
      : Facts(Facts), Prog(Facts.Prog), Pointers(Facts.Pointers),
        NoPageableAccess(NoPageableAccess) {
    for (const InactiveBranch &Branch : Prog.InactiveBranches)
      if (!Branch.IsAssertion)
        InactiveBranches.insert(Branch.Loc);
  }

  DeepCopies run();

private:
  /// One walk.
  struct Trail {
    ArgumentClosure &Found;
    Work &By;
    std::set<std::pair<CellId, TypeId>> Seen;
    /// The buffers that it has entered, with the type of their elements.
    std::vector<std::pair<CellId, TypeId>> Holders;
    BufferSet Leaves;
    /// It has left the argument itself.
    bool IsInBuffer = false;
  };

  Work describe(const Site &At);
  void noteAccess(const Op &O, Work &By) const;
  void visit(const Site &At);
  void fill(ArgumentClosure &Found, const CellSet &Cells, TypeId Type,
            Work &By);
  /// These give whether the device uses a pointer to a buffer that is there.
  bool walk(const CellSet &Places, TypeId Type, Trail &Along);
  bool follow(CellId Place, TypeId Type, Trail &Along);
  void enter(const CellSet &Targets, TypeId Type, Trail &Along);
  void borrow(const CellSet &Places, Trail &Along);
  void walkCaptures(const CellSet &Places, TypeId Type, Trail &Along);
  void checkHolders(const Trail &Along);
  void findWrittenFields(ArgumentClosure &Found, const CellSet &Object) const;
  bool isPageable(VariableId Object) const;
  bool isContainersLink(CellId Cell, const Work &By) const;
  void checkCoverage(const Work &By, const CellSet &Roots);
  void findHostFunctions();
  std::string nameOf(TypeId Type) const;
  void obstruct(const BufferSet &Buffers, const Site &At, std::string Reason) {
    if (!Buffers.empty())
      Out.Obstacles.push_back(
          {Buffers, {Pointers.locate(At), std::move(Reason)}});
  }

  Analysis &Facts;
  const Program &Prog;
  const PointsTo &Pointers;
  const bool NoPageableAccess;
  /// An operation at one of these stands for what the branch may do.
  std::set<Location> InactiveBranches;
  FunctionSet RunByDevice;
  DeepCopies Out;
  std::map<VariableId, Site> Captures;
  std::map<VariableId, CapturedPointer> CapturedPointers;
  std::map<BufferId, std::string> ElementTypes;
};

} // namespace

void DeepCopyFinder::noteAccess(const Op &O, Work &By) const {
  for (const Expr *Pointer : O.pointers())
    anyPart(Pointer, [&](const Expr *Part) {
      if (Part->K == Expr::Load && Part->has(Expr::IsPointer))
        By.Loaded |= Pointers.targets(Part->base());
      if (Part->K == Expr::Address && Pointers.buffers().test(Part->Id))
        By.Named.set(Part->Id);
      return false;
    });
  if (const auto *Assigned = O.as<Assign>();
      Assigned && Assigned->Value && !Pointers.targets(Assigned->Value).empty())
    By.Stored |= Pointers.targets(Assigned->Target);
  else if (const auto *Made = O.as<Allocate>())
    By.Stored |= Pointers.targets(Made->Target);
  // memset clears pointers with no assignment.
  else if (const auto *Touched = O.as<Access>();
           Touched && writes(Touched->How) && !Touched->Object &&
           Touched->Holds != Access::Numbers && Touched->How == Mode::Overwrite)
    By.Stored |= Pointers.widen(Pointers.targets(Touched->Pointer));
}

Work DeepCopyFinder::describe(const Site &At) {
  const Op &O = *At.Operation;
  Work By{At};
  for (const BufferUse &U : Facts.Uses.of(O))
    if (writes(U.How))
      By.Written |= U.Buffers;
  Work Assumed;
  for (const FunctionId Id : Pointers.closure(Pointers.callees(O)))
    forEachOp(Prog.Functions[Id].Body, [&](const Op &Inner) {
      noteAccess(Inner, InactiveBranches.contains(Inner.Loc) ? Assumed : By);
    });
  // A library follows every pointer that it can.
  if (O.as<LibraryCall>())
    for (const Operand &Given : O.operands())
      By.Loaded |= Pointers.widen(Pointers.targets(Given.Pointer));
  By.UsedByThisBuild = By.Loaded | By.Stored;
  By.Loaded |= Assumed.Loaded;
  By.Named |= Assumed.Named;
  return By;
}

std::string DeepCopyFinder::nameOf(TypeId Type) const {
  if (Type == NoId)
    return "";
  const DataType &T = Prog.Types[Type];
  return T.K == DataType::Pointer ? nameOf(T.Pointee) + '*' : T.Name;
}

void DeepCopyFinder::enter(const CellSet &Targets, TypeId Type, Trail &Along) {
  const SaveAndRestore Entered(Along.IsInBuffer, true);
  for (const CellId Target : Targets) {
    const BufferId Buffer = Pointers.objectOf(Target);
    if (!Pointers.buffers().test(Buffer))
      continue;
    Along.Found.Buffers.set(Buffer);
    if (Type == NoId) {
      Along.Leaves.set(Buffer);
    } else if (Along.Seen.emplace(Target, Type).second &&
               walk(setOf(Target), Type, Along)) {
      Along.Holders.emplace_back(Target, Type);
    }
  }
}

bool DeepCopyFinder::follow(CellId Place, TypeId Type, Trail &Along) {
  Work &By = Along.By;
  By.Covered.set(Place);
  const CellSet &Targets = Pointers.contents(setOf(Place));
  const BufferSet Beyond = Pointers.buffersIn(Targets);
  const VariableId Holder = Pointers.objectOf(Place);
  const bool IsInBuffer = Pointers.buffers().test(Holder);
  const bool IsStored = IsInBuffer && Pointers.overlaps(By.Stored, Place);
  Along.Found.StoresPointers |= IsStored;
  enter(Targets, Prog.Types[Type].Pointee, Along);
  if (Beyond.empty() || !(IsStored || Pointers.overlaps(By.Loaded, Place)))
    return false;
  if (IsInBuffer)
    Out.Held[Holder] |= Beyond;
  return Along.Found.IsDeep = true;
}

/// The pointers in an OpaqueWrapper are made the device's where they are lent.
void DeepCopyFinder::borrow(const CellSet &Places, Trail &Along) {
  for (const VariableId Token : Pointers.capturesIn(Pointers.widen(Places))) {
    const Site &At = Captures.at(Token);
    const Operand &Value = At.Operation->as<CaptureOp>()->Value;
    CapturedPointer &Lent =
        CapturedPointers.try_emplace(Token, CapturedPointer{{At, &Value}})
            .first->second;
    if (is_contained(Lent.Users, Along.By.At.Operation)) {
      Lent.Value.Written |= Lent.Value.Buffers & Along.By.Written;
      continue;
    }
    Lent.Users.push_back(Along.By.At.Operation);
    fill(Lent.Value, Pointers.targets(Value.Pointer), Value.Type, Along.By);
  }
}

/// The runtime finds a lambda's captures as it copies the argument, so no
/// marker lists the lambda, and it must be part of that argument.
void DeepCopyFinder::walkCaptures(const CellSet &Places, TypeId Type,
                                  Trail &Along) {
  if (Along.IsInBuffer) {
    for (const BufferId Holder : Pointers.buffersIn(Places))
      Along.By.Stops.try_emplace(Holder, "a lambda in managed memory");
    return;
  }
  for (const DataType::Member &Part : Prog.Types[Type].Members) {
    // Two captures may lead to one buffer.
    Along.Seen.clear();
    const BufferSet Earlier = std::exchange(Along.Found.Buffers, {});
    if (walk(Pointers.shift(Places, Part.Offset), Part.Type, Along)) {
      ArgumentClosure &Use = Out.Captures[{Type, Part.Offset}];
      Use.At = Along.By.At;
      Use.Buffers |= Along.Found.Buffers;
      Use.Written |= Along.Found.Buffers & Along.By.Written;
    }
    Along.Found.Buffers |= Earlier;
  }
}

bool DeepCopyFinder::walk(const CellSet &Places, TypeId Type, Trail &Along) {
  const DataType &T = Prog.Types[Type];
  bool IsUsed = false;
  if (T.K == DataType::OpaqueWrapper) {
    borrow(Places, Along);
  } else if (T.K == DataType::Lambda) {
    walkCaptures(Places, Type, Along);
  } else if (T.K == DataType::Pointer) {
    for (const CellId Place : Places)
      IsUsed |= follow(Place, Type, Along);
  } else if (!T.Obstacle.empty()) {
    for (const CellId Place : Places) {
      Along.By.Stops.try_emplace(Pointers.objectOf(Place), T.Obstacle);
      if (T.Body)
        Along.By.HaveOwnStops.set(Pointers.objectOf(Place));
    }
  } else {
    for (const auto [Index, Part] : enumerate(T.Members))
      if (walk(Pointers.shift(Places, Part.Offset), Part.Type, Along)) {
        Along.Found.Members.emplace(Type, Index);
        IsUsed = true;
      }
  }
  return IsUsed;
}

/// The runtime takes a buffer that holds pointers for an array of one type.
void DeepCopyFinder::checkHolders(const Trail &Along) {
  for (const auto &[Cell, Type] : Along.Holders) {
    const BufferId Buffer = Pointers.objectOf(Cell);
    const std::string &Known =
        ElementTypes.try_emplace(Buffer, nameOf(Type)).first->second;
    if (Pointers.offsetOf(Cell) != 0 || Known != nameOf(Type) ||
        Along.Leaves.test(Buffer))
      obstruct(Pointers.heldIn(setOf(Cell)), Along.By.At,
               "is held by memory that the device sees as more than one type");
  }
}

void DeepCopyFinder::findWrittenFields(ArgumentClosure &Found,
                                       const CellSet &Object) const {
  std::vector<std::string> Fields;
  for (const DataType::Member &Part : Prog.Types[Found.Given->Type].Members) {
    const CellSet &Places = Pointers.shift(Object, Part.Offset);
    if (!Part.IsPublicPointer || Prog.Types[Part.Type].Pointee != NoId)
      return;
    if (Pointers.buffersIn(Pointers.contents(Places)).intersects(Found.Written))
      Fields.push_back(Part.Text);
  }
  if (Found.Written != Found.Buffers)
    Found.WrittenFields = std::move(Fields);
}

void DeepCopyFinder::fill(ArgumentClosure &Found, const CellSet &Cells,
                          TypeId Type, Work &By) {
  Trail Along{Found, By};
  const bool IsPointer = Prog.Types[Type].K == DataType::Pointer;
  if (Found.Variable != NoId)
    enter(Cells, Type, Along);
  else if (IsPointer)
    enter(Cells, Prog.Types[Type].Pointee, Along);
  else
    walk(Cells, Type, Along);
  if (Found.IsDeep)
    checkHolders(Along);
  else if (Found.Variable != NoId || IsPointer)
    Found.Buffers = Pointers.buffersIn(Cells);
  Found.Written |= Found.Buffers & By.Written;
  Found.IsOnlyCaptures =
      Found.IsDeep && Found.Members.empty() && Along.Holders.empty();
  if (Found.IsDeep && Found.Variable == NoId && !IsPointer)
    findWrittenFields(Found, Cells);
}

/// Whether Object is from the host's malloc or new, and not from the device's.
bool DeepCopyFinder::isPageable(VariableId Object) const {
  const Variable &V = Prog.Variables[Object];
  return V.Kind == Variable::Allocated && V.Space == Memory::Host &&
         V.Owner != NoId && !RunByDevice.test(V.Owner);
}

/// Whether Cell lies in a library's class and leads to no buffer but its own,
/// as the head of a std::map does. No build follows that on the device.
bool DeepCopyFinder::isContainersLink(CellId Cell, const Work &By) const {
  const VariableId Object = Pointers.objectOf(Cell);
  return By.Stops.contains(Object) && !By.HaveOwnStops.test(Object) &&
         (Pointers.buffersIn(Pointers.contents(setOf(Cell))) - setOf(Object))
             .empty();
}

void DeepCopyFinder::checkCoverage(const Work &By, const CellSet &Roots) {
  const CellSet Used = By.Loaded | By.Stored;
  for (const CellId Cell :
       Pointers.filled(Pointers.reachable(Roots)) - By.Covered) {
    if (!Pointers.overlaps(Used, Cell) ||
        (!Pointers.overlaps(By.UsedByThisBuild, Cell) &&
         isContainersLink(Cell, By)))
      continue;
    const VariableId Object = Pointers.objectOf(Cell);
    const Variable *Holder = Pointers.variableOf(Cell);
    const bool IsPageable = Holder && isPageable(Object);
    if (IsPageable && NoPageableAccess)
      continue;
    BufferSet Lost =
        Pointers.buffersIn(Pointers.reachable(Pointers.contents(setOf(Cell))));
    for (const VariableId Token : Pointers.capturesIn(setOf(Cell)))
      if (const auto Lent = CapturedPointers.find(Token);
          Lent != CapturedPointers.end())
        Lost.intersectWithComplement(Pointers.buffersIn(Pointers.reachable(
            Pointers.targets(Lent->second.Value.Given->Pointer))));
    const auto Stop = By.Stops.find(Object);
    obstruct(Lost, By.At,
             Stop != By.Stops.end()
                 ? "reaches the device inside " + Stop->second
             : IsPageable
                 ? "has its address stored in memory from malloc or new that a "
                   "kernel may use; if none does, pass --no-pageable-access"
             : Holder && !Pointers.buffers().test(Object) &&
                     Holder->Kind == Variable::Allocated
                 ? "has its address stored in memory that the device uses, and "
                   "that is not managed"
                 : "reaches the device inside memory whose type does not show "
                   "the pointer");
  }
}

void DeepCopyFinder::visit(const Site &At) {
  const Op &O = *At.Operation;
  const bool HoldsBuffers = any_of(O.operands(), [&](const Operand &Given) {
    return !Pointers.heldIn(Pointers.targets(Given.Pointer)).empty();
  });
  if (!HoldsBuffers && Facts.Uses.of(O).empty())
    return;
  Work By = describe(At);
  CellSet Roots;
  for (const Operand &Given : O.operands()) {
    const CellSet &Cells = Pointers.targets(Given.Pointer);
    Roots |= Cells;
    ArgumentClosure Found{At, &Given};
    if (Given.Type != NoId)
      fill(Found, Cells, Given.Type, By);
    if (Found.IsDeep)
      Out.Closures.push_back(std::move(Found));
  }
  for (const BufferId Variable : By.Named) {
    const CellSet Cells = setOf(Pointers.cell(Variable));
    Roots |= Cells;
    ArgumentClosure Found{At, nullptr, Variable, setOf(Variable),
                          By.Written & setOf(Variable)};
    if (Prog.Variables[Variable].Managed.Type != NoId)
      fill(Found, Cells, Prog.Variables[Variable].Managed.Type, By);
    Out.Closures.push_back(std::move(Found));
  }
  checkCoverage(By, Roots);
}

void DeepCopyFinder::findHostFunctions() {
  SmallVector<FunctionId> Pending;
  for (const Root &R : Pointers.roots())
    Pending.push_back(R.F);
  while (!Pending.empty())
    if (const FunctionId Id = Pending.pop_back_val();
        Out.RunByHost.test_and_set(Id))
      forEachOp(Prog.Functions[Id].Body, [&](const Op &O) {
        if (O.as<Call>())
          append_range(Pending, Pointers.callees(O));
      });
}

DeepCopies DeepCopyFinder::run() {
  Facts.forEach<CaptureOp>(
      [&](const Site &At, const CaptureOp &L) { Captures[L.Token] = At; });
  SmallVector<FunctionId> OnDevice;
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.Runs == Function::Kernel || F.Runs == Function::Device)
      OnDevice.push_back(Id);
  Facts.forEach<Launch>([&](const Site &At, const Launch &) {
    append_range(OnDevice, Pointers.callees(*At.Operation));
  });
  RunByDevice = Pointers.closure(OnDevice);
  for (const Site &At : Facts.Sites)
    if (At.Operation->as<Launch>() || At.Operation->as<LibraryCall>())
      visit(At);
  for (CapturedPointer &Lent : make_second_range(CapturedPointers))
    if (!Lent.Value.Buffers.empty())
      Out.CapturedPointers.push_back(std::move(Lent));
  findHostFunctions();
  return std::move(Out);
}

DeepCopies findDeepCopies(Analysis &Facts, bool NoPageableAccess) {
  const TimeTraceScope Timed("DeepCopy");
  return DeepCopyFinder(Facts, NoPageableAccess).run();
}

} // namespace memshift
