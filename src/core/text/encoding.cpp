#include "core/text/encoding.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/strings.h"

namespace gpuwhy::text {
namespace {

using namespace std::string_view_literals;

constexpr size_t kSampleBytes = 4096;

bool is_unprintable(char c) { return c > 0 && c < ' ' && "\a\b\t\n\v\f\r\x1b"sv.find(c) == std::string_view::npos; }

}  // namespace

std::string binary_kind(std::string_view start) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kKnown = {{
      {"\177ELF", "a program, library or core file"},
      {"\x89PNG", "a PNG image"},
      {"\xff\xd8\xff", "a JPEG image"},
      {"%PDF-", "a PDF document"},
      {"PK\3\4", "a zip archive"},
      {"\3757zXZ", "packed with xz (pipe it through xzcat)"},
      {"\x28\xb5\x2f\xfd", "packed with zstd (pipe it through zstdcat)"},
      {"BZh91AY", "packed with bzip2 (pipe it through bzcat)"},
      {"\x1f\x8b", "packed with gzip twice"},
      {"LPKSHHRH", "a binary journal (read it with journalctl --file)"},
  }};
  for (const auto& [magic, kind] : kKnown) {
    if (start.starts_with(magic)) return std::string(kind);
  }
  constexpr size_t kTarMagicOffset = 257;
  if (start.size() > kTarMagicOffset && start.substr(kTarMagicOffset).starts_with("ustar")) return "a tar archive";
  // Runs of NUL are common in a log that a crash cut, so they count only when there is hardly anything else.
  const auto zeros = static_cast<size_t>(std::ranges::count(start, '\0'));
  const auto unprintable = static_cast<size_t>(std::ranges::count_if(start, is_unprintable));
  const bool binary = (unprintable > 4 && unprintable * 25 > start.size() - zeros) || zeros * 100 > start.size() * 99;
  return binary ? "binary data" : "";
}

Decoder::Decoder(std::string_view start) {
  const std::string_view sample = start.substr(0, kSampleBytes);
  std::array<size_t, 2> ascii_pairs{};  // by which byte of the pair is zero
  for (size_t i = 0; i + 1 < sample.size(); i += 2) {
    for (const size_t zero : {0, 1}) ascii_pairs[zero] += sample[i + zero] == 0 && sample[i + 1 - zero] >= '\t' ? 1 : 0;
  }
  const auto mostly = [&](size_t pairs) { return pairs > 2 && pairs * 3 > sample.size(); };
  if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) {
    width_ = 4;
    big_endian_ = start.front() == 0;
  } else if (start.starts_with("\xff\xfe") || mostly(ascii_pairs[1])) {
    width_ = 2;
  } else if (start.starts_with("\xfe\xff") || mostly(ascii_pairs[0])) {
    width_ = 2;
    big_endian_ = true;
  }
}

void Decoder::take(char32_t unit) {
  const char32_t high = std::exchange(high_surrogate_, 0);
  if (unit >= 0xD800 && unit < 0xDC00) {
    high_surrogate_ = unit;
  } else if (high != 0 && unit >= 0xDC00 && unit < 0xE000) {
    base::append_utf8(text_, 0x10000 + ((high - 0xD800) << 10) + (unit - 0xDC00));
  } else {
    base::append_utf8(text_, unit);
  }
}

std::string_view Decoder::decode(std::string_view chunk) {
  if (!is_wide()) return chunk;
  text_.clear();
  for (const char c : chunk) {
    const char32_t byte = static_cast<unsigned char>(c);
    unit_ = big_endian_ ? unit_ << 8 | byte : unit_ | byte << (8 * filled_);
    if (++filled_ < width_) continue;
    take(std::exchange(unit_, 0));
    filled_ = 0;
  }
  return text_;
}

}  // namespace gpuwhy::text
