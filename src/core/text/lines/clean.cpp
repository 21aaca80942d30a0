#include "core/text/lines/clean.h"

#include <utf8proc.h>

#include <array>

#include "core/base/strings.h"

namespace gpuwhy::text {
namespace {

constexpr char kEscape = '\x1b';

// HTML has two numbers for each curly quote and dash, as in "&#x2019;" and "&#x92;".
void put(std::string& text, char32_t character, std::string_view rest) {
  const bool is_space = character == ' ' || character == '\t' || character == 0xA0 || character == 0x202F ||
                        character == 0x3000 || (character >= 0x2000 && character <= 0x200A);
  const bool is_invisible = character < ' ' || (character >= 0x7F && character < 0xA0) || character == 0xAD ||
                            character == 0xFEFF || (character >= 0x200B && character <= 0x200F);
  if (is_space) {
    if (!text.empty() && text.back() != ' ') text += ' ';
  } else if (character == 0x2018 || character == 0x2019 || character == 0x91 || character == 0x92) {
    text += '\'';
  } else if (character == 0x201C || character == 0x201D || character == 0x93 || character == 0x94) {
    text += '"';
  } else if (character == 0x2013 || character == 0x2014 || character == 0x96 || character == 0x97) {
    // Forums turn the two hyphens of an option into a dash.
    text += text.ends_with(' ') && !rest.empty() && base::is_letter(rest.front()) ? "--" : "-";
  } else if (!is_invisible) {
    base::append_utf8(text, character);
  }
}

size_t escape_length(std::string_view text) {
  size_t end = 2;
  if (text.starts_with("\x1b[")) {
    while (end < text.size() && text[end] >= ' ' && text[end] < '@') ++end;
  } else if (text.starts_with("\x1b]")) {
    while (end < text.size() && text[end] != '\a' && text[end] != kEscape) ++end;
    if (end < text.size() && text[end] == kEscape) ++end;
  } else if (!text.starts_with("\x1b(")) {
    end = 1;
  }
  return std::min(end + 1, text.size());
}

// The character and its length in the text.
using Decoded = std::pair<char32_t, size_t>;

Decoded entity(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, char32_t>, 6> kNamed = {
      {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}, {"&nbsp;", ' '}}};
  for (const auto& [name, character] : kNamed) {
    if (text.starts_with(name)) return {character, name.size()};
  }
  const size_t end = text.substr(0, 10).find(';');
  if (!text.starts_with("&#") || end == std::string_view::npos) return {'&', 1};
  const bool hex = text[2] == 'x';
  const auto code = base::leading_number(text.substr(0, end).substr(hex ? 3 : 2), hex ? 16 : 10);
  return code ? Decoded{static_cast<char32_t>(*code), end + 1} : Decoded{'&', 1};
}

Decoded character_at(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  return length > 0 ? Decoded{static_cast<char32_t>(code), static_cast<size_t>(length)} : Decoded{U'\uFFFD', 1};
}

// These have no branches, so that the compiler can test a whole block at once.
unsigned char is_plain(unsigned char c) { return (c > ' ') & (c <= '~') & (c != '&'); }
unsigned char stays(const char* at) { return is_plain(at[0]) | ((at[0] == ' ') & is_plain(at[1])); }

// The length of the start of the text that needs no change.
size_t plain_length(std::string_view text) {
  constexpr size_t kBlock = 16;
  if (is_plain(text.front()) == 0) return 0;
  size_t end = 0;
  for (; end + kBlock < text.size(); end += kBlock) {
    unsigned char all_stay = 1;
    for (size_t at = 0; at < kBlock; ++at) all_stay &= stays(&text[end + at]);
    if (all_stay == 0) break;
  }
  while (end + 1 < text.size() && stays(&text[end]) != 0) ++end;
  return end + 1 == text.size() ? end + is_plain(text.back()) : end;
}

// Progress bars are most of what is not ASCII in a long log.
size_t bar_length(std::string_view text) {
  constexpr std::string_view kBlock = "\u2588";
  size_t end = 0;
  while (text.substr(end).starts_with(kBlock)) end += kBlock.size();
  return end;
}

}  // namespace

void clean(std::string_view line, std::string& cleaned) {
  cleaned.clear();
  while (!line.empty()) {
    if (const size_t length = plain_length(line); length > 0) {
      cleaned.append(line.substr(0, length));
      line.remove_prefix(length);
    } else if (const size_t bar = bar_length(line); bar > 0) {
      cleaned.append(line.substr(0, bar));
      line.remove_prefix(bar);
    } else if (line.starts_with("  ")) {
      line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()) - 1);
    } else if (line.front() == kEscape) {
      line.remove_prefix(escape_length(line));
    } else {
      const auto [character, taken] = line.front() == '&' ? entity(line) : character_at(line);
      line.remove_prefix(taken);
      put(cleaned, character, line);
    }
  }
  if (cleaned.ends_with(' ')) cleaned.pop_back();
}

}  // namespace gpuwhy::text
