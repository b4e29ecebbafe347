# Read by find_package(memshift), from share/memshift/cmake.

get_filename_component(_memshift_data "${CMAKE_CURRENT_LIST_DIR}/.." REALPATH)
get_filename_component(_memshift_prefix "${_memshift_data}/../.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/MemshiftTargets.cmake")
_memshift_import("${_memshift_prefix}/bin/memshift" "${_memshift_data}/runtime")
include("${CMAKE_CURRENT_LIST_DIR}/MemshiftSteps.cmake")
unset(_memshift_data)
unset(_memshift_prefix)
