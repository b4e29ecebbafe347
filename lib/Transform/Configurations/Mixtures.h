//===- Mixtures.h - Builds between the given ones ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Several configurations are linked into one program, in which a branch is
// active if any of them has it. So with `-DA -DB` and with neither, no inactive
// branch stands for the build with `-DA` alone.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_MIXTURES_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_MIXTURES_H

#include "Transform/Configurations/InactiveBranches.h"

namespace memshift {

/// Takes out of Uses the branches that a given configuration has, and adds the
/// guards against other mixtures and values of the macros that differ.
void addMixtures(const Analysis &Facts, const Outlines &Sources,
                 std::vector<HiddenUse> &Uses);

/// The condition of an #if at the top of File that holds in just the given
/// configurations.
std::string testForGivenBuilds(const Program &Prog, const Outlines &Sources,
                               FileId File);

/// The builds that fail that test. Unset unless they are few, and all that
/// counts of each macro is whether it is defined.
std::optional<std::vector<Assignment>>
otherMixtures(const Program &Prog, const Outlines &Sources, FileId File);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_MIXTURES_H
