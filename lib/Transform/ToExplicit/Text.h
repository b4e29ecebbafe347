//===- Text.h - Pieces of text that both styles write -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_TEXT_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_TEXT_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Transform/Common/RuntimeText.h"

namespace memshift::to_explicit {

void includeRuntime(FileId File, const BufferSet &For, EditSet &Edits);
/// For a call in F that the host's part of the runtime has. The build may have
/// no header of the vendor's for a file that includes none.
void includeHostRuntime(const Function &F, FileId File, const BufferSet &For,
                        EditSet &Edits);

/// The runtime's function that replaces Copy, or "".
llvm::StringRef dropInFor(const Transfer &Copy);

/// Stem, or that with a number, so that neither the program nor Taken has it.
std::string unusedName(const Analysis &Facts, llvm::StringRef Stem,
                       std::set<std::string> &Taken);

/// Whether what follows Text would apply before an operator put in front of it.
bool bindsTighterThanPrefix(const Program &Prog, Span Text);

/// Whether to edit the text of Pointer would change no other use than the one
/// by the device. A macro may use its text in several ways.
bool servesOnlyDevice(const Analysis &Facts, const Expr *Pointer);

/// The innermost statement that holds S, or is S, and that another can be put
/// before. Null if there is none.
const Stmt *statementAround(const Analysis &Facts, const Stmt &S);

/// Whether `...` follows Text, which then stands for each element of a pack.
bool isPackPattern(const Program &Prog, const Spelling &Text);

/// Whether no text of the program can tell that Changed has happened.
bool changesOnlyTemporaries(const Analysis &Facts, const ModSet &Changed);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_TEXT_H
