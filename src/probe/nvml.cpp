#include "probe/channel.h"
#include "probe/nvml_abi.h"

namespace gpuwhy::probe {
namespace {

using namespace nvml;

constexpr unsigned kVirtualGpuGuest = 2;
constexpr unsigned kMaxMigInstances = 8;

// One GPU's queries. Each may be missing or unsupported, and then says nothing.
class Queries {
 public:
  Queries(const Library& library, Device device) : library_(library), device_(device) {}

  void identity() const {
    text("name", "nvmlDeviceGetName");
    text("uuid", "nvmlDeviceGetUUID");
    number("minor", "nvmlDeviceGetMinorNumber");
    PciInfo pci{};
    const char* symbol =
        library_.newest("nvmlDeviceGetPciInfo_v3", library_.newest("nvmlDeviceGetPciInfo_v2", "nvmlDeviceGetPciInfo"));
    if (ask<DeviceGetPciInfo>(symbol, &pci)) {
      if (pci.bus_id[0] != 0) {
        say("set pci %.32s", pci.bus_id);
      } else {
        say("set pci %.16s", pci.bus_id_legacy);
      }
    }
    unsigned major = 0;
    unsigned minor = 0;
    if (ask<DeviceGetPair>("nvmlDeviceGetCudaComputeCapability", &major, &minor)) say("set sm %u", major * 10 + minor);
  }

  void use() const {
    number("mode", "nvmlDeviceGetComputeMode");
    occupancy();
    MemoryV2 memory{.version = kMemoryV2Version};
    if (ask<DeviceGetMemoryInfoV2>("nvmlDeviceGetMemoryInfo_v2", &memory)) say("set reserved %llu", memory.reserved);
    mig();
  }

  void virtualisation() const {
    unsigned mode = 0;
    if (!ask<DeviceGetUnsigned>("nvmlDeviceGetVirtualizationMode", &mode)) return;
    say("set vgpu %d", mode == kVirtualGpuGuest ? 1 : 0);
    if (mode != kVirtualGpuGuest) return;
    if (!licence<LicenceFeatureV4>("nvmlDeviceGetGridLicensableFeatures_v4")) {
      licence<LicenceFeatureV3>("nvmlDeviceGetGridLicensableFeatures_v3");
    }
  }

  void health() const {
    unsigned long long value = 0;
    if (ask<DeviceGetTotalEccErrors>("nvmlDeviceGetTotalEccErrors", kUncorrectedErrors, kVolatileCounter, &value)) {
      say("set ecc %llu", value);
    }
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    if (ask<DeviceGetRemappedRows>("nvmlDeviceGetRemappedRows", &corrected, &uncorrected, &pending, &failed)) {
      say("set remap_pending %u", pending);
      say("set remap_failed %u", failed);
    }
    if (ask<DeviceGetThrottleReasons>("nvmlDeviceGetCurrentClocksThrottleReasons", &value))
      say("set throttle %llu", value);
    number("link_width", "nvmlDeviceGetCurrPcieLinkWidth");
    number("max_link_width", "nvmlDeviceGetMaxPcieLinkWidth");
    number("link_generation", "nvmlDeviceGetCurrPcieLinkGeneration");
    number("max_link_generation", "nvmlDeviceGetMaxPcieLinkGeneration");
  }

  // What the driver says must be done to the GPU.
  void service() const {
    number("retirement_pending", "nvmlDeviceGetRetiredPagesPendingStatus");
    FieldValue action{.field = kRecoveryActionField};
    if (ask<DeviceGetFieldValues>("nvmlDeviceGetFieldValues", 1, &action) && action.result == 0)
      say("set recovery_action %u", static_cast<unsigned>(action.value));
    FabricInfo fabric{};
    if (ask<DeviceGetFabricInfo>("nvmlDeviceGetGpuFabricInfo", &fabric))
      say("set fabric %d %d", fabric.state, fabric.status);
  }

  void load() const {
    unsigned value = 0;
    if (ask<DeviceGetOfKind>("nvmlDeviceGetTemperature", kGpuSensor, &value)) say("set temperature %u", value);
    if (ask<DeviceGetOfKind>("nvmlDeviceGetClockInfo", kProcessorClock, &value)) say("set clock %u", value);
    if (ask<DeviceGetOfKind>("nvmlDeviceGetMaxClockInfo", kProcessorClock, &value)) say("set top_clock %u", value);
    number("power", "nvmlDeviceGetPowerUsage");
  }

