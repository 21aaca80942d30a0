// Software examines the layers above the driver: the frameworks of the user's Python, or one CUDA program.
#pragma once

#include <memory>

#include "host/collect/python/framework_probe.h"

namespace gpuwhy::collect {

struct Subject {
  std::string python;   // empty for none
  std::string program;  // an ELF file; empty for none
  bool runs_frameworks = true;
};

// Its steps are spread between those of the driver's layers, so that Python starts and imports in the meantime.
class Software {
 public:
  Software(const os::Root& root, Subject subject, Prober& prober);

  // Gives the folders of its own in which the software will look for libcuda, if one of them has it.
  ProgramPaths examine(facts::Facts& facts);
  void run(facts::Facts& facts);
  // For an experiment.
  facts::Framework rerun(const facts::Facts& facts, const std::string& name, const facts::Change& change);

 private:
  bool is_worth_running(const facts::Facts& facts, const facts::Framework& framework) const;

  const os::Root& root_;
  Subject subject_;
  Prober& prober_;
  std::optional<InterpreterQuery> query_;
  std::vector<ExaminedFramework> examined_;
  std::unique_ptr<FrameworkProbe> first_probe_;
};

}  // namespace gpuwhy::collect
