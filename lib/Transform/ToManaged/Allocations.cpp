//===- Allocations.cpp - Allocations and releases -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "Edit/Layout.h"
#include "Transform/Common/RuntimeText.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift::to_managed {
namespace {

/// Where a statement cannot take the place of malloc.
constexpr const char *StandIn = R"(#ifndef NEW_MANAGED_DEFINED
#define NEW_MANAGED_DEFINED
/* As malloc, for managed memory. */
static inline void *newManaged(size_t bytes) {{
  void *memory = NULL;
  if ({0}MallocManaged(&memory, bytes, {0}MemAttachGlobal) != {0}Success)
    return NULL;
  return memory;
}
#endif)";

/// Stands in for a `new[]` that throws. Any failure but a lack of room is left
/// to the check of the device buffer.
constexpr const char *ArrayStandIn = R"(#ifndef NEW_MANAGED_ARRAY_DEFINED
#define NEW_MANAGED_ARRAY_DEFINED
// As new[], for managed memory.
template <typename T>
static {0}Error_t newManagedArray(T **array, size_t count) {{
  if (count > size_t(-1) / sizeof(T))
    throw std::bad_array_new_length();
  T *memory = nullptr;
  const {0}Error_t status = {0}MallocManaged(&memory, count * sizeof(T));
  if (status == {0}ErrorMemoryAllocation)
    throw std::bad_alloc();
  *array = memory;
  return status;
}
template <typename T> static T *newManagedArray(size_t count) {{
  T *memory = nullptr;
  if (newManagedArray(&memory, count) != {0}Success)
    throw std::bad_alloc();
  return memory;
}
#endif)";

class AllocationWriter {
public:
  explicit AllocationWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Facts), Prog(Facts.Prog), Planned(Out.Planned),
        Edits(Out.Edits) {}

  void run();

private:
  std::string call(StringRef Name) const {
    return api::spell(Prog.ApiVendor, Name);
  }
  std::string allocator(const Function &In, const BufferSet &For);
  std::string flags(const Function &In) const {
    return In.Unit.IsC && !isSystem() ? ", " + call("MemAttachGlobal") : "";
  }
  bool isSystem() const { return Planned.From == Allocator::System; }
  /// The host's own allocator serves as it is.
  bool stays(BufferId Buffer) const {
    return isSystem() && Prog.Variables[Buffer].Space == Memory::Host &&
           !StringRef(allocationOf(Facts, Buffer).Name).starts_with("memshift");
  }
  std::pair<std::string, std::string> padding(const Site &At, StringRef Size,
                                              const BufferSet &For);
  std::string sizeOf(const Site &At, const BufferSet &For);
  std::string arrayLength(const Site &At, const BufferSet &For);
  void renameAllocator(const Site &At, const BufferSet &For);
  void requireSystemMemory(FunctionId Id);
  void takeOverCheck(const Site &At, const Merge &M);
  std::optional<std::string> checked(const std::string &Call, const Site &At,
                                     const Merge *M);
  bool replaceByStatement(const Site &At, const Merge *M, const BufferSet &For);
  void replaceInPlace(const Site &At, const Merge *M, const BufferSet &For);
  void zeroAfter(const Stmt &S, StringRef Pointer, StringRef Bytes,
                 bool MayFail, const BufferSet &For);
  void writeFree(const Site &At, const Free &Freed, const BufferSet &For);

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  const Plan &Planned;
  EditSet &Edits;
};

} // namespace

/// The assignment that takes the result of a call such as malloc.
static const Assign *assignmentOf(const Site &At) {
  const Expr *Result = At.Operation->as<Allocate>()->Target;
  for (const Op &O : At.Statement->Ops)
    if (const auto *Assigned = O.as<Assign>();
        Assigned && Assigned->Value && Result->K == Expr::Address &&
        Assigned->Value->withoutCasts()->loadedVariable() == Result->Id)
      return Assigned;
  return nullptr;
}

const Expr *holderOf(const Analysis &Facts, BufferId Buffer) {
  const Allocate &Made = allocationOf(Facts, Buffer);
  if (!Made.ReturnsPointer)
    return Made.Target;
  const Assign *Assigned = assignmentOf(Facts.Allocations.at(Buffer));
  return Assigned ? Assigned->Target : nullptr;
}

std::string AllocationWriter::allocator(const Function &In,
                                        const BufferSet &For) {
  if (!isSystem())
    return call("MallocManaged");
  Edits.include(In.Text.File, "<memshift/system.h>", For);
  return runtimeName(Prog, In, "mallocSystem");
}

void AllocationWriter::zeroAfter(const Stmt &S, StringRef Pointer,
                                 StringRef Bytes, bool MayFail,
                                 const BufferSet &For) {
  Edits.insertAfter(S,
                    formatv("{2}memset({0}, 0, {1});", Pointer, Bytes,
                            MayFail ? ("if (" + Pointer + ") ").str() : ""),
                    For);
  if (!StringRef(Prog.Files[S.Text.Range.File].Text).contains("<cstring>"))
    Edits.include(S.Text.Range.File, "<string.h>", For);
}

/// The text on either side of Size that makes it at least 1, if it must be.
std::pair<std::string, std::string>
AllocationWriter::padding(const Site &At, StringRef Size,
                          const BufferSet &For) {
  const Allocate &Made = *At.Operation->as<Allocate>();
  const Function &In = Prog.Functions[At.In];
  if (!needsOneByte(Out, Made.Object, For))
    return {};
  if (!In.Unit.IsC) {
    Edits.include(In.Text.File, "<algorithm>", For);
    return {"std::max<size_t>(", ", 1)"};
  }
  if (!Made.Text.IsPure)
    Out.fail(For, At,
             "may have no bytes, and has a size that cannot be repeated");
  const bool IsLoose =
      Size.find_first_of("<>=?&|^,") != StringRef::npos ||
      any_of(Prog.Names.referencesIn(Made.Text.Whole.Range),
             [&](const Reference &Use) {
               const Entity &Named = Prog.Names.Entities[Use.Target];
               return Named.K == Entity::Macro &&
                      findWord(Size, Named.Name) != StringRef::npos;
             });
  return {IsLoose ? "(" : "",
          ((IsLoose ? ") > 0 ? " : " > 0 ? ") + Size + " : 1").str()};
}

std::string AllocationWriter::sizeOf(const Site &At, const BufferSet &For) {
  const std::string &Size = At.Operation->as<Allocate>()->SizeText;
  const auto [Open, Close] = padding(At, Size, For);
  return Open + Size + Close;
}

/// The count for newManagedArray, which this also defines.
std::string AllocationWriter::arrayLength(const Site &At,
                                          const BufferSet &For) {
  const Allocate &Made = *At.Operation->as<Allocate>();
  const FileId File = Made.Text.Whole.Range.File;
  Edits.include(File, "<new>", For);
  defineStandIn(Out, File, ArrayStandIn, For);
  const auto [Open, Close] = padding(At, Made.CountText, For);
  return Open + Made.CountText + Close;
}

/// For a call that stores its pointer and returns a status.
/// to-explicit puts these around a cudaMalloc. Managed memory needs no room.
static constexpr std::array<StringLiteral, 2> RoomChecks = {
    "memshift::checkRoom(", "memshiftCheckRoom("};

static void dropRoomCheck(const Program &Prog, Span Call, const BufferSet &For,
                          EditSet &Edits) {
  const StringRef File = Prog.Files[Call.File].Text;
  for (const StringRef Open : RoomChecks)
    if (File.take_front(Call.Begin).ends_with(Open) && File[Call.End] == ')') {
      Edits.replace({Call.File, Call.Begin - unsigned(Open.size()), Call.Begin},
                    "", For);
      Edits.replace({Call.File, Call.End, Call.End + 1}, "", For);
    }
}

void AllocationWriter::renameAllocator(const Site &At, const BufferSet &For) {
  const Allocate &Made = *At.Operation->as<Allocate>();
  const Function &In = Prog.Functions[At.In];
  const std::vector<Spelling> &Arguments = Made.Text.Arguments;
  const bool IsAligned = Made.Name == "posix_memalign";
  const bool IsNamed = !Arguments.empty() && Arguments.back() &&
                       Prog.text(Arguments.back().Range).starts_with("\"");
  const bool HasFlags = isTracked(Facts, Made.Object) && !isSystem();
  if (HasFlags && IsNamed)
    Edits.replace({Arguments.back().Range.File, Arguments.end()[-2].Range.End,
                   Arguments.back().Range.End},
                  "", For);
  const bool HasMore =
      !HasFlags && (Arguments.size() > 2 || !flags(In).empty());
  if (!Made.Text.Callee ||
      (HasMore && !all_of(Arguments, [&](const Spelling &Text) {
         return Text && Text.In == Arguments.front().In;
       })))
    return Out.fail(For, At, "is allocated by a call that cannot be edited");
  Edits.replace(Made.Text.Callee.Range, allocator(In, For), For);
  if (Made.Text.Whole)
    dropRoomCheck(Prog, Made.Text.Whole.Range, For, Edits);
  const Spelling &Bytes = Arguments[IsAligned ? 2 : 1];
  const Span Size = Bytes.Range;
  if (const auto [Open, Close] = padding(At, Bytes ? Prog.text(Size) : "", For);
      !Close.empty()) {
    if (!Bytes || Bytes.In != Made.Text.Callee.In)
      return Out.fail(
          For, At, "may have no bytes, and has a size that cannot be edited");
    Edits.wrap(Size, Open, Close, For);
  }
  if (!HasMore)
    return;
  if (IsAligned)
    Edits.replace({Size.File, Arguments[1].Range.Begin, Size.Begin}, "", For);
  Edits.replace({Size.File, Size.End, Arguments.back().Range.End}, flags(In),
                For);
}

/// to-explicit's check for room is no part of the program's own.
static bool isUnchecked(const StatusUse &Form) {
  return Form.K == StatusUse::Bare || is_contained(RoomChecks, Form.Prefix);
}

/// Gives a call whose status is ignored the check of the allocation that goes.
void AllocationWriter::takeOverCheck(const Site &At, const Merge &M) {
  const Site &Gone = Facts.Allocations.at(M.dropped());
  const CallText &Text = *At.Operation->text();
  const StatusUse Own = formOf(Facts, At, Text);
  const StatusUse Theirs = formOf(Facts, Gone, *Gone.Operation->text());
  if (allocationOf(Facts, M.dropped()).ReturnsPointer ||
      Own.K != StatusUse::Bare || isUnchecked(Theirs))
    return;
  if (Theirs.K == StatusUse::Checked && Theirs.IsReusable &&
      Theirs.Suffix == ");" && Own.Prefix.empty())
    Edits.wrap(Text.Whole.Range, Theirs.Prefix.str(), ")", M.buffers());
  else
    Out.fail(M.buffers(), At,
             "and its twin would share this allocation, which lacks the check "
             "that the other has");
}

/// Call as a statement, with its status handled as the device buffer's was.
std::optional<std::string> AllocationWriter::checked(const std::string &Call,
                                                     const Site &At,
                                                     const Merge *M) {
  std::string Bare = api::unchecked(Prog.ApiVendor, Call) + ';';
  if (!M)
    return Bare;
  const Site &Device = Facts.Allocations.at(M->Pair->Device);
  const CallText &Text = *Device.Operation->text();
  const StatusUse Form = formOf(Facts, Device, Text);
  if (isUnchecked(Form))
    return Bare;
  if (Form.K == StatusUse::Checked && (Form.IsReusable || Device.In == At.In))
    return Form.around(Call);
  const Stmt *Test = Form.K == StatusUse::Tested
                         ? Form.Statement
                         : testAfter(Facts, Device, Text);
  if (Test && Device.In == At.In && Test->Children.size() == 1 &&
      buffersOtherThan(Facts.Uses.all(Test->Children.front()), BufferUse::Free)
          .empty() &&
      Facts.Values.parentOf(*Test) == Facts.Values.parentOf(*At.Statement)) {
    // The test moves with the allocation. The compiler says if it does not fit.
    const Span Rest{Test->Text.Range.File, Text.Whole.Range.End,
                    Test->Text.Range.End};
    std::string Moved = Prog.text(Rest).str();
    // The twin is not there to be freed any more, nor is what comes later.
    SmallVector<const Stmt *> Frees;
    forEachStmt(Test->Children.front(), [&](const Stmt &S) {
      if (S.Text && (S.K == Stmt::Simple || S.IsMacro) &&
          !Facts.Uses.all(S).empty() &&
          (Frees.empty() ||
           !Frees.back()->Text.Range.contains(S.Text.Range.begin())))
        Frees.push_back(&S);
    });
    for (const Stmt *S : reverse(Frees)) {
      const size_t Begin = StringRef(Moved)
                               .take_front(S->Text.Range.Begin - Rest.Begin)
                               .rtrim()
                               .size();
      Moved.replace(Begin, S->Text.Range.End - Rest.Begin - Begin,
                    S->IsBare ? " {}" : "");
    }
    return (Form.Prefix + Call + Moved).str();
  }
  // A test of the pointer does as well.
  const bool TestsPointer =
      any_of(Facts.Index.sitesOn(setOf(M->Pair->Host)), [&](const Site &Other) {
        const auto *Compared = Other.Operation->as<Compare>();
        return Other.In == At.In && Compared && Compared->isNullTest() &&
               Facts.Pointers.buffers(Compared->Left).test(M->Pair->Host);
      });
  return TestsPointer ? std::optional(Bare) : std::nullopt;
}

/// `T *p = (T *)malloc(n);` or `p = new T[n];`
bool AllocationWriter::replaceByStatement(const Site &At, const Merge *M,
                                          const BufferSet &For) {
  const Allocate &Made = *At.Operation->as<Allocate>();
  const Stmt &S = *At.Statement;
  const Function &In = Prog.Functions[At.In];
  const Assign *Assigned = assignmentOf(At);
  const Span Call = Made.Text.Whole.Range;
  const ResultUse &Use = Made.Text.Result;
  if (!Assigned || Use.K != ResultUse::Assigned || Use.Text != S.Text.Range ||
      S.IsMacro || Made.Text.Whole.In != Spelling::File ||
      (Made.IsZeroed && !Made.Text.IsPure))
    return false;
  const bool Declared = Assigned->IsDeclaration;
  const std::string Pointer = Prog.text(Use.Name).str();
  const std::optional<std::string> Check = checked("", At, M);
  if (!Check)
    return false;
  const bool IsUnchecked = *Check == api::unchecked(Prog.ApiVendor, "") + ';';
  // Where nothing catches the exception, a check that stops does as well.
  const bool NeedsStandIn =
      Made.Throws &&
      (Facts.Pointers.mayBeCaught(At.In) ||
       (!IsUnchecked && !stopsOnFailure(Facts, M->Pair->Device)));
  const std::string Allocation =
      NeedsStandIn
          ? "newManagedArray(&" + Pointer + ", " + arrayLength(At, For) + ')'
          : formatv("{0}({1}&{2}, {3}{4})", allocator(In, For),
                    In.Unit.IsC ? "(void **)" : "", Pointer, sizeOf(At, For),
                    flags(In))
                .str();
  std::optional<std::string> Statement = checked(Allocation, At, M);
  if (Made.Throws && IsUnchecked) {
    Edits.include(Call.File, "<new>", For);
    Statement = formatv("if ({0} != {1}) throw std::bad_alloc();", Allocation,
                        call("Success"));
  }
  // The program's own test needs a null pointer, which a failure may not store.
  const bool MayFail =
      IsUnchecked && !Made.Throws && isTestedForNull(Facts, setOf(Made.Object));
  if (MayFail && !Declared)
    Statement =
        formatv("if ({0} != {1}) {2} = {3};", Allocation, call("Success"),
                Pointer, In.Unit.IsC ? "NULL" : "nullptr");
  if (Declared) {
    Edits.replace({Call.File, Use.Name.End, S.Text.Range.End},
                  In.Unit.IsC ? " = NULL;" : " = nullptr;", For);
    Edits.insertAfter(S, *Statement, For);
  } else {
    Edits.replace(S.Text.Range, *Statement, For);
    if (S.IsBare)
      Edits.wrap(S.Text.Range, "{ ", " }", For);
  }
  if (Made.IsZeroed)
    zeroAfter(S, Pointer, Made.SizeText, MayFail, For);
  return true;
}

void AllocationWriter::replaceInPlace(const Site &At, const Merge *M,
                                      const BufferSet &For) {
  const Allocate &Made = *At.Operation->as<Allocate>();
  // A status that was tested must not be lost.
  if (Made.IsZeroed || isSystem() ||
      (M && !checked("", {At.In, &Prog.Functions[At.In].Body}, M)) ||
      (Made.Name == "operator new*" && Made.TypeText.empty()))
    return Out.fail(For, At,
                    "has a twin whose allocation here cannot be made a managed "
                    "one with a tested status");
  if (Made.Throws)
    return Edits.replace(Made.Text.Whole.Range,
                         "newManagedArray<" + Made.TypeText + ">(" +
                             arrayLength(At, For) + ')',
                         For);
  defineStandIn(Out, Made.Text.Whole.Range.File, StandIn, For);
  const std::string Call = "newManaged(" + sizeOf(At, For) + ')';
  Edits.replace(Made.Text.Whole.Range,
                Made.TypeText.empty()
                    ? Call
                    : "static_cast<" + Made.TypeText + " *>(" + Call + ')',
                For);
}

void AllocationWriter::writeFree(const Site &At, const Free &Freed,
                                 const BufferSet &For) {
  const Function &In = Prog.Functions[At.In];
  const Merge *M = Planned.mergeOf(For.find_first());
  const bool IsHostsOwn = stays(M ? M->Allocated : BufferId(For.find_first()));
  if (IsHostsOwn && Freed.Takes == Memory::Host)
    return;
  if (IsHostsOwn ||
      (isSystem() && Facts.Pointers.buffers(Freed.Pointer) != For) ||
      (!Freed.Call.Callee && Freed.Call.Arguments.empty()))
    return Out.fail(
        For, At,
        "is freed by a call that cannot be made to match its new allocator");
  if (isSystem())
    Edits.include(In.Text.File, "<memshift/system.h>", For);
  const std::string Name =
      isSystem() ? runtimeName(Prog, In, "freeSystem") : call("Free");
  const bool GainsStatus =
      Freed.Takes == Memory::Host ||
      (Freed.Call.Callee &&
       Prog.text(Freed.Call.Callee.Range).ends_with("reeHost") && !Freed.Takes);
  std::string Callee =
      GainsStatus ? api::unchecked(Prog.ApiVendor, Name) : Name;
  // It takes over the check of the device buffer's free.
  if (M && GainsStatus && formOf(Facts, At, Freed.Call).K == StatusUse::Bare)
    Facts.forEachOn<Free>(setOf(M->Pair->Device), [&](const Site &Other,
                                                      const Free &Gone) {
      const StatusUse Form =
          Facts.Pointers.buffers(Gone.Pointer).test(M->Pair->Device)
              ? formOf(Facts, Other, Gone.Call)
              : StatusUse();
      if (Form.K == StatusUse::Checked && Form.IsReusable &&
          Form.Suffix == ");" && !StringRef(Callee).starts_with(Form.Prefix)) {
        Callee = Form.Prefix.str() + Name;
        Edits.wrap(Freed.Call.Whole.Range, "", ")", For);
      }
    });
  if (Freed.Call.Callee)
    return Edits.replace(Freed.Call.Callee.Range, Callee, For);
  const Span Whole = Freed.Call.Whole.Range;
  const Span Operand = Freed.Call.Arguments.front().Range;
  Edits.replace({Whole.File, Whole.Begin, Operand.Begin}, Callee + '(', For);
  Edits.replace({Whole.File, Operand.End, Whole.End}, ")", For);
}

/// Makes a program that may use a converted buffer test the machine first.
void AllocationWriter::requireSystemMemory(FunctionId Id) {
  const Function &Main = Prog.Functions[Id];
  BufferSet For;
  for (const LinkTarget &Linked : Prog.Targets)
    for (const BufferId Buffer : Planned.Converted)
      if (Linked.Files.contains(Main.Text.File) &&
          Linked.Files.contains(Prog.Variables[Buffer].Loc.File))
        For.set(Buffer);
  const Stmt *First = nullptr;
  forEachStmt(Main.Body,
              [&](const Stmt &S) { First = First || !S.Text ? First : &S; });
  if (For.empty() || !First || !Main.Unit.SeesRuntime ||
      Prog.text(Main.Text).contains("equireSystemMemory"))
    return;
  Edits.include(Main.Text.File, "<memshift/system.h>", For);
  Edits.insertBefore(
      *First, runtimeName(Prog, Main, "requireSystemMemory") + "();", For);
}

void AllocationWriter::run() {
  for (const BufferId Buffer : Planned.Changed.Managed) {
    const Merge *M = Planned.mergeOf(Buffer);
    if ((M && M->Allocated != Buffer) || stays(Buffer) ||
        Planned.Borrows.contains(Buffer))
      continue;
    BufferSet For = M ? M->buffers() : BufferSet();
    For.set(Buffer);
    const Site &At = Facts.Allocations.at(Buffer);
    const Allocate &Made = allocationOf(Facts, Buffer);
    if (!Made.ReturnsPointer && M)
      takeOverCheck(At, *M);
    if (Planned.Lenders.test(Buffer) && Made.Kind == Memory::Host)
      writeLender(Out, At, For);
    else if (!Made.ReturnsPointer)
      renameAllocator(At, For);
    else if (!replaceByStatement(At, M, For))
      replaceInPlace(At, M, For);
  }
  Facts.forEach<Free>([&](const Site &At, const Free &Freed) {
    BufferSet For;
    // A program that chooses its allocator has a release for each.
    for (const BufferId Buffer :
         Facts.Pointers.buffers(Freed.Pointer) & Planned.Changed.Managed)
      if (StringRef(allocationOf(Facts, Buffer).Name).starts_with("memshift")
              ? !Freed.Takes
              : Freed.Takes == Prog.Variables[Buffer].Space)
        For.set(Buffer);
    if (!For.empty() && !Planned.Changed.Removed.contains(At.Operation) &&
        (isSystem() || Freed.Takes != Memory::Device))
      writeFree(At, Freed, For);
  });
  if (isSystem())
    for (const Root &Start : Facts.Pointers.roots())
      if (Start.K == Root::Main)
        requireSystemMemory(Start.F);
}

void writeAllocations(RewriteContext &Out) { AllocationWriter(Out).run(); }

} // namespace memshift::to_managed
