#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstring>

#include "core/base/requirement.h"
#include "core/compat/choice.h"
#include "core/knowledge/releases.h"
#include "host/os/fatbin.h"

namespace gpuwhy {
namespace {

using base::Requirement;
using base::Version;

bool allows(std::string_view requirement, std::string_view version) {
  return Requirement::parse(requirement)
      .value_or(Requirement{.bounds = {{"<"}}})
      .allows_a_build_of(base::PackageVersion::parse(version).value_or(base::PackageVersion()));
}

TEST(Requirement, BoundsAreAsPipTakesThem) {
  EXPECT_TRUE(allows("torch", "2.1"));
  EXPECT_TRUE(allows("torch (==2.1.2+cu121)", "2.1.2"));
  EXPECT_TRUE(allows("torch == 2.1.*", "2.1.2"));
  EXPECT_FALSE(allows("torch==2.1.*", "2.10.0"));
  EXPECT_FALSE(allows("torch==2.1", "2.1.2"));
  EXPECT_TRUE(allows("torch~=2.1", "2.9"));
  EXPECT_FALSE(allows("torch~=2.1.0", "2.2"));
  EXPECT_FALSE(allows("torch>=1.13,<2", "2.0.0"));
  EXPECT_FALSE(allows("torch!=2.0.1; python_version > '3'", "2.0.1"));
}

TEST(Requirement, NamesAreNormalised) {
  EXPECT_EQ(Requirement::parse("TensorFlow[And_CUDA] >= 2.15").value_or(Requirement()).text(),
            "tensorflow[and-cuda]>=2.15");
  for (const char* bad : {"", "==2", "torch=2", "torch[", "torch>=x", "-r other.txt"})
    EXPECT_FALSE(Requirement::parse(bad)) << bad;
}

RC_GTEST_PROP(Requirement, ItsTextReadsBackTheSame, ()) {
  const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab12.=<>~!*[], +")));
  const auto first = Requirement::parse("a" + text);
  if (!first) return;
  RC_ASSERT(Requirement::parse(first->text()).value_or(Requirement()).text() == first->text());
}

template <typename Number>
void put(std::string& bytes, size_t offset, Number value) {
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

std::string fatbin_with(std::uint16_t kind, std::uint32_t sm, std::uint64_t flags = 0) {
  std::string bytes(16 + 64, '\0');
  put(bytes, 0, std::uint32_t{0xBA55ED50});
  put(bytes, 6, std::uint16_t{16});
  put(bytes, 8, std::uint64_t{64});
  put(bytes, 16, kind);
  put(bytes, 20, std::uint32_t{64});
  put(bytes, 44, sm);
  put(bytes, 56, flags);
  return bytes;
}

TEST(Fatbin, ATargetThatFewKernelsHaveDoesNotCount) {
  std::string section = fatbin_with(2, 89);
  for (int kernel = 0; kernel < 30; ++kernel) {
    section += fatbin_with(2, 90, 0x100000) + std::string(8, '\0') + fatbin_with(1, 120);
    if (kernel % 3 == 0) section += fatbin_with(2, 75);
  }
  os::FatbinContents contents;
  contents.add(section);
  EXPECT_EQ(contents.common_targets(), "sm_75 sm_90a compute_120");
}

RC_GTEST_PROP(Fatbin, DamageLosesOnlyWhatFollowsIt, (std::uint8_t byte)) {
  std::string second = fatbin_with(2, 90);
  second[*rc::gen::inRange<size_t>(0, second.size())] = static_cast<char>(byte);
  second.resize(*rc::gen::inRange<size_t>(0, second.size() + 1));
  os::FatbinContents contents;
  contents.add(fatbin_with(2, 75) + second);
  RC_ASSERT(contents.common_targets().find("sm_75") != std::string::npos);
}

TEST(Builds, EveryRowIsWholeAndInOrder) {
  for (const knowledge::KnownPackage* package : knowledge::known_frameworks()) {
    const std::string& framework = package->name;
    const auto& builds = knowledge::builds_of(framework);
    EXPECT_TRUE(std::ranges::is_sorted(builds, {}, &knowledge::FrameworkBuild::version));
    for (const auto& build : builds) {
      EXPECT_EQ(knowledge::framework_of(build.requirement.name), framework);
      EXPECT_NE(knowledge::find_cuda_release(build.cuda), nullptr) << build.cuda.text();
      EXPECT_GE(build.oldest_python, Version(2, 7));
      EXPECT_LE(build.oldest_python, build.newest_python);
    }
  }
}

TEST(Choice, AnOldGlibcGetsAnOlderBuild) {
  const auto* build =
      compat::choose_build({"torch"}, {.sms = {75}, .driver_cuda = Version(12, 4), .glibc = Version(2, 17)});
  ASSERT_NE(build, nullptr);
  EXPECT_EQ(build->version.text() + " " + build->cuda.text(), "2.6.0 12.4");
}

TEST(Choice, PtxDoesNotCarryOldLibrariesToANewGpu) {
  EXPECT_EQ(compat::choose_build({"torch", {}, {{"<", base::PackageVersion({2, 0})}}}, {.sms = {120}}), nullptr);
}

}  // namespace
}  // namespace gpuwhy
