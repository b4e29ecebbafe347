//===- Emit.cpp - Writes a plain buffer's code ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "Edit/Layout.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToExplicit/Plain/Plain.h"
#include "Transform/ToExplicit/SideEffects.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift::to_explicit {

// What stands in for the runtime. {0} is the function and {1} the vendor.
static constexpr StringLiteral AllocatorText = R"(
/* Host memory that is zeroed and aligned as managed memory is. */
static inline {1}Error_t {0}(void **pointer, size_t bytes) {{
  size_t padded = (bytes | 255) + 1;
#ifdef _WIN32
  *pointer = padded ? _aligned_malloc(padded, 256) : NULL;
#else
  *pointer = padded ? aligned_alloc(256, padded) : NULL;
#endif
  if (!*pointer) return {1}Malloc(pointer, (size_t)-1); /* Fails, and sets the last error. */
  memset(*pointer, 0, bytes);
  return {1}Success;
})";
static constexpr StringLiteral ReleaserText = R"(
static inline void {0}(const volatile void *pointer) {{
#ifdef _WIN32
  _aligned_free((void *)pointer);
#else
  free((void *)pointer);
#endif
})";
static constexpr StringLiteral CheckerText = R"(
static inline void {0}({1}Error_t status) {{
  if (status == {1}Success) return;
  fprintf(stderr, "copy failed: %s\n", {1}GetErrorString(status));
  exit(EXIT_FAILURE);
})";
static constexpr StringLiteral RoomCheckerText = R"(
static inline {1}Error_t {0}({1}Error_t status) {{
  if (status != {1}ErrorMemoryAllocation) return status;
  fputs("out of device memory; for data that may not fit, convert with --style=tracked\n", stderr);
  exit(EXIT_FAILURE);
})";

namespace {

class PlainWriter {
public:
  PlainWriter(Analysis &Facts, const PlainPlan &Plan, const BufferSet &AllPlain,
              bool UseRuntime, CheckFinder &Checks, EditSet &Edits)
      : Facts(Facts), Prog(Facts.Prog), Plan(Plan), For(Plan.Owned.Buffers),
        AllPlain(AllPlain), UseRuntime(UseRuntime), Checks(Checks),
        Edits(Edits), First(Plan.Allocations.front()),
        Text(First.Operation->as<Allocate>()->Text),
        FirstForm(formOf(Facts, First, Text)) {}

  std::optional<Cause> run();

private:
  bool writeDeviceOnly();
  bool writeAllocation(const Site &At);
  bool writeFree(const Site &At, const Free &Freed);
  bool writeDirection(const Site &At, const Transfer &Moved);
  void writeDeclarations();
  std::string waitForStreams(FunctionId In, FileId File);
  void write(const PlacedCopy &Move);
  bool isSpelledOut(const Site &At, const CallText &Call, StringRef Name);
  bool canNameSize(const Point &Where) const;
  std::string checked(FunctionId In, FileId File, const std::string &Call);
  std::string mallocCall(FunctionId In, FileId File,
                         const std::string &Arguments);
  std::string helper(FunctionId In, FileId File, StringRef RuntimeName,
                     StringRef OwnName, StringRef Definition);
  /// Scope is the function that declares it, if one does.
  std::string unusedName(std::initializer_list<std::string> Choices,
                         Span Scope = {}) const;
  std::string vendor(StringRef Name) const {
    return api::spell(Text.From, Name);
  }
  std::string argument(const CallText &Call, unsigned Index) const {
    return Prog.text(Call.Arguments[Index].Range).str();
  }
  std::string size() const { return KeepsSize ? Qualifier + Size : Size; }
  /// Whether the runtime's calls would need a cast to take the pointer.
  bool isQualified() const {
    const StringRef Type = Prog.Variables[Plan.Owned.Var].Declarator;
    return findWord(Type, "const") != StringRef::npos ||
           findWord(Type, "volatile") != StringRef::npos;
  }
  /// Name is the variable, perhaps with its namespaces.
  void renameToDevice(Span Name) {
    Edits.replace({Name.File, unsigned(Name.End - Host.size()), Name.End},
                  Device, For);
  }
  bool fail(Location Loc, StringRef Reason) {
    Failure = {Loc, Reason.str()};
    return false;
  }

