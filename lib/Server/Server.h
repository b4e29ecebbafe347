//===- Server.h - The language server ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_SERVER_H
#define MEMSHIFT_SERVER_SERVER_H

#include "Driver/LintRun.h"

namespace memshift {

/// Speaks the Language Server Protocol on standard input and output, until the
/// client ends that. Where Sources name no program, it looks for that of each
/// open file. Gives whether the client asked it to shut down first.
llvm::Expected<bool> serve(SessionOptions Sources, const LintOptions &Options);

} // namespace memshift

#endif // MEMSHIFT_SERVER_SERVER_H
