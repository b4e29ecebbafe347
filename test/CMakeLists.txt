add_subdirectory(fuzz)

add_executable(memshift-mutate mutate/Mutate.cpp)
target_link_libraries(memshift-mutate PRIVATE memshiftTransform)

# For scripts/lint.
add_library(memshift-tidy-plugin MODULE EXCLUDE_FROM_ALL
  tidy/SkipSystemHeaders.cpp)
target_include_directories(memshift-tidy-plugin SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_compile_options(memshift-tidy-plugin PRIVATE -fno-rtti)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Only scripts/test needs GoogleTest, and it installs it.
find_package(GTest QUIET)
if(GTest_FOUND)
  file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
  add_executable(memshift-unit-tests EXCLUDE_FROM_ALL ${unit_tests})
  target_link_libraries(memshift-unit-tests PRIVATE
    memshiftBuild memshiftLint memshiftVerify GTest::gtest_main)
endif()
