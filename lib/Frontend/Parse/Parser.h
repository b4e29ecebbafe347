//===- Parser.h - Runs Clang on one translation unit ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_PARSER_H
#define MEMSHIFT_FRONTEND_PARSE_PARSER_H

#include "Frontend/Commands/CompileJob.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace memshift {

class FileCache;
struct Dependencies;
struct Invocation;
struct ParseLog;

/// Clang reads a CUDA or HIP file for one side at a time.
enum class Pass : uint8_t { Host, Device };

struct ParseError {
  /// Absolute, with symbolic links resolved. Empty if the error has no place.
  std::string Path;
  unsigned Offset = 0;
  std::string Message;
};

struct ParseResult {
  /// Empty if the file parsed.
  std::vector<ParseError> Errors;
  /// The errors as Clang prints them, with a cure where one is known.
  std::string Rendered;
  /// One of them suggests a missing -I or -D.
  bool SuggestsFlags = false;
};

using ConsumerFactory = llvm::function_ref<std::unique_ptr<clang::ASTConsumer>(
    clang::CompilerInstance &, const ParseLog &)>;

/// Null if Clang's driver rejects the flags, which a parse then reports.
const Invocation *invocationFor(const CompileJob &Job, Pass Side,
                                ParseContext &Context);

/// Parses Job and hands the AST to the consumer that MakeConsumer gives. Adds
/// what it looks at to Seen. Offsets in the AST are those of the texts in
/// Files, but Clang's buffers may hold repairs (see Dialect.h), so they are not
/// a copy of the file.
///
/// A consumer is handed the translation unit only if its AST has no holes.
/// Where a remedy gets past the errors, another consumer is made. Thread-safe.
ParseResult parse(const CompileJob &Job, Pass Side, ParseContext &Context,
                  FileCache &Files, Dependencies &Seen,
                  ConsumerFactory MakeConsumer);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_PARSER_H
