//===- Settings.cpp - What .memshift.yaml holds ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Settings/Settings.h"
#include "Settings/Size.h"
#include "Settings/Yaml.h"
#include "Support/Paths.h"
#include "Support/Suggestion.h"
#include "Support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace memshift {
namespace {

class Reader {
public:
  Reader(std::string Folder, ArrayRef<StringRef> RuleNames)
      : Folder(std::move(Folder)), RuleNames(RuleNames) {}

  Expected<Settings> read(const YamlNode &Root);

private:
  Error readEntry(const YamlNode &Entry);
  Error readRules(const YamlNode &Entry);
  Error readMinBytes(const YamlNode &Entry);
  Error readExclude(const YamlNode &Entry);
  Error readFunctions(const YamlNode &Entry);
  Error readConfigurations(const YamlNode &Entry);

  const std::string Folder;
  ArrayRef<StringRef> RuleNames;
  Settings Result;
};

/// Goes up when a key changes its meaning or goes away.
constexpr unsigned FormatVersion = 1;

} // namespace

/// Gives Err the place of Node.
static Error at(const YamlNode &Node, Error Err) {
  return Err ? Node.error(toString(std::move(Err))) : Error::success();
}

static Error readBool(const YamlNode &Entry, bool &Value) {
  std::optional<bool> Parsed = yaml::parseBool(Entry.Text);
  if (!Parsed)
    return Entry.error("'" + Entry.Key + "' takes true or false");
  Value = *Parsed;
  return Error::success();
}

static Error checkVersion(const YamlNode &Entry) {
  unsigned Version = 0;
  if (!to_integer(Entry.Text, Version, 10) || Version == 0)
    return Entry.error("'version' takes a whole number; write 'version: " +
                       Twine(FormatVersion) + "'");
  if (Version > FormatVersion)
    return Entry.error("the file has version " + Twine(Version) +
                       ", and this memshift reads version " +
                       Twine(FormatVersion) + "; use a newer memshift");
  return Error::success();
}

Error Reader::readRules(const YamlNode &Entry) {
  if (Entry.K != YamlNode::Map && Entry.K != YamlNode::Empty)
    return Entry.error(
        "'rules' takes indented lines such as 'mismatched-free: false'");
  for (const YamlNode &Rule : Entry.Children) {
    bool IsOn = true;
    if (Error Err = readBool(Rule, IsOn))
      return Err;
    if (Error Err = at(Rule, Result.Rules.set(Rule.Key, IsOn, RuleNames)))
      return Err;
  }
  return Error::success();
}

Error Reader::readMinBytes(const YamlNode &Entry) {
  return at(Entry, parseSize(Entry.Text).moveInto(Result.MinBytes));
}

Error Reader::readExclude(const YamlNode &Entry) {
  if (Entry.K == YamlNode::Empty)
    return Error::success();
  bool IsList = Entry.K == YamlNode::List;
  for (const YamlNode &Item :
       IsList ? ArrayRef(Entry.Children) : ArrayRef(Entry)) {
    if (Item.K != YamlNode::Scalar)
      return Item.error(
          "'exclude' takes a list such as [third_party, '*.hip']");
    Expected<PathPattern> Pattern = PathPattern::create(Item.Text, Folder);
    if (!Pattern)
      return at(Item, Pattern.takeError());
    Result.Excluded.push_back(std::move(*Pattern));
  }
  return Error::success();
}

Error Reader::readFunctions(const YamlNode &Entry) {
  if (Entry.K != YamlNode::Map && Entry.K != YamlNode::Empty)
    return Entry.error(
        "'functions' takes indented lines such as 'save: [host-read, none]'");
  const SmallVector<StringRef> Names(make_first_range(api::DescribedRoles));
  for (const YamlNode &Function : Entry.Children) {
    if (Function.K != YamlNode::List)
      return Function.error("'" + Function.Key +
                            "' takes a list with a role for each parameter, "
                            "such as [host-read, none]");
    std::vector<api::Argument> &Roles = Result.Functions[Function.Key];
    for (const YamlNode &Item : Function.Children) {
      const auto *Found = find(Names, Item.Text);
      if (Found == Names.end())
        return Item.error(
            "unknown role '" + Item.Text + "'; " +
            suggest(Item.Text, Names, "the roles are " + join(Names, ", ")));
      Roles.push_back(api::DescribedRoles[Found - Names.begin()].second);
    }
  }
  return Error::success();
}

Error Reader::readConfigurations(const YamlNode &Entry) {
  if (Entry.K == YamlNode::Empty)
    return Error::success();
  for (const YamlNode &Item :
       Entry.K == YamlNode::List ? ArrayRef(Entry.Children) : ArrayRef(Entry)) {
    if (Item.K != YamlNode::Scalar || !StringRef(Item.Text).starts_with("-"))
      return Item.error("'configurations' takes a list of flags, such as "
                        "[-DDEBUG, -DMPI -Impi]");
    Result.Configurations.push_back(Item.Text);
  }
  return Error::success();
}

Error Reader::readEntry(const YamlNode &Entry) {
  if (Entry.Key == "version")
    return Error::success();
  if (Entry.Key == "rules")
    return readRules(Entry);
  if (Entry.Key == "min-bytes")
    return readMinBytes(Entry);
  if (Entry.Key == "pedantic")
    return readBool(Entry, Result.Pedantic);
  if (Entry.Key == "exclude")
    return readExclude(Entry);
  if (Entry.Key == "functions")
    return readFunctions(Entry);
  if (Entry.Key == "configurations")
    return readConfigurations(Entry);
  if (is_contained(RuleNames, Entry.Key))
    return Entry.error("'" + Entry.Key +
                       "' is a rule; indent it under 'rules:'");
  static constexpr StringRef Keys[] = {"version",       "rules",   "min-bytes",
                                       "pedantic",      "exclude", "functions",
                                       "configurations"};
  return Entry.error("unknown setting '" + Entry.Key + "'; " +
                     suggest(Entry.Key, Keys,
                             "the settings are " + join(ArrayRef(Keys), ", ")));
}

Expected<Settings> Reader::read(const YamlNode &Root) {
  if (Root.K != YamlNode::Map && Root.K != YamlNode::Empty)
    return Root.error("expected settings, such as 'min-bytes: 1MiB'");
  // This comes first, as a newer version explains any unknown key.
  for (const YamlNode &Entry : Root.Children)
    if (Entry.Key == "version")
      if (Error Err = checkVersion(Entry))
        return Err;
  for (const YamlNode &Entry : Root.Children)
    if (Error Err = readEntry(Entry))
      return Err;
  return std::move(Result);
}

bool Settings::excludes(StringRef File) const {
  return any_of(Excluded,
                [&](const PathPattern &Each) { return Each.covers(File); });
}

std::string findSettings(StringRef Folder) {
  for (; !Folder.empty(); Folder = sys::path::parent_path(Folder))
    if (std::string Path = joinPath(Folder, ".memshift.yaml");
        sys::fs::exists(Path) || sys::fs::is_symlink_file(Path))
      return Path;
  return "";
}

Expected<Settings> readSettings(StringRef Path, ArrayRef<StringRef> RuleNames) {
  Expected<std::string> Text =
      readText(Path, "name a file of settings with --config");
  if (!Text)
    return Text.takeError();
  Expected<YamlNode> Root = parseYaml(*Text, Path);
  if (!Root)
    return Root.takeError();
  Expected<Settings> Read =
      Reader(sys::path::parent_path(realFolderPath(Path)).str(), RuleNames)
          .read(*Root);
  if (Read)
    Read->Path = Path;
  return Read;
}

} // namespace memshift
