//===- Allocations.cpp - Allocations with a pitch -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// cudaMallocPitch can fail where cudaMalloc did not: it pads a row of 2 bytes
// to 512. So it is called directly only for a fixed, small size. Other arrays
// get mallocPitched, which keeps the user's size and can leave the rows dense.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Api/Api.h"
#include "Edit/Layout.h"
#include "Transform/Common/RuntimeText.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/Pitch/RewriteContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift::pitch {

/// The padding of so many rows is at most 16 MiB.
static constexpr int64_t FewRows = 32768;

/// What stands in for the runtime. {0} is the function and {1} the vendor.
static constexpr StringLiteral AllocatorText = R"(
/* Pads the rows, unless that wastes much memory or does not fit. */
static inline {1}Error_t {0}(void **pointer, size_t *pitch, size_t row_bytes, size_t bytes) {{
  size_t rows = bytes && row_bytes ? (bytes - 1) / row_bytes + 1 : 0;
  size_t padding = (0 - row_bytes) % 512;
  {1}Error_t status = {1}ErrorNotSupported;
  if (rows && (padding <= row_bytes / 3 || padding <= (16u << 20) / rows)) {{
    {1}Error_t earlier = {1}PeekAtLastError();
    status = {1}MallocPitch(pointer, pitch, row_bytes, rows);
    if (status != {1}Success && earlier == {1}Success) (void){1}GetLastError();
  }
  if (status != {1}Success) {{
    *pitch = row_bytes;
    status = {1}Malloc(pointer, bytes);
  }
  if (status == {1}Success && rows && *pitch >> 31) {{
    fputs("2D copies cannot take rows of 2 GiB or more\n", stderr);
    abort();
  }
  return status;
})";

/// Defines mallocPitched in File, and gives its name there.
static std::string defineAllocator(RewriteContext &Out, FileId File,
                                   Vendor From, const BufferSet &For) {
  const Program &Prog = Out.Arrays.Facts.Prog;
  // A header's copy must not clash with that of a file that includes it.
  const bool IsHeader = any_of(Prog.Functions, [&](const Function &F) {
    return F.Text.File < File && any_of(
                                     Prog.Functions,
                                     [&](const Function &G) {
                                       return G.Text.File == File &&
                                              G.Unit.Index == F.Unit.Index;
                                     });
  });
  std::string Name =
      "mallocPitched" + (IsHeader ? "In" + std::to_string(File) : "");
  while (any_of(Prog.Files, [&](const SourceFile &Some) {
    return findWord(Some.Text, Name) != StringRef::npos;
  }))
    Name += '_';
  std::string Code =
      formatv(AllocatorText.str().c_str(), Name, api::spell(From, "")).str();
  for (const StringRef Local : {"pointer", "pitch", "row_bytes", "bytes",
                                "rows", "padding", "status", "earlier"})
    for (size_t At = 0; Prog.Macros.contains(Local) &&
                        (At = findWord(Code, Local, At)) != StringRef::npos;)
      Code.insert(At + Local.size(), "_");
  for (const StringRef Header : {"<stdio.h>", "<stdlib.h>"})
    Out.Edits.include(File, Header, For);
  Out.Edits.define(File, std::move(Code), For);
  return Name;
}

/// A stated width is the user's word, and may be 0 or less when it is run. Any
/// positive one gives the same result.
static std::string positive(StringRef Stated) {
  if (all_of(Stated, isDigit))
    return Stated.str();
  const std::string Width = asOperand(Stated);
  return Width + " > 0 ? " + Width + " : 1";
}

static bool isFixedAndSmall(RewriteContext &Out, const Site &At,
                            const Shape &Array) {
  auto Fixed = [&](const Polynomial &Extent) {
    const std::optional<Polynomial> Value = Out.Arrays.Values.of(Extent, {At});
    return Value ? Value->literal().value_or(0) : 0;
  };
  return Fixed(*Array.Height) > 0 && Fixed(*Array.Height) <= FewRows &&
         Fixed(*Array.Width) > 0 &&
         Fixed(*Array.Width) < INT32_MAX / 2 / Array.Element;
}

/// The statement that runs the allocation at At before it changes anything
/// else.
static const Stmt *statementOf(const Analysis &Facts, const Site &At) {
  const StatusUse Form = formOf(Facts, At, *At.Operation->text());
  if (Form.K != StatusUse::Nested)
    return Form.Statement;
  // As in `const cudaError_t status = cudaMalloc(...);`.
  const Stmt &S = *At.Statement;
  const bool IsFirst = std::all_of(S.Ops.data(), At.Operation, [](const Op &O) {
    return O.as<Access>() != nullptr;
  });
  return S.K == Stmt::Simple && S.Text && !S.IsMacro && IsFirst &&
                 !At.Operation->IsConditional
             ? &S
             : nullptr;
}

static void storeShadows(RewriteContext &Out, const Site &At, StringRef Width,
                         StringRef RowBytes, const BufferSet &For) {
  Analysis &Facts = Out.Arrays.Facts;
  const Allocate &Made = *At.Operation->as<Allocate>();
  const Stmt *Statement = statementOf(Facts, At);
  for (const auto &[What, Value] :
       {std::pair(Shadowed::Width, Width), {Shadowed::RowBytes, RowBytes}}) {
    if (!Out.Beside.has(Made.Target, What))
      continue;
    if (!Statement)
      return Out.fail(For, At,
                      "is allocated in a statement beside which its width "
                      "cannot be stored");
    Out.Edits.insertBefore(
        *Statement,
        Out.Beside.of(Facts.Uses.pool().loadPointer(Made.Target), At, What) +
            " = " + Value.str() + ';',
        For);
  }
}

static void writeAllocation(RewriteContext &Out, BufferId Buffer,
                            StringRef Pitch) {
  Analysis &Facts = Out.Arrays.Facts;
  const Program &Prog = Facts.Prog;
  const Site &At = Facts.Allocations.at(Buffer);
  const Allocate &Made = *At.Operation->as<Allocate>();
  const Shape &Array = Out.Arrays.Of.at(Buffer);
  const BufferSet For = setOf(Buffer);
  ExprMaterializer Names(Facts, At.In, At.Operation->Loc);
  const std::optional<std::string> Name =
      Names.pointer(Facts.Uses.pool().loadPointer(Made.Target));
  const std::optional<std::string> Width =
      Array.Width ? Names.integer(*Array.Width) : positive(Array.Stated);
  if (!Name || !Width || !isSpelledAlike(Made.Text) || !Made.Text.IsPure)
    return Out.fail(
        For, At,
        "is allocated by a call that cannot be given its width and height");
  const Span Size = Made.Text.Arguments[1].Range;
  const std::string RowBytes =
      Array.ElementText.empty()
          ? inBytes(*Width, std::string(Made.Dimensions, '*') + *Name)
          : asOperand(*Width) + " * " + Array.ElementText;
  const std::string Leading =
      (Pitch.starts_with("*") ? Pitch.substr(1).str() : '&' + Pitch.str()) +
      ", " + RowBytes + ", ";
  if (Array.Width)
    Out.noteNames(*Array.Width);

  const bool HasRuntime = Out.HasRuntime && !Prog.Functions[At.In].Unit.IsC;
  std::optional<std::string> Height =
      Array.Height && !Out.Arrays.Builds.affectsSize(Made.Bytes, Size, Buffer)
          ? Names.integer(*Array.Height)
          : std::nullopt;
  std::string Callee;
  bool TakesAnyPointer = HasRuntime;
  if (Height && Array.Slices && HasRuntime) {
    Callee = Out.runtime("malloc3D", At, For);
    // Each factor has been named as a part of the height.
    Height = *Names.integer(Array.Slices->first) + ", " +
             *Names.integer(Array.Slices->second);
  } else if (Height && isFixedAndSmall(Out, At, Array)) {
    Callee = api::spell(Made.Text.From, "MallocPitch");
    // HIP has no form for a typed pointer before 6.3.
    TakesAnyPointer = Made.Text.From == Vendor::Cuda;
  } else {
    Callee = HasRuntime ? Out.runtime("mallocPitched", At, For)
                        : defineAllocator(Out, Size.File, Made.Text.From, For);
    Height.reset();
  }
  Out.Edits.replace(Made.Text.Callee.Range, Callee, For);
  if (Height) {
    Out.Edits.replace(Size, Leading + *Height, For);
    Out.noteNames(*Array.Height);
    Out.Edits.noteDropped(Size, For);
  } else {
    Out.Edits.wrap(Size, Leading, "", For);
  }
  const Span Result = Made.Text.Arguments[0].Range;
  if (!TakesAnyPointer && !Prog.text(Result).contains("void"))
    Out.Edits.wrap(Result, "(void **)", "", For);
  storeShadows(Out, At, *Width, RowBytes, For);
}

void writeAllocations(RewriteContext &Out) {
  Analysis &Facts = Out.Arrays.Facts;
  std::map<BufferId, std::string> Pitches;
  for (const BufferId Buffer : Out.Pitched) {
    const Site &At = Facts.Allocations.at(Buffer);
    Pitches[Buffer] = Out.Beside.of(
        Facts.Uses.pool().loadPointer(At.Operation->as<Allocate>()->Target), At,
        Shadowed::Pitch);
  }
  Out.Beside.finish();
  for (const auto &[Buffer, Pitch] : Pitches)
    writeAllocation(Out, Buffer, Pitch);
}

} // namespace memshift::pitch
