set(support_folder ${PROJECT_BINARY_DIR}/lib/memshift-sim)
file(MAKE_DIRECTORY ${support_folder}/cache)

add_library(memshift-sim-runtime STATIC
  runtime/Api.cpp
  runtime/CopyApi.cpp
  runtime/DeviceApi.cpp
  runtime/DeviceLibc.cpp
  runtime/DeviceMath.cpp
  runtime/FaultLog.cpp
  runtime/Fiber.cpp
  runtime/GraphApi.cpp
  runtime/Intrinsics.cpp
  runtime/LaunchApi.cpp
  runtime/Memory.cpp
  runtime/MemoryApi.cpp
  runtime/StreamApi.cpp
  runtime/Streams.cpp
  runtime/SystemCalls.cpp
  runtime/Threads.cpp)
set_target_properties(memshift-sim-runtime PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${support_folder}
  POSITION_INDEPENDENT_CODE ON)
# Simulated programs link it, whatever kind of build this is.
target_compile_options(memshift-sim-runtime PRIVATE
  -O2 -fno-sanitize=all -fno-semantic-interposition)

foreach(file
    Glue.cpp
    fallback/curand_mtgp32_kernel.h
    include/cuda_runtime.h
    include/cuda_runtime_api.h
    include/sim_cuda_prelude.h
    include/sim_hip_prelude.h
    include/sim_removed_api.h)
  configure_file(support/${file} ${support_folder}/${file} COPYONLY)
endforeach()
configure_file(runtime/Api.h ${support_folder}/Api.h COPYONLY)
# The source of the precompiled preludes, which come in through -include.
file(CONFIGURE OUTPUT ${support_folder}/Empty.cu CONTENT "")

# Never built: it puts the file in the compilation database, for clang-tidy.
add_library(memshift-sim-glue OBJECT EXCLUDE_FROM_ALL support/Glue.cpp)
target_include_directories(memshift-sim-glue PRIVATE runtime)
target_include_directories(memshift-sim-glue SYSTEM PRIVATE
  $ENV{CUDA_PATH}/include /usr/local/cuda/include
  ${PROJECT_BINARY_DIR}/cuda/include)

add_executable(memshift-sim
  driver/Accesses.cpp
  driver/Cache.cpp
  driver/InlinePtx.cpp
  driver/Intrinsics.cpp
  driver/LaunchSites.cpp
  driver/Main.cpp
  driver/Merge.cpp
  driver/Options.cpp
  driver/Sources.cpp
  driver/Toolchain.cpp)
target_include_directories(memshift-sim SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(memshift-sim PRIVATE
  LLVM_TOOLS_FOLDER="${LLVM_TOOLS_BINARY_DIR}"
  LLVM_LIBRARY_FOLDER="${LLVM_LIBRARY_DIR}")
target_link_libraries(memshift-sim PRIVATE LLVM)
add_dependencies(memshift-sim memshift-sim-runtime)
