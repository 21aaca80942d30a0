// The figures in out-of-memory messages show whose memory fills the GPU.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"

namespace gpuwhy::text {
namespace {

constexpr double kContextMib = 1024;  // the program's, though PyTorch does not count it

class Figure {
 public:
  // "SIZE" in the regex stands for an amount with its unit.
  explicit Figure(std::string source) : regex_(expand(std::move(source))) {}

  std::optional<double> mib(std::string_view text) const {
    const auto match = regex_.find(text);
    if (!match) return std::nullopt;
    const std::string amount = base::lower(match->caught());
    return std::stod(amount) * (amount.ends_with("gib") ? 1024 : amount.ends_with("mib") ? 1 : 0);
  }

 private:
  static std::string expand(std::string source) {
    for (size_t at = source.find("SIZE"); at != std::string::npos; at = source.find("SIZE")) {
      source.replace(at, 4, R"(\b(\d{1,9}(?:\.\d{1,9})? (?:[KMG]iB|bytes)))");
    }
    return source;
  }

  base::Regex regex_;
};

void read_report(Facts& facts, const Line& line, const Match& match) {
  static const Figure total_figure("SIZE total capacity|total capaci?ty of SIZE");
  static const Figure free_figure("SIZE (?:is )?free");
  static const Figure wanted_figure("Tried to allocate SIZE");
  static const Figure allocated_figure("SIZE (?:already allocated|is allocated by PyTorch)");
  static const Figure reserved_figure("SIZE reserved in total");
  static const Figure spare_figure("SIZE (?:is reserved by PyTorch but|cached)");
  const auto total = total_figure.mib(line.text);
  const auto free = free_figure.mib(line.text);
  const auto allocated = allocated_figure.mib(line.text);
  if (!total || !free || !allocated) return;
  const double wanted = wanted_figure.mib(line.text).value_or(0);
  const double own = reserved_figure.mib(line.text).value_or(*allocated + spare_figure.mib(line.text).value_or(0));
  const double others = *total - *free - own - kContextMib;
  const bool held = others > *total / 3 && wanted < others + *free;
  facts.add_sign({held ? "others-hold-memory" : "program-holds-memory", line.quote(match.begin, match.end + 60), "",
                  line.origin()});
}

// The detail is the MiB that the program needed at least: what it asked for, and what it says that it had.
void read_request(Facts& facts, const Line& line, const Match& match) {
  const auto number = [](std::string_view text) {
    std::string digits(text);
    std::erase(digits, ',');
    return std::strtod(digits.c_str(), nullptr);
  };
  const std::string unit = base::lower(match[2]);
  const double bytes = number(match[1]) * (unit == "gib" ? 1 << 30 : unit == "mib" ? 1 << 20 : 1) + number(match[3]);
  facts.add_sign({"memory-wanted", line.quote_words(match.begin, match.end),
                  std::to_string(static_cast<std::int64_t>(std::min(bytes / (1 << 20), 1e15))), line.origin()});
}

}  // namespace

void add_memory_reports(Dispatcher& lines, Facts& facts) {
  lines.on(R"((?:<<memory allocating>>|<<ied to allocate>>|<<rying to allocate>>) (\d[\d,.]{0,24}) ?(bytes|[MG]iB))"
           R"((?: \(allocated so far: ([\d,]{1,25}) bytes)?)",
           [&](const Line& line, const Match& match) { read_request(facts, line, match); }, {.limit = 4});
  lines.on(R"(<<total capac>>i?ty)", [&](const Line& line, const Match& match) { read_report(facts, line, match); });
}

}  // namespace gpuwhy::text
