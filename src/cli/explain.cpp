#include "cli/commands.h"
#include "cli/output.h"
#include "core/explain/explainer.h"
#include "host/files/input.h"

namespace gpuwhy::cli {

int explain(const std::vector<std::string>& paths, std::uint64_t max_bytes, report::Format format) {
  explain::Explainer explainer;
  for (const std::string& path : paths) files::feed_file(path, max_bytes, explainer);
  const explain::Explanation explanation = explainer.finish(format, terminal_style(), identity());
  print(explanation.report);
  return exit_status(explanation.status);
}

}  // namespace gpuwhy::cli
