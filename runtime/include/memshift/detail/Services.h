//===- Services.h - What a module does for host files -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SERVICES_H
#define MEMSHIFT_DETAIL_SERVICES_H

#include "NamedAccess.h"
#include "StridedAccess.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline const HostServices *ownServices() {
  static const HostServices Table = {handleHostAccessMiss, handleDerived,
                                     prepareByName, handleStridedAccess};
  return &Table;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SERVICES_H
