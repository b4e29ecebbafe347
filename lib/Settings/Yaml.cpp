//===- Yaml.cpp - A YAML file as a tree with line numbers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Settings/Yaml.h"
#include "Support/Failure.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"
#include "llvm/Support/YAMLTraits.h"

using namespace llvm;

namespace memshift {
namespace {

class TreeBuilder {
public:
  explicit TreeBuilder(StringRef Path) : Path(Path) {}

  Expected<YamlNode> run(StringRef Text);

private:
  YamlNode build(yaml::Node *From, unsigned Depth);
  std::string placeOf(unsigned Line) const {
    return (Path + ":" + Twine(Line)).str();
  }
  /// Keeps the first, as the rest may only follow from it.
  void complain(StringRef Place, const Twine &Message) {
    if (Problem.empty())
      Problem = (Place + ": " + Message).str();
  }

  static constexpr unsigned MaxDepth = 32;

  StringRef Path;
  SourceMgr Sources;
  std::string Problem;
};

} // namespace

Error YamlNode::error(const Twine &Message) const {
  return failure(Place + ": " + Message);
}

YamlNode TreeBuilder::build(yaml::Node *From, unsigned Depth) {
  YamlNode Node;
  if (!From || !Problem.empty())
    return Node;
  // After some errors that it does not report, LLVM makes nodes with no place.
  const SMLoc Start = From->getSourceRange().Start;
  if (Sources.FindBufferContainingLoc(Start) == 0) {
    complain(Path, "this is not YAML");
    return Node;
  }
  Node.Place = placeOf(Sources.FindLineNumber(Start));
  if (Depth > MaxDepth) {
    complain(Node.Place, "this is nested too deeply");
  } else if (auto *Scalar = dyn_cast<yaml::ScalarNode>(From)) {
    SmallString<64> Storage;
    Node.Text = Scalar->getValue(Storage);
    if (Scalar->getRawValue().contains("\uFFFD"))
      complain(Node.Place, "this is not UTF-8; save the file as UTF-8");
    if (!yaml::isNull(Scalar->getRawValue()))
      Node.K = YamlNode::Scalar;
  } else if (auto *List = dyn_cast<yaml::SequenceNode>(From)) {
    Node.K = YamlNode::List;
    for (yaml::Node &Item : *List)
      Node.Children.push_back(build(&Item, Depth + 1));
  } else if (auto *Map = dyn_cast<yaml::MappingNode>(From)) {
    Node.K = YamlNode::Map;
    for (yaml::KeyValueNode &Entry : *Map) {
      YamlNode Key = build(Entry.getKey(), Depth + 1);
      if (is_contained(map_range(Node.Children, std::mem_fn(&YamlNode::Key)),
                       Key.Text))
        complain(Key.Place, "'" + Key.Text + "' is set twice; keep one");
      YamlNode Value = build(Entry.getValue(), Depth + 1);
      Value.Key = Key.Text;
      Value.Place = Key.Place;
      Node.Children.push_back(std::move(Value));
    }
  } else if (!isa<yaml::NullNode>(From)) {
    complain(Node.Place,
             "put quotes around a value that starts with '*', '|' or '>'");
  }
  return Node;
}

Expected<YamlNode> TreeBuilder::run(StringRef Text) {
  Sources.setDiagHandler(
      [](const SMDiagnostic &Report, void *Self) {
        auto &Builder = *static_cast<TreeBuilder *>(Self);
        Builder.complain(Builder.placeOf(Report.getLineNo()),
                         "this is not YAML: " + Report.getMessage());
      },
      this);
  yaml::Stream Documents(Text, Sources);
  YamlNode Root;
  for (yaml::Document &Document : Documents) {
    YamlNode Next = build(Document.getRoot(), 0);
    if (Root.K == YamlNode::Empty)
      Root = std::move(Next);
    else if (Next.K != YamlNode::Empty)
      complain(Next.Place, "a second document starts here; join the two");
    if (!Problem.empty())
      break;
  }
  if (!Problem.empty())
    return failure(Problem);
  return Root;
}

Expected<YamlNode> parseYaml(StringRef Text, StringRef Path) {
  // LLVM's scanner stops at a byte that is not UTF-8, even in a comment.
  return TreeBuilder(Path).run(json::isUTF8(Text) ? Text.str()
                                                  : json::fixUTF8(Text));
}

} // namespace memshift
