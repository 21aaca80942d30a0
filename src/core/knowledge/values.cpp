#include "core/knowledge/values.h"

#include "core/base/strings.h"
#include "core/knowledge/data_file.h"

namespace gpuwhy::knowledge {
namespace {

struct ValuesFile {
  std::vector<ValueKind> kinds;
  std::vector<Exchange> exchanges;
};

std::string fact_of(const Entry& entry) {
  std::string fact = entry.text("fact");
  if (!base::is_one_of(fact, {"gpu", "capability", "build_targets", "module_flavor", "kernel_release", "driver_version",
                              "module_version", "library_version", "driver_cuda", "build_cuda", "toolkit_version",
                              "named_cuda", "gcc_version"}))
    entry.refuse("fact", "is none that a line can give");
  return fact;
}

Exchange read_exchange(const Entry& entry) {
  Exchange exchange{entry.patterns("asked"), entry.regex("unless"), entry.number("within")};
  for (const Entry& answer : entry.entries("answers"))
    exchange.answers.push_back(
        {base::Regex(answer.text("match")), answer.text("sign"), answer.has("sign") ? "" : fact_of(answer)});
  return exchange;
}

const ValuesFile& values_file() {
  static const auto all = [] {
    ValuesFile values;
    read_documents("values.toml", [&](const Entry& file) {
      for (const Entry& entry : file.entries("value"))
        values.kinds.push_back(
            {fact_of(entry), entry.patterns("match"), entry.patterns("words"), entry.regex("unless")});
      for (const Entry& entry : file.entries("exchange")) values.exchanges.push_back(read_exchange(entry));
    });
    return values;
  }();
  return all;
}

}  // namespace

const std::vector<ValueKind>& value_kinds() { return values_file().kinds; }

const std::vector<Exchange>& exchanges() { return values_file().exchanges; }

}  // namespace gpuwhy::knowledge
