//===- NameIndex.h - The buffers that depend on a name ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_NAMEINDEX_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_NAMEINDEX_H

#include "Analysis/Analysis.h"
#include "Transform/Configurations/Outlines.h"
#include "llvm/ADT/StringMap.h"

namespace memshift {

BufferSet allBuffersOf(const UseList &Uses);
/// Where operations other than calls use buffers.
llvm::SmallVector<Location> usesOfBuffers(Analysis &Facts);
bool isExplicitWait(const Op &O);
/// The buffers whose rewrite may rest on a wait that the program makes.
BufferSet restingOnWaits(const Analysis &Facts);

/// What code that no parse has seen could do with each identifier.
class NameIndex {
public:
  NameIndex(Analysis &Facts, const Outlines &Sources);

  /// The buffers that the name leads to at Loc. Without WithDevices, the
  /// variables of device functions are left out.
  BufferSet reach(llvm::StringRef Name, Location Loc,
                  bool WithDevices = true) const;
  /// The buffers whose sizes, ranges or order of use rest on the value of the
  /// variable or the field, or of what it points to.
  BufferSet restingOn(llvm::StringRef Name, Location Loc) const;
  /// The same for all that a call of the function may assign.
  BufferSet restingOnCall(FunctionId Callee) const;
  /// The same for all that S may assign, its function's locals included.
  BufferSet restingOnChangesIn(const Stmt &S) const;
  /// Whether the value of the name chooses a device, a stream or its flags.
  bool steers(llvm::StringRef Name, Location Loc) const;
  bool isVariable(llvm::StringRef Name, Location Loc) const {
    return !variables(Name, Loc).empty();
  }
  /// Whether the name is that of a pointer or an array.
  bool mayGiveAddress(llvm::StringRef Name, Location Loc) const;
  /// Whether the user declares a function of that name, and no file defines it.
  bool isUnseenFunction(llvm::StringRef Name) const;
  /// Whether a function of that name may change its object or an argument.
  bool mayAssignArguments(llvm::StringRef Name) const;
  /// Whether a call of F may run an explicit wait.
  bool mayWait(FunctionId F) const { return Waits.in(F); }
  /// Whether each function of that name gets a copy of its argument at Index.
  bool takesByValue(llvm::StringRef Name, size_t Index) const;
  /// The user's functions of that name.
  llvm::ArrayRef<FunctionId> functions(llvm::StringRef Name) const;
  /// Those of the classes or aliases of that name, their bases and members.
  std::vector<FunctionId> methods(llvm::StringRef Class) const;
  /// The buffers that the constructors and destructors among those find.
  BufferSet reachOfObject(llvm::StringRef Class, Location Loc) const;
  /// The bodies that hold Loc, outermost first.
  std::vector<FunctionId> functionsAt(Location Loc) const;
  BufferSet heldBy(VariableId Var) const;
  /// What the functions use, or their variables hold.
  BufferSet usedBy(llvm::ArrayRef<FunctionId> Bodies) const;
  /// What the host reads or writes in destructors and in exit handlers.
  BufferSet touchedAtExit() const { return TouchedAtExit; }
  BufferSet heldInMember(llvm::StringRef Name) const {
    return Members.lookup(Name);
  }

private:
  struct Entry {
    BufferSet Buffers;
    /// Unset for a name that is visible anywhere.
    Span Scope;
    /// The name counts only where it may be defined again, outside functions.
    bool IsDefinition = false;
    bool IsDevices = false;
  };
  /// A variable, or else the name of a field or of a constant.
  using Value = std::pair<VariableId, std::string>;
  struct Influence {
    BufferSet Buffers;
    bool Steers = false;
  };

  void add(llvm::StringRef Name, Entry New);
  void addFunction(FunctionId Id);
  void addMembers();
  void addParts(const Outline &File);
  Influence influenceOfCallee(const Op &Called) const;
  void findInfluences();
  std::vector<VariableId> variables(llvm::StringRef Name, Location Loc) const;
  Influence influenceOf(llvm::StringRef Name, Location Loc) const;
  void addInfluenceOf(const Value &Named, Influence &Into) const;
  Influence influenceOfChanges(const Stmt &S, bool WithLocals) const;
  BufferSet buffersUnder(const Influence &Found) const {
    return Found.Steers ? Facts.Pointers.buffers() : Found.Buffers;
  }

  Analysis &Facts;
  const MayExecute Waits{Facts.Pointers, isExplicitWait};
  llvm::StringMap<std::vector<Entry>> Entries;
  llvm::StringMap<std::vector<VariableId>> Variables;
  llvm::StringMap<std::vector<FunctionId>> Functions;
  llvm::StringMap<std::vector<FunctionId>> Methods;
  /// The names in each alias, and those of each class's bases and members.
  llvm::StringMap<std::vector<llvm::StringRef>> Parts;
  llvm::StringMap<BufferSet> Members;
  BufferSet TouchedAtExit;
  std::map<Value, Influence> Influences;
  /// The loops that start by giving each variable a new value.
  std::multimap<VariableId, Span> Counted;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_NAMEINDEX_H
