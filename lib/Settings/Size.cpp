//===- Size.cpp - A number of bytes, as a user writes it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Settings/Size.h"
#include "Support/Failure.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace memshift {

Expected<int64_t> parseSize(StringRef Text) {
  StringRef Rest = Text;
  uint64_t Count = 0;
  bool HasCount = !Rest.consumeInteger(10, Count);
  int Shift = StringSwitch<int>(Rest.ltrim(' '))
                  .CasesLower({"", "b"}, 0)
                  .CasesLower({"k", "kb", "kib"}, 10)
                  .CasesLower({"m", "mb", "mib"}, 20)
                  .CasesLower({"g", "gb", "gib"}, 30)
                  .Default(-1);
  if (!HasCount || Shift < 0 || Count > uint64_t(INT64_MAX >> Shift))
    return failure("'" + Text +
                   "' is not a size; write one such as 4096, 64KiB or 1M");
  return static_cast<int64_t>(Count << Shift);
}

} // namespace memshift
