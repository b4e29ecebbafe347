# memshift_rewrite(<target> <mode> [<option>...])
# memshift_lint(<target> [<option>...])
#
# docs/building.md describes them, and lib/Build/StepFolder.h how they work.

if(CMAKE_VERSION VERSION_LESS 3.22)
  message(FATAL_ERROR "memshift needs CMake 3.22 or later.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

function(memshift_rewrite target mode)
  set(modes to-explicit to-managed prefetch pitch)
  if(NOT mode IN_LIST modes)
    list(JOIN modes ", " modes)
    message(FATAL_ERROR
      "memshift_rewrite: '${mode}' is not a mode. Give one of ${modes}.")
  endif()
  _memshift_request(rewrite ${target} ${mode} ${ARGN})
endfunction()

function(memshift_lint target)
  _memshift_request(lint ${target} lint ${ARGN})
endfunction()

# The step is added at the end of the folder, when the target is complete.
function(_memshift_request step target)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "memshift_${step}: there is no target '${target}'. "
      "Call it after add_executable or add_library.")
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  get_target_property(alias ${target} ALIASED_TARGET)
  get_target_property(home ${target} BINARY_DIR)
  get_target_property(earlier ${target} _memshift_${step})
  if(imported OR alias OR type MATCHES "INTERFACE_LIBRARY|UTILITY")
    message(FATAL_ERROR "memshift_${step}: '${target}' compiles no sources. "
      "Name the executable or library that does.")
  elseif(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "memshift_${step}: '${target}' is made in another "
      "folder. Call it in the CMakeLists.txt that makes the target.")
  elseif(earlier)
    message(FATAL_ERROR
      "memshift_${step}: it was called for '${target}' before. Keep one call.")
  elseif(NOT CMAKE_GENERATOR MATCHES "^(Ninja|Unix Makefiles)$")
    message(FATAL_ERROR "memshift_${step}: the generator '${CMAKE_GENERATOR}' "
      "is not supported. Use Ninja or Unix Makefiles.")
  endif()
  set_property(TARGET ${target} PROPERTY _memshift_${step} ${ARGN})
  # A deferred call reads its variables only when it runs.
  cmake_language(EVAL CODE
    "cmake_language(DEFER CALL _memshift_add_${step} ${target})")
  cmake_language(EVAL CODE "cmake_language(DEFER
    DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL _memshift_note_links ${target})")
endfunction()

# Notes one target of the project whose code is linked into this one, if there is
# any. It runs when all targets are known.
function(_memshift_note_links target)
  get_property(pending TARGET ${target} PROPERTY LINK_LIBRARIES)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(FILTER sources INCLUDE REGEX "TARGET_OBJECTS:")
  list(APPEND pending ${sources})
  set(seen ${target})
  while(NOT "${pending}" STREQUAL "")
    # Any word of a generator expression may name a target.
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" words "${pending}")
    set(pending "")
    foreach(word IN LISTS words)
      if(word IN_LIST seen OR word MATCHES "^memshift::" OR NOT TARGET ${word})
        continue()
      endif()
      list(APPEND seen ${word})
      get_target_property(type ${word} TYPE)
      get_target_property(imported ${word} IMPORTED)
      if(NOT imported AND type MATCHES "(STATIC|SHARED|OBJECT)_LIBRARY")
        set_property(TARGET ${target} PROPERTY _memshift_links ${word})
        return()
      endif()
      get_property(libraries TARGET ${word} PROPERTY INTERFACE_LINK_LIBRARIES)
      get_property(sources TARGET ${word} PROPERTY INTERFACE_SOURCES)
      list(FILTER sources INCLUDE REGEX "TARGET_OBJECTS:")
      list(APPEND pending ${libraries} ${sources})
    endforeach()
  endwhile()
endfunction()

# Runs the tool before the target's sources are compiled, and sets `folder` to
# where it writes. Further arguments name files in there that it may change.
function(_memshift_add_step step target)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/memshift-${step}/${target}")
  set(folder "${folder}" PARENT_SCOPE)
  set(database "${CMAKE_BINARY_DIR}/compile_commands.json")
  get_target_property(arguments ${target} _memshift_${step})
  list(POP_FRONT arguments command)
  list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE byproducts)
  # Some may have to be generated first.
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  # The step's own list of inputs cannot name settings that are yet to be written.
  file(GLOB settings CONFIGURE_DEPENDS "${CMAKE_SOURCE_DIR}/.memshift.yaml"
    "${CMAKE_CURRENT_SOURCE_DIR}/.memshift.yaml")

  set_property(TARGET ${target} PROPERTY EXPORT_COMPILE_COMMANDS ON)
  file(GENERATE OUTPUT "${folder}/objects.txt"
    CONTENT "$<TARGET_OBJECTS:${target}>")
  # The stamp dates from the start, so an edit during the run is not missed.
  add_custom_command(OUTPUT "${folder}/done"
    BYPRODUCTS ${byproducts}
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/started"
    COMMAND memshift::memshift cmake-select
      "${folder}" "${database}" "${folder}/objects.txt"
    COMMAND memshift::memshift ${command}
      -p "${folder}" "--cmake-step=${folder}"
      "--cmake-links=$<TARGET_PROPERTY:${target},_memshift_links>" ${arguments}
    COMMAND "${CMAKE_COMMAND}" -E rename "${folder}/started" "${folder}/done"
    DEPENDS memshift::memshift "${database}" "${sources}" ${settings}
    DEPFILE "${folder}/done.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Running memshift ${command} for ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/done")
endfunction()

function(_memshift_add_lint target)
  _memshift_add_step(lint ${target})
endfunction()

function(_memshift_add_rewrite target)
  _memshift_add_step(rewrite ${target} changed.h)
  _memshift_link_runtime(${target})
  get_target_property(tool memshift::memshift IMPORTED_LOCATION)
  foreach(language C CXX CUDA HIP)
    get_property(launcher TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    list(LENGTH launcher words)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
      "${tool}" cmake-compile "${folder}" ${words} -- ${launcher})
  endforeach()
  # Make, unlike Ninja, does not compile again when only the launcher changes.
  set_property(TARGET ${target} APPEND PROPERTY
    COMPILE_DEFINITIONS MEMSHIFT_BUILD_STEP)
endfunction()

function(_memshift_link_runtime target)
  get_target_property(arguments ${target} _memshift_rewrite)
  if("--no-runtime" IN_LIST arguments)
    return()
  endif()
  set(runtime memshift::runtime)
  get_target_property(sources ${target} SOURCES)
  if(sources MATCHES "\\.c>*(;|$)")
    set(runtime memshift::runtime_c)
    if(NOT CMAKE_CXX_COMPILER_LOADED)
      message(FATAL_ERROR "memshift_rewrite: the C files of '${target}' need "
        "the runtime, which is C++. Add CXX to the project's languages.")
    endif()
  endif()
  # target_link_libraries would fix which of its two forms the user may call.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${runtime})
endfunction()

cmake_policy(POP)
