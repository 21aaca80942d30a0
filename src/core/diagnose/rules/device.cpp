// These rules are about GPUs that are there and will not take a context: compute modes, memory, MIG and vGPU.
#include <fmt/format.h>

#include <array>

#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/rules/rules.h"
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

bool is_held_as_probed(const Situation& seen, const Gpu& gpu) {
  if (gpu.mode != ComputeMode::kExclusive || passed(seen, gpu)) return false;
  const bool was_refused = refused_context(seen, gpu) && seen.cuda_error_is({46, 101, 216});
  return was_refused || (!seen.has("mps") && facts::use_of(seen.facts, gpu) == facts::Use::kInUse);
}

bool is_held_as_listed(const Situation& seen, const Gpu& gpu) {
  constexpr int kMoreThanIdleMib = 1000;
  return gpu.mode == ComputeMode::kExclusive && !seen.has("mps") &&
         (gpu.processes > 0 || gpu.utilisation > 0 || gpu.used_mib > kMoreThanIdleMib);
}

using HeldTest = bool(const Situation&, const Gpu&);

bool is_full(const Gpu& gpu) { return gpu.used_mib && gpu.total_mib && *gpu.used_mib * 10 > *gpu.total_mib * 7; }

std::vector<int> numbers(const Gpus& gpus) {
  std::vector<int> result;
  result.reserve(gpus.size());
  for (const Gpu* gpu : gpus) result.push_back(gpu->number());
  return result;
}

// Of the GPUs that are visible and this job's own.
Gpus own_gpus_where(const Situation& seen, const std::function<bool(const Gpu&)>& test) {
  Gpus gpus = seen.visible_gpus();
  std::erase_if(gpus, [&](const Gpu* gpu) { return !facts::is_allocated(seen.facts, *gpu) || !test(*gpu); });
  return gpus;
}

Gpus own_gpus(const Situation& seen) {
  return own_gpus_where(seen, [](const Gpu&) { return true; });
}

// A program takes the first visible GPU unless it is told otherwise.
bool hits_program(const Situation& seen, const Gpus& gpus) {
  return gpus.front() == own_gpus(seen).front() ||
         std::ranges::any_of(gpus, [&](const Gpu* gpu) { return refused_context(seen, *gpu); });
}

Verdict verdict_on_gpus(const Situation& seen, const char* cause, const Gpus& gpus, bool is_fault) {
  return {cause, stance_on_seen_fault(seen), {}, is_fault ? Standing::kFault : Standing::kWarning, numbers(gpus)};
}

void offer_free_gpu(const Situation& seen, HeldTest* is_held, Verdict& verdict) {
  const Gpus free = own_gpus_where(seen, [&](const Gpu& gpu) {
    const auto* outcome = outcome_on(seen, gpu);
    return gpu.mode && gpu.mode != ComputeMode::kProhibited && !is_held(seen, gpu) && !is_full(gpu) &&
           !base::includes(verdict.gpus, gpu.number()) && (outcome == nullptr || !outcome->failed());
  });
  if (free.empty()) return;
  const auto tried = std::ranges::find_if(free, [&](const Gpu* gpu) { return passed(seen, *gpu); });
  if (tried != free.end()) verdict.evidence.push_back({"a kernel runs on " + name_gpus({(*tried)->number()}), "probe"});
  verdict.action =
      action::UseFreeGpu{numbers(free), facts::selecting(seen.facts, tried == free.end() ? *free.front() : **tried)};
}

