// These rules are about a GPU that the driver itself calls lost or in need of service, however well the probe fares.
#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/rules/rules.h"
#include "core/facts/visibility.h"
#include "core/knowledge/hardware.h"

namespace gpuwhy::diagnose {
namespace {

constexpr int kNvmlLost = 15;
constexpr int kNvmlNeedsReset = 16;
constexpr int kNvmlUnknown = 999;

class Service {
 public:
  Service(const Situation& seen, Verdicts& verdicts) : seen_(seen), verdicts_(verdicts) {}

  void nvml_errors() {
    std::vector<int> done;
    for (const facts::Outcome& outcome : seen_.facts.probes.nvml->devices) {
      const int number = outcome.gpu.value_or(0);
      const bool is_lost = outcome.code == kNvmlLost || outcome.code == kNvmlUnknown;
      if ((!is_lost && outcome.code != kNvmlNeedsReset) || base::includes(done, number)) continue;
      // A container that has lost its devices gets the same unknown error, and then CUDA fails too.
      if (outcome.code == kNvmlUnknown && !seen_.has("cuda-works")) continue;
      done.push_back(number);
      const Gpu* listed = find([&](const Gpu& one) { return one.index == number; });
      const Gpu gpu = listed == nullptr ? Gpu{.index = number} : *listed;
      verdicts_.push_back({is_lost ? "gpu-fell-off-bus" : "driver-bad-state",
                           outcome.code == kNvmlUnknown ? Stance::kShows : Stance::kCertain,
                           {{name_gpus({number}) + ": " + describe(outcome, knowledge::Api::kNvml), "NVML"}},
                           standing_of_broken(seen_, is_users(&gpu)),
                           {number}});
    }
  }

  void state(const Gpu& gpu) {
    static const std::map<int, const char*> actions = {
        {1, "a reset"}, {2, "a reboot"}, {3, "an end to its peer-to-peer traffic"}, {4, "draining and a reset"}};
    const auto show = [&](const char* cause, const std::string& what) {
      add(cause, Stance::kCertain, {name_gpus({gpu.number()}) + " " + what, gpu.origin.source}, &gpu);
    };
    const int action = gpu.recovery_action.value_or(0);
    if (actions.contains(action))
      show("driver-bad-state", fmt::format("needs {}, as its driver says", actions.at(action)));
    if (action != 0 && !actions.contains(action)) {
      show("driver-bad-state", fmt::format("needs recovery action {}, as its driver says", action));
      verdicts_.back().standing = Standing::kFaultIfItExplains;
    }
    if (gpu.remap_failed == true) show("gpu-memory-fault", "failed to remap a bad memory row");
    if (gpu.retirement_pending == true)
      show("gpu-memory-fault", "still uses a bad memory page, which only a reset or a reboot retires");
    if (gpu.fabric_error) {
      show("fabric-manager-not-ready",
           "failed to join the NVLink fabric: " + knowledge::describe_error(knowledge::Api::kNvml, *gpu.fabric_error));
    }
  }

  void logged(const facts::Xid& xid) {
    const knowledge::XidKind* kind = knowledge::find_xid(xid.code);
    const std::string_view action =
        std::string_view(xid.text).substr(std::min(xid.text.rfind(" to 0x"), xid.text.size()));
    const bool asks_for_recovery =
        xid.code == knowledge::kRecoveryActionXid && base::contains_any(action, {"Required", "Drain"});
    if (!asks_for_recovery && (kind == nullptr || !kind->needs_service)) return;
    const Gpu* gpu = find([&](const Gpu& one) { return one.pci == xid.pci; });
    const std::string sign = asks_for_recovery ? "reset-required" : kind->sign;
    const char* cause = sign == "fell-off-bus"          ? "gpu-fell-off-bus"
                        : sign == "ecc-error"           ? "gpu-memory-fault"
                        : sign == "init-adapter-failed" ? "gpu-init-failed"
                                                        : "driver-bad-state";
    add(cause, Stance::kShows,
        {(gpu == nullptr ? "" : name_gpus({gpu->number()}) + ": ") + xid.text, xid.origin.source}, gpu);
    // A reset leaves no line in the log. But the driver says when it asks for none, and a GPU that answers is not lost.
    if (gpu != nullptr && (gpu->recovery_action == 0 || sign == "fell-off-bus" || sign == "init-adapter-failed"))
      verdicts_.back().standing = Standing::kWarning;
  }

