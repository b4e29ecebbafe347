//===- RuntimeText.cpp - Text that calls the runtime ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/RuntimeText.h"
#include "Api/Api.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift {

std::string runtimeName(const Program &Prog, const Function &In,
                        StringRef Name) {
  if (In.Unit.IsC)
    return "memshift" + Name.take_front().upper() + Name.drop_front().str();
  // Parentheses keep a macro of the same name from expanding.
  const std::string Qualified = "memshift::" + Name.str();
  return Prog.Macros.contains(Name) ? '(' + Qualified + ')' : Qualified;
}

std::string inBytes(StringRef Count, StringRef Pointer) {
  std::string Size = "sizeof *" + Pointer.str();
  if (Count == "1")
    return Size;
  return asOperand(Count) + " * " + Size;
}

std::string asOperand(StringRef Text) {
  int Depth = 0;
  for (const auto [Index, Character] : enumerate(Text)) {
    Depth += int(Character == '(' || Character == '[') -
             int(Character == ')' || Character == ']');
    const bool IsArrow = Text.substr(Index).starts_with("->") ||
                         Text.take_front(Index + 1).ends_with("->");
    if (Depth == 0 && !IsArrow &&
        StringRef(" +-*/%<>=&|^?,").contains(Character))
      return '(' + Text.str() + ')';
  }
  return Text.str();
}

bool setDirection(const Program &Prog, const Transfer &Copy,
                  StringRef Direction, const Owners &For, EditSet &Edits) {
  // The direction of hipMemcpyHtoD and its kin is in their names.
  static constexpr StringLiteral Kinds[] = {"HostToHost", "HostToDevice",
                                            "DeviceToHost", "DeviceToDevice"};
  if (Copy.KindArgument == NoId)
    return !Copy.Direction || Direction == Kinds[Copy.Direction->Value];
  const std::string Prefix = api::spell(Copy.Text.From, "Memcpy");
  const std::vector<Spelling> &Arguments = Copy.Text.Arguments;
  if (Copy.KindArgument < Arguments.size()) {
    const Spelling &Kind = Arguments[Copy.KindArgument];
    // A cast such as `cudaMemcpyKind(k)` may give no kind at all.
    const StringRef Text = Kind ? Prog.text(Kind.Range) : "";
    const bool IsEnumerator = Copy.Direction->K == Expr::Named &&
                              Copy.Direction->Text == Text &&
                              Text.starts_with(Prefix);
    if (!IsEnumerator && !Prog.Macros.contains(Text))
      return false;
    if (Text != Prefix + "Default")
      Edits.replace(Kind.Range, Prefix + Direction.str(), For);
    return true;
  }
  // A copy to or from a symbol leaves its offset and its kind to defaults.
  const Span Call = Copy.Text.Whole.Range;
  if (!Call || !Copy.Text.Callee || Copy.Text.Callee.Range.Begin != Call.Begin)
    return false;
  const StringRef Offset = Arguments.size() < Copy.KindArgument ? ", 0" : "";
  Edits.replace({Call.File, Call.End - 1, Call.End},
                (Offset + ", " + Prefix + Direction + ")").str(), For);
  return true;
}

} // namespace memshift
