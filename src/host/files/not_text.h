// This tells a file that cannot be read as text from one in which nothing is found.
#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::files {

// Throws InputError, which says what the file is, unless one that starts so is text.
void require_text(const std::string& name, std::string_view start);

}  // namespace gpuwhy::files
