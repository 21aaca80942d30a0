// The CUDA sample bandwidthTest.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"

namespace gpuwhy::text {

void add_bandwidth_test(Dispatcher& lines, Facts& facts) {
  lines.on(R"(^((?:Host|Device) to (?:Host|Device))<< Bandwidth, >>)", [&](const Line&, const Match& match) {
    lines.follow(&facts.hardware.bandwidths,
                 [&facts, direction = base::lower(match[1]), unit = 1.0, left = 4](const Line& line) mutable {
                   static const base::Regex figure(R"(^\d{8,} (\d{1,9}\.\d{1,9})$)");
                   if (base::contains(line.text, "(MB/s)")) unit = 1e-3;
                   // Through pageable memory a copy is slower, by as much as the host makes it.
                   if (base::contains(line.text, "PAGEABLE")) return false;
                   const auto found = figure.find(line.text);
                   if (found && facts.hardware.bandwidths.size() < kMaxListed) {
                     facts.hardware.bandwidths.push_back({direction, std::stod(found->text(1)) * unit, line.origin()});
                   }
                   return !found && --left > 0;
                 });
  });
}

}  // namespace gpuwhy::text
