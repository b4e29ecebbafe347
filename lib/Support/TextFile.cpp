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
  Text.consume_front(ByteOrderMark);
  return Text.str();
}

} // namespace memshift