 private:
  template <typename Function, typename... Arguments>
  bool ask(const char* symbol, Arguments... arguments) const {
    const Result result = library_.call<Function>(symbol, device_, arguments...);
    if (result == kGpuIsLost || result == kResetRequired) say("error %d", result);
    return result == 0;
  }

  void text(const char* key, const char* symbol) const {
    char value[97] = {};
    if (ask<DeviceGetText>(symbol, value, 96U)) say("set %s %s", key, value);
  }

  void number(const char* key, const char* symbol) const {
    unsigned value = 0;
    if (ask<DeviceGetUnsigned>(symbol, &value)) say("set %s %u", key, value);
  }

  void occupancy() const {
    Memory memory{};
    if (ask<DeviceGetMemoryInfo>("nvmlDeviceGetMemoryInfo", &memory)) {
      say("set total %llu", memory.total);
      say("set used %llu", memory.used);
    }
    processes();
  }

  // Only the count is used: the entries' size differs between drivers, and their ids may be another namespace's.
  void processes() const {
    const char* symbol = library_.newest(
        "nvmlDeviceGetComputeRunningProcesses_v3",
        library_.newest("nvmlDeviceGetComputeRunningProcesses_v2", "nvmlDeviceGetComputeRunningProcesses"));
    unsigned count = 256;
    unsigned long long entries[256 * 8] = {};
    const Result result = library_.call<DeviceGetProcesses>(symbol, device_, &count, entries);
    if (result == 0 || result == kInsufficientSize) say("set processes %u", count);
  }

  void mig() const {
    unsigned current = 0;
    unsigned pending = 0;
    if (!ask<DeviceGetPair>("nvmlDeviceGetMigMode", &current, &pending)) return;
    say("set mig %u", current);
    if (current == 0 || !library_.has("nvmlDeviceGetMigDeviceHandleByIndex")) return;
    unsigned instances = 0;
    bool is_complete = true;
    for (unsigned i = 0; i < kMaxMigInstances; ++i) {
      Device instance = nullptr;
      const Result result =
          library_.call<DeviceGetMigDeviceHandleByIndex>("nvmlDeviceGetMigDeviceHandleByIndex", device_, i, &instance);
      // An instance that the user may not see is still there.
      is_complete = is_complete && (result == 0 || result == kNotFound || result == kInvalidArgument);
      if (result != 0) continue;
      ++instances;
      say("instance begins");
      const Queries part(library_, instance);
      part.text("uuid", "nvmlDeviceGetUUID");
      part.occupancy();
      say("instance ends");
    }
    if (is_complete) say("set mig_instances %u", instances);
  }

  template <typename Feature>
  bool licence(const char* symbol) const {
    LicenceFeatures<Feature> list{};
    if (!ask<DeviceGetLicenceFeatures<Feature>>(symbol, &list)) return false;
    if (list.supported == 0 || list.count == 0) return true;
    bool licensed = false;
    for (unsigned i = 0; i < list.count && i < 3; ++i) licensed = licensed || list.features[i].state != 0;
    say("set licensed %d", licensed ? 1 : 0);
    return true;
  }

  const Library& library_;
  Device device_;
};

}  // namespace

void probe_nvml(bool keeps_watch) {
  const Library library("libnvidia-ml.so.1");
  if (!library.is_loaded()) return;

  say("step init");
  if (!library.require<Init>(library.newest("nvmlInit_v2", "nvmlInit"))) return;
  char version[81] = {};
  if (library.call<SystemGetText>("nvmlSystemGetDriverVersion", version, 80U) == 0) say("version driver %s", version);

  say("step list");
  unsigned count = 0;
  if (!library.require<DeviceGetCount>(library.newest("nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"), &count)) return;
  say("count %u", count);
  const char* get_handle = library.newest("nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex");
  const auto for_each_gpu = [&](auto ask) {
    for (unsigned index = 0; index < count; ++index) {
      say("gpu %u", index);
      Device device = nullptr;
      if (library.require<DeviceGetHandleByIndex>(get_handle, index, &device)) ask(Queries(library, device));
    }
  };
  while (keeps_watch && next_gpu() >= 0) {
    for_each_gpu([](const Queries& queries) {
      queries.load();
      queries.health();
    });
  }
  for_each_gpu([](const Queries& queries) {
    queries.identity();
    queries.use();
    queries.virtualisation();
    queries.health();
    queries.service();
  });
  library.call<Shutdown>("nvmlShutdown");
}

}  // namespace gpuwhy::probe
