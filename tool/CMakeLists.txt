file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(memshift ${sources})
target_compile_definitions(memshift PRIVATE
  MEMSHIFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(memshift PRIVATE
  memshiftDriver memshiftExplain memshiftServer memshiftVerify)
