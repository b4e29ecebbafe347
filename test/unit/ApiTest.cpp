//===- ApiTest.cpp - The table of calls, against the vendors' headers -----===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "Frontend/Cache/FileCache.h"
#include "Frontend/Parse/ParseContext.h"
#include "Frontend/Parse/Parser.h"
#include "Scratch.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using clang::QualType;

namespace memshift::api {
namespace {

bool matches(StringRef Text, StringRef Pattern) {
  return Regex(("^(" + Pattern + ")$").str()).match(Text);
}

/// A parameter, as its header declares it.
struct Parameter {
  explicit Parameter(const clang::ParmVarDecl *Decl)
      : Name(Decl->getName()), Type(Decl->getType()),
        Spelled(Type.getAsString()),
        IsPointer((Type->isPointerType() || Type->isReferenceType()) &&
                  (!Type->getAs<clang::TypedefType>() ||
                   Spelled == "hipDeviceptr_t")),
        IsStream(matches(Spelled, "(cuda|hip)Stream_t|CUstream")) {}

  /// Whether what the pointer leads to, past a table, is const.
  bool isReadOnly() const {
    const QualType Pointee = Type->getPointeeType();
    return (isTable() ? Pointee->getPointeeType() : Pointee).isConstQualified();
  }
  bool isTable() const {
    return IsPointer && Type->getPointeeType()->isPointerType();
  }

