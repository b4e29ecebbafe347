//===- HintWriter.h - Hints, as edits ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PREFETCH_HINTWRITER_H
#define MEMSHIFT_TRANSFORM_PREFETCH_HINTWRITER_H

#include "Edit/Edit.h"
#include "Transform/Prefetch/HintPrinter.h"

namespace memshift::prefetch {

enum class Advice : uint8_t { ReadMostly, PreferDevice, AccessedByHost };

/// Writes calls to the runtime or, without one, to functions that it defines
/// in the file that calls them.
class HintWriter {
public:
  HintWriter(HintContext &Shared, bool HasRuntime, EditSet &Edits)
      : Shared(Shared), Facts(Shared.Facts), HasRuntime(HasRuntime),
        Edits(Edits) {}

  /// Both give false, and write nothing, if there is no text for the hint.
  bool write(const PageNeed &Need);
  bool advise(BufferId Buffer, Advice Given);

private:
  /// The function of that name in the runtime, or its stand-in.
  std::string callee(llvm::StringRef Name, FunctionId In, const BufferSet &For);

  HintContext &Shared;
  Analysis &Facts;
  const bool HasRuntime;
  EditSet &Edits;
};

/// Whether HintWriter can write Need.
bool canWrite(HintContext &Shared, const PageNeed &Need, bool HasRuntime);

} // namespace memshift::prefetch

#endif // MEMSHIFT_TRANSFORM_PREFETCH_HINTWRITER_H
