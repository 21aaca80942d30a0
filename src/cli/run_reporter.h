// The Reporter diagnoses what became of a job under `run`, and writes the report where the user asked for it.
#pragma once

#include "cli/commands.h"
#include "cli/shared_report.h"
#include "host/collect/job/incident.h"

namespace gpuwhy::cli {

class Reporter {
 public:
  Reporter(const RunOptions& options, report::Format format);

  bool has_file() const { return !options_.report.empty(); }
  diagnose::Status report(const collect::Incident& incident) const;
  // Reports from a child process, so that the job is still looked after meanwhile.
  void report_aside(trace::Job& job, const collect::Incident& incident) const;

 private:
  facts::Facts with_machine(const collect::Incident& incident) const;

  const RunOptions& options_;
  report::Format format_;
  std::optional<SharedReport> file_;
};

}  // namespace gpuwhy::cli