  StringRef Name;
  QualType Type;
  std::string Spelled;
  /// A handle, which hides behind a typedef, does not count.
  bool IsPointer;
  bool IsStream;
};

/// Whether a parameter's type allows the role.
bool allows(const Parameter &Given, Argument Role) {
  const bool IsIterator = Given.Type->isDependentType() && !Given.IsPointer;
  const bool IsArray = Given.Type->isRecordType() || IsIterator;
  switch (Role) {
  case Read:
  case DeviceRead:
  case ScalarRead:
    return IsArray || Given.IsPointer;
  case Written:
  case Overwritten:
  case DeviceWritten:
  case ScalarWritten:
  case Generated:
    return IsArray || (Given.IsPointer &&
                       !Given.Type->getPointeeType().isConstQualified());
  case TableRead:
  case TableWritten:
    return Given.isTable() && Given.isReadOnly() == (Role == TableRead);
  case DescriptorRead:
  case DescriptorWritten:
    return isDescriptor(Given.Spelled) &&
           (Role == DescriptorRead || !matches(Given.Spelled, ".*Const.*"));
  case DeviceAddress:
  case DeviceSymbol:
  case Kept:
  case Receiver:
  case Config:
    return Given.IsPointer;
  case Cursor:
    return Given.isTable();
  case Comparator:
    return Given.Type->isFunctionPointerType();
  case Extent:
  case Limit:
  case Alignment:
    return Given.Type->isIntegerType();
  case OnStream:
    return Given.IsStream;
  case Direction:
  case Attribute:
    return Given.Type->isEnumeralType();
  case Handle:
  case Value:
  case Destination:
    return !Given.IsPointer;
  case Subject:
    return Given.IsPointer || Given.Type->isPointerType();
  case Unlisted:
  case Ignored:
  case Used:
  case DeviceUsed:
    return true;
  }
  llvm_unreachable("each role has a case");
}

/// What is amiss with a role in a library's signature, or "". The vendors' own
/// names are the second opinion on each side.
StringRef faultOf(StringRef Function, const Parameter &Given, Argument Role) {
  if (!allows(Given, Role))
    return "its type does not allow its role";
  if (Given.IsStream != (Role == OnStream))
    return "the stream is in another place";
  if (Role == Unlisted)
    return (Given.IsPointer || isDescriptor(Given.Spelled)) &&
                   !matches(Function, "cub::.*|.*Async(_64)?|cublas.rotm")
               ? "it has no role"
               : "";
  if (Role == Ignored)
    return matches(Function, ".*_bufferSize(Ext)?") ? "" : "it is ignored";
  const bool IsC = !Function.starts_with("cub::");
  if (IsC && Role == DeviceRead && !Given.isReadOnly())
    return "it may be written";
  if (IsC && isOnDevice(Role) &&
      Given.isTable() != (Role == TableRead || Role == TableWritten))
    return "a table needs a table's role";
  if (isOnDevice(Role) &&
      (matches(Given.Name, "alpha|beta|result|h_.*|.*Host(Ptr)?|[lL]work.*|"
                           "num_[a-z]*|lower_level|upper_level") ||
       matches(Given.Spelled, "size_t [*&]")))
    return "it is named as the host's";
  if (!isOnDevice(Role) &&
      matches(Given.Name, "d_.*|dev[A-Z].*|bufferOnDevice|.*_?sizes"))
    return "it is named as the device's";
  if (modeOf(Role) == Mode::Read && matches(Given.Name, ".*_out|d_data"))
    return "it is named as an output";
  return "";
}

/// Holds each function that has a row to that row.
class Comparison : public clang::ASTConsumer,
                   public clang::ConstDynamicRecursiveASTVisitor {
public:
  /// Seen gets each row that one of a function's overloads fits in full, with
  /// the size of the signature if it has some.
  explicit Comparison(std::set<std::pair<const Row *, size_t>> &Seen)
      : Seen(Seen) {}

  void HandleTranslationUnit(clang::ASTContext &Ctx) override {
    TraverseDecl(Ctx.getTranslationUnitDecl());
  }
  bool TraverseStmt(const clang::Stmt *) override { return true; }

  bool VisitFunctionDecl(const clang::FunctionDecl *Decl) override {
    std::string Name = Decl->getNameAsString();
    if (const auto *Owner = dyn_cast<clang::CXXRecordDecl>(Decl->getParent()))
      Name = "cub::" + Owner->getNameAsString() + "::" + Name;
    else if (!Decl->getDeclContext()->getRedeclContext()->isTranslationUnit())
      return true;
    const Row *Found = lookUp(Name).Found;
    if (!Found || Decl->getAccess() == clang::AS_private)
      return true;
    const SmallVector<Parameter> Parameters(Decl->param_begin(),
                                            Decl->param_end());
    if (Found->Signatures.empty())
      checkRoles(Name, Parameters, *Found);
    else
      checkSignature(Name, Parameters, *Found);
    return true;
  }

private:
  void checkRoles(StringRef Name, ArrayRef<Parameter> Parameters,
                  const Row &Found) {
    bool Fits = true;
    for (const auto [I, Given] : enumerate(Parameters)) {
      const Argument Role = Found.roleOf(I);
      // The hints of CUDA 13 have flags where those of CUDA 12 have a stream.
      const bool IsFlags = Found.Does == Role::Hint && Given.Name == "flags";
      const bool IsAllowed =
          Role == Found.Rest || IsFlags || allows(Given, Role);
      Fits &= IsAllowed;
      // A shorter overload may have a number in the place of a pointer.
      EXPECT_TRUE(IsAllowed || !Given.IsPointer)
          << Name.str() << ": '" << Given.Name.str() << "' has the wrong role";
      const bool IsLibcHandle =
          Given.Name == "__handle" ||
          matches(Given.Spelled, ".*(FILE|jmp_buf|pthread_attr).*");
      EXPECT_FALSE(Role == Ignored && Given.IsPointer && !IsLibcHandle)
          << Name.str() << ": '" << Given.Name.str() << "' is ignored";
    }
    if (Fits)
      Seen.emplace(&Found, 0);
  }

  void checkSignature(StringRef Name, ArrayRef<Parameter> Parameters,
                      const Row &Found) {
    if (!Parameters.empty() && Parameters.back().Type->isBooleanType())
      Parameters.consume_back();
    // The arrays in a DoubleBuffer escape.
    if (any_of(Parameters, [](const Parameter &Given) {
          return matches(Given.Spelled, "DoubleBuffer<.*");
        }))
      return;
    const std::optional<Signature> Roles = Found.signature(Parameters.size());
    if (!Roles) {
      ADD_FAILURE() << Name.str() << " has an overload with "
                    << Parameters.size() << " parameters";
      return;
    }
    for (const auto [Given, Role] : zip_equal(Parameters, *Roles))
      EXPECT_EQ(faultOf(Name, Given, Role).str(), "")
          << Name.str() << ": '" << Given.Name.str() << "'";
    Seen.emplace(&Found, Parameters.size());
  }

  std::set<std::pair<const Row *, size_t>> &Seen;
};

class ApiTest : public ScratchTest {
protected:
  /// Compares the table with what Headers declare. False if one is missing.
  bool compare(StringRef File, ArrayRef<StringRef> Headers) {
    std::string Text;
    for (const StringRef Header : Headers)
      Text += ("#include <" + Header + ">\n").str();
    ParseContext Context(1, "");
    Expected<std::vector<CompileJob>> Jobs =
        planJobs({{write(File, Text)}}, Context);
    if (!Jobs) {
      consumeError(Jobs.takeError());
      return false;
    }
    FileCache Files;
    Dependencies Read;
    const ParseResult Parsed =
        parse(Jobs->front(), Pass::Host, Context, Files, Read,
              [&](clang::CompilerInstance &, const ParseLog &) {
                return std::make_unique<Comparison>(Seen);
              });
    EXPECT_TRUE(Parsed.Errors.empty() ||
                StringRef(Parsed.Rendered).contains("file not found"))
        << Parsed.Rendered;
    return Parsed.Errors.empty();
  }

