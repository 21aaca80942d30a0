#include "cli/commands.h"
#include "cli/output.h"
#include "cli/subject.h"
#include "collect/machine.h"
#include "prove/prove.h"

namespace gpuwhy::cli {

facts::Facts examine_machine(const CheckOptions& options, const os::Environment& environment,
                             const LayerListener& listener) {
  const os::Root root;
  collect::Prober prober(environment, as_duration(options.timeout_seconds));
  collect::Software software(root, subject_of(options, environment), prober);
  facts::Facts facts =
      collect::collect_machine(root, prober, software, [&](const facts::Facts& so_far, knowledge::Layer layer) {
        if (listener) listener(diagnose::probed_layer(so_far, layer));
      });
  if (options.needs_python && !options.python.empty() && !facts.python) throw UsageError(why_python_failed(facts));
  prove::run_experiments(facts, prober, software);
  return facts;
}

int check(const CheckOptions& options, report::Format format) {
  const auto show = [](const diagnose::LayerLine& line) { print(report::layer_text(line, terminal_style())); };
  return conclude(
      examine_machine(options, os::current_environment(), format == report::Format::kText ? show : LayerListener()),
      format);
}

}  // namespace gpuwhy::cli