  Analysis &Facts;
  const Program &Prog;
  const PlainPlan &Plan;
  const BufferSet &For;
  const BufferSet &AllPlain;
  const bool UseRuntime;
  CheckFinder &Checks;
  EditSet &Edits;
  const Site &First;
  const CallText &Text;
  const StatusUse FirstForm;

  /// The namespaces of the variable, which the names below leave out.
  std::string Qualifier;
  std::string Host;
  std::string Device;
  std::string Size;
  /// The size is kept in a new variable.
  bool KeepsSize = false;
  std::optional<Cause> Failure;
};

} // namespace

std::string PlainWriter::unusedName(std::initializer_list<std::string> Choices,
                                    Span Scope) const {
  auto IsUnused = [&](const std::string &Name) {
    const bool IsSpelled = Facts.Index.isSpelled(Name);
    if (!Scope)
      return !IsSpelled;
    return (!IsSpelled ||
            findWord(Prog.text(Scope), Name) == StringRef::npos) &&
           !Prog.Macros.contains(Name) && !Facts.Index.isNameOfGlobal(Name);
  };
  if (const auto *Found = find_if(Choices, IsUnused); Found != Choices.end())
    return *Found;
  for (unsigned Number = 2;; ++Number)
    if (const std::string Name = *Choices.begin() + std::to_string(Number);
        IsUnused(Name))
      return Name;
}

std::string PlainWriter::helper(FunctionId In, FileId File,
                                StringRef RuntimeName, StringRef OwnName,
                                StringRef Definition) {
  if (UseRuntime) {
    includeRuntime(File, For, Edits);
    return runtimeName(Prog, Prog.Functions[In], RuntimeName);
  }
  // A header's copy must not clash with that of a file that includes it.
  const bool IsIncluded = any_of(Prog.Functions, [&](const Function &F) {
    return F.Text && F.Text.File < File &&
           F.Unit.Index == Prog.Functions[In].Unit.Index;
  });
  std::string Name = unusedName(
      {OwnName.str() + (IsIncluded ? "In" + std::to_string(File) : "")});
  for (const StringRef Header : {"<stdio.h>", "<stdlib.h>", "<string.h>"})
    Edits.include(File, Header, For);
  std::string Code =
      formatv(/*Validate=*/false, Definition.str().c_str(), Name, vendor(""))
          .str();
  // Under -std=c99 the C library has this function, and does not declare it.
  if (Prog.Functions[In].Unit.IsC && Definition == AllocatorText)
    Code.insert(Code.find("  size_t padded"),
                "  extern void *aligned_alloc(size_t, size_t);\n");
  for (const StringRef Local : {"pointer", "bytes", "padded", "status"})
    for (size_t At = 0; Prog.Macros.contains(Local) &&
                        (At = findWord(Code, Local, At)) != StringRef::npos;)
      Code.insert(At + Local.size(), "_");
  Edits.define(File, std::move(Code), For);
  return Name;
}

/// A statement that makes Call, and does not let it fail in silence.
std::string PlainWriter::checked(FunctionId In, FileId File,
                                 const std::string &Call) {
  if (const std::optional<StatusUse> Users = Checks.checkFor(In))
    return Users->around(Call);
  return helper(In, File, "check", "checkCopy", CheckerText) + '(' + Call +
         ");";
}

/// The original would not have failed where the device is full, so the program
/// must not get that status.
std::string PlainWriter::mallocCall(FunctionId In, FileId File,
                                    const std::string &Arguments) {
  const std::string Call = vendor("Malloc") + '(' + Arguments + ')';
  return Plan.MayNotFit
             ? helper(In, File, "checkRoom", "checkRoom", RoomCheckerText) +
                   '(' + Call + ')'
             : Call;
}

