//===- Tracked.cpp - The needs of tracked buffers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Checks.h"
#include "Check/GenKill.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace memshift::check {
namespace {

/// A side may read unless its copy is stale, and write once the runtime has
/// made it the only side with a valid copy.
enum Fact : uint8_t {
  HostIsStale,
  HostIsNotOwner,
  DeviceIsStale,
  DeviceIsNotOwner
};

/// What a call tells the runtime.
struct Need {
  bool IsDevices = false;
  Mode How = Mode::None;
  /// It is also for all that its argument leads to.
  bool IsDeep = false;
};

class TrackedChecker {
public:
  TrackedChecker(Result &Checked, const ObjectSet &Tracked)
      : Checked(Checked), Prog(Checked.Prog), Pointers(Checked.pointers()),
        Tracked(Tracked), Calls(Prog, Pointers, Tracked) {}

  void run();

private:
  /// Whether O is for a plain buffer, whatever else its variable may point to.
  bool isPlainCopy(const Op &O) const {
    return O.as<Transfer>() && Checked.isInserted(O);
  }
  void checkTranslated(const Site &At);
  ObjectSet objectsOf(const Context &In, const Event &Called) const;
  Steps stepsOfNeed(const Context &In, const Event &Called) const;
  Steps stepsOfHost(const Context &In, const Site &At) const;
  Steps stepsOfDevice(Context &In, const Site &At);

  Result &Checked;
  const Program &Prog;
  const PointsTo &Pointers;
  const ObjectSet &Tracked;
  Contexts Calls;
  /// By the last argument of their allocation, which `hostReadAll` repeats.
  StringMap<ObjectSet> ByName;
};

} // namespace

static Need needOf(const Event &Called) {
  StringRef Name = Called.Name;
  Name.consume_front("memshift::");
  return StringSwitch<Need>(Name)
      .StartsWith("hostRead", {false, Mode::Read})
      .StartsWith("hostWrite", {false, Mode::Write})
      .StartsWith("hostOverwrite", {false, Mode::Overwrite})
      .Cases({"address", "kept"}, {true, Mode::None})
      .Case("in", {true, Mode::Read})
      .Cases({"inout", "writing"}, {true, Mode::Write})
      .Cases({"deepIn", "inKept"}, {true, Mode::Read, true})
      .Cases({"deepInout", "deepRelink", "inoutKept"},
             {true, Mode::Write, true})
      .Default({});
}

/// Whether Base is what one of the runtime's calls in S gives for the device.
static bool isTranslated(const Program &Prog, const Expr *Base, const Stmt &S) {
  const VariableId Var = Base->loadedVariable();
  const bool IsTemporary = Var != NoId && Prog.Variables[Var].Name.empty();
  return any_of(S.Ops, [&](const Op &O) {
    if (O.is(Event::RuntimeCall))
      return needOf(*O.as<Event>()).IsDevices &&
             is_contained(basesOf(O.as<Event>()->Value), Base);
    // `arguments(in(a))` binds a reference to a temporary.
    const auto *Assigned = O.as<Assign>();
    return IsTemporary && Assigned && Assigned->Value &&
           Assigned->Target->K == Expr::Address &&
           Assigned->Target->Id == Var &&
           any_of(basesOf(Assigned->Value), [&](const Expr *Source) {
             return Source->loadedVariable() != Var &&
                    isTranslated(Prog, Source, S);
           });
  });
}

/// `memshift::copy` and its like take the host's pointers.
static bool isRuntimesTransfer(const Op &O) {
  return O.as<Transfer>() && O.as<Transfer>()->Name.empty();
}

