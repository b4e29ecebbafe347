//===- Calls.cpp - Copies and fills in 2D ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Api/Api.h"
#include "Transform/Common/RuntimeText.h"
#include "Transform/Pitch/RewriteContext.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift::pitch {
namespace {

/// The edit of one copy or fill, which all its contexts must agree on.
struct CopyText {
  /// Empty unless the size is known to be whole rows.
  std::string Rows;
  std::string Width;
  bool IsOneElement = false;
  /// For each operand that starts at a later row, its number if that shows.
  std::array<std::string, 2> FirstRows;

  bool operator==(const CopyText &) const = default;
};

} // namespace

bool isSpelledAlike(const CallText &Text) {
  return Text.Callee && all_of(Text.Arguments, [&](const Spelling &Argument) {
           return Argument && Argument.In == Text.Callee.In;
         });
}

/// The row at whose start Pointer is, as it can be written there: empty if it
/// cannot, and unset unless Pointer is known to be at such a place.
static std::optional<std::string>
firstRowOf(RewriteContext &Out, const Expr *Pointer, const Polynomial &Width,
           int64_t Element, const ContextPoint &When) {
  Analysis &Facts = Out.Arrays.Facts;
  const std::optional<Polynomial> Bytes = displacementOf(Pointer).Offset;
  const auto Value = Bytes ? Out.Arrays.Values.of(*Bytes, When) : std::nullopt;
  const Polynomial RowBytes = Width * Element;
  if (!Value || RowBytes == 0 || rowsOf(*Value, RowBytes) * RowBytes != Value)
    return std::nullopt;
  std::optional<std::string> Text;
  Bytes->anyFactor([&](const Expr *Factor) {
    const Polynomial Stride = *Polynomial::of(Factor) * Element;
    const Polynomial Row = rowsOf(*Bytes, Stride);
    if (Row * Stride == Bytes && Out.Arrays.Values.of(Stride, When) == RowBytes)
      Text = ExprMaterializer(Facts, When.At.In, When.At.Operation->Loc)
                 .integer(Row);
    return Text.has_value();
  });
  return Text.value_or("");
}

/// Gives the reason, if the copy has no form by rows.
static std::variant<CopyText, StringRef>
describe(RewriteContext &Out, const ContextPoint &When, const BufferSet &For) {
  Analysis &Facts = Out.Arrays.Facts;
  const Transfer &Copy = *When.At.Operation->as<Transfer>();
  if (!is_contained({"Memcpy", "MemcpyAsync", "Memset", "MemsetAsync"},
                    Copy.Name))
    return "is copied here by a call that has no form by rows";
  if (!isSpelledAlike(Copy.Text) || !Copy.Text.IsPure)
    return "is copied here by a call whose arguments have effects or are split "
           "by a macro";
  const Shape &Array = Out.Arrays.Of.at(For.find_first());
  const std::optional<Polynomial> Bytes =
      Polynomial::of(Out.Arrays.Values.of(Copy.Bytes, When));
  const bool IsModelled = none_of(Copy.Operands, [&](const Operand &End) {
    return any_of(membersOf(Facts.Pointers.buffers(End.Pointer) & For),
                  [&](BufferId Buffer) {
                    return Out.Arrays.Builds.affectsSize(
                        Copy.Bytes, Copy.Text.Arguments[2].Range, Buffer,
                        End.Pointer);
                  });
  });
  CopyText Text{.IsOneElement = IsModelled && Bytes &&
                                Bytes->literal().value_or(Array.Element + 1) <=
                                    Array.Element};
  SmallVector<std::optional<Polynomial>, 2> Widths;
  for (const auto [End, Argument, FirstRow] :
       zip(Copy.Operands, Copy.Text.Arguments, Text.FirstRows)) {
    const BufferSet &Buffers = Facts.Pointers.buffers(End.Pointer);
    if (!Buffers.intersects(Out.Pitched))
      continue;
    if (!Out.Pitched.contains(Buffers) ||
        Facts.Pointers.spaceOf(End.Pointer) != Memory::Device)
      return "shares this copy with memory that stays dense";
    if (!all_of(basesOf(End.Pointer),
                [&](const Expr *Some) { return Facts.Values.isAtStart(Some); }))
      return "is copied here through a pointer that may have moved from its "
             "start";
    const Expr *Origin =
        Out.Arrays.Values.of(basesOf(End.Pointer).front(), When);
    const std::optional<Polynomial> &Width = Widths.emplace_back(
        Out.Arrays.widthOf(Out.Arrays.Values.allocationOf(Origin)
                               ? Buffers & Facts.Pointers.buffers(Origin)
                               : Buffers,
                           Origin));
    if (Text.IsOneElement || Facts.Values.isAtStart(End.Pointer))
      continue;
    const std::optional<std::string> Row =
        Width && !Out.Arrays.Builds.affectsOffset(End.Pointer, Argument.Range)
            ? firstRowOf(Out, End.Pointer, *Width, Array.Element, When)
            : std::nullopt;
    if (!Row)
      return "is copied here from an offset that is not known to start a row";
    FirstRow = *Row;
  }
  if (Text.IsOneElement)
    return Text;
  const bool HasOneElementSize = all_of(membersOf(For), [&](BufferId Buffer) {
    return Out.Arrays.Of.at(Buffer).Element == Array.Element;
  });
  // Two variables may hold one value in this build alone.
  const bool MayDiffer = Out.Arrays.Builds.affectsIntegers() &&
                         any_of(membersOf(For), [&](BufferId Buffer) {
                           return Out.Arrays.Of.at(Buffer).Width != Array.Width;
                         });
  if (Widths.size() == 2 &&
      (!Widths[0] || Widths[0] != Widths[1] || !HasOneElementSize || MayDiffer))
    return "is copied here between arrays that are not known to have one width";
  if (!IsModelled || !HasOneElementSize)
    return Text;

  // The copy's own size, or else the allocation's, may show its rows.
  auto Ways = Out.Arrays.factorings(Copy.Bytes, Array.Element, When);
  if (Array.Width)
    Ways.insert(Ways.begin(), {*Array.Width, *Array.Height});
  std::ranges::stable_partition(Ways, [&](const auto &Way) {
    return Out.Arrays.isNamedAlike(Way.first, When, For.find_first());
  });
  for (const auto &[Width, Height] : Ways) {
    ExprMaterializer Names(Facts, When.At.In, When.At.Operation->Loc);
    const std::optional<std::string> Columns = Names.integer(Width);
    const std::optional<std::string> Rows = Names.integer(Height);
    if (!Columns || !Widths.front() ||
        Out.Arrays.Values.of(Width, When) != Widths.front())
      continue;
    Out.noteNames(Width);
    if (Text.Width.empty())
      Text.Width = *Columns;
    if (Rows && Bytes &&
        Out.Arrays.Values.of(Width * Height * Array.Element, When) == Bytes) {
      Out.noteNames(Height);
      Text.Rows = *Rows;
      Text.Width = *Columns;
      break;
    }
  }
  return Text;
}

