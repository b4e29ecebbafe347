//===- Yaml.h - A YAML file as a tree with line numbers ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// LLVM's nodes can be visited only once, in order, and its mapping traits can
// neither suggest a key nor check the version before the rest.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SETTINGS_YAML_H
#define MEMSHIFT_SETTINGS_YAML_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include <cstdint>
#include <string>
#include <vector>

namespace memshift {

struct YamlNode {
  enum Kind : uint8_t { Empty, Scalar, List, Map };

  Kind K = Empty;
  /// "FILE:LINE". For an entry of a map, the line is its key's.
  std::string Place;
  /// Set for an entry of a map. No two entries have the same.
  std::string Key;
  std::string Text;
  std::vector<YamlNode> Children;

  llvm::Error error(const llvm::Twine &Message) const;
};

llvm::Expected<YamlNode> parseYaml(llvm::StringRef Text, llvm::StringRef Path);

} // namespace memshift

#endif // MEMSHIFT_SETTINGS_YAML_H
