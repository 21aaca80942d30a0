# join_part(PART WHOLE) moves the sources of the library PART to the library WHOLE, which compiles as one file.
# Headers are then parsed, and templates instantiated, once for many parts. Linking PART still brings its code.
function(join_part part whole)
  if(NOT TARGET ${whole})
    add_library(${whole} STATIC)
    set_target_properties(${whole} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_include_directories(${whole} PRIVATE "${PROJECT_SOURCE_DIR}/src")
    target_link_libraries(${whole} PRIVATE gpuwhy_warnings)
  endif()
  get_target_property(sources ${part} SOURCES)
  target_sources(${whole} PRIVATE ${sources})
  target_link_libraries(${whole} PRIVATE ${part})
  target_link_libraries(${part} PUBLIC ${whole})

  # CMake refuses a library without a source.
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cpp" CONTENT "")
  set_target_properties(${part} PROPERTIES SOURCES "${PROJECT_BINARY_DIR}/empty.cpp")
endfunction()