/// `d + i` becomes the address of that element, or of the row that it starts.
static void writeStart(RewriteContext &Out, const Site &At, const Expr *Pointer,
                       const Spelling &Argument, StringRef Row,
                       const BufferSet &For) {
  Analysis &Facts = Out.Arrays.Facts;
  if (Facts.Values.isAtStart(Pointer))
    return;
  const auto [Base, Offset] = displacementOf(Pointer);
  ExprMaterializer Names(Facts, At.In, At.Operation->Loc);
  const int64_t Element = Out.Arrays.Of.at(For.find_first()).Element;
  const std::optional<Polynomial> Index =
      Offset && int64_t(Base->Size) == Element ? Offset->divide(Element)
                                               : std::nullopt;
  const std::optional<std::string> Array = Names.pointer(Base);
  const std::optional<std::string> Flat =
      Index ? Names.integer(*Index) : std::nullopt;
  if (!Array || (Row.empty() && (!Flat || !Out.HasRuntime)) ||
      Out.Arrays.Builds.affectsOffset(Pointer, Argument.Range))
    return Out.fail(For, At,
                    "is copied here from an offset that needs the runtime or "
                    "cannot be restated");
  const std::string Pitch = Out.Beside.of(Base, At, Shadowed::Pitch);
  std::string Text;
  if (Row.empty())
    Text = '&' + Out.runtime("at", At, For) + '(' + *Array + ", " + Pitch +
           ", " + Out.Beside.of(Base, At, Shadowed::Width) + ", " + *Flat + ')';
  else if (Out.HasRuntime && !Facts.Prog.Functions[At.In].Unit.IsC)
    Text = Out.runtime("row", At, For) + '(' + *Array + ", " + Pitch + ", " +
           Row.str() + ')';
  else
    Text = "(char *)" + *Array + " + " + asOperand(Row) + " * " + Pitch;
  Out.Edits.replace(Argument.Range, Text, For);
}