bool PlainWriter::isSpelledOut(const Site &At, const CallText &Call,
                               StringRef Name) {
  const bool IsSpelled =
      Call.Whole && Call.Callee && Call.Callee.In != Spelling::MacroBody &&
      Call.Callee.Range.Begin == Call.Whole.Range.Begin &&
      Prog.text(Call.Callee.Range) == vendor(Name) &&
      all_of(Call.Arguments, [](const Spelling &Argument) {
        return Argument && Argument.In != Spelling::MacroBody;
      });
  if (!IsSpelled)
    return fail(At.Operation->Loc, "is allocated or freed inside a macro");
  return true;
}

bool PlainWriter::canNameSize(const Point &Where) const {
  const ExprMaterializer Names(Facts, Where.In, Where.location());
  const Location Spelled = Text.Arguments[1].Range.begin();
  // A macro or a type that the size names may be defined further down.
  if (Where.location().File != Spelled.File ||
      (Where.In != First.In && Where.location() < Spelled))
    return false;
  return Names.canRepeat(Text.Arguments[1].Range);
}

void PlainWriter::writeDeclarations() {
  const Variable &V = Prog.Variables[Plan.Owned.Var];
  const bool IsStatic = !V.isAutomatic() && !V.IsExternal;
  const std::string Storage = IsStatic ? "static " : "";
  const bool IsGuarded = any_of(Plan.Copies.Placed, [](const PlacedCopy &Move) {
    return Move.NeedsGuard;
  });
  const bool MayBeSkipped = any_of(Plan.Allocations, [&](const Site &At) {
    return !formOf(Facts, At, *At.Operation->text()).isWholeStatement();
  });
  const bool IsNull =
      V.isAutomatic() && (V.HasInitializer || IsGuarded || MayBeSkipped);
  const Function &F = Prog.Functions[First.In];
  if (Plan.HasTwin) {
    const bool SaysNullptr = Prog.text(V.Declaration).contains("nullptr");
    const auto [Front, Back] = StringRef(V.Declarator).split('@');
    const size_t TypeEnd = Back.empty() ? Front.rfind(' ') : Front.size() - 3;
    const std::string Type = F.IsTemplate && V.isAutomatic()
                                 ? "decltype(" + V.Name + ')'
                                 : Front.take_front(TypeEnd).str();
    const std::string Declarator =
        F.IsTemplate && V.isAutomatic()
            ? Device
            : (Front.substr(TypeEnd + 1) + Device + Back).str();
    Edits.declareAfter(
        V.Declaration, Storage + Type,
        Declarator + (IsNull ? SaysNullptr ? " = nullptr" : " = NULL" : ""),
        For);
  }
  if (KeepsSize)
    Edits.declareAfter(V.Declaration, Storage + "size_t",
                       Size + (IsNull ? " = 0" : ""), For);
}

