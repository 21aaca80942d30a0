add_library(fuzz_feed STATIC feed.cpp)
target_include_directories(fuzz_feed PUBLIC . "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(fuzz_feed PUBLIC gpuwhy_files gpuwhy_collect)

# Only Clang can link it; any compiler can check it.
add_library(fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(fuzz_entry PRIVATE fuzz_feed)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_feed -fsanitize=fuzzer)
endif()
