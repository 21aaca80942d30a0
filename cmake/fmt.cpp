// Debian has no static fmt, and its header-only form more than doubles the time to compile each file.
// So the functions that the parts call are compiled once, here. fmt::join would need more.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace gpuwhy {

[[gnu::used]] std::string (*const kVformat)(fmt::string_view, fmt::format_args) = &fmt::vformat;
[[gnu::used]] const auto kThrowFormatError = &fmt::detail::throw_format_error;

}  // namespace gpuwhy
