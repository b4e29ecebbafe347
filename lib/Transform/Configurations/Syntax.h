//===- Syntax.h - What tokens show without a parse --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_SYNTAX_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_SYNTAX_H

#include "Frontend/Parse/Outline.h"

namespace memshift {

/// Increments count too.
bool isAssignment(llvm::StringRef Token);
/// A keyword that governs a statement.
bool isControl(llvm::StringRef Word);
/// Whether a value can end in Word.
bool isOperand(llvm::StringRef Word);
/// A built-in type of numbers, or a name such as `size_t`.
bool isBasicType(llvm::StringRef Word);
/// A name from the CUDA or HIP runtime.
bool isGpuName(llvm::StringRef Word);
/// Whether Word, which is called if IsCalled, may change how all work is
/// ordered, or where it runs. A call of the runtime is taken to, unless it is
/// known to concern only its arguments.
bool reordersWork(llvm::StringRef Word, bool IsCalled);
/// Whether Word may give the device work. A call of the runtime is taken to,
/// unless it only waits, asks, checks or handles an event.
bool mayQueueWork(llvm::StringRef Word, bool IsCalled);
/// Whether the keyword or the library's function only reads what is in the
/// parentheses after it.
bool onlyReadsArguments(llvm::StringRef Word);
bool waits(TokenRange Code);
/// Whether a pragma among the tokens of Directives runs code on a device.
bool offloads(TokenRange Directives);
/// Whether Code is text, a fraction or a type, and so no size and no test.
bool holdsNoInteger(TokenRange Code);
/// How many of the types that Code names are references that allow a write, as
/// in `typedef int &Slot;` or `#define SLOT int &`.
size_t countReferenceTypes(TokenRange Code);
/// Code for CUDA and for HIP that differs in nothing else means the same.
bool meanTheSame(llvm::StringRef Left, llvm::StringRef Right);
bool isBalanced(TokenRange Code);
bool isCalled(TokenRange Code, size_t At);
/// Whether Code is a call or a launch, whose own arguments a macro cannot get
/// at.
bool isCall(TokenRange Code);
/// Whether Code is a literal that says yes or no.
bool isSwitch(TokenRange Code);
/// Whether a statement can start after Before, which is empty or the heads of
/// `if`s and loops.
bool startsStatement(TokenRange Before);
/// Whether Before ends in the fourth part of a launch's configuration.
bool isStreamOfLaunch(TokenRange Before);
/// List is what lies between the parentheses of a macro call.
std::vector<TokenRange> splitArguments(TokenRange List);
/// Whether Code is a name with fields and subscripts, and so declares nothing.
bool isPlace(TokenRange Code);
/// The index after the statement at At, with each `else` that follows it.
size_t endOfStatement(TokenRange Code, size_t At);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_SYNTAX_H
