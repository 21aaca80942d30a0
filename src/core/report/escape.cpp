#include "core/report/escape.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include "core/base/strings.h"

namespace gpuwhy::report {
namespace {

// Calls `visit(code, bytes)` for each character; the code of a stray byte is negative.
template <typename Visitor>
void for_each_character(std::string_view text, Visitor visit) {
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         static_cast<utf8proc_ssize_t>(text.size()), &code);
    const size_t taken = length > 0 ? static_cast<size_t>(length) : 1;
    visit(length > 0 ? code : -1, text.substr(0, taken));
    text.remove_prefix(taken);
  }
}

std::string longer_fence_than_in(std::string_view text, size_t least) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string fence(least, '`');
  return fence;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for_each_character(text, [&](int code, std::string_view bytes) {
    const auto category = code < 0 ? UTF8PROC_CATEGORY_CC : utf8proc_category(code);
    if (category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF && category != UTF8PROC_CATEGORY_ZL &&
        category != UTF8PROC_CATEGORY_ZP) {
      result += bytes;
    } else {
      result += bytes.size() == 1 ? fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()))
                                  : fmt::format("\\u{:04x}", code);
    }
  });
  return result;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  for_each_character(text, [&](int code, std::string_view) { width += code < 0 ? 1 : utf8proc_charwidth(code); });
  return width;
}

std::string markdown_text(std::string_view text) {
  std::string result;
  const std::string plain = printable(text);
  for (size_t i = 0; i < plain.size(); ++i) {
    const auto is_word = [&](size_t at) {
      return at < plain.size() && (base::is_letter(plain[at]) || base::is_digit(plain[at]));
    };
    const bool is_inside_a_name = plain[i] == '_' && is_word(i - 1) && is_word(i + 1);
    if (!is_inside_a_name && base::contains("\\`*_[]<>|&~$", {&plain[i], 1})) result += '\\';
    result += plain[i];
  }
  return result;
}

std::string markdown_code(std::string_view text) {
  const std::string fence = longer_fence_than_in(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", printable(text));
}

std::string markdown_block(std::string_view lines, std::string_view language, std::string_view indent) {
  const std::string fence = longer_fence_than_in(lines, 3);
  std::string block = fmt::format("{}{}{}\n", indent, fence, language);
  for (const std::string& line : base::words(lines, "\n")) block += fmt::format("{}{}\n", indent, line);
  return fmt::format("{}{}{}\n", block, indent, fence);
}

}  // namespace gpuwhy::report
