//===- BorrowEdits.cpp - The text of a borrowed block ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Api/Api.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift::to_managed {

static constexpr int64_t MallocAlignment = 16;

/// The host's allocation takes over no check, so it must not fail sooner than
/// the device's did.
static constexpr const char *MallocStandIn = R"(#ifndef MALLOC_SHARED_DEFINED
#define MALLOC_SHARED_DEFINED
/* As malloc, for managed memory. With no GPU it gives ordinary memory, so that
   the program gets as far as its own check. */
static inline void *mallocShared(size_t bytes) {{
  void *memory = NULL;
  size_t available, total;
  if ({0}MallocManaged(&memory, bytes ? bytes : 1, {0}MemAttachGlobal) ==
      {0}Success)
    return memory;
  if ({0}MemGetInfo(&available, &total) != {0}Success)
    return malloc(bytes);
  (void){0}GetLastError(); /* A malloc that fails leaves no error. */
  return NULL;
}
#endif)";

static constexpr const char *CallocStandIn = R"(#ifndef CALLOC_SHARED_DEFINED
#define CALLOC_SHARED_DEFINED
static inline void *callocShared(size_t bytes) {{
  void *memory = mallocShared(bytes);
  if (memory)
    memset(memory, 0, bytes);
  return memory;
}
#endif)";

static constexpr const char *NewStandIn = R"(#ifndef NEW_SHARED_DEFINED
#define NEW_SHARED_DEFINED
template <typename T>
static T *newShared(size_t count, void *(*allocate)(size_t) = mallocShared) {{
  if (count > size_t(-1) / sizeof(T))
    throw std::bad_array_new_length();
  if (void *memory = allocate(count * sizeof(T)))
    return static_cast<T *>(memory);
  throw std::bad_alloc();
}
#endif)";

/// Gives the program's check of the device's allocation something to test.
static constexpr const char *CheckStandIn = R"(#ifndef CAN_SHARE_DEFINED
#define CAN_SHARE_DEFINED
/* Fails where the device could not have had its own copy of the block. */
static inline {0}Error_t canShare(const void *block, size_t bytes) {{
  size_t available = 0, total = 0;
  const {0}Error_t status = {0}MemGetInfo(&available, &total);
  if (status != {0}Success)
    return status;
  if (bytes > total)
    return {0}ErrorMemoryAllocation;
  return bytes > 0 && !block ? {0}ErrorInvalidValue : {0}Success;
}
#endif)";

void defineStandIn(RewriteContext &Out, FileId File, const char *StandIn,
                   const BufferSet &For) {
  const Program &Prog = Out.Facts.Prog;
  const StringRef Guard = StringRef(StandIn).split('\n').first;
  if (!StringRef(Prog.Files[File].Text).contains(Guard))
    Out.Edits.define(File, formatv(StandIn, api::spell(Prog.ApiVendor, "")),
                     For);
}

void writeLender(RewriteContext &Out, const Site &At, const BufferSet &For) {
  const Allocate &Made = *At.Operation->as<Allocate>();
  if (!Made.ReturnsPointer || Made.Alignment > MallocAlignment ||
      (Made.Name == "operator new*" && Made.TypeText.empty()))
    return Out.fail(For, At,
                    "has a twin whose allocation cannot be made a managed one");
  const FileId File = Made.Text.Whole.Range.File;
  const StringRef Text = Out.Facts.Prog.Files[File].Text;
  if (!Text.contains("<cstdlib>"))
    Out.Edits.include(File, "<stdlib.h>", For);
  defineStandIn(Out, File, MallocStandIn, For);
  if (Made.IsZeroed) {
    if (!Text.contains("<cstring>"))
      Out.Edits.include(File, "<string.h>", For);
    defineStandIn(Out, File, CallocStandIn, For);
  }
  std::string Call =
      (Made.IsZeroed ? "callocShared(" : "mallocShared(") + Made.SizeText + ')';
  if (Made.Throws) {
    Out.Edits.include(File, "<new>", For);
    defineStandIn(Out, File, NewStandIn, For);
    Call = "newShared<" + Made.TypeText + ">(" + Made.CountText +
           (Made.IsZeroed ? ", callocShared)" : ")");
  } else if (!Made.TypeText.empty()) {
    Call = "static_cast<" + Made.TypeText + " *>(" + Call + ')';
  }
  Out.Edits.replace(Made.Text.Whole.Range, Call, For);
}

/// The variable or the field at Address, or NoId.
static VariableId declarationOf(const Program &Prog, const Expr *Address) {
  return Address->K == Expr::Address ? VariableId(Address->Id)
                                     : Prog.memberOf(Address);
}

std::optional<std::string> aliasFor(Analysis &Facts, const Site &At,
                                    const Expr *Twin, StringRef TwinText) {
  const Program &Prog = Facts.Prog;
  const Expr *Target = At.Operation->as<Allocate>()->Target;
  const std::optional<std::string> Own =
      ExprMaterializer(Facts, At.In, At.Operation->Loc)
          .pointer(Facts.Uses.pool().loadPointer(Target));
  if (!Own)
    return std::nullopt;
  const VariableId To = declarationOf(Prog, Target);
  const VariableId From = declarationOf(Prog, Twin->base());
  std::string Cast;
  if (To != NoId && !Prog.Variables[To].Declarator.empty() &&
      (From == NoId ||
       Prog.Variables[From].Declarator != Prog.Variables[To].Declarator)) {
    const Variable &V = Prog.Variables[To];
    // The user's own spelling keeps a macro or a typedef.
    const StringRef Spelled =
        V.IsDeclaredAlone && V.isAutomatic()
            ? Prog.text({V.Loc.File, V.Declaration.Begin, V.Loc.Offset}).trim()
            : "";
    const auto [Before, After] = StringRef(V.Declarator).split('@');
    Cast = '(' +
           (Spelled.ends_with("*") && After.empty() ? Spelled : Before + After)
               .str() +
           ')';
  }
  return *Own + " = " + Cast + TwinText.str() + ';';
}

/// Whether the allocation at At is the first effect of S, so that a statement
/// before S sees the values that it does.
static bool isFirstEffect(const Site &At, const Stmt &S) {
  return &S == At.Statement && !At.Operation->IsConditional && !mayEnter(S) &&
         std::none_of(S.Ops.data(), At.Operation, [](const Op &O) {
           return O.as<Assign>() ? O.as<Assign>()->Value != nullptr
                                 : !O.as<Access>() && !O.as<Compare>();
         });
}

void writeBorrow(RewriteContext &Out, const Borrow &B) {
  Analysis &Facts = Out.Facts;
  const Site &At = Facts.Allocations.at(B.Device);
  const CallText &Text = *At.Operation->text();
  const BufferSet For = B.buffers();
  const StatusUse Form = formOf(Facts, At, Text);
  const std::optional<std::string> Twin =
      ExprMaterializer(Facts, At.In, At.Operation->Loc).pointer(B.Lender);
  const std::optional<std::string> Alias =
      Twin ? aliasFor(Facts, At, B.Lender, *Twin) : std::nullopt;
  if (!Alias || !Form.Statement || !Text.IsPure || !Text.Callee ||
      Text.Arguments.size() != 2 || !Text.Arguments[0] ||
      Text.Arguments[0].In != Text.Callee.In ||
      (!Form.isWholeStatement() && !isFirstEffect(At, *Form.Statement)))
    return Out.fail(For, At,
                    "is allocated by a statement that cannot be made to take "
                    "its twin's pointer");
  Out.Edits.noteRepeated(B.Lender->Where.Range);
  if (Form.K == StatusUse::Bare) {
    Out.Edits.noteDropped(Text.Whole.Range, For);
    return Out.Edits.replace(Form.Statement->Text.Range, *Alias, For);
  }
  defineStandIn(Out, Text.Whole.Range.File, CheckStandIn, For);
  Out.Edits.insertJustBefore(*Form.Statement, *Alias, For);
  Out.Edits.replace(Text.Callee.Range, "canShare", For);
  Out.Edits.replace(Text.Arguments[0].Range, *Twin, For);
}

} // namespace memshift::to_managed
