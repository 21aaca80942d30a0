// The Experimenter runs experiments against one failure, within a bound on their time.
#pragma once

#include "core/facts/facts.h"
#include "host/collect/software.h"

namespace gpuwhy::prove {

class Experimenter {
 public:
  // With a framework, that is rerun in place of the driver's probe.
  Experimenter(facts::Facts& facts, collect::Prober& prober, collect::Software& software, const facts::Outcome& failure,
               const facts::Framework* framework = nullptr);

  const facts::Facts& facts() const { return facts_; }
  const facts::Outcome& failure() const { return failure_; }
  const facts::Framework* framework() const { return framework_; }
  const os::Environment& environment() const { return prober_.environment(); }
  bool ran_out_of_time() const { return ran_out_of_time_; }

  // True if the change cures the failure. Once time is up it runs nothing and gives false.
  bool cures(facts::Experiment& experiment);
  // The same, and keeps the experiment as a fact.
  bool record(facts::Experiment experiment);
  void keep(facts::Experiment experiment) { facts_.probes.experiments.push_back(std::move(experiment)); }

 private:
  void rerun_driver(facts::Experiment& experiment);
  void rerun_framework(facts::Experiment& experiment);

  facts::Facts& facts_;
  collect::Prober& prober_;
  collect::Software& software_;
  const facts::Framework* framework_;
  facts::Outcome failure_;
  trace::Clock::duration step_;
  trace::Clock::time_point last_start_;
  bool ran_out_of_time_ = false;
};

}  // namespace gpuwhy::prove
