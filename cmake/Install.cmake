# What `cmake --install` and a wheel built from source hold. The build backend adds python/gpuwhy to the wheel.
if(SKBUILD)
  # The file itself is the command, so no Python starts.
  install(TARGETS gpuwhy DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  install(PROGRAMS python/kubectl-gpuwhy DESTINATION "${SKBUILD_SCRIPTS_DIR}")
else()
  install(TARGETS gpuwhy DESTINATION bin)
  file(CREATE_LINK gpuwhy "${PROJECT_BINARY_DIR}/kubectl-gpuwhy" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/kubectl-gpuwhy" DESTINATION bin)
endif()

# The Debian package. scripts/release runs cpack, and adds the manual, the completions and the notices.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "gpuwhy <gpuwhy@gpuwhy.invalid>")
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
# An older dpkg reads no zstd.
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tells why a program cannot use an NVIDIA GPU")
set(CPACK_PACKAGE_DESCRIPTION [[
gpuwhy diagnoses a machine, container or pod, or a log from one. It names the
cause, shows the evidence and gives the fix. It is one static file and needs no
root, debugger, Python or CUDA toolkit.]])
include(CPack)
