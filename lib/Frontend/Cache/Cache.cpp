//===- Cache.cpp - Results kept between runs ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Cache/Cache.h"
#include "Frontend/Commands/Toolchain.h"
#include "Support/Paths.h"
#include "clang/Basic/Version.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileUtilities.h"

using namespace llvm;

namespace memshift {

/// The format's name and version. The checksum of the rest comes next.
static constexpr StringLiteral Magic = "memshift cache1\n";
static constexpr size_t DigestSize = 32;
/// Clang reads the tables of a precompiled header where they lie.
static constexpr size_t Alignment = 16;
static_assert((Magic.size() + DigestSize) % Alignment == 0);
static constexpr std::chrono::days Lifetime(30);

Cache::Key &Cache::Key::add(StringRef Part) {
  Text += utostr(Part.size()) + ':' + Part.str();
  // Such a result is of no use to a checkout in another folder.
  if (Part.contains(Root))
    Text += Root;
  return *this;
}

Cache::Key &Cache::Key::addMovable(StringRef Part) {
  if (!Part.starts_with("/") || !isUnder(Part, Root))
    return add(Part);
  Text += '.';
  return add(relativePath(Part, Root));
}

std::string Cache::Key::name() const {
  return Kind.str() + '-' + digestOf(Text);
}

Cache::Cache(StringRef Named) : Root(workingFolder()) {
  if (Named.empty())
    return;
  // Unlike its path, this leads to the running program even after a rebuild.
  const auto Program = MemoryBuffer::getFile("/proc/self/exe", /*IsText=*/false,
                                             /*RequiresNullTerminator=*/false);
  if (!Program)
    return;
  Folder = joinPath(Root, Named);
  // The folders above the working folder bear on a parse in this one way.
  Build = digestOf((*Program)->getBuffer()) + clang::getClangFullVersion() +
          (isToolkitFolder(Root) ? " in a toolkit" : "");
}

Cache::Key Cache::key(StringLiteral Kind) const {
  return Key(Kind, Root).add(Build);
}

/// pruneCache() removes files with this prefix, and no others.
std::string Cache::pathOf(const Twine &Name) const {
  return (Folder + "/llvmcache-" + Name).str();
}

std::optional<Cache::Hit> Cache::read(const Twine &Name) const {
  auto File = MemoryBuffer::getFile(pathOf(Name), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return std::nullopt;
  StringRef Bytes = (*File)->getBuffer();
  if (!Bytes.consume_front(Magic) ||
      !Bytes.consume_front(digestOf(Bytes.substr(DigestSize))))
    return std::nullopt;
  return Hit{.Payload = Bytes, .File = std::move(*File)};
}

void Cache::write(const Twine &Name, StringRef Payload) const {
  int Descriptor = 0;
  SmallString<256> Draft;
  if (sys::fs::createUniqueFile(pathOf("%%%%%%%%%%%%.tmp"), Descriptor, Draft))
    return;
  FileRemover Remover(Draft);
  raw_fd_ostream Stream(Descriptor, /*shouldClose=*/true);
  Stream << Magic << digestOf(Payload) << Payload;
  Stream.close();
  if (Stream.has_error())
    Stream.clear_error();
  else if (!sys::fs::rename(Draft, pathOf(Name)))
    Remover.releaseFile();
}

// An entry starts with three strings: its name, the folder that it is pinned
// to if any, and the digests of its records.

std::optional<Cache::Hit> Cache::find(const Key &Name, FileCache &Files) const {
  std::optional<Hit> Found = isOn() ? read(Name.name()) : std::nullopt;
  if (!Found)
    return std::nullopt;
  SmallVector<StringRef, 4> Parts;
  Found->Payload.split(Parts, '\0', /*MaxSplit=*/3);
  if (Parts.size() != 4 || Parts[0] != Name.name() ||
      (!Parts[1].empty() && Parts[1] != Root))
    return std::nullopt;
  for (StringRef Rest = Parts[2]; !Rest.empty();
       Rest = Rest.substr(DigestSize)) {
    const StringRef Digest = Rest.take_front(DigestSize);
    const std::optional<Hit> Kept = read("record-" + Digest);
    if (!Kept || digestOf(Kept->Payload) != Digest)
      return std::nullopt;
    Found->Records.push_back({Kept->Payload.str(), !Parts[1].empty()});
    if (!Files.agreesWith(Found->Records.back()))
      return std::nullopt;
  }
  Found->Payload = Found->Payload.substr(
      alignTo(Found->Payload.size() - Parts[3].size(), Alignment));
  return Found;
}

void Cache::store(const Key &Name, const Dependencies &Seen, FileCache &Files,
                  StringRef Payload) {
  // Otherwise each keystroke in an editor would leave an entry.
  if (!isOn() || any_of(Seen.Paths.keys(), [&](StringRef Path) {
        return Files.look(Path).IsUnsaved;
      }))
    return;
  std::call_once(Prepared, [&] {
    if (!sys::fs::create_directories(Folder, /*IgnoreExisting=*/true,
                                     sys::fs::all_all))
      pruneCache(Folder, {.Expiration = Lifetime,
                          .MaxSizePercentageOfAvailableSpace = 0});
  });
  const Record Own = Files.record(Seen.Paths);
  std::vector<const Record *> Records = {&Own};
  append_range(Records, Seen.Inherited);
  std::string Digests;
  bool IsPinned = false;
  for (const Record *Each : Records) {
    const std::string Digest = digestOf(Each->Text);
    if (const std::optional<Hit> Kept = read("record-" + Digest);
        !Kept || Kept->Payload != Each->Text)
      write("record-" + Digest, Each->Text);
    Digests += Digest;
    IsPinned |= Each->IsPinned;
  }
  std::string Entry =
      Name.name() + '\0' + (IsPinned ? Root : "") + '\0' + Digests + '\0';
  Entry.resize(alignTo(Entry.size(), Alignment));
  write(Name.name(), Entry.append(Payload));
}

} // namespace memshift