std::optional<Verdict> verdict_on_modes(const Situation& seen, HeldTest* is_held) {
  const Gpus held = own_gpus_where(seen, [&](const Gpu& gpu) { return is_held(seen, gpu); });
  const Gpus prohibited = own_gpus_where(seen, [](const Gpu& gpu) { return gpu.mode == ComputeMode::kProhibited; });
  if (held.empty() && prohibited.empty()) return std::nullopt;
  const bool leads_prohibited = !prohibited.empty() && (held.empty() || hits_program(seen, prohibited));
  const Gpus& leading = leads_prohibited ? prohibited : held;
  Verdict verdict = verdict_on_gpus(seen, leads_prohibited ? "compute-mode-prohibited" : "compute-mode-exclusive-busy",
                                    leading, hits_program(seen, leading));
  if (!held.empty())
    verdict.evidence.push_back(
        {name_gpus(numbers(held)) + ": in an exclusive mode and busy", held.front()->origin.source});
  if (!prohibited.empty())
    verdict.evidence.push_back(
        {name_gpus(numbers(prohibited)) + ": compute is prohibited", prohibited.front()->origin.source});
  return verdict;
}

void probed_modes(const Situation& seen, Verdicts& verdicts) {
  auto verdict = verdict_on_modes(seen, is_held_as_probed);
  if (!verdict) return;
  if (verdict->standing == Standing::kFault) offer_free_gpu(seen, is_held_as_probed, *verdict);
  verdicts.push_back(std::move(*verdict));
}

void listed_modes(const Situation& seen, Verdicts& verdicts) {
  auto verdict = verdict_on_modes(seen, is_held_as_listed);
  if (!verdict) return;
  // A text without a failure may show the user's own job at work.
  if (verdict->cause == "compute-mode-exclusive-busy" && verdict->standing == Standing::kFault)
    verdict->standing = seen.is_failing() ? Standing::kFaultIfItExplains : Standing::kWarning;
  if (verdict->standing != Standing::kWarning) offer_free_gpu(seen, is_held_as_listed, *verdict);
  verdicts.push_back(std::move(*verdict));
}

Verdict verdict_on_memory(const Gpus& full, Stance stance, Standing standing) {
  const Gpu& first = *full.front();
  const std::string text = fmt::format("GPU {} has {} of {} MiB in use", first.number(), first.used_mib.value_or(0),
                                       first.total_mib.value_or(0));
  return {"gpu-memory-held", stance, {{text, first.origin.source}}, standing, numbers(full)};
}

void probed_memory(const Situation& seen, Verdicts& verdicts) {
  if (std::ranges::none_of(seen.gpus(), is_full)) return rule_out(verdicts, {"gpu-memory-held"}, Stance::kDoubts);
  const Gpus full = own_gpus_where(seen, [&](const Gpu& gpu) {
    const auto* outcome = outcome_on(seen, gpu);
    return is_full(gpu) && outcome != nullptr && (outcome->skip == facts::Skip::kLowMemory || outcome->failed());
  });
  if (full.empty()) return;
  const bool is_in_the_way = hits_program(seen, full);
  verdicts.push_back(verdict_on_memory(full, Stance::kShows,
                                       outcome_on(seen, *full.front())->failed() ? Standing::kFaultIfItExplains
                                       : is_in_the_way                           ? Standing::kFault
                                                                                 : Standing::kWarning));
  if (is_in_the_way) offer_free_gpu(seen, is_held_as_probed, verdicts.back());
}

void listed_memory(const Situation& seen, Verdicts& verdicts) {
  const Gpus full = own_gpus_where(seen, is_full);
  if (full.empty() || !hits_program(seen, full) || seen.has("program-holds-memory")) return;
  const bool is_telling = seen.has("out-of-memory") || full.front()->processes == 0;
  verdicts.push_back(
      verdict_on_memory(full, is_telling ? Stance::kSupports : Stance::kFavours, Standing::kFaultIfItExplains));
  offer_free_gpu(seen, is_held_as_listed, verdicts.back());
}

