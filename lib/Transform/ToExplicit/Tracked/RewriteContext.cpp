//===- RewriteContext.cpp - One try at the edits for the tracked buffers --===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "Transform/Common/RuntimeText.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

std::string RewriteContext::text(Span Range) const {
  std::string Text = Prog.text(Range).str();
  for (const auto &[Where, New] : reverse(Renamed))
    if (Range.contains(Where.begin()))
      Text.replace(Where.Begin - Range.Begin, Where.End - Where.Begin,
                   New.first);
  return Text;
}

DeviceNeed DeviceNeed::of(const ArgumentClosure &Value, std::string Stream) {
  return {Value.Written.empty() ? Mode::Read : Mode::Write, std::move(Stream),
          Value.IsDeep, Value.StoresPointers, Value.WrittenFields};
}

void DeviceNeed::join(const DeviceNeed &Other) {
  if (!writes(How))
    WrittenFields = Other.WrittenFields;
  else if (writes(Other.How) && WrittenFields != Other.WrittenFields)
    WrittenFields.clear();
  std::erase_if(OnlyRead, [&](const std::string &Name) {
    return !Other.OnlyRead.contains(Name);
  });
  if (How == Mode::None)
    Part = Other.Part;
  else if (Other.How != Mode::None && Part != Other.Part)
    Part.clear();
  How = std::max(How, Other.How);
  if (Stream != Other.Stream)
    Stream = AnyStream;
  IsDeep |= Other.IsDeep;
  StoresPointers |= Other.StoresPointers;
}

std::pair<std::string, std::string> DeviceNeed::around(const Program &Prog,
                                                       const Function &In,
                                                       StringRef Value) const {
  const bool ListsFields = writes(How) && !StoresPointers &&
                           !WrittenFields.empty() && !Value.empty();
  StringRef Name = How == Mode::None ? "address" : writes(How) ? "inout" : "in";
  if (IsDeep)
    Name = StoresPointers                ? "deepRelink"
           : writes(How) && !ListsFields ? "deepInout"
                                         : "deepIn";
  std::string Close;
  if (!Part.empty() && How != Mode::None && !IsDeep)
    Close = ", " + Part;
  if (!Stream.empty() && How != Mode::None && !In.Unit.IsC)
    Close += ", " + Stream;
  if (ListsFields)
    Close += ", " + runtimeName(Prog, In, "writing") + '(' +
             llvm::join(map_range(WrittenFields,
                                  [&](const std::string &Field) {
                                    return asOperand(Value) + '.' + Field;
                                  }),
                        ", ") +
             ')';
  else if (Name == "deepInout" && !OnlyRead.empty())
    Close += ", " + runtimeName(Prog, In, "onlyReading") + "(\"" +
             llvm::join(OnlyRead, "\", \"") + "\")";
  return {runtimeName(Prog, In, Name) + '(', Close + ')'};
}

std::string DeviceNeed::call(const Program &Prog, const Function &In,
                             StringRef Value) const {
  const auto [Open, Close] = around(Prog, In, Value);
  return Open + Value.str() + Close;
}

} // namespace memshift::to_explicit
