cmake_minimum_required(VERSION 3.25)
project(gpuwhy VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(GPUWHY_STATIC "Link the main program statically" ON)
option(GPUWHY_WERROR "Treat compiler warnings as errors" OFF)
option(GPUWHY_TESTS "Build the tests" OFF)
set(GPUWHY_SANITIZERS "" CACHE STRING "Sanitizer flags for everything but the probe and the simulator")

include(cmake/Embed.cmake)
include(cmake/Part.cmake)

if(GPUWHY_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
foreach(library IN ITEMS re2 dw elf z lzma bz2 zstd utf8proc yaml-cpp)
  find_library(LIB_${library} ${library} REQUIRED)
endforeach()
find_package(Threads REQUIRED)

add_library(gpuwhy_warnings INTERFACE)
target_compile_options(gpuwhy_warnings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                                                 # GCC 12 reports these wrongly in std::string and std::map.
                                                 $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
                                                 $<$<BOOL:${GPUWHY_WERROR}>:-Werror>)

add_library(gpuwhy_fmt STATIC cmake/fmt.cpp)

add_subdirectory(src)
if(GPUWHY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
