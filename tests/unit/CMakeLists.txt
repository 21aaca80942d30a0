find_package(GTest REQUIRED)
find_library(LIB_rapidcheck rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(unit_tests PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_link_libraries(unit_tests PRIVATE fuzz_feed GTest::gmock GTest::gtest_main ${LIB_rapidcheck})
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
