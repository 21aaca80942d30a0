#include "cli/commands.h"
#include "cli/output.h"
#include "core/base/strings.h"

namespace gpuwhy::cli {

int causes(const std::string& id, report::Format format) {
  if (id.empty()) {
    print(report::cause_list(format, terminal_style()));
    return 0;
  }
  if (const auto* cause = knowledge::find_cause(id)) {
    print(report::cause_page(*cause, format, terminal_style()));
    return 0;
  }
  std::vector<std::string> similar;
  for (const auto& cause : knowledge::causes()) {
    if (base::contains(cause.id, base::lower(id))) similar.push_back(cause.id);
  }
  throw UsageError("no cause is called " + id +
                   (similar.empty() ? "; gpuwhy causes lists them" : "; try " + base::join(similar, ", ")));
}

}  // namespace gpuwhy::cli