bool PlainWriter::writeAllocation(const Site &At) {
  const CallText &Call = At.Operation->as<Allocate>()->Text;
  if (!isSpelledOut(At, Call, "MallocManaged"))
    return false;
  const StatusUse Form = formOf(Facts, At, Call);
  const Span Whole = Call.Whole.Range;
  std::string Target = argument(Call, 0);
  std::string Bytes = argument(Call, 1);
  const size_t NameAt = findWord(Target, Host);
  if (NameAt == StringRef::npos || (!Call.IsPure && !KeepsSize && Plan.HasTwin))
    return fail(At.Operation->Loc,
                "is allocated with arguments that cannot be repeated");
  std::string FirstBytes = KeepsSize ? size() + " = " + Bytes : Bytes;
  if (KeepsSize && Form.Statement && Form.K != StatusUse::Nested) {
    Edits.insertJustBefore(*Form.Statement, FirstBytes + ';', For);
    FirstBytes = size();
  }
  if (Call.Arguments.size() > 2)
    Edits.noteDropped(Call.Arguments[2].Range, For);

  const std::string Comma = Prog.text({Whole.File, Call.Arguments[0].Range.End,
                                       Call.Arguments[1].Range.Begin})
                                .str();
  auto OnDevice = [&](const std::string &Count) {
    return mallocCall(At.In, Whole.File,
                      std::string(Target).replace(NameAt, Host.size(), Device) +
                          (Plan.HasTwin ? ", " : Comma) + Count);
  };
  if (!Plan.HasTwin) {
    Edits.replace(Whole, OnDevice(FirstBytes), For);
    return true;
  }
  const bool NeedsCast =
      !UseRuntime && findWord(Target, "void") == StringRef::npos;
  const std::string OnHost =
      helper(At.In, Whole.File, "mallocHost", "mallocHostCopy", AllocatorText) +
      (NeedsCast ? "((void **)" : "(") + Target + Comma + FirstBytes + ')';
  const std::string Second = OnDevice(KeepsSize ? size() : Bytes);
  const std::string Success = vendor("Success");
  std::string Replacement = OnHost;
  bool IsTested = false;
  Facts.forEachOn<Compare>(For, [&](const Site &, const Compare &C) {
    IsTested |=
        C.isNullTest() && Facts.Pointers.buffers(C.Left).intersects(For);
  });
  if (Form.K == StatusUse::Bare && IsTested) {
    // The program learns of a failure from the pointer.
    Edits.insertAfter(*Form.Statement,
                      formatv("if ({0} != {1}) {2} = NULL;", Second, Success,
                              Qualifier + Host),
                      For);
  } else if (Form.isWholeStatement() && !Form.IsReplaceable) {
    // HIP's status must not be dropped without a cast.
    const bool Warns = Text.From == Vendor::Hip && Form.Prefix.empty();
    Edits.insertAfter(*Form.Statement,
                      Form.around(Warns ? "(void)" + Second : Second), For);
  } else if (Form.K == StatusUse::Assigned) {
    Edits.insertAfter(
        *Form.Statement,
        formatv("if ({0} == {1}) {0} = {2};", Form.Name, Success, Second), For);
  } else if (Form.K == StatusUse::Tested) {
    Replacement += " != " + Success + " || " + Second;
  } else {
    Replacement = formatv("({0} == {1} ? {2} : {3})", OnHost, Success, Second,
                          vendor("ErrorMemoryAllocation"));
  }
  Edits.replace(Whole, Replacement, For);
  return true;
}

bool PlainWriter::writeFree(const Site &At, const Free &Freed) {
  const Spelling &Name = basesOf(Freed.Pointer).front()->Where;
  if (!isSpelledOut(At, Freed.Text, "Free"))
    return false;
  if (!Name || unqualified(Prog.text(Name.Range)) != Host)
    return fail(At.Operation->Loc, "is allocated or freed inside a macro");
  const std::string Release =
      helper(At.In, Name.Range.File, "freeHost", "freeHostCopy", ReleaserText) +
      '(' + Prog.text(Name.Range).str() + ')';

  renameToDevice(Name.Range);
  const StatusUse Form = formOf(Facts, At, Freed.Text);
  if (Form.isWholeStatement() || Form.K == StatusUse::Assigned)
    Edits.insertAfter(*Form.Statement, Release + ';', For);
  else
    Edits.wrap(Freed.Text.Whole.Range, '(' + Release + ", ", ")", For);
  return true;
}

