// Every part needs these small operations on strings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuwhy::base {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

template <typename Range, typename Value>
bool includes(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
void append_utf8(std::string& text, char32_t character);

// The text before the first space, and after it.
std::pair<std::string_view, std::string_view> first_word(std::string_view line);
// Keeps empty pieces, which mean something in a search path.
std::vector<std::string> split(std::string_view text, char separator);
// Drops empty pieces.
std::vector<std::string> words(std::string_view text, std::string_view separators = " \t\n");
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string join_numbers(const std::vector<int>& numbers, std::string_view separator);

// The folders of an LD_LIBRARY_PATH. An empty entry is the working folder; an empty value has no entry.
std::vector<std::string> search_path_entries(std::string_view value);

// The number at the start of the text, whatever follows it.
std::optional<std::int64_t> leading_number(std::string_view text, int base = 10);
std::optional<int> leading_int(std::string_view text);

std::string_view file_name(std::string_view path);
std::string_view folder_of(std::string_view path);

// One word for a POSIX shell, quoted only if it needs it.
std::string shell_word(std::string_view text);

}  // namespace gpuwhy::base
