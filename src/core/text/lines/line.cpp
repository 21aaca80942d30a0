#include "core/text/lines/line.h"

#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/knowledge/secrets.h"

namespace gpuwhy::text {
namespace {

constexpr size_t kQuotedBytes = 200;

// The secrets are found in the whole line, as a part may not show them for what they are.
class Quotable {
 public:
  explicit Quotable(const Line& line)
      : whole_(std::string(line.before).append(line.text)),
        shift_(line.before.size()),
        spans_(knowledge::private_spans(whole_)) {}

  std::string part(size_t first, size_t last) const {
    return knowledge::without_spans(whole_, spans_, {first + shift_, last + shift_});
  }

  // A message that stands in a value is what the reader has come for.
  void show(size_t begin, size_t end) {
    const knowledge::Span message{begin + shift_, end + shift_};
    const auto holder = std::ranges::find_if(
        spans_, [&](const knowledge::Span& span) { return span.begin <= message.begin && message.begin < span.end; });
    if (begin == end || holder == spans_.end()) return;
    const knowledge::Span after{message.end, holder->end, holder->is_secret};
    holder->end = message.begin;
    if (after.begin < after.end) spans_.insert(holder + 1, after);
    std::erase_if(spans_, [](const knowledge::Span& span) { return span.begin == span.end; });
  }

 private:
  std::string whole_;
  size_t shift_;
  std::vector<knowledge::Span> spans_;
};

std::string with_ellipses(std::string part, bool lacks_start, bool lacks_end) {
  if (lacks_start && !part.starts_with("...")) part.insert(0, "...");
  if (lacks_end && !part.ends_with("...")) part += "...";
  return part;
}

// A word of a sentence, or a number such as a version.
bool is_plain_word(std::string_view word) {
  constexpr size_t kLongestNumber = 10;
  word.remove_prefix(std::min(word.find_first_not_of('('), word.size()));
  word.remove_suffix(word.size() - (word.find_last_not_of(".,:;!?)") + 1));
  const auto is_of_word = [](char c) { return base::is_letter(c) || c == '\'' || c == '-'; };
  return std::ranges::all_of(word, is_of_word) ||
         (word.size() <= kLongestNumber && word.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::pair<size_t, size_t> plain_words_around(std::string_view text, size_t begin, size_t end) {
  constexpr size_t kReach = 60;
  size_t first = begin;
  size_t last = character_start(text, std::min(end, begin + kQuotedBytes));
  // A word at a time, starting with the rest of the one that the match is in.
  while (first > 0 && begin - first < kReach) {
    const size_t stop = text[first - 1] == ' ' ? first - 1 : first;
    const size_t start = stop == 0 ? 0 : text.rfind(' ', stop - 1) + 1;
    const std::string_view word = text.substr(start, stop - start);
    if (word.size() > kReach || !is_plain_word(word) || (word.ends_with('.') && stop < first)) break;
    first = start;
  }
  while (last < text.size() && last >= end && last - end < kReach) {
    if (text[last] == ' ' && last > 0 && text[last - 1] == '.') break;
    const size_t start = text[last] == ' ' ? last + 1 : last;
    const size_t stop = std::min(text.find(' ', start), text.size());
    if (stop - start > kReach || !is_plain_word(text.substr(start, stop - start))) break;
    last = stop;
  }
  return {first, last};
}

}  // namespace

size_t character_start(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (text[at] & 0xC0) == 0x80) --at;
  return at;
}

facts::Origin Line::origin(facts::Strength strength) const {
  return {fmt::format("{}:{}", file, number), strength, place, position, *sender};
}

std::string Line::quote(size_t begin, size_t end) const {
  Quotable line(*this);
  line.show(begin, end);
  // The kernel's lines are the driver's own, and the rules need their numbers.
  if (is_fetched && begin < end && !base::contains(text.substr(0, end), "NVRM: ")) {
    const auto [from, to] = plain_words_around(text, begin, std::min(end, text.size()));
    return with_ellipses(line.part(from, to), from > 0, to < text.size());
  }
  std::string all = line.part(0, text.size());
  if (all.size() <= kQuotedBytes) return all;
  const size_t start = line.part(0, begin).size();
  const size_t margin = (kQuotedBytes - std::min(end - begin, kQuotedBytes)) / 2;
  const size_t first = character_start(all, std::min(start - std::min(start, margin), all.size() - kQuotedBytes));
  const size_t last = character_start(all, first + kQuotedBytes);
  return with_ellipses(all.substr(first, last - first), first > 0, last < all.size());
}

std::string Line::quote_words(size_t begin, size_t end) const {
  const auto [first, last] = plain_words_around(text, begin, end);
  return with_ellipses(Quotable(*this).part(first, last), first > 0, last < text.size());
}

facts::Sign Line::sign(std::string id, std::string_view detail) const {
  return {std::move(id), quote(), std::string(detail), origin()};
}

}  // namespace gpuwhy::text
