// Copies of the driver's libraries in ldd, ldconfig -p, ls -l and logs, and modules in `dkms status`.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"

namespace gpuwhy::text {
namespace {

void read_library(Facts& facts, const Line& line, const Match& match) {
  facts::Library library{.soname = base::lower(match[1]) + ".1", .path = match.text(0), .origin = line.origin()};
  library.version = base::Version::parse(match[2]);
  library.kind = base::contains(line.text, "compat") ? facts::LibraryKind::kCompat : facts::LibraryKind::kUnknown;
  const bool known =
      std::ranges::find(facts.driver.libraries, library.path, &facts::Library::path) != facts.driver.libraries.end();
  if (!known && facts.driver.libraries.size() < kMaxListed) facts.driver.libraries.push_back(std::move(library));
}

}  // namespace

void add_listings(Dispatcher& lines, Facts& facts) {
  static const base::Pattern library(R"([\w/.+-]{0,200}(<<libcuda.so>>|<<libnvidia-ml.so>>)\.(\d{3}\.\d+(?:\.\d+)?))");
  lines.search(library, [&](const Line& line, const Match& match) {
    read_library(facts, line, match);
    return false;
  });
  lines.on(R"(^<<nvidia>>[\w-]*[,/] ?[\d.]+, (\d\S+), \w+: (?:installed|built))",
           [&](const Line& line, const Match& match) {
             facts.driver.other_module.add(match.text(1), line.origin());
             facts.add_sign(line.sign("driver-installed"));
           });
}

}  // namespace gpuwhy::text