bool PlainWriter::writeDirection(const Site &At, const Transfer &Moved) {
  auto SideOf = [&](const Expr *Pointer) -> StringRef {
    const std::optional<Memory> Space = Facts.Pointers.spaceOf(Pointer);
    if (Space == Memory::Managed)
      return AllPlain.contains(Facts.Pointers.buffers(Pointer)) ? "Device" : "";
    return !Space ? "" : Space == Memory::Host ? "Host" : "Device";
  };
  // The other end of a copy with one operand is a symbol.
  const StringRef To = writes(Moved.Operands.front().How)
                           ? SideOf(Moved.Operands.front().Pointer)
                           : "Device";
  const StringRef From = writes(Moved.Operands.back().How)
                             ? "Device"
                             : SideOf(Moved.Operands.back().Pointer);
  const bool IsShared = Prog.Functions[At.In].SharesText ||
                        Moved.Text.Callee.In == Spelling::MacroBody;
  const std::string Direction = To.empty() || From.empty() || IsShared
                                    ? "Default"
                                    : (From + "To" + To).str();
  auto Checked = [&](const std::string &Call) {
    return checked(At.In, Moved.Text.Whole.Range.File, Call);
  };
  if (waitsIfManaged(Moved) && To != "Host" && From != "Host" &&
      mayObserveWaits(Facts, AllPlain) &&
      !keepWait(Facts, At, For, Checked, Edits))
    return fail(At.Operation->Loc,
                "is copied inside a macro by a call that also waits");
  return setDirection(Prog, Moved, Direction, For, Edits) ||
         fail(At.Operation->Loc,
              "is copied in a direction that is chosen at run time");
}

/// What must follow an upload or a fill, which may return before it is done. In
/// a build with `--default-stream per-thread`, other streams do not wait for
/// it.
std::string PlainWriter::waitForStreams(FunctionId In, FileId File) {
  return Plan.IsOnStream ? checked(In, File, vendor("StreamSynchronize(0)"))
                         : "";
}

void PlainWriter::write(const PlacedCopy &Move) {
  auto Place = [&](const std::string &Name) {
    const std::string Pointer = Qualifier + Name;
    const bool IsStart = !Move.Part || Move.Part->First == "0";
    return (isQualified() ? "(void *)" : "") +
           (IsStart ? Pointer : '&' + Pointer + '[' + Move.Part->First + ']');
  };
  const std::string Bytes =
      Move.Part ? inBytes(Move.Part->Count, Qualifier + Host) : size();
  const bool IsUp = Move.K == PlacedCopy::Upload;
  const std::string Call =
      Move.K == PlacedCopy::ZeroFill
          ? formatv("{0}({1}, 0, {2})", vendor("Memset"), Place(Device), Bytes)
                .str()
          : formatv("{0}({1}, {2}, {3}, {0}{4})", vendor("Memcpy"),
                    Place(IsUp ? Device : Host), Place(IsUp ? Host : Device),
                    Bytes, IsUp ? "HostToDevice" : "DeviceToHost")
                .str();
  std::string Statement =
      checked(Move.Where.In, Move.Where.location().File, Call);
  // A check may be a macro of several statements.
  if (Move.NeedsGuard)
    Statement = "if (" + Qualifier + Device + ") { " + Statement + " }";
  const std::string Wait =
      Move.K == PlacedCopy::Download
          ? ""
          : waitForStreams(Move.Where.In, Move.Where.location().File);
  if (Move.Where.IsAfter)
    return Edits.insertAfter(
        *Move.Where.At, Wait.empty() ? Statement : Statement + ' ' + Wait, For);
  Edits.insertBefore(*Move.Where.At, Statement, For);
  if (!Wait.empty())
    Edits.insertJustBefore(*Move.Where.At, Wait, For);
}

/// For memory that no one variable owns: it is zeroed where it is allocated.
bool PlainWriter::writeDeviceOnly() {
  if (!isSpelledOut(First, Text, "MallocManaged"))
    return false;
  const std::string Target = argument(Text, 0);
  if (!Text.IsPure || !FirstForm.isWholeStatement())
    return fail(First.Operation->Loc,
                "is allocated inside an expression, and not straight into a "
                "variable of its own");
  const Span Named = First.Operation->as<Allocate>()->PointerText.Range;
  const std::string Pointer = Text.Arguments[0].Range.contains(Named.begin())
                                  ? Prog.text(Named).str()
                                  : "*(" + Target + ')';
  const std::string Bytes = argument(Text, 1);
  if (Text.Arguments.size() > 2)
    Edits.noteDropped(Text.Arguments[2].Range, For);
  Edits.replace(
      Text.Whole.Range,
      mallocCall(First.In, Text.Whole.Range.File, Target + ", " + Bytes), For);
  Edits.insertAfter(
      *FirstForm.Statement,
      checked(First.In, Text.Whole.Range.File,
              formatv("{0}({1}, 0, {2})", vendor("Memset"), Pointer, Bytes)),
      For);
  if (const std::string Wait = waitForStreams(First.In, Text.Whole.Range.File);
      !Wait.empty())
    Edits.insertAfter(*FirstForm.Statement, Wait, For);
  return true;
}

