//===- CallEffects.h - What the calls in unparsed code may do ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_CALLEFFECTS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_CALLEFFECTS_H

#include "Transform/Configurations/Templates.h"

namespace memshift {

/// The effects of calls other than on their arguments. The model tells those of
/// the user's functions, and the name tells those of the runtime's.
class CallEffects {
public:
  CallEffects(Analysis &Facts, const NameIndex &Names,
              const Templates &Generic);

  /// The buffers whose rewrite the calls of Code, at Loc, could make wrong.
  BufferSet affectedBy(TokenRange Code, Location Loc);
  bool mayWait(TokenRange Code) const;

private:
  BufferSet affectedBy(const Op &O) const;
  const BufferSet &affectedByCalling(FunctionId Callee);

  Analysis &Facts;
  const NameIndex &Names;
  const Templates &Generic;
  /// What rests on the place where an event was last recorded.
  BufferSet RestingOnEvents;
  std::map<FunctionId, BufferSet> ByCallee;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_CALLEFFECTS_H