static void writeCopy(RewriteContext &Out, const Site &At, const CopyText &Text,
                      const BufferSet &For) {
  Analysis &Facts = Out.Arrays.Facts;
  const Transfer &Copy = *At.Operation->as<Transfer>();
  const std::vector<Spelling> &Arguments = Copy.Text.Arguments;
  auto IsPitched = [&](const Operand &End) {
    return Facts.Pointers.buffers(End.Pointer).intersects(For);
  };
  for (const auto [End, Argument, Row] :
       zip(Copy.Operands, Arguments, Text.FirstRows))
    if (IsPitched(End))
      writeStart(Out, At, End.Pointer, Argument, Row, For);
  if (Text.IsOneElement)
    return;
  const size_t Index =
      find_if(Copy.Operands, IsPitched) - Copy.Operands.begin();
  const Expr *Pointer = Copy.Operands[Index].Pointer;
  const std::optional<std::string> Array =
      ExprMaterializer(Facts, At.In, At.Operation->Loc)
          .pointer(basesOf(Pointer).front());
  if (Text.Rows.empty() && !Out.HasRuntime)
    return Out.fail(For, At,
                    "is copied here in a size that is not seen to be whole "
                    "rows, so it needs the runtime");
  auto Shadow = [&](Shadowed What) {
    return Out.Beside.of(Pointer, At, What, Arguments[Index]);
  };
  const bool IsTyped = Array && all_of(membersOf(For), [&](BufferId Buffer) {
                         return int64_t(basesOf(Pointer).front()->Size) ==
                                Out.Arrays.Of.at(Buffer).Element;
                       });
  const std::string RowBytes =
      IsTyped
          ? inBytes(Text.Width.empty() ? Shadow(Shadowed::Width) : Text.Width,
                    *Array)
          : Shadow(Shadowed::RowBytes);
  for (const auto [End, Argument] : zip(Copy.Operands, Arguments))
    Out.Edits.wrap(
        Argument.Range, "",
        ", " + (IsPitched(End)
                    ? Out.Beside.of(End.Pointer, At, Shadowed::Pitch, Argument)
                    : RowBytes),
        For);
  const Span Size = Arguments[2].Range;
  const bool IsFill = Copy.Operands.size() == 1;
  const StringRef Async =
      StringRef(Copy.Name).ends_with("Async") ? "Async" : "";
  if (Text.Rows.empty()) {
    Out.Edits.replace(
        Copy.Text.Callee.Range,
        Out.runtime(((IsFill ? "fillRows" : "copyRows") + Async).str(), At,
                    For),
        For);
    Out.Edits.wrap(Size, RowBytes + ", ", "", For);
    return;
  }
  Out.Edits.replace(
      Copy.Text.Callee.Range,
      api::spell(Copy.Text.From,
                 ((IsFill ? "Memset2D" : "Memcpy2D") + Async).str()),
      For);
  Out.Edits.replace(Size, RowBytes + ", " + Text.Rows, For);
  Out.Edits.noteDropped(Size, For);
}

void writeCopies(RewriteContext &Out) {
  Analysis &Facts = Out.Arrays.Facts;
  struct Shared {
    std::vector<Site> Sites;
    CopyText Text;
    BufferSet For;
    bool HasOthers = false;
  };
  std::map<Span, Shared> ByText;
  for (const ContextPoint &When : Out.Arrays.HostUses) {
    const Op &O = *When.At.Operation;
    const auto *Copy = O.as<Transfer>();
    const BufferSet For =
        buffersOf(Facts.Uses.of(O), BufferUse::Device) & Out.Pitched;
    if (For.empty()) {
      if (Copy && Copy->Text.Callee)
        ByText[Copy->Text.Callee.Range].HasOthers = true;
      continue;
    }
    if (!Copy) {
      Out.fail(For, When.At,
               "is passed to '" + O.as<LibraryCall>()->Name +
                   "', which takes it to be dense");
      continue;
    }
    const std::variant<CopyText, StringRef> Found = describe(Out, When, For);
    const auto *Text = std::get_if<CopyText>(&Found);
    if (!Text) {
      Out.fail(For, When.At, std::get<StringRef>(Found));
      continue;
    }
    Shared &Entry = ByText[Copy->Text.Callee.Range];
    if (Entry.Sites.empty())
      Entry.Text = *Text;
    else if (Entry.Text != *Text)
      Entry.Text = {.Width =
                        Entry.Text.Width == Text->Width ? Text->Width : ""};
    Entry.Sites.push_back(When.At);
    Entry.For |= For;
  }
  for (const Shared &Entry : make_second_range(ByText))
    for (const Site &At : Entry.Sites)
      if (Entry.HasOthers)
        Out.fail(Entry.For, At,
                 "shares this copy with memory that stays dense");
      else
        writeCopy(Out, At, Entry.Text, Entry.For);
}

} // namespace memshift::pitch
