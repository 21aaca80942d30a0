#include "host/collect/probes/transcript.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

#include "core/base/strings.h"
#include "core/knowledge/secrets.h"

namespace gpuwhy::collect {
namespace {

using base::first_word;
using facts::Gpu;
using facts::Result;

void set_fabric(Gpu& gpu, std::int64_t state, int status) {
  constexpr int kDone = 3;
  constexpr int kNotSupported = 3;
  // The status means something only once the attempt to join is over.
  if (state == kDone && status != 0 && status != kNotSupported) gpu.fabric_error = status;
  if (state != 0) gpu.fabric_ready = state == kDone && !gpu.fabric_error;
}

void set_field(Gpu& gpu, std::string_view key, std::string_view value) {
  static const std::map<std::string_view, std::optional<int> Gpu::*> numbers = {
      {"minor", &Gpu::minor},
      {"sm", &Gpu::sm},
      {"memory_clock", &Gpu::memory_clock_khz},
      {"memory_bus", &Gpu::memory_bus_bits},
      {"processes", &Gpu::processes},
      {"mig_instances", &Gpu::mig_instances},
      {"recovery_action", &Gpu::recovery_action},
      {"link_width", &Gpu::link_width},
      {"max_link_width", &Gpu::max_link_width},
      {"link_generation", &Gpu::link_generation},
      {"max_link_generation", &Gpu::max_link_generation}};
  static const std::map<std::string_view, std::optional<bool> Gpu::*> flags = {
      {"mig", &Gpu::mig},
      {"vgpu", &Gpu::vgpu},
      {"integrated", &Gpu::integrated},
      {"licensed", &Gpu::licensed},
      {"remap_pending", &Gpu::remap_pending},
      {"remap_failed", &Gpu::remap_failed},
      {"retirement_pending", &Gpu::retirement_pending}};
  constexpr int kProhibited = 2;
  const std::int64_t number = base::leading_number(value).value_or(0);
  if (numbers.contains(key)) gpu.*numbers.at(key) = base::leading_int(value);
  if (flags.contains(key)) gpu.*flags.at(key) = number != 0;
  if (key == "name") gpu.name = value;
  if (key == "uuid") gpu.uuid = value;
  if (key == "pci") gpu.pci = facts::pci_key(value);
  if (key == "total") gpu.total_mib = number >> 20;
  if (key == "used") gpu.used_mib = number >> 20;
  if (key == "reserved") gpu.reserved_mib = number >> 20;
  if (key == "instance_uuid") gpu.instance_uuid = value;
  if (key == "ecc") gpu.uncorrected_errors = number;
  if (key == "throttle") gpu.slowdowns = slowdowns_in(number);
  if (key == "fabric") set_fabric(gpu, number, base::leading_int(first_word(value).second).value_or(0));
  if (key == "mode") {
    gpu.mode = number == 0             ? facts::ComputeMode::kDefault
               : number == kProhibited ? facts::ComputeMode::kProhibited
                                       : facts::ComputeMode::kExclusive;
  }
}

facts::Frame read_frame(std::string_view text) {
  const auto [address, rest] = first_word(text);
  const auto [function, module] = first_word(rest);
  return {base::leading_number(address, 16).value_or(0), std::string(function == "-" ? "" : function),
          std::string(module)};
}

}  // namespace

std::vector<std::string> slowdowns_in(std::int64_t reasons) {
  std::vector<std::string> names;
  for (const auto& [bits, name] : {std::pair{0x08, "hardware slowdown"}, {0x60, "heat"}, {0x80, "power brake"}}) {
    if ((reasons & bits) != 0) names.emplace_back(name);
  }
  return names;
}

void Transcript::close(Result result, std::string detail, int code) {
  facts::Outcome outcome = current;
  outcome.result = result;
  outcome.detail = std::move(detail);
  outcome.code = code;
  outcomes.push_back(std::move(outcome));
}

void Transcript::follow_instance(bool begins) {
  if (instance && current.gpu) {
    gpus[*current.gpu].instances.push_back(
        {instance->uuid, instance->total_mib, instance->used_mib, instance->processes});
  }
  instance = begins ? std::optional(Gpu()) : std::nullopt;
}

void Transcript::hear(std::string_view line) {
  const auto [word, rest] = first_word(line);
  const int number = base::leading_int(rest).value_or(0);
  if (word == "step") current.step = rest;
  if (word == "call") current.call = rest;
  if (word == "gpu") current.gpu = number;
  if (word == "library") library = rest;
  if (word == "count") count = number;
  if (word == "frame") frames.push_back(read_frame(rest));
  if (word == "done") done = true;
  if (word == "passed") close(Result::kPassed);
  if (word == "wrong") close(Result::kWrong, std::string(rest));
  if (word == "skipped") close(Result::kSkipped, std::string(rest));
  if (word == "raised") close(Result::kError, "raised " + knowledge::without_secrets(rest));
  if (word == "unloadable") close(Result::kUnloadable, std::string(rest));
  if (word == "unstartable")
    close(Result::kNotStarted, number == ENOENT ? "this system has no glibc loader" : std::strerror(number), number);
  if (word == "error") close(Result::kError, number < 0 ? "is missing from the library" : "", number);
  const auto [key, value] = first_word(rest);
  if (word == "set" && current.gpu) set_field(instance ? *instance : gpus[*current.gpu], key, value);
  if (word == "instance") follow_instance(key == "begins");
  if (word == "version") {
    version = key == "cuda" ? base::Version::from_cuda_number(base::leading_int(value).value_or(0))
                            : base::Version::parse(value);
  }
}

std::optional<facts::Crash> Transcript::end(const trace::Ending& ending, std::string_view program) {
  using Kind = trace::Ending::Kind;
  const bool never_ran = !outcomes.empty() && outcomes.back().result == Result::kNotStarted;
  if (never_ran || (done && ending.kind == Kind::kExited)) return std::nullopt;
  const std::string said = knowledge::without_secrets(base::trim(ending.output.substr(0, ending.output.find('\n'))));
  if (ending.kind == Kind::kNotStarted) {
    close(Result::kNotStarted, std::strerror(ending.status));
  } else if (ending.kind == Kind::kHung) {
    close(Result::kHang, fmt::format("in {:.3g} s{}", std::chrono::duration<double>(ending.waited).count(),
                                     ending.stuck ? ", and the probe is stuck in the kernel" : ""));
  } else if (ending.kind == Kind::kExited && current.step == "start") {
    close(Result::kNotStarted, said.empty() ? fmt::format("exit status {}", ending.status) : said);
  } else if (ending.kind == Kind::kExited) {
    close(Result::kError,
          fmt::format("ended the process with status {}{}{}", ending.status, said.empty() ? "" : ": ", said), -1);
  } else {
    const std::string signal = trace::signal_name(ending.status);
    close(Result::kCrash, signal);
    return facts::Crash{
        signal,   std::string(program), current.step, current.call, ending.frames.empty() ? frames : ending.frames,
        {"probe"}};
  }
  return std::nullopt;
}

}  // namespace gpuwhy::collect