  /// Expects a prototype for each row, and each of its signatures, whose name
  /// matches Names and does not match Absent.
  void expectPrototypes(ArrayRef<Row> Rows, StringRef Names,
                        StringRef Absent = "-") {
    for (const Row &R : Rows)
      if (matches(R.Name, Names) && !matches(R.Name, Absent))
        for (const StringRef Overload : split(R.Signatures, '|'))
          EXPECT_TRUE(Seen.contains({&R, Overload.size()}))
              << R.Name.str() << " fits no prototype: " << Overload.str();
  }

  std::set<std::pair<const Row *, size_t>> Seen;
};

TEST_F(ApiTest, RuntimesAndTheCLibrary) {
  ASSERT_TRUE(compare("a.cu", {"cuda.h", "cuda_runtime.h", "pthread.h",
                               "setjmp.h", "stdio.h", "stdlib.h", "string.h",
                               "strings.h", "unistd.h"}));
  const std::string HipOnly =
      "gpuHostMalloc|gpuHostFree|gpuMemGetAddressRange|gpuMemcpyWithStream|"
      "gpuMemcpy[HD]to[HD].*";
  // CUDA 13 has dropped the calls on threads.
  expectPrototypes(runtimeRows(), "gpu.*|cu[GIMPS].*|mem[^:]*|str.*|f[rwp].*",
                   HipOnly + "|gpuThread.*");
  if (!compare("a.hip", {"hip/hip_runtime.h"}))
    GTEST_SKIP() << "HIP's headers are not installed";
  expectPrototypes(runtimeRows(), HipOnly);
}

TEST_F(ApiTest, Cub) {
  ASSERT_TRUE(compare("a.cu", {"cub/cub.cuh"}));
  // CUDA 13 has dropped it.
  expectPrototypes(libraryRows(), "cub::.*", ".*Spmv.*");
}

TEST_F(ApiTest, DenseLibraries) {
  if (!compare("a.cpp", {"cublas_v2.h", "cublasLt.h", "cublasXt.h", "cufftXt.h",
                         "curand.h", "cusolverDn.h", "cusolverSp.h"}) ||
      !compare("legacy.cpp", {"cublas.h"}))
    GTEST_SKIP() << "the libraries' headers are not installed";
  compare("b.hip", {"hiprand/hiprand.h"});
  expectPrototypes(libraryRows(), "gpu[{]?(blas|solver|fft|rand).*");
}

TEST_F(ApiTest, Nccl) {
  if (!compare("a.cpp", {"nccl.h"}))
    GTEST_SKIP() << "NCCL's header is not installed";
  // These three came with release 2.28.
  expectPrototypes(libraryRows(), "nccl.*", "nccl(AlltoAll|Gather|Scatter)");
}

TEST_F(ApiTest, SparseLibraries) {
  if (!compare("a.cpp", {"cusparse.h"}))
    GTEST_SKIP() << "cuSPARSE's header is not installed";
  // The rows from axpyi on, one overload of the solvers and one descriptor are
  // for calls that hipSPARSE alone still has.
  const bool HasHip = compare("b.hip", {"hipsparse/hipsparse.h"});
  expectPrototypes(libraryRows().take_until([&](const Row &R) {
    return !HasHip && R.Name.ends_with("axpyi");
  }),
                   "gpusparse.*", HasHip ? "-" : ".*(SpS[VM]_solve|AoS)");
}

TEST(ApiRowTest, AnArgumentThatARowDoesNotListEscapes) {
  EXPECT_EQ(Row{"unknown"}.roleOf(0), Unlisted);
  EXPECT_EQ(lookUp("cudaFuncGetParamInfo").Found->roleOf(3), Unlisted);
  EXPECT_EQ(lookUp("cublasSgemm_v2").Found->signature(15), std::nullopt);
  EXPECT_EQ(lookUp("cublasSomethingNew").Found, nullptr);
}

} // namespace
} // namespace memshift::api
