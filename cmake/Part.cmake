# add_part(NAME [USES part...] [LINKS library...]) makes a library of the folder src/NAME.
# A part sees the headers of the parts that it names and no others, so the build enforces the arrows.
function(add_part name)
  cmake_parse_arguments(PART "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(gpuwhy_${name} STATIC ${sources})
  set_target_properties(gpuwhy_${name} PROPERTIES UNITY_BUILD ${GPUWHY_UNITY} UNITY_BUILD_BATCH_SIZE 0)

  set(view "${PROJECT_BINARY_DIR}/views/${name}")
  file(REMOVE_RECURSE "${view}")
  file(MAKE_DIRECTORY "${view}")
  foreach(part IN ITEMS ${name} ${PART_USES})
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/${part}" "${view}/${part}" SYMBOLIC)
  endforeach()
  target_include_directories(gpuwhy_${name} PRIVATE "${view}")

  list(TRANSFORM PART_USES PREPEND gpuwhy_)
  target_link_libraries(gpuwhy_${name} PUBLIC ${PART_USES} ${PART_LINKS} gpuwhy_fmt PRIVATE gpuwhy_warnings)
  target_compile_options(gpuwhy_${name} PUBLIC ${GPUWHY_SANITIZERS})
  target_link_options(gpuwhy_${name} PUBLIC ${GPUWHY_SANITIZERS})
endfunction()
