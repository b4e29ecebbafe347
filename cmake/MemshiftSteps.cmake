# memshift_rewrite(<target> <mode> [<option>...])
# memshift_lint(<target> [<option>...])
#
# docs/building.md describes them, and lib/Build/StepFolder.h how they work.

if(CMAKE_VERSION VERSION_LESS 3.22)
  message(FATAL_ERROR "memshift needs CMake 3.22 or later.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/MemshiftGroups.cmake")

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
  get_property(requests GLOBAL PROPERTY _memshift_requests)
  if(NOT requests)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _memshift_defer_finish)
  endif()
  set_property(GLOBAL APPEND PROPERTY _memshift_requests ${target})
endfunction()

# Makes the command that runs the tool on `members`, with the options and in the
# folder of `target`. Further arguments name files in `folder` that it may change.
function(_memshift_add_command step target members folder)
  set(database "${CMAKE_BINARY_DIR}/compile_commands.json")
  get_target_property(home ${target} SOURCE_DIR)
  get_target_property(arguments ${target} _memshift_${step})
  list(POP_FRONT arguments command)
  list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE byproducts)
  # The step's own list of inputs cannot name settings that are yet to be written.
  file(GLOB settings CONFIGURE_DEPENDS "${CMAKE_SOURCE_DIR}/.memshift.yaml"
    "${home}/.memshift.yaml")

  set_property(TARGET ${members} PROPERTY EXPORT_COMPILE_COMMANDS ON)
  list(TRANSFORM members REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  file(GENERATE OUTPUT "${folder}/objects.txt" CONTENT "${objects}")
  # The stamp dates from the start, so an edit during the run is not missed.
  add_custom_command(OUTPUT "${folder}/done"
    BYPRODUCTS ${byproducts}
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/started"
    COMMAND memshift::memshift cmake-select
      "${folder}" "${database}" "${folder}/objects.txt"
    COMMAND memshift::memshift ${command}
      -p "${folder}" "--cmake-step=${folder}"
      "--cmake-links=$<TARGET_PROPERTY:${target},_memshift_${step}_unseen>"
      ${arguments}
    COMMAND "${CMAKE_COMMAND}" -E rename "${folder}/started" "${folder}/done"
    DEPENDS memshift::memshift "${database}" ${settings}
    DEPFILE "${folder}/done.d"
    WORKING_DIRECTORY "${home}"
    COMMENT "Running memshift ${command} for ${target}"
    VERBATIM)
endfunction()

# Runs the tool on one target, before its sources are compiled.
function(_memshift_add_step step target)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/memshift-${step}/${target}")
  _memshift_add_command(${step} ${target} ${target} "${folder}" ${ARGN})
  # Some may have to be generated first.
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  add_custom_command(OUTPUT "${folder}/done" APPEND DEPENDS "${sources}")
  # A step that it shares with its libraries may yet take this one's place.
  set(shared "$<BOOL:$<TARGET_PROPERTY:${target},_memshift_${step}_shared>>")
  target_sources(${target} PRIVATE "$<$<NOT:${shared}>:${folder}/done>")
endfunction()

# Gives the targets of `members` one rewrite, with the options of the first.
function(_memshift_add_shared_step members folder)
  list(GET members 0 first)
  _memshift_add_command(rewrite ${first} "${members}" "${folder}" changed.h)
  add_custom_target(memshift-rewrite-${first} DEPENDS "${folder}/done")
  set(earlier "")
  set(files "${CMAKE_BINARY_DIR}/cmake_install.cmake\n")
  foreach(member IN LISTS members)
    get_target_property(type ${member} TYPE)
    if(type MATCHES "(STATIC|SHARED)_LIBRARY")
      string(APPEND files "$<TARGET_FILE:${member}>\n")
    endif()
    set_property(TARGET ${member} PROPERTY _memshift_rewrite_shared ON)
    # These may generate headers.
    _memshift_links_of(${member} libraries utilities)
    list(APPEND utilities ${libraries})
    list(REMOVE_ITEM utilities ${members})
    list(APPEND earlier ${utilities})
  endforeach()
  file(GENERATE OUTPUT "${folder}/libraries.txt" CONTENT "${files}")
  if(earlier)
    add_dependencies(memshift-rewrite-${first} ${earlier})
  endif()
  foreach(member IN LISTS members)
    add_dependencies(${member} memshift-rewrite-${first})
  endforeach()
endfunction()

function(_memshift_compile_copies target folder)
  get_target_property(tool memshift::memshift IMPORTED_LOCATION)
  foreach(language C CXX CUDA HIP)
    get_property(launcher TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    list(LENGTH launcher words)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
      "${tool}" cmake-compile "${folder}" ${words} -- ${launcher})
  endforeach()
  # Make, unlike Ninja, does not compile again when only the launcher changes.
  cmake_path(GET folder FILENAME step)
  string(MAKE_C_IDENTIFIER "${step}" step)
  set_property(TARGET ${target} APPEND PROPERTY
    COMPILE_DEFINITIONS MEMSHIFT_BUILD_STEP=${step})
endfunction()

function(_memshift_add_lint target)
  _memshift_add_step(lint ${target})
endfunction()

function(_memshift_add_rewrite target)
  _memshift_add_step(rewrite ${target} changed.h)
endfunction()

# The top folder's own steps are added first.
function(_memshift_defer_finish)
  cmake_language(DEFER CALL _memshift_finish)
endfunction()

# Runs when all targets are known.
function(_memshift_finish)
  get_property(requests GLOBAL PROPERTY _memshift_requests)
  set_property(GLOBAL PROPERTY _memshift_requests "")
  list(REMOVE_DUPLICATES requests)
  _memshift_find_groups("${requests}")
  foreach(target IN LISTS requests)
    _memshift_note_unseen(lint ${target})
    get_property(arguments TARGET ${target} PROPERTY _memshift_rewrite)
    get_property(members TARGET ${target} PROPERTY _memshift_group)
    get_target_property(folder ${target} BINARY_DIR)
    string(APPEND folder "/memshift-rewrite/${target}")
    if(NOT arguments)
      continue()
    elseif(NOT members)
      set(members ${target})
    else()
      list(GET members 0 first)
      if(NOT first STREQUAL target)
        continue()
      endif()
      string(APPEND folder "+libraries")
      _memshift_add_shared_step("${members}" "${folder}")
    endif()
    _memshift_note_unseen(rewrite ${members})
    foreach(member IN LISTS members)
      _memshift_compile_copies(${member} "${folder}")
      if(NOT "--no-runtime" IN_LIST arguments)
        list(GET arguments 0 mode)
        _memshift_link_runtime(${member} ${mode})
      endif()
    endforeach()
  endforeach()
endfunction()

# Notes one library that these targets link and the step does not read, if any.
function(_memshift_note_unseen step first)
  foreach(member ${first} ${ARGN})
    _memshift_links_of(${member} libraries utilities)
    list(REMOVE_ITEM libraries ${first} ${ARGN})
    if(libraries)
      list(GET libraries 0 unseen)
      set_property(TARGET ${first} PROPERTY _memshift_${step}_unseen ${unseen})
    endif()
  endforeach()
endfunction()

function(_memshift_link_runtime target mode)
  # An archive stays complete by itself, since the project may install it. The
  # other rewrites have no slow paths that would repay building the library.
  set(runtime memshift::runtime_headers)
  get_target_property(type ${target} TYPE)
  if(mode STREQUAL "to-explicit" AND NOT type MATCHES "(STATIC|OBJECT)_LIBRARY")
    set(runtime memshift::runtime)
  endif()
  get_target_property(sources ${target} SOURCES)
  if(sources MATCHES "\\.c>*(;|$)")
    set(runtime memshift::runtime_c)
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    if(NOT CXX IN_LIST languages)
      message(FATAL_ERROR "memshift_rewrite: the C files of '${target}' need "
        "the runtime, which is C++. Add CXX to the project's languages.")
    endif()
  endif()
  # target_link_libraries would fix which of its two forms the user may call.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${runtime})
endfunction()

cmake_policy(POP)