// The program has ended, so whatever memory is still taken was never its own.
void memory_left_to_program(const Situation& seen, Verdicts& verdicts) {
  const auto& program = seen.facts.job.program;
  const bool has_ended = program && (program->fate == facts::Fate::kExited || program->fate == facts::Fate::kSignalled);
  const Gpus gpus = own_gpus(seen);
  if (!has_ended || !seen.has("out-of-memory") || seen.has("program-holds-memory") || gpus.empty()) return;
  const Gpu& gpu = *gpus.front();
  const auto memory = facts::memory_of(seen.facts, gpu);
  if (!memory || facts::use_of(seen.facts, gpu) != facts::Use::kInUse) return;
  const auto asked = std::ranges::find(program->signs, "memory-wanted", &facts::Sign::id);
  const auto wanted = asked == program->signs.end() ? std::nullopt : base::leading_number(asked->detail);
  const bool is_crowded = memory->held_mib * 2 > memory->total_mib;
  if (wanted > memory->free_mib + memory->held_mib || (!is_crowded && wanted <= memory->free_mib)) return;
  const std::string text =
      fmt::format("other processes hold {} of the {} MiB of GPU {}", memory->held_mib, memory->total_mib, gpu.number());
  verdicts.push_back(
      {"gpu-memory-held", Stance::kShows, {{text, gpu.origin.source}}, Standing::kFaultIfItExplains, {gpu.number()}});
  offer_free_gpu(seen, is_held_as_probed, verdicts.back());
}

void mig_without_instance(const Situation& seen, Verdicts& verdicts) {
  const auto& gpus = seen.gpus();
  if (!gpus.empty() && std::ranges::all_of(gpus, [](const Gpu& gpu) { return gpu.mig == false; }))
    return rule_out(verdicts, {"mig-not-configured"}, Stance::kDoubts);
  Gpus empty;
  for (const Gpu& gpu : gpus) {
    if (gpu.mig == true && gpu.mig_instances == 0 && !passed(seen, gpu)) empty.push_back(&gpu);
  }
  if (empty.empty()) return;
  const Gpus own = own_gpus(seen);
  const auto is_empty = [&](const Gpu* gpu) { return base::includes(empty, gpu); };
  const bool hits_all = empty.size() == gpus.size() || (!own.empty() && std::ranges::all_of(own, is_empty));
  verdicts.push_back(verdict_on_gpus(seen, "mig-not-configured", empty, hits_all));
  verdicts.back().evidence = {
      {name_gpus(numbers(empty)) + ": MIG is on and there is no instance", empty.front()->origin.source}};
}

void vgpu_licence(const Situation& seen, Verdicts& verdicts) {
  const Gpus unlicensed = own_gpus_where(seen, [](const Gpu& gpu) { return gpu.licensed == false; });
  if (unlicensed.empty()) return;
  const Gpu& first = *unlicensed.front();
  // Only a probe can show that it still takes a context.
  verdicts.push_back(verdict_on_gpus(seen, "vgpu-unlicensed", unlicensed,
                                     seen.facts.source != kMachine || refused_context(seen, first)));
  verdicts.back().evidence = {{name_gpus(numbers(unlicensed)) + ": a vGPU without a licence" +
                                   (passed(seen, first) ? "; it works for now, in its grace period" : ""),
                               first.origin.source}};
}

// A and B profiles serve applications and desktops, and have no CUDA.
void vgpu_profile(const Situation& seen, Verdicts& verdicts) {
  const Gpus gpus = own_gpus_where(seen, [&](const Gpu& gpu) {
    return base::includes(std::array{'A', 'B'}, knowledge::vgpu_profile(gpu.name).value_or('C')) && !passed(seen, gpu);
  });
  if (gpus.empty()) return;
  verdicts.push_back({"vgpu-unsupported",
                      Stance::kShows,
                      {{gpus.front()->name + " is a profile without CUDA", gpus.front()->origin.source}},
                      Standing::kFault,
                      numbers(gpus)});
}

}  // namespace

Rules device_rules() {
  return {{probed_modes, {kMachine}},
          {listed_modes, {kText, kPlan}},
          {probed_memory, {kMachine}},
          {listed_memory, {kText, kPlan}},
          {memory_left_to_program, {kMachine}},
          {mig_without_instance},
          {vgpu_licence},
          {vgpu_profile}};
}

}  // namespace gpuwhy::diagnose
