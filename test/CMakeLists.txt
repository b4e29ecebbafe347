add_subdirectory(sim)
add_subdirectory(fuzz)

add_executable(memshift-mutate mutate/Mutate.cpp)
target_link_libraries(memshift-mutate PRIVATE memshiftTransform)
target_precompile_headers(memshift-mutate REUSE_FROM memshiftSupport)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Only scripts/test needs GoogleTest, and it installs it.
find_package(GTest QUIET)
if(GTest_FOUND)
  file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
  add_executable(memshift-unit-tests EXCLUDE_FROM_ALL ${unit_tests})
  target_link_libraries(memshift-unit-tests PRIVATE
    memshiftBuild memshiftLint memshiftVerify GTest::gtest_main)
  target_precompile_headers(memshift-unit-tests REUSE_FROM memshiftSupport)
endif()
