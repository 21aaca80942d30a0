#include "cli/run_reporter.h"

#include <fcntl.h>

#include <cerrno>
#include <cstring>

#include "cli/output.h"
#include "cli/subject.h"
#include "diagnose/program.h"

namespace gpuwhy::cli {

using diagnose::Concern;

Reporter::Reporter(const RunOptions& options, report::Format format) : options_(options), format_(format) {
  if (options.report.empty()) return;
  // Before the program starts, so that a bad path does not cost the run.
  const os::Descriptor opened(open(options.report.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!opened.is_open()) throw UsageError("cannot write " + options.report + ": " + std::strerror(errno));
  file_ = os::Descriptor(fcntl(opened.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

diagnose::Status Reporter::report(const collect::Incident& incident) const {
  const Concern concern = diagnose::concern_of(incident.facts);
  const facts::Facts facts = concern == Concern::kGpu ? with_machine(incident) : incident.facts;
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(facts);
  const int destination = has_file() ? file_.number() : STDERR_FILENO;
  // A later report of the same run replaces an earlier one.
  if (has_file() && ftruncate(destination, 0) == 0) lseek(destination, 0, SEEK_SET);
  const bool needs_gap = !has_file() && format_ == report::Format::kText;
  if (!os::write_all(destination, (needs_gap ? "\n" : "") + render(facts, diagnosis, format_, destination))) {
    // The program will not be run again for it.
    tell("cannot write the report: " + std::string(std::strerror(errno)));
    print(render(facts, diagnosis, format_, STDERR_FILENO), STDERR_FILENO);
  } else if (has_file() && concern != Concern::kNone) {
    tell("the report is in " + options_.report);
  }
  return diagnosis.status;
}

void Reporter::report_aside(trace::Job& job, const collect::Incident& incident) const {
  job.start_aside([&] {
    try {
      report(incident);
    } catch (const std::exception& error) {
      tell(error.what());
    }
  });
}

facts::Facts Reporter::with_machine(const collect::Incident& incident) const {
  trace::Scene scene{.environment = os::current_environment()};
  if (incident.scene) {
    scene = *incident.scene;
    collect::enter(scene);
  } else if (!options_.command.empty()) {
    scene.command = options_.command.front();
    scene.executable = os::find_program(scene.command, scene.environment);
  }
  facts::Facts facts = examine_machine(
      options_for(scene.command, scene.executable, scene.environment, options_.timeout_seconds), scene.environment);
  collect::add_incident(incident, facts);
  return facts;
}

}  // namespace gpuwhy::cli