std::optional<Cause> PlainWriter::run() {
  for (const Site &At : Facts.Index.sitesOn(For))
    if (const auto *Moved = At.Operation->as<Transfer>();
        Moved &&
        buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device)
            .intersects(For) &&
        !writeDirection(At, *Moved))
      return Failure;
  if (Plan.Owned.Var == NoId) {
    writeDeviceOnly();
    return Failure;
  }
  if (!isSpelledOut(First, Text, "MallocManaged"))
    return Failure;

  const Variable &V = Prog.Variables[Plan.Owned.Var];
  Host = Device = unqualified(V.Name);
  Qualifier = StringRef(V.Name).drop_back(Host.size());
  const StringRef Name = Host;
  const Span Scope = V.Owner == NoId ? Span() : Prog.Functions[V.Owner].Text;
  if (Plan.HasTwin)
    Device =
        Name.starts_with("d_") || Name.starts_with("_")
            ? unusedName({Host + "_dev", Host + "_device"}, Scope)
            : unusedName({"d_" + Host, Host + "_dev", Host + "_device"}, Scope);
  KeepsSize = !Text.IsPure && Plan.HasTwin;
  for (const PlacedCopy &Move : Plan.Copies.Placed)
    KeepsSize |= !Move.Part && (!Plan.Owned.Bytes || !Text.IsPure ||
                                !canNameSize(Move.Where));
  Size = KeepsSize ? unusedName({Host + "_bytes", Host + "_size"}, Scope)
                   : argument(Text, 1);

  // The new names are declared beside the old, and nowhere else.
  auto CheckScope = [&](FunctionId In, Location Loc) {
    if (!V.Scope.contains(Loc) || Loc < V.Declaration.end() ||
        !ExprMaterializer(Facts, In, Loc).canName(Plan.Owned.Var))
      fail(Loc, "is used where its variable cannot be named");
  };
  for (const PlacedCopy &Move : Plan.Copies.Placed)
    CheckScope(Move.Where.In, Move.Where.location());
  for (const Location Read : V.Reads)
    if (!V.Scope.contains(Read) && !V.isAutomatic())
      fail(Read, "is held by a global that other files use");

  writeDeclarations();
  for (const Site &At : Plan.Allocations)
    writeAllocation(At);
  for (const PlacedCopy &Move : Plan.Copies.Placed)
    write(Move);
  if (!Plan.HasTwin)
    return Failure;
  for (const Span Named : Plan.DeviceNames)
    renameToDevice(Named);
  for (const Site &At : Plan.Resets)
    Edits.insertAfter(
        *At.Statement,
        Qualifier + Device +
            (Prog.text(At.Statement->Text.Range).contains("nullptr")
                 ? " = nullptr;"
                 : " = NULL;"),
        For);
  Facts.forEachOn<Free>(For, [&](const Site &At, const Free &Freed) {
    if (Facts.Pointers.buffers(Freed.Pointer).intersects(For))
      writeFree(At, Freed);
  });
  return Failure;
}

std::optional<Cause> writePlain(Analysis &Facts, const PlainPlan &Plan,
                                const BufferSet &AllPlain, bool UseRuntime,
                                CheckFinder &Checks, EditSet &Edits) {
  return PlainWriter(Facts, Plan, AllPlain, UseRuntime, Checks, Edits).run();
}

} // namespace memshift::to_explicit