void TrackedChecker::checkTranslated(const Site &At) {
  if (isPlainCopy(*At.Operation) || !Prog.Functions[At.In].isEditable() ||
      isRuntimesTransfer(*At.Operation))
    return;
  for (const Operand &Given : At.Operation->operands())
    for (const Expr *Base : basesOf(Given.Pointer))
      if (const ObjectSet Objects = Calls.objects(Context(), Base);
          !Objects.empty() && Given.Way != Operand::Described &&
          !isTranslated(Prog, Base, *At.Statement))
        Checked.addFault(Pointers.locate(At), Objects,
                         "would reach the device here by its host address");
}

static StringRef lastArgument(const Program &Prog, const CallText &Text) {
  return Text.Arguments.empty() || !Text.Arguments.back()
             ? ""
             : Prog.text(Text.Arguments.back().Range);
}

ObjectSet TrackedChecker::objectsOf(const Context &In,
                                    const Event &Called) const {
  if (Called.Name.ends_with("All"))
    return ByName.lookup(lastArgument(Prog, Called.Text));
  return needOf(Called).IsDeep ? Calls.reachable(In, Called.Value)
                               : Calls.objects(In, Called.Value);
}

Steps TrackedChecker::stepsOfNeed(const Context &In,
                                  const Event &Called) const {
  const Need Asked = needOf(Called);
  if (Asked.How == Mode::None)
    return {};
  const ObjectSet Objects = objectsOf(In, Called);
  if (Asked.IsDevices)
    return {
        {Step::Kill, writes(Asked.How)
                         ? factsOf(Objects, {DeviceIsStale, DeviceIsNotOwner})
                         : factsOf(Objects, {DeviceIsStale})}};
  // `*hostRead(&a[i], 1)` is wrapped around one access, and serves no other.
  const Span Text = Called.Text.Whole.Range;
  const EditSet::Placed *Opener = Checked.Made.editThatWrote(Text.begin());
  const Step::Kind Ends =
      Opener && Opener->End < Text.End && Called.Text.Arguments.size() > 1
          ? Step::KillForStatement
          : Step::Kill;
  Steps Found{{Step::Gen, factsOf(Objects, {DeviceIsNotOwner})}};
  if (Asked.How != Mode::Overwrite)
    Found.push_back({Ends, factsOf(Objects, {HostIsStale})});
  if (writes(Asked.How)) {
    Found.push_back({Ends, factsOf(Objects, {HostIsNotOwner})});
    Found.push_back({Step::Gen, factsOf(Objects, {DeviceIsStale})});
  }
  return Found;
}

Steps TrackedChecker::stepsOfHost(const Context &In, const Site &At) const {
  // The loader fills a __device__ variable, and not the host's code.
  if (const Expr *Base = basesOf(At.Operation->as<Access>()->Pointer).front();
      Base->K == Expr::Address && Prog.Functions[At.In].isInitializer())
    return {};
  Steps Found;
  for (const auto &[Objects, How] : Calls.ownAccesses(In, *At.Operation)) {
    if (writes(How))
      Found.push_back({Step::Forbid, factsOf(Objects, {HostIsNotOwner}),
                       "would be written by the host here without the "
                       "runtime's knowledge"});
    if (How == Mode::Overwrite)
      Found.push_back({Step::KillForLoop, factsOf(Objects, {HostIsStale})});
    else
      Found.push_back({Step::Forbid, factsOf(Objects, {HostIsStale}),
                       "would be read by the host here without the device's "
                       "newer bytes"});
  }
  return Found;
}

