//===- CompilerFlagsTest.cpp - Reading compilers' flags -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/CompilerFlags.h"
#include "Scratch.h"

using namespace llvm;

namespace memshift {
namespace {

using Words = std::vector<std::string>;
using Folders = std::vector<IncludeFolder>;

class FlagsTest : public ScratchTest {
protected:
  CompilerFlags flags(StringRef Line, Compiler Driver = Compiler::Nvcc) const {
    CompilerFlags Flags{Driver};
    EXPECT_EQ(toString(readFlags(splitCommand(Line), Root, Flags)), "");
    return Flags;
  }

  Error problem(StringRef Line) const {
    CompilerFlags Flags;
    return readFlags(splitCommand(Line), Root, Flags);
  }
};

TEST_F(FlagsTest, ReadsCMakesCommandForNvcc) {
  write("includes.rsp", "-I\"my inc\" -isystem=/opt/x\r\n");
  CompilerFlags Flags =
      flags("-forward-unknown-to-host-compiler -ccbin=g++ -DN=4 --options-file "
            "includes.rsp -O3 -std=c++17 -Werror all-warnings "
            "--generate-code=arch=compute_70,code=[compute_70,sm_70] "
            "-Xcompiler=-fPIC -MD -MF a.d -x cu -c a.cu -o a.o");
  EXPECT_EQ(Flags.Passed, Words{"-DN=4"});
  EXPECT_EQ(Flags.Includes,
            (Folders{{"-I", path("my inc")}, {"-isystem", "/opt/x"}}));
  EXPECT_EQ(Flags.CxxStandard, "c++17");
  EXPECT_EQ(Flags.CudaArch, "sm_70");
  EXPECT_EQ(Flags.Lang, Language::Cuda);
}

TEST_F(FlagsTest, TakesEverySpellingOfAValue) {
  EXPECT_EQ(
      flags("-DA -D B=1 -D=C --define-macro D --define-macro=E=2 -UA "
            "--pre-include x.h")
          .Passed,
      (Words{"-DA", "-DB=1", "-DC", "-DD", "-DE=2", "-UA", "-include", "x.h"}));
}

TEST_F(FlagsTest, SplitsListsOnlyForNvcc) {
  EXPECT_EQ(flags("-DA,B=1").Passed, (Words{"-DA", "-DB=1"}));
  EXPECT_EQ(flags("-DA=x,y", Compiler::Host).Passed, Words{"-DA=x,y"});
  EXPECT_EQ(flags("-I/a,/b").Includes, (Folders{{"-I", "/a"}, {"-I", "/b"}}));
}

TEST_F(FlagsTest, KeepsCommasThatAreNoList) {
  EXPECT_EQ(flags("-DSIZES=1,2 '-DF(a,b)=a' '-DS=\"a,b\"'").Passed,
            (Words{"-DSIZES=1,2", "-DF(a,b)=a", "-DS=\"a,b\""}));
  write("a,b/x.h", "");
  EXPECT_EQ(flags("-Ia,b").Includes, (Folders{{"-I", path("a,b")}}));
}

TEST_F(FlagsTest, LooksIntoHostFlagsAndNoOthers) {
  EXPECT_EQ(flags("-Xcompiler '-Wall -DA,-mavx2' -Xptxas -DB -Xlinker -Ic "
                  "-Wp,-DD -Xclang -DE")
                .Passed,
            (Words{"-DA", "-mavx2", "-DD"}));
}

TEST_F(FlagsTest, PutsHostFlagsFirstAsNvccDoes) {
  const CompilerFlags Flags =
      flags("-DA=2 -I/own -Xcompiler -DA=1,-I/host -DB -Xcompiler -UB");
  EXPECT_EQ(Flags.Passed, (Words{"-DA=1", "-UB", "-DA=2", "-DB"}));
  EXPECT_EQ(Flags.Includes, (Folders{{"-I", "/host"}, {"-I", "/own"}}));
}

TEST_F(FlagsTest, KeepsEveryArchitectureThatTheSourceSees) {
  EXPECT_EQ(flags("-gencode code=sm_86,arch=compute_75 -arch=sm_90 "
                  "--offload-arch=gfx908,gfx90a")
                .Architectures,
            (std::set<std::string>{"gfx908", "gfx90a", "sm_75", "sm_90"}));
}

TEST_F(FlagsTest, OpenMpBecomesItsMacro) {
  EXPECT_EQ(flags("-Xcompiler -fopenmp").Passed, Words{"-D_OPENMP=201511"});
  EXPECT_EQ(flags("-fopenmp-simd").Passed, Words{});
}

TEST_F(FlagsTest, DefinesWhatNvccWould) {
  EXPECT_EQ(flags("-rdc=true --extended-lambda").Passed,
            (Words{"-D__CUDACC_RDC__", "-D__CUDACC_EXTENDED_LAMBDA__"}));
  EXPECT_EQ(flags("-rdc=false").Passed, Words{});
  EXPECT_TRUE(flags("--default-stream per-thread").PerThreadStream);
  EXPECT_FALSE(flags("--default-stream=legacy").PerThreadStream);
}

TEST_F(FlagsTest, KeepsOnlyArchitecturesThatClangKnows) {
  EXPECT_EQ(flags("-arch sm_90a").CudaArch, "sm_90a");
  EXPECT_EQ(flags("-arch=native").CudaArch, "");
  EXPECT_EQ(flags("-arch=sm_13").CudaArch, "");
  EXPECT_EQ(flags("--offload-arch=gfx908:xnack+").HipArch, "gfx908");
}

TEST_F(FlagsTest, KeepsTheStandardsOfCAndCxxApart) {
  CompilerFlags Flags = flags("-std=gnu99 --std c++14");
  EXPECT_EQ(Flags.CStandard, "gnu99");
  EXPECT_EQ(Flags.CxxStandard, "c++14");
}

TEST_F(FlagsTest, NamesWhatIsWrong) {
  write("loop.rsp", "@loop.rsp");
  EXPECT_TRUE(failsWith(problem("-DA -I"), "'-I' needs a value"));
  EXPECT_TRUE(failsWith(problem("-optf none.rsp"), "none.rsp"));
  EXPECT_TRUE(failsWith(problem("@loop.rsp"), "includes itself"));
}

TEST(CompilerTest, IsKnownByItsName) {
  EXPECT_EQ(classifyCompiler("/usr/local/cuda/bin/nvcc"), Compiler::Nvcc);
  EXPECT_EQ(classifyCompiler("hipcc"), Compiler::Hipcc);
  EXPECT_EQ(classifyCompiler("clang++-22"), Compiler::Clang);
  EXPECT_EQ(classifyCompiler("x86_64-linux-gnu-g++-12"), Compiler::Host);
  EXPECT_EQ(classifyCompiler("mpicxx"), Compiler::Unknown);
}

} // namespace
} // namespace memshift
