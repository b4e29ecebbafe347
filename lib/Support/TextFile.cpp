//===- TextFile.cpp - Reading a file that a person may have saved ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/TextFile.h"
#include "Support/Failure.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace memshift {

Expected<std::string> readText(StringRef Path, StringRef HowToFix) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return failure("cannot read '" + Path +
                   "': " + Buffer.getError().message() + "; " + HowToFix);
  StringRef Text = (*Buffer)->getBuffer();
  ArrayRef<char> Bytes(Text.data(), Text.size());
  std::string Converted;
  if (hasUTF16ByteOrderMark(Bytes) &&
      convertUTF16ToUTF8String(Bytes, Converted))
    Text = Converted;
  if (Text.contains('\0'))
    return failure("'" + Path + "' is not text; save it as UTF-8");
  Text.consume_front("\xEF\xBB\xBF");
  return Text.str();
}

std::string asUtf8(StringRef Text) {
  if (const UTF8 *Start = Text.bytes_begin();
      isLegalUTF8String(&Start, Text.bytes_end()))
    return Text.str();
  std::string Converted;
  convertWideToUTF8(std::wstring(Text.bytes_begin(), Text.bytes_end()),
                    Converted);
  return Converted;
}

} // namespace memshift
