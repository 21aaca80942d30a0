# embed_files(TARGET FUNCTION BASE file...) adds `std::span<const Embedded> gpuwhy::FUNCTION()` to TARGET.
# Each file is named by its path under BASE. The assembler copies the bytes, which is far quicker than a C array.
function(embed_files target function base)
  set(assembly "")
  set(entries "")
  set(index 0)
  foreach(path IN LISTS ARGN)
    file(RELATIVE_PATH name "${base}" "${path}")
    set(symbol "${function}_${index}")
    string(APPEND assembly
           "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${path}\"\n${symbol}_end:\n.popsection)\");\n"
           "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "core/base/embedded.h"
@assembly@
std::span<const gpuwhy::Embedded> gpuwhy::@function@() {
  static const Embedded files[] = {
@entries@  };
  return files;
}
]])
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${source}")
endfunction()
