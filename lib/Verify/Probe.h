//===- Probe.h - Tells whether a device works -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A program that checks no status runs to its end with no GPU, and so does its
// rewrite. Their results would agree, and mean nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_PROBE_H
#define MEMSHIFT_VERIFY_PROBE_H

#include "Model/Program.h"

namespace memshift {

/// The source of a program that exits with 0 if the device does what Prog needs
/// of it, and otherwise says what failed.
std::string probeFor(const Program &Prog);

} // namespace memshift

#endif // MEMSHIFT_VERIFY_PROBE_H
