//===- CMakeTargets.cpp - Reads CMake's file API --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/CMakeTargets.h"
#include "Frontend/Commands/Toolchain.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace memshift {
namespace {

struct CMakeTarget {
  std::string Name;
  std::string Type;
  bool IsInstalled = false;
  /// The real paths of those that are compiled.
  std::vector<std::string> Sources;
  /// By their ids. Some only order the build.
  std::vector<std::string> Dependencies;

  bool canBeLinked() const {
    return StringRef(Type).ends_with("_LIBRARY") && Type != "MODULE_LIBRARY";
  }
};

/// By their ids.
using CMakeTargets = std::map<std::string, CMakeTarget>;

} // namespace

static json::Object readObject(StringRef Folder, StringRef Name) {
  const auto File = MemoryBuffer::getFile(joinPath(Folder, Name));
  auto Parsed = File ? expectedToOptional(json::parse((*File)->getBuffer()))
                     : std::nullopt;
  return Parsed && Parsed->getAsObject() ? std::move(*Parsed->getAsObject())
                                         : json::Object();
}

static SmallVector<const json::Object *> objectsIn(const json::Object &Parent,
                                                   StringRef Key) {
  SmallVector<const json::Object *> Found;
  if (const json::Array *Items = Parent.getArray(Key))
    for (const json::Value &Item : *Items)
      if (const json::Object *Each = Item.getAsObject())
        Found.push_back(Each);
  return Found;
}

static std::string textIn(const json::Object &Parent, StringRef Key) {
  return Parent.getString(Key).value_or("").str();
}

static json::Object readCodemodel(StringRef Replies) {
  // The index with the greatest name is the current one.
  std::string Newest;
  std::error_code Problem;
  for (sys::fs::directory_iterator It(Replies, Problem), End;
       It != End && !Problem; It.increment(Problem))
    if (sys::path::filename(It->path()).starts_with("index-"))
      Newest = std::max(Newest, It->path());
  const json::Object Index = readObject(Replies, Newest);
  for (const json::Object *Reply : objectsIn(Index, "objects"))
    if (const std::string Name = textIn(*Reply, "jsonFile");
        StringRef(Name).starts_with("codemodel-v2"))
      return readObject(Replies, Name);
  return {};
}

/// Gives none unless it can read all.
static CMakeTargets readTargets(StringRef Replies) {
  const json::Object Model = readCodemodel(Replies);
  const json::Object *Paths = Model.getObject("paths");
  CMakeTargets Targets;
  for (const json::Object *Configuration : objectsIn(Model, "configurations"))
    for (const json::Object *Entry : objectsIn(*Configuration, "targets")) {
      const json::Object Read = readObject(Replies, textIn(*Entry, "jsonFile"));
      if (!Paths || Read.empty())
        return {};
      CMakeTarget &Made = Targets[textIn(Read, "id")];
      Made.Name = textIn(Read, "name");
      Made.Type = textIn(Read, "type");
      Made.IsInstalled = Read.get("install") != nullptr;
      for (const json::Object *Source : objectsIn(Read, "sources"))
        if (Source->get("compileGroupIndex"))
          Made.Sources.push_back(realPath(
              joinPath(textIn(*Paths, "source"), textIn(*Source, "path"))));
      for (const json::Object *Other : objectsIn(Read, "dependencies"))
        Made.Dependencies.push_back(textIn(*Other, "id"));
    }
  return Targets;
}

/// Root, and the libraries that it may link.
static SmallVector<const CMakeTarget *> linkedInto(const CMakeTarget &Root,
                                                   const CMakeTargets &All) {
  SmallSetVector<const CMakeTarget *, 8> Found;
  Found.insert(&Root);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (const std::string &Id : Found[Next]->Dependencies)
      if (const auto Other = All.find(Id);
          Other != All.end() && Other->second.canBeLinked())
        Found.insert(&Other->second);
  return {Found.begin(), Found.end()};
}

/// Those among the Jobs for one file that may be Part's. CMake puts its objects
/// into a folder of that name.
static SmallVector<CompileJob *> jobsOf(const CMakeTarget &Part,
                                        ArrayRef<CompileJob *> Jobs) {
  SmallVector<CompileJob *> Own(
      make_filter_range(Jobs, [&](const CompileJob *Job) {
        return any_of(Job->Outputs, [&](StringRef Output) {
          return Output.contains("/" + Part.Name + ".dir/");
        });
      }));
  return Own.empty() ? SmallVector<CompileJob *>(Jobs) : Own;
}

void assignCMakeTargets(StringRef Build, MutableArrayRef<CompileJob> Jobs) {
  const std::string Database =
      realPath(sys::fs::is_regular_file(Build)
                   ? Build.str()
                   : joinPath(Build, "compile_commands.json"));
  const CMakeTargets All = readTargets(
      joinPath(sys::path::parent_path(Database), ".cmake/api/v1/reply"));
  StringMap<SmallVector<CompileJob *, 1>> ByFile;
  for (CompileJob &Job : Jobs)
    ByFile[Job.File].push_back(&Job);
  auto IsUnread = [&](const std::string &Source) {
    return !ByFile.contains(Source) && !isRuntimeFile(Source);
  };

  std::set<const CMakeTarget *> Linked;
  auto Assign = [&](const CMakeTarget &Root, const std::string &Callers) {
    for (const CMakeTarget *Part : linkedInto(Root, All)) {
      Linked.insert(Part);
      for (const std::string &Source : Part->Sources)
        for (CompileJob *Job : jobsOf(*Part, ByFile.lookup(Source)))
          Job->Targets[Root.Name] = Callers;
    }
  };
  for (const CMakeTarget &Each : make_second_range(All))
    if (Each.Type == "EXECUTABLE")
      Assign(Each, any_of(Each.Sources, IsUnread)
                       ? "'" + Each.Name + "' has sources that were not read"
                       : "");
  const std::set<const CMakeTarget *> InPrograms = Linked;
  for (const CMakeTarget &Each : make_second_range(All))
    if (!InPrograms.contains(&Each) && !Each.Sources.empty())
      Assign(Each, "no program of the build links '" + Each.Name + "'");
    else if (Each.IsInstalled && Each.canBeLinked())
      Assign(Each, "the build installs '" + Each.Name + "'");
}

} // namespace memshift
