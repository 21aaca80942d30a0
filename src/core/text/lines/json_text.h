// Logs and notebooks wrap their text in JSON, and this takes it out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuwhy::text {

// The text inside a JSON log record, a notebook, or one line of an indented JSON file. Empty for anything else.
std::optional<std::string> text_in_json(std::string_view line);

}  // namespace gpuwhy::text
