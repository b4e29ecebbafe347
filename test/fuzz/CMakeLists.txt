# Only the parsers are built again with coverage and sanitizers. What they call
# comes from the ordinary libraries.
set(parsers
  Api/Api.cpp
  Frontend/Cache/Cache.cpp
  Frontend/Commands/CompileCommands.cpp
  Frontend/Commands/CompilerFlags.cpp
  Frontend/Cache/FileCache.cpp
  Lint/Baseline.cpp
  Settings/PathPattern.cpp
  Settings/RuleChoice.cpp
  Settings/Settings.cpp
  Settings/Size.cpp
  Settings/Yaml.cpp
  Support/Paths.cpp
  Support/TextFile.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/lib/)
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

add_library(memshift-fuzzed OBJECT EXCLUDE_FROM_ALL ${parsers})
target_compile_options(memshift-fuzzed PUBLIC ${checks} -O1 -gline-tables-only)
target_link_options(memshift-fuzzed PUBLIC ${checks})
target_link_libraries(memshift-fuzzed PUBLIC memshiftLint)
# clang-tidy would check each file twice.
set_target_properties(memshift-fuzzed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_custom_target(memshift-fuzzers)
foreach(parser Baseline Cache Database Flags Settings)
  string(TOLOWER memshift-fuzz-${parser} name)
  add_executable(${name} EXCLUDE_FROM_ALL Entry.cpp ${parser}Fuzzer.cpp)
  target_link_libraries(${name} PRIVATE memshift-fuzzed)
  add_dependencies(memshift-fuzzers ${name})
endforeach()
