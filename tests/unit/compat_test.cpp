#include "core/compat/compat.h"

#include <gtest/gtest.h>

namespace gpuwhy::compat {
namespace {

TEST(CudaOfDriver, GoesByBranch) {
  EXPECT_EQ(cuda_of_driver({470, 42}), Version(11, 4));
  EXPECT_EQ(cuda_of_driver({535, 0}), Version(12, 2));
  EXPECT_EQ(cuda_of_driver({430, 64}), Version(10, 1));
  EXPECT_EQ(cuda_of_driver({990, 1}), std::nullopt);
}

TEST(DriverFit, MinorVersionsAreCompatibleFromCuda11) {
  EXPECT_EQ(driver_fit({12, 1}, {12, 2}), DriverFit::kFull);
  EXPECT_EQ(driver_fit({11, 8}, {11, 4}), DriverFit::kMinorOnly);
  EXPECT_EQ(driver_fit({10, 2}, {10, 1}), DriverFit::kTooOld);
  EXPECT_EQ(driver_fit({12, 0}, {11, 8}), DriverFit::kTooOld);
}

TEST(GpuFit, CubinsRunWithinAMajorAndPtxRunsOnward) {
  EXPECT_EQ(fit_of_targets("sm_80 sm_86", 89), GpuFit::kCubin);
  EXPECT_EQ(fit_of_targets("sm_80 sm_86", 90), GpuFit::kTooNew);
  EXPECT_EQ(fit_of_targets("sm_86 compute_86", 120), GpuFit::kPtx);
  EXPECT_EQ(fit_of_targets("sm_75 sm_90", 61), GpuFit::kTooOld);
  EXPECT_EQ(fit_of_targets("", 61), GpuFit::kUnknown);
}

TEST(GpuFit, SuffixesAndTegraBind) {
  EXPECT_EQ(fit_of_targets("compute_90a", 100), GpuFit::kTooNew);
  EXPECT_EQ(fit_of_targets("sm_100f", 103), GpuFit::kCubin);
  EXPECT_EQ(fit_of_targets("sm_70", 72), GpuFit::kTooNew);
}

TEST(GpuFit, AToolkitNewerThanTheTableIsUnknown) {
  EXPECT_EQ(fit_of_toolkit({10, 2}, 86), GpuFit::kTooNew);
  EXPECT_EQ(fit_of_toolkit({13, 0}, 70), GpuFit::kTooOld);
  EXPECT_EQ(fit_of_toolkit({19, 0}, 70), GpuFit::kUnknown);
}

}  // namespace
}  // namespace gpuwhy::compat
