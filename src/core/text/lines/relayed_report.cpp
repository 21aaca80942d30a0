#include "core/text/lines/relayed_report.h"

#include "core/base/strings.h"
#include "core/facts/snapshot.h"

namespace gpuwhy::text {

bool RelayedReport::takes(std::string_view line) {
  if (!is_open()) {
    if (line != R"("schema": 1,)" && line != R"("format": "gpuwhy-snapshot",)") return false;
    is_first_ = text_.empty();
    if (is_first_) text_ = "{";
    depth_ = 1;
  }
  // gpuwhy writes one key, value or bracket on each line.
  const bool closes = base::is_one_of(line, {"}", "},", "]", "],"});
  const bool is_number = !line.empty() && line.find_first_not_of("0123456789,") == std::string_view::npos;
  if (!closes && !is_number && !line.starts_with('"') && line != "{") return false;
  depth_ += closes ? -1 : line.ends_with('{') || line.ends_with('[') ? 1 : 0;
  if (is_first_ && text_.size() <= facts::kLargestSnapshot) text_.append(line).push_back('\n');
  return true;
}

}  // namespace gpuwhy::text
