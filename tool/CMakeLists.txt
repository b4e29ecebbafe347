add_executable(memshift Main.cpp Options.cpp Run.cpp)
target_compile_definitions(memshift PRIVATE
  MEMSHIFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(memshift PRIVATE memshiftLib)
