#include "host/prove/experimenter.h"

namespace gpuwhy::prove {
namespace {

// Shorter waits let more changes be tried against a hang. The repeat gets the same, so the comparison is fair.
constexpr int kWaitsPerTimeout = 4;
constexpr int kTimeoutsForExperiments = 3;

}  // namespace

Experimenter::Experimenter(facts::Facts& facts, collect::Prober& prober, collect::Software& software,
                           const facts::Outcome& failure, const facts::Framework* framework)
    : facts_(facts),
      prober_(prober),
      software_(software),
      framework_(framework),
      failure_(failure),
      step_(failure.result == facts::Result::kHang && framework == nullptr ? prober.timeout() / kWaitsPerTimeout
                                                                           : prober.timeout()),
      last_start_(trace::Clock::now() + prober.timeout() * kTimeoutsForExperiments) {}

bool Experimenter::cures(facts::Experiment& experiment) {
  // One wait is held back for the repeat, without which nothing is proved.
  const bool is_repeat = experiment.remedy == facts::Remedy::kRepeat;
  if (prober_.patience() < step_ * (is_repeat ? 1 : 5) / 2 || (!is_repeat && trace::Clock::now() > last_start_)) {
    ran_out_of_time_ = true;
    experiment.run.start.result = facts::Result::kSkipped;
    return false;
  }
  framework_ == nullptr ? rerun_driver(experiment) : rerun_framework(experiment);
  return experiment.cured();
}

void Experimenter::rerun_framework(facts::Experiment& experiment) {
  static constexpr std::array<std::string_view, 6> kSteps = {"start",    "import",   "list",
                                                             "allocate", "multiply", "convolve"};
  experiment.framework = framework_->name;
  facts::Facts trial = facts_;
  if (experiment.count_only) trial.probes.cuda.reset();
  experiment.run = software_.rerun(trial, framework_->name, experiment.change).run.value_or(facts::ProbeRun());
  const facts::Outcome* failure = experiment.run.first_failure();
  experiment.got_further =
      failure != nullptr && std::ranges::find(kSteps, failure->step) > std::ranges::find(kSteps, failure_.step);
  if (failure_.gpu && failure == nullptr && !experiment.run.ran_a_kernel()) experiment.run.count.reset();
}

void Experimenter::rerun_driver(facts::Experiment& experiment) {
  facts::Facts trial = facts_;
  for (facts::Gpu& gpu : trial.hardware.gpus) gpu.ordinal.reset();
  for (const auto& [name, value] : experiment.change.variables) {
    trial.process.environment.erase(name);
    if (value) trial.process.environment[name].add(*value, {"experiment"});
  }
  const bool renumbers = experiment.change.variables.contains("CUDA_VISIBLE_DEVICES");
  prober_.try_cuda(trial,
                   {experiment.change, experiment.count_only, true, renumbers ? std::nullopt : failure_.gpu, step_});
  experiment.run = trial.probes.cuda.value_or(facts::ProbeRun());
  // A run that stops short of the step that failed has cured nothing.
  if (failure_.gpu && experiment.cured() && !experiment.run.ran_a_kernel()) experiment.run.count.reset();
}

bool Experimenter::record(facts::Experiment experiment) {
  const bool cured = cures(experiment);
  if (experiment.run.start.result != facts::Result::kSkipped) keep(std::move(experiment));
  return cured;
}

}  // namespace gpuwhy::prove
