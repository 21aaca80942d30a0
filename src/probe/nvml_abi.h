// This is the part of NVML's ABI that the probe uses. tests/abi checks it against NVIDIA's nvml.h.
#pragma once

namespace gpuwhy::probe::nvml {

using Result = int;
using Device = void*;

constexpr Result kInvalidArgument = 2;
constexpr Result kNotFound = 6;
constexpr Result kInsufficientSize = 7;
constexpr Result kGpuIsLost = 15;
constexpr Result kResetRequired = 16;
constexpr int kUncorrectedErrors = 1;
constexpr int kVolatileCounter = 0;
constexpr int kGpuSensor = 0;
constexpr int kProcessorClock = 1;
constexpr unsigned kRecoveryActionField = 230;

// The _v2 form ends in 16 reserved bytes where _v3 has its longer bus id, so both fit.
struct PciInfo {
  char bus_id_legacy[16];
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  char bus_id[32];
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct MemoryV2 {
  unsigned version;
  unsigned long long total;
  unsigned long long reserved;
  unsigned long long free;
  unsigned long long used;
};
constexpr unsigned kMemoryV2Version = sizeof(MemoryV2) | 2U << 24U;

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  Result result;
  unsigned long long value;  // a union, of which a small number fills only the low half
};

struct LicenceFeatureV3 {
  int code;
  unsigned state;
  char info[128];
  char product[128];
  unsigned enabled;
};

struct LicenceExpiry {
  unsigned year;
  unsigned short month, day, hour, minute, second;
  unsigned char status;
};

struct LicenceFeatureV4 {
  int code;
  unsigned state;
  char info[128];
  char product[128];
  unsigned enabled;
  LicenceExpiry expiry;
};

template <typename Feature>
struct LicenceFeatures {
  int supported;
  unsigned count;
  Feature features[3];
};

struct FabricInfo {
  unsigned char cluster_uuid[16];
  Result status;
  unsigned clique;
  unsigned char state;
};

using Init = Result();
using Shutdown = Result();
using SystemGetText = Result(char*, unsigned);
using DeviceGetCount = Result(unsigned*);
using DeviceGetHandleByIndex = Result(unsigned, Device*);
using DeviceGetText = Result(Device, char*, unsigned);
using DeviceGetUnsigned = Result(Device, unsigned*);  // also for enums, which have the same size
using DeviceGetOfKind = Result(Device, int, unsigned*);
using DeviceGetPair = Result(Device, unsigned*, unsigned*);
using DeviceGetPciInfo = Result(Device, PciInfo*);
using DeviceGetMemoryInfo = Result(Device, Memory*);
using DeviceGetMemoryInfoV2 = Result(Device, MemoryV2*);
using DeviceGetFieldValues = Result(Device, int, FieldValue*);
using DeviceGetProcesses = Result(Device, unsigned*, void*);
using DeviceGetMigDeviceHandleByIndex = Result(Device, unsigned, Device*);
using DeviceGetTotalEccErrors = Result(Device, int, int, unsigned long long*);
using DeviceGetRemappedRows = Result(Device, unsigned*, unsigned*, unsigned*, unsigned*);
using DeviceGetThrottleReasons = Result(Device, unsigned long long*);
using DeviceGetFabricInfo = Result(Device, FabricInfo*);
template <typename Feature>
using DeviceGetLicenceFeatures = Result(Device, LicenceFeatures<Feature>*);

}  // namespace gpuwhy::probe::nvml
