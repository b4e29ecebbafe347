//===- Headers.cpp - The headers command ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Command.h"
#include "Frontend/Commands/Toolchain.h"
#include "Support/Failure.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  if (Error Err = Line.parse())
    return Err;
  const std::string Script = fetchScript();
  if (sys::ExecuteAndWait(Script, {Script, fetchedCudaFolder()}) != 0)
    return failure("'" + Script + "' did not fetch the headers");
  return ExitStatus::Done;
}

const Command HeadersCommand{
    "headers", "Fetch CUDA's headers, on a machine with no toolkit", R"(
They come from conda-forge if micromamba is on PATH, and otherwise from APT's
package nvidia-cuda-dev. They go to ~/.cache/memshift/cuda, where memshift and
the simulator look last. NVIDIA's licence applies to them.

EXAMPLES:
  memshift headers
)",
    run};

} // namespace memshift
