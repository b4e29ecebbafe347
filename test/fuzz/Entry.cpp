//===- Entry.cpp - libFuzzer's way in -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  memshift::fuzz({reinterpret_cast<const char *>(Data), Size});
  return 0;
}
