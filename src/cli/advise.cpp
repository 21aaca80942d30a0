#include "cli/commands.h"
#include "cli/output.h"
#include "cli/subject.h"
#include "core/base/strings.h"
#include "host/collect/framework_files.h"
#include "host/collect/machine.h"

namespace gpuwhy::cli {
namespace {

std::string packages_with_builds() {
  std::vector<std::string> names;
  for (const knowledge::KnownPackage* framework : knowledge::known_frameworks()) {
    names.push_back(framework->name);
    names.insert(names.end(), framework->companions.begin(), framework->companions.end());
  }
  return base::join({names.begin(), names.end() - 1}, ", ") + " and " + names.back();
}

base::Requirement requirement_of(const std::string& text) {
  const auto wanted = base::Requirement::parse(text);
  if (!wanted)
    throw UsageError("cannot read the requirement \"" + text +
                     "\"; write it as pip takes it, such as torch or 'torch<2'");
  if (!knowledge::framework_with_builds_of(wanted->name).is_framework())
    throw UsageError("advise knows " + packages_with_builds() + ", not " + wanted->name);
  if (wanted->build == "cpu" || wanted->name.ends_with("-cpu"))
    throw UsageError(text + " has no CUDA; leave out \"cpu\"");
  return *wanted;
}

void add_python(const AdviseOptions& options, collect::Prober& prober, facts::Facts& facts) {
  const auto version = base::Version::parse(options.python);
  // A machine that is named in full is not this one, whose Python then says nothing.
  const bool is_elsewhere = !options.target.gpu.empty() && !options.target.driver.empty() && options.python.empty();
  if (version && version->text() == options.python) {
    if (!base::contains(options.python, "."))
      throw UsageError("--python takes a version such as 3.11, or an interpreter");
    facts.software.python = {.version = version};
  } else if (const std::string python = subject_of({.python = options.python}, prober.environment()).python;
             !python.empty() && !is_elsewhere) {
    const auto interpreter = collect::InterpreterQuery(python, prober).finish(os::Root(), facts);
    if (!facts.software.python && !options.python.empty()) throw UsageError(why_python_failed(facts));
    for (collect::ExaminedFramework& one :
         interpreter ? collect::examine_frameworks(os::Root(), prober.environment(), *interpreter)
                     : std::vector<collect::ExaminedFramework>())
      facts.software.frameworks.push_back(std::move(one.framework));
  }
  if (options.installer.empty()) return;
  if (!facts.software.python) facts.software.python.emplace();
  facts.software.python->installer = options.installer;
}

}  // namespace

int advise(const AdviseOptions& options, report::Format format) {
  const base::Requirement wanted = requirement_of(options.requirement);
  collect::Prober prober(os::current_environment(), as_duration(options.timeout_seconds));
  facts::Facts facts;
  if (options.target.gpu.empty()) facts = collect::identify_machine(os::Root(), prober);
  apply_target(options.target, facts);
  add_python(options, prober, facts);
  const advice::InstallAdvice advice = advice::advise(facts, wanted);
  print(report::install_advice(advice, format, terminal_style(), identity()));
  return exit_status(advice.status);
}

}  // namespace gpuwhy::cli
