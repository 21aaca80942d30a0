// GPUs that are there and will not take a context: compute modes, memory, MIG and vGPU.
#include <fmt/format.h>

#include <array>

#include "core/advice/parts.h"
#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/verdict.h"
#include "core/facts/use.h"
#include "core/facts/visibility.h"
#include "core/knowledge/hardware.h"

namespace gpuwhy::diagnose {
namespace {

using facts::ComputeMode;
using Gpus = std::vector<const Gpu*>;

const facts::Outcome* outcome_on(const Situation& seen, const Gpu& gpu) {
  if (!seen.facts.probes.cuda || !gpu.ordinal) return nullptr;
  const auto found = std::ranges::find(seen.facts.probes.cuda->devices, gpu.ordinal, &facts::Outcome::gpu);
  return found == seen.facts.probes.cuda->devices.end() ? nullptr : &*found;
}

bool refused_context(const Situation& seen, const Gpu& gpu) {
  const auto* outcome = outcome_on(seen, gpu);
  return outcome != nullptr && outcome->result == facts::Result::kError && outcome->step == "context";
}

bool passed(const Situation& seen, const Gpu& gpu) {
  const auto* outcome = outcome_on(seen, gpu);
  return outcome != nullptr && outcome->result == facts::Result::kPassed;
}

bool is_held(const Situation& seen, const Gpu& gpu) {
  constexpr int kMoreThanIdleMib = 1000;
  if (gpu.mode != ComputeMode::kExclusive || passed(seen, gpu)) return false;
  if (seen.has("mps")) return refused_context(seen, gpu) && seen.cuda_error_is({46, 101, 216});
  if (seen.facts.source != facts::Source::kMachine)
    return gpu.processes > 0 || gpu.utilisation > 0 || gpu.used_mib > kMoreThanIdleMib;
  return facts::use_of(seen.facts, gpu) == facts::Use::kInUse ||
         (refused_context(seen, gpu) && seen.cuda_error_is({46, 101, 216}));
}

bool is_full(const Gpu& gpu) { return gpu.used_mib && gpu.total_mib && *gpu.used_mib * 10 > *gpu.total_mib * 7; }

std::vector<int> numbers(const Gpus& gpus) {
  std::vector<int> result;
  result.reserve(gpus.size());
  for (const Gpu* gpu : gpus) result.push_back(gpu->number());
  return result;
}

class Devices {
 public:
  Devices(const Situation& seen, Verdicts& verdicts) : seen_(seen), verdicts_(verdicts), visible_(seen.visible_gpus()) {
    std::erase_if(visible_, [&](const Gpu* gpu) { return !facts::is_allocated(seen.facts, *gpu); });
  }

  void modes() {
    const Gpus held = where([&](const Gpu& gpu) { return is_held(seen_, gpu); });
    const Gpus prohibited = where([](const Gpu& gpu) { return gpu.mode == ComputeMode::kProhibited; });
    const bool leads_prohibited = !prohibited.empty() && (held.empty() || hits(prohibited));
    if (held.empty() && prohibited.empty()) return;
    // A text without a failure may show the user's own job at work.
    const bool is_fault = hits(leads_prohibited ? prohibited : held) &&
                          (seen_.facts.source == facts::Source::kMachine || leads_prohibited || seen_.is_failing());
    Verdict& verdict = add(leads_prohibited ? "compute-mode-prohibited" : "compute-mode-exclusive-busy",
                           leads_prohibited ? prohibited : held, is_fault);
    if (seen_.facts.source != facts::Source::kMachine && !leads_prohibited && is_fault)
      verdict.standing = Standing::kFaultIfItExplains;
    if (!held.empty())
      verdict.evidence.push_back(
          {name_gpus(numbers(held)) + ": in an exclusive mode and busy", held.front()->origin.source});
    if (!prohibited.empty())
      verdict.evidence.push_back(
          {name_gpus(numbers(prohibited)) + ": compute is prohibited", prohibited.front()->origin.source});
    if (is_fault) offer_free_gpu(verdict);
  }

  void memory() {
    const Gpus full = where([&](const Gpu& gpu) {
      const auto* outcome = outcome_on(seen_, gpu);
      return is_full(gpu) && (seen_.facts.source != facts::Source::kMachine ||
                              (outcome != nullptr && (outcome->skip == facts::Skip::kLowMemory || outcome->failed())));
    });
    if (full.empty() ||
        (seen_.facts.source != facts::Source::kMachine && (!hits(full) || seen_.has("program-holds-memory"))))
      return;
    Verdict& verdict = add("gpu-memory-held", full, hits(full));
    verdict.stance = seen_.facts.source == facts::Source::kMachine                ? Stance::kShows
                     : seen_.has("out-of-memory") || full.front()->processes == 0 ? Stance::kSupports
                                                                                  : Stance::kFavours;
    if (seen_.facts.source != facts::Source::kMachine || outcome_on(seen_, *full.front())->failed())
      verdict.standing = Standing::kFaultIfItExplains;
    const Gpu& first = *full.front();
    verdict.evidence.push_back({fmt::format("GPU {} has {} of {} MiB in use", first.number(),
                                            first.used_mib.value_or(0), first.total_mib.value_or(0)),
                                first.origin.source});
    if (hits(full)) offer_free_gpu(verdict);
  }

