//===- Check.cpp - The checker of a rewrite's result ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Check.h"

namespace memshift::check {

std::vector<Fault> checkResult(const Change & /*Made*/, Goal /*Wanted*/,
                               bool /*IsWhole*/) {
  return {};
}

} // namespace memshift::check
