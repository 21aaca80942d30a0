#include "core/facts/facts.h"

#include <algorithm>

namespace gpuwhy::facts {

void Facts::add_sign(Sign sign) {
  constexpr int kMaxDetails = 12;
  int details = 0;
  for (Sign& known : logs.signs) {
    if (known.id != sign.id) continue;
    if (known.detail == sign.detail || ++details == kMaxDetails) {
      known.count += sign.count;
      known.last_position = sign.origin.position;
      return;
    }
  }
  logs.signs.push_back(std::move(sign));
}

const Sign* Facts::find_sign(std::string_view id) const {
  const auto found = std::ranges::find(logs.signs, id, &Sign::id);
  return found == logs.signs.end() ? nullptr : &*found;
}

std::optional<std::string> Facts::variable(std::string_view name) const {
  const auto found = process.environment.find(name);
  if (found == process.environment.end()) return std::nullopt;
  const auto resolved = found->second.resolve();
  return resolved.is_known() ? std::optional(resolved.value) : std::nullopt;
}

const Gpu* Facts::gpu_with_ordinal(int ordinal) const {
  const auto found = std::ranges::find(hardware.gpus, std::optional(ordinal), &Gpu::ordinal);
  return found == hardware.gpus.end() ? nullptr : &*found;
}

bool Facts::is_unused_cpu_build(const Framework& framework) const {
  const auto is_equipped = [](const Framework& other) {
    // These two come without CUDA's libraries unless asked, and then use the CPU.
    const bool falls_back = base::is_one_of(other.name, {"tensorflow", "onnxruntime"});
    return other.has_cuda && !(falls_back && std::ranges::any_of(other.dependencies, &Dependency::is_missing));
  };
  return !is_equipped(framework) && std::ranges::any_of(software.frameworks, is_equipped);
}

}  // namespace gpuwhy::facts