  // The program has ended, so whatever memory is still taken was never its own.
  void memory_left_to_program() {
    const auto& program = seen_.facts.job.program;
    const bool has_ended =
        program && (program->fate == facts::Fate::kExited || program->fate == facts::Fate::kSignalled);
    if (seen_.facts.source != facts::Source::kMachine || !has_ended || !seen_.has("out-of-memory") ||
        seen_.has("program-holds-memory"))
      return;
    const Gpu* gpu = visible_.empty() ? nullptr : visible_.front();
    const auto memory = gpu == nullptr ? std::nullopt : facts::memory_of(seen_.facts, *gpu);
    if (!memory || facts::use_of(seen_.facts, *gpu) != facts::Use::kInUse) return;
    const auto asked = std::ranges::find(program->signs, "memory-wanted", &facts::Sign::id);
    const auto wanted = asked == program->signs.end() ? std::nullopt : base::leading_number(asked->detail);
    const bool is_crowded = memory->held_mib * 2 > memory->total_mib;
    if (wanted > memory->free_mib + memory->held_mib || (!is_crowded && wanted <= memory->free_mib)) return;
    Verdict& verdict = add("gpu-memory-held", {gpu}, false);
    verdict.stance = Stance::kShows;
    verdict.standing = Standing::kFaultIfItExplains;
    verdict.evidence.push_back({fmt::format("other processes hold {} of the {} MiB of GPU {}", memory->held_mib,
                                            memory->total_mib, gpu->number()),
                                gpu->origin.source});
    offer_free_gpu(verdict);
  }

  void mig() {
    Gpus empty;
    for (const Gpu& gpu : seen_.gpus()) {
      if (gpu.mig == true && gpu.mig_instances == 0 && !passed(seen_, gpu)) empty.push_back(&gpu);
    }
    if (empty.empty()) return;
    const auto is_empty = [&](const Gpu* gpu) { return base::includes(empty, gpu); };
    const bool hits_all =
        empty.size() == seen_.gpus().size() || (!visible_.empty() && std::ranges::all_of(visible_, is_empty));
    Verdict& verdict = add("mig-not-configured", empty, hits_all);
    verdict.evidence.push_back(
        {name_gpus(numbers(empty)) + ": MIG is on and there is no instance", empty.front()->origin.source});
  }

  void virtual_gpus() {
    const Gpus unlicensed = where([](const Gpu& gpu) { return gpu.licensed == false; });
    if (!unlicensed.empty()) {
      const Gpu& first = *unlicensed.front();
      Verdict& verdict = add("vgpu-unlicensed", unlicensed,
                             seen_.facts.source != facts::Source::kMachine || refused_context(seen_, first));
      verdict.evidence.push_back({name_gpus(verdict.gpus) + ": a vGPU without a licence" +
                                      (passed(seen_, first) ? "; it works for now, in its grace period" : ""),
                                  first.origin.source});
    }
    // A and B profiles serve applications and desktops, and have no CUDA.
    const Gpus without_cuda = where([&](const Gpu& gpu) {
      const auto profile = knowledge::vgpu_profile(gpu.name);
      return base::includes(std::array{'A', 'B'}, profile.value_or('C')) && !passed(seen_, gpu);
    });
    if (without_cuda.empty()) return;
    Verdict& verdict = add("vgpu-unsupported", without_cuda, true);
    verdict.stance = Stance::kShows;
    verdict.evidence.push_back(
        {without_cuda.front()->name + " is a profile without CUDA", without_cuda.front()->origin.source});
  }

 private:
  template <typename Test>
  Gpus where(Test test) const {
    Gpus found;
    std::ranges::copy_if(visible_, std::back_inserter(found), [&](const Gpu* gpu) { return test(*gpu); });
    return found;
  }

  // A program takes the first visible GPU unless it is told otherwise.
  bool hits(const Gpus& gpus) const {
    return gpus.front() == visible_.front() ||
           std::ranges::any_of(gpus, [&](const Gpu* gpu) { return refused_context(seen_, *gpu); });
  }

  Verdict& add(const char* cause, const Gpus& gpus, bool is_fault) {
    return verdicts_.emplace_back(
        Verdict{cause,
                seen_.facts.source == facts::Source::kMachine ? Stance::kCertain : Stance::kShows,
                {},
                is_fault ? Standing::kFault : Standing::kWarning,
                numbers(gpus)});
  }

  void offer_free_gpu(Verdict& verdict) const {
    Gpus free = where([&](const Gpu& gpu) {
      const auto* outcome = outcome_on(seen_, gpu);
      return gpu.mode && gpu.mode != ComputeMode::kProhibited && !is_held(seen_, gpu) && !is_full(gpu) &&
             !base::includes(verdict.gpus, gpu.number()) && (outcome == nullptr || !outcome->failed());
    });
    if (free.empty()) return;
    const auto tried = std::ranges::find_if(free, [&](const Gpu* gpu) { return passed(seen_, *gpu); });
    if (tried != free.end())
      verdict.evidence.push_back({"a kernel runs on " + name_gpus({(*tried)->number()}), "probe"});
    verdict.fixes.push_back({fmt::format("Use a free GPU: {}.", base::join_numbers(numbers(free), ", ")),
                             advice::select_gpu_command(seen_, tried == free.end() ? *free.front() : **tried)});
  }

  const Situation& seen_;
  Verdicts& verdicts_;
  Gpus visible_;
};

}  // namespace

void judge_device(const Situation& seen, Verdicts& verdicts) {
  Devices devices(seen, verdicts);
  devices.modes();
  devices.memory();
  devices.memory_left_to_program();
  devices.mig();
  devices.virtual_gpus();
  const auto& gpus = seen.gpus();
  if (!gpus.empty() && std::ranges::all_of(gpus, [](const Gpu& gpu) { return gpu.mig == false; }))
    rule_out(verdicts, {"mig-not-configured"}, Stance::kDoubts);
  if (seen.facts.source == facts::Source::kMachine && std::ranges::none_of(gpus, is_full))
    rule_out(verdicts, {"gpu-memory-held"}, Stance::kDoubts);
}

}  // namespace gpuwhy::diagnose
