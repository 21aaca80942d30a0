// Text to facts. It runs nothing and opens no path that the text names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/facts/facts.h"
#include "core/text/input.h"
#include "core/text/lines/clean.h"
#include "core/text/lines/dispatcher.h"
#include "core/text/relayed_report.h"

namespace gpuwhy::text {

constexpr std::uint64_t kDefaultSizeLimit = std::uint64_t{1} << 30;

// All that one Reader reads makes one case.
class Reader {
 public:
  explicit Reader(facts::Facts& facts);

  // A snapshot in it is given back, and only the text around it joins the case. Throws InputError.
  std::optional<facts::Facts> read_file(const std::string& path, std::uint64_t limit = kDefaultSizeLimit);
  void read_text(std::string_view name, std::string_view text);
  // For what gpuwhy fetched itself, such as a pod's log. Less of it is quoted.
  void read_fetched(std::string_view name, std::string_view text);

 private:
  void take(std::string_view raw, std::string_view name, std::uint64_t number, int depth = 0);
  std::optional<facts::Facts> take_relayed_report(const std::string& name);

  facts::Facts& facts_;
  Dispatcher dispatcher_;
  std::string cleaned_;
  LineNumbers line_numbers_;
  RelayedReport relayed_;
  bool is_fetched_ = false;
};

}  // namespace gpuwhy::text
