// The probe's and the simulator's view of NVML, against NVIDIA's header.
#define NVML_NO_UNVERSIONED_FUNC_DEFS  // declares the older forms under their own names
#include <nvml.h>

#include "abi/same_abi.h"
#include "simulator/calls.h"
#include "simulator/codes.h"

namespace gpuwhy::abi {

using namespace simulator;

GPUWHY_SAME_SIZE(nvml::PciInfo, nvmlPciInfo_t);
GPUWHY_SAME_FIELD(nvml::PciInfo, bus_id_legacy, nvmlPciInfo_t, busIdLegacy);
GPUWHY_SAME_FIELD(nvml::PciInfo, domain, nvmlPciInfo_t, domain);
GPUWHY_SAME_FIELD(nvml::PciInfo, bus, nvmlPciInfo_t, bus);
GPUWHY_SAME_FIELD(nvml::PciInfo, device, nvmlPciInfo_t, device);
GPUWHY_SAME_FIELD(nvml::PciInfo, device_id, nvmlPciInfo_t, pciDeviceId);
GPUWHY_SAME_FIELD(nvml::PciInfo, subsystem_id, nvmlPciInfo_t, pciSubSystemId);
GPUWHY_SAME_FIELD(nvml::PciInfo, bus_id, nvmlPciInfo_t, busId);

GPUWHY_SAME_SIZE(nvml::Memory, nvmlMemory_t);
GPUWHY_SAME_FIELD(nvml::Memory, total, nvmlMemory_t, total);
GPUWHY_SAME_FIELD(nvml::Memory, free, nvmlMemory_t, free);
GPUWHY_SAME_FIELD(nvml::Memory, used, nvmlMemory_t, used);

GPUWHY_SAME_SIZE(nvml::MemoryV2, nvmlMemory_v2_t);
GPUWHY_SAME_FIELD(nvml::MemoryV2, version, nvmlMemory_v2_t, version);
GPUWHY_SAME_FIELD(nvml::MemoryV2, total, nvmlMemory_v2_t, total);
GPUWHY_SAME_FIELD(nvml::MemoryV2, reserved, nvmlMemory_v2_t, reserved);
GPUWHY_SAME_FIELD(nvml::MemoryV2, free, nvmlMemory_v2_t, free);
GPUWHY_SAME_FIELD(nvml::MemoryV2, used, nvmlMemory_v2_t, used);

GPUWHY_SAME_SIZE(nvml::FieldValue, nvmlFieldValue_t);
GPUWHY_SAME_FIELD(nvml::FieldValue, field, nvmlFieldValue_t, fieldId);
GPUWHY_SAME_FIELD(nvml::FieldValue, result, nvmlFieldValue_t, nvmlReturn);
GPUWHY_SAME_FIELD(nvml::FieldValue, value, nvmlFieldValue_t, value);

GPUWHY_SAME_SIZE(nvml::FabricInfo, nvmlGpuFabricInfo_t);
GPUWHY_SAME_FIELD(nvml::FabricInfo, cluster_uuid, nvmlGpuFabricInfo_t, clusterUuid);
GPUWHY_SAME_FIELD(nvml::FabricInfo, status, nvmlGpuFabricInfo_t, status);
GPUWHY_SAME_FIELD(nvml::FabricInfo, clique, nvmlGpuFabricInfo_t, cliqueId);
GPUWHY_SAME_FIELD(nvml::FabricInfo, state, nvmlGpuFabricInfo_t, state);

GPUWHY_SAME_SIZE(nvml::LicenceExpiry, nvmlGridLicenseExpiry_t);
GPUWHY_SAME_FIELD(nvml::LicenceExpiry, year, nvmlGridLicenseExpiry_t, year);
GPUWHY_SAME_FIELD(nvml::LicenceExpiry, month, nvmlGridLicenseExpiry_t, month);
GPUWHY_SAME_FIELD(nvml::LicenceExpiry, day, nvmlGridLicenseExpiry_t, day);
GPUWHY_SAME_FIELD(nvml::LicenceExpiry, hour, nvmlGridLicenseExpiry_t, hour);
GPUWHY_SAME_FIELD(nvml::LicenceExpiry, minute, nvmlGridLicenseExpiry_t, min);
GPUWHY_SAME_FIELD(nvml::LicenceExpiry, second, nvmlGridLicenseExpiry_t, sec);
GPUWHY_SAME_FIELD(nvml::LicenceExpiry, status, nvmlGridLicenseExpiry_t, status);

GPUWHY_SAME_SIZE(nvml::LicenceFeatureV4, nvmlGridLicensableFeature_t);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV4, code, nvmlGridLicensableFeature_t, featureCode);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV4, state, nvmlGridLicensableFeature_t, featureState);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV4, info, nvmlGridLicensableFeature_t, licenseInfo);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV4, product, nvmlGridLicensableFeature_t, productName);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV4, enabled, nvmlGridLicensableFeature_t, featureEnabled);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV4, expiry, nvmlGridLicensableFeature_t, licenseExpiry);

