//===- Hints.cpp - Removes prefetches and advice --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Hints.h"
#include "Transform/Removal.h"
#include "llvm/ADT/STLExtras.h"

namespace memshift::to_explicit {

Refusals removeHints(Analysis &Facts, const BufferSet &Buffers,
                     EditSet &Edits) {
  Refusals Failed;
  CallRemover Remover(Facts, Edits);
  Facts.forEach<Hint>([&](const Site &At, const Hint &H) {
    const BufferSet For = Facts.Pointers.buffers(H.Pointer) & Buffers;
    if (!For.empty() && !Remover.remove(At, H.Text, For))
      refuse(Failed, For, "cannot-edit",
             {Facts.Pointers.locate(At),
              "has a prefetch or advice that cannot be removed"});
  });
  Remover.finish(/*DropsComments=*/false);
  return Failed;
}

} // namespace memshift::to_explicit
