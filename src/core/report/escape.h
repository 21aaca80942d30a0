// These functions see to it that text from an input stays text.
#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::report {

// Valid UTF-8 on one line, with control and direction-changing characters written as \xNN or \uNNNN.
std::string printable(std::string_view text);
// In terminal columns, of printable text.
size_t display_width(std::string_view text);

std::string markdown_text(std::string_view text);
std::string markdown_code(std::string_view text);
// The lines must be printable already.
std::string markdown_block(std::string_view lines, std::string_view language, std::string_view indent = "");

}  // namespace gpuwhy::report