using LicencesV4 = nvml::LicenceFeatures<nvml::LicenceFeatureV4>;
GPUWHY_SAME_SIZE(LicencesV4, nvmlGridLicensableFeatures_t);
GPUWHY_SAME_FIELD(LicencesV4, supported, nvmlGridLicensableFeatures_t, isGridLicenseSupported);
GPUWHY_SAME_FIELD(LicencesV4, count, nvmlGridLicensableFeatures_t, licensableFeaturesCount);
GPUWHY_SAME_FIELD(LicencesV4, features, nvmlGridLicensableFeatures_t, gridLicensableFeatures);

// The header declares _v3 with the newest structure. Its own entry is the same up to the expiry, and ends there.
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV3, code, nvmlGridLicensableFeature_t, featureCode);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV3, state, nvmlGridLicensableFeature_t, featureState);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV3, info, nvmlGridLicensableFeature_t, licenseInfo);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV3, product, nvmlGridLicensableFeature_t, productName);
GPUWHY_SAME_FIELD(nvml::LicenceFeatureV3, enabled, nvmlGridLicensableFeature_t, featureEnabled);
static_assert(sizeof(nvml::LicenceFeatureV3) == offsetof(nvmlGridLicensableFeature_t, licenseExpiry));
template <>
constexpr bool kSameLayout<nvml::LicenceFeatures<nvml::LicenceFeatureV3>, nvmlGridLicensableFeatures_t> = true;

GPUWHY_SAME_SIZE(ProcessV1, nvmlProcessInfo_v1_t);
GPUWHY_SAME_FIELD(ProcessV1, pid, nvmlProcessInfo_v1_t, pid);
GPUWHY_SAME_FIELD(ProcessV1, used_memory, nvmlProcessInfo_v1_t, usedGpuMemory);

GPUWHY_SAME_SIZE(ProcessV2, nvmlProcessInfo_v2_t);
GPUWHY_SAME_FIELD(ProcessV2, pid, nvmlProcessInfo_v2_t, pid);
GPUWHY_SAME_FIELD(ProcessV2, used_memory, nvmlProcessInfo_v2_t, usedGpuMemory);
GPUWHY_SAME_FIELD(ProcessV2, gpu_instance, nvmlProcessInfo_v2_t, gpuInstanceId);
GPUWHY_SAME_FIELD(ProcessV2, compute_instance, nvmlProcessInfo_v2_t, computeInstanceId);
static_assert(std::is_same_v<nvmlProcessInfo_t, nvmlProcessInfo_v2_t>);

GPUWHY_NVML_CALLS(GPUWHY_SAME_CALL)

GPUWHY_SAME_VALUE(nvml::kInsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE);
GPUWHY_SAME_VALUE(nvml::kInvalidArgument, NVML_ERROR_INVALID_ARGUMENT);
GPUWHY_SAME_VALUE(nvml::kNotFound, NVML_ERROR_NOT_FOUND);
GPUWHY_SAME_VALUE(nvml::kMemoryV2Version, nvmlMemory_v2);
GPUWHY_SAME_VALUE(nvml::kRecoveryActionField, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
GPUWHY_SAME_VALUE(nvml::kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
GPUWHY_SAME_VALUE(nvml::kResetRequired, NVML_ERROR_RESET_REQUIRED);
GPUWHY_SAME_VALUE(nvml::kUncorrectedErrors, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
GPUWHY_SAME_VALUE(nvml::kGpuSensor, NVML_TEMPERATURE_GPU);
GPUWHY_SAME_VALUE(nvml::kProcessorClock, NVML_CLOCK_SM);
GPUWHY_SAME_VALUE(nvml::kVolatileCounter, NVML_VOLATILE_ECC);
GPUWHY_SAME_VALUE(kSuccess, NVML_SUCCESS);
GPUWHY_SAME_VALUE(kNvmlUninitialized, NVML_ERROR_UNINITIALIZED);
GPUWHY_SAME_VALUE(kNvmlNotSupported, NVML_ERROR_NOT_SUPPORTED);
GPUWHY_SAME_VALUE(kModeProhibited, NVML_COMPUTEMODE_PROHIBITED);
GPUWHY_SAME_VALUE(kModeExclusiveProcess, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
GPUWHY_SAME_VALUE(kVirtualizationNone, NVML_GPU_VIRTUALIZATION_MODE_NONE);
GPUWHY_SAME_VALUE(kVirtualizationGuest, NVML_GPU_VIRTUALIZATION_MODE_VGPU);
GPUWHY_SAME_VALUE(kLicenceFeatureCompute, NVML_GRID_LICENSE_FEATURE_CODE_COMPUTE);

}  // namespace gpuwhy::abi