Steps TrackedChecker::stepsOfDevice(Context &In, const Site &At) {
  const Op &O = *At.Operation;
  if (O.operands().empty() && !O.as<Launch>())
    return {};
  Steps Found;
  // In `k<<<...>>>(inout(a), *hostRead(a, 1))` the runtime keeps the launch's
  // claim until the statement ends.
  for (const Op &Other : At.Statement->Ops)
    if (const auto *Called = Other.as<Event>(); Other.is(Event::RuntimeCall) &&
                                                needOf(*Called).IsDevices &&
                                                writes(needOf(*Called).How))
      Found.push_back(
          {Step::Kill, factsOf(objectsOf(In, *Called), {DeviceIsNotOwner})});
  // The device does not come to own what `onlyReading("a")` names.
  for (const Op &Other : At.Statement->Ops)
    if (const auto *Called = Other.as<Event>();
        Called && Called->Name == "memshift::onlyReading")
      for (const Spelling &Name : Called->Text.Arguments)
        Found.push_back(
            {Step::Gen,
             factsOf(Name ? ByName.lookup(Prog.text(Name.Range)) : ObjectSet(),
                     {DeviceIsNotOwner})});
  for (const auto &[Objects, How] : Calls.deviceAccesses(In, O)) {
    Found.push_back(
        {Step::Gen, writes(How)
                        ? factsOf(Objects, {HostIsStale, HostIsNotOwner})
                        : factsOf(Objects, {HostIsNotOwner})});
    if (isRuntimesTransfer(O))
      continue;
    Found.push_back({Step::Forbid, factsOf(Objects, {DeviceIsStale}),
                     "would be used by the device here without the host's "
                     "newer bytes"});
    if (writes(How))
      Found.push_back({Step::Forbid, factsOf(Objects, {DeviceIsNotOwner}),
                       "would be written by the device here without the "
                       "runtime's knowledge"});
  }
  return Found;
}

void TrackedChecker::run() {
  forEachSite(Prog, [&](const Site &At) {
    checkTranslated(At);
    if (const auto *Made = At.Operation->as<Allocate>();
        Made && Tracked.test(Made->Object))
      ByName[lastArgument(Prog, Made->Text)].set(Made->Object);
  });
  auto StepsOf = [&](Context &In, const Site &At) -> Steps {
    const Op &O = *At.Operation;
    if (O.is(Event::RuntimeCall))
      return stepsOfNeed(In, *O.as<Event>());
    if (isPlainCopy(O))
      return {};
    return O.as<Access>() ? stepsOfHost(In, At) : stepsOfDevice(In, At);
  };
  // Fresh memory goes up as zeros unless the runtime has seen a write.
  const Problem Posed{
      StepsOf,
      factsOf(Tracked, {HostIsNotOwner, DeviceIsStale, DeviceIsNotOwner}),
      factsOf(Tracked, {HostIsStale})};
  for (const Violation &Found : findViolations(Checked, Calls, Posed))
    Checked.addFault(Found.Loc, Found.Objects, Found.Reason);
}

/// The functions that a call with a `memshift::stayManaged` argument runs.
static FunctionSet findManagedScopes(Result &Checked) {
  FunctionSet Found;
  forEachSite(Checked.Prog, [&](const Site &At) {
    const auto *Called = At.Operation->as<Call>();
    if (Called && any_of(Called->Spelled, [&](const Spelling &Text) {
          return Text && Checked.Prog.text(Text.Range)
                             .starts_with("memshift::stayManaged(");
        }))
      Found |=
          Checked.pointers().closure(Checked.pointers().callees(*At.Operation));
  });
  return Found;
}

void checkTracked(Result &Checked) {
  const FunctionSet Managed = findManagedScopes(Checked);
  ObjectSet Tracked;
  forEachSite(Checked.Prog, [&](const Site &At) {
    const Op &O = *At.Operation;
    VariableId Object = NoId;
    if (const auto *Made = O.as<Allocate>();
        Made && StringRef(Made->Name).starts_with("memshift::allocate") &&
        !Managed.test(At.In))
      Object = Made->Object;
    else if (const auto *Called = O.as<Event>();
             Called && Called->Name == "memshift::mirror" &&
             Called->Value->K == Expr::Address)
      Object = Called->Value->Id;
    if (Object != NoId && Checked.editThatWrote(O)) {
      Tracked.set(Object);
      Checked.addObject(Object, O);
    }
  });
  if (!Tracked.empty())
    TrackedChecker(Checked, Tracked).run();
}

} // namespace memshift::check
