cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES ${LANGUAGE})
find_package(memshift 0.1 REQUIRED)

add_executable(app src/main.cpp)
memshift_rewrite(app to-explicit)
# What comes after the call counts too.
target_sources(app PRIVATE $<1:src/scale.cpp>)
target_include_directories(app PRIVATE include)
target_compile_definitions(app PRIVATE COUNT=4)
if(LANGUAGE STREQUAL CUDA)
  set_source_files_properties(src/main.cpp src/scale.cpp PROPERTIES LANGUAGE CUDA)
endif()

# The same sources with other flags, which the rewrite must not take.
add_library(another OBJECT EXCLUDE_FROM_ALL src/main.cpp)
