# NVIDIA's files may not be kept in the repository; scripts/test fetches them.
set(GPUWHY_NVIDIA_KIT "${PROJECT_SOURCE_DIR}/build/nvidia" CACHE PATH "Holds cuda.h, nvml.h, ptxas-old and ptxas-new")

# Compiling is the test.
foreach(header IN ITEMS cuda nvml)
  add_library(abi_${header} OBJECT EXCLUDE_FROM_ALL ${header}_abi_test.cpp)
  target_include_directories(abi_${header} PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
  target_include_directories(abi_${header} SYSTEM PRIVATE "${GPUWHY_NVIDIA_KIT}")
  target_compile_options(abi_${header} PRIVATE -Wno-deprecated-declarations)
  target_link_libraries(abi_${header} PRIVATE gpuwhy_warnings)
  add_test(NAME abi.${header} COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target abi_${header})
  set_tests_properties(abi.${header} PROPERTIES REQUIRED_FILES "${GPUWHY_NVIDIA_KIT}/${header}.h" RUN_SERIAL ON)
endforeach()

add_executable(print_smoke_kernel print_smoke_kernel.cpp)
target_include_directories(print_smoke_kernel PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(print_smoke_kernel PRIVATE gpuwhy_warnings)

foreach(age IN ITEMS old new)
  add_test(NAME abi.kernels.ptxas_${age}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/assemble-kernels" "${GPUWHY_NVIDIA_KIT}/ptxas-${age}"
                   $<TARGET_FILE:print_smoke_kernel> "${PROJECT_SOURCE_DIR}/src/probe/load/kernels.ptx")
  set_tests_properties(abi.kernels.ptxas_${age} PROPERTIES REQUIRED_FILES "${GPUWHY_NVIDIA_KIT}/ptxas-${age}")
endforeach()