  void unlisted(const facts::PciDevice& device) {
    const std::string key = facts::pci_key(device.address);
    if (!device.answers || find([&](const Gpu& one) { return one.pci == key; }) != nullptr) return;
    const facts::Sign* failure = seen_.facts.find_sign("init-adapter-failed");
    const bool is_logged = failure != nullptr && base::contains(base::lower(failure->text), key);
    const auto& nodes = seen_.facts.driver.device_nodes;
    // A container, a cgroup or a node's mode keeps GPUs from NVML too.
    if (!is_logged && (seen_.has("container") || std::ranges::any_of(nodes, &facts::DeviceNode::is_refused))) return;
    const bool has_all_nodes = std::ranges::count_if(nodes, &facts::DeviceNode::is_gpu) >= bound_count();
    add("gpu-init-failed", is_logged ? Stance::kCertain : Stance::kShows,
        {fmt::format("the GPU at {} is on the bus, and the driver lists only {} of {}", device.address,
                     seen_.facts.probes.nvml->count.value_or(0), bound_count()),
         "NVML"},
        nullptr);
    if (is_logged) verdicts_.back().evidence.push_back({failure->text, failure->origin.source});
    // A sandbox may have been given only some of the nodes.
    if (!is_logged && !has_all_nodes) verdicts_.back().standing = Standing::kWarning;
  }

  // The driver has taken others of its model, so it is not too old or too new.
  void unbound(const facts::PciDevice& device) {
    const auto is_twin = [&](const facts::PciDevice& other) {
      return other.is_bound() && other.device_id == device.device_id;
    };
    if (!device.answers || !device.has_memory || device.is_virtual ||
        std::ranges::none_of(seen_.facts.hardware.pci_devices, is_twin))
      return;
    const facts::Sign* dead = seen_.facts.find_sign("dead-at-probe");
    add(dead != nullptr ? "gpu-fell-off-bus" : "gpu-init-failed", Stance::kShows,
        {"the GPU at " + device.address + " has no driver, though others of its model have", "/sys/bus/pci/devices"},
        nullptr);
    if (dead != nullptr) verdicts_.back().evidence.push_back({dead->text, dead->origin.source});
    // It may have been released for a virtual machine.
    if (dead == nullptr) verdicts_.back().standing = Standing::kWarning;
  }

  std::ptrdiff_t bound_count() const {
    return std::ranges::count_if(seen_.facts.hardware.pci_devices, &facts::PciDevice::is_bound);
  }

 private:
  template <typename Test>
  const Gpu* find(Test test) const {
    const auto found = std::ranges::find_if(seen_.gpus(), test);
    return found == seen_.gpus().end() ? nullptr : &*found;
  }

  // CUDA does not list one that is lost, and NVML lists none that a container was not given.
  bool is_users(const Gpu* gpu) const {
    if (gpu == nullptr || facts::owner_of(seen_.facts, *gpu) == facts::Owner::kOthers) return false;
    const auto list = seen_.facts.variable("CUDA_VISIBLE_DEVICES");
    const auto is_its_name = [&](const std::string& entry) { return facts::names_gpu(entry, *gpu); };
    return gpu->ordinal || !list || std::ranges::any_of(facts::accepted_entries(*list, {}), is_its_name);
  }

  void add(const char* cause, Stance stance, Evidence evidence, const Gpu* gpu) {
    verdicts_.push_back({cause, stance, {std::move(evidence)}, standing_of_broken(seen_, is_users(gpu))});
    if (gpu != nullptr) verdicts_.back().gpus = {gpu->number()};
  }

  const Situation& seen_;
  Verdicts& verdicts_;
};

void need_of_service(const Situation& seen, Verdicts& verdicts) {
  if (!seen.facts.probes.nvml) return;
  Service service(seen, verdicts);
  service.nvml_errors();
  for (const Gpu& gpu : seen.gpus()) service.state(gpu);
  // Where CUDA does not start, the log is weighed against that failure, by the other rules.
  if (seen.cuda_failed_to_start()) return;
  for (const facts::Xid& xid : seen.facts.logs.xids) service.logged(xid);
  for (const facts::PciDevice& device : seen.facts.hardware.pci_devices) {
    if (device.driver.empty()) service.unbound(device);
  }
  const int listed = seen.facts.probes.nvml->count.value_or(0);
  const bool knows_addresses = std::ranges::none_of(seen.facts.probes.nvml->devices, &facts::Outcome::failed);
  if (listed == 0 || listed >= service.bound_count() || !knows_addresses) return;
  for (const facts::PciDevice& device : seen.facts.hardware.pci_devices) {
    if (device.is_bound()) service.unlisted(device);
  }
}

}  // namespace

Standing standing_of_broken(const Situation& seen, bool is_users) {
  const bool is_whole_machine =
      !seen.variable("CUDA_VISIBLE_DEVICES") && !seen.has("container") && !facts::is_scheduled(seen.facts);
  if (!is_users && !is_whole_machine && !seen.cuda_failed_to_start()) return Standing::kWarning;
  // The question is then why something else fails.
  return seen.facts.job.program || seen.cuda_failed_to_start() ? Standing::kFaultIfItExplains : Standing::kFault;
}

Rules service_rules() { return {{need_of_service, {kMachine}}}; }

}  // namespace gpuwhy::diagnose
