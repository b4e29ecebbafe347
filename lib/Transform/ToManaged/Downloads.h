//===- Downloads.h - Who reads what a copy brings to the host ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_DOWNLOADS_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_DOWNLOADS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// Whether S, which holds the transfer Copy, may also read the host memory that
/// Copy writes, as `if (copy(&done) != ok || done)` does. A wait after S would
/// then come too late.
bool readsItsDownload(const Analysis &Facts, const Stmt &S, const Op &Copy);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_DOWNLOADS_H
