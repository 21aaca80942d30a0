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
