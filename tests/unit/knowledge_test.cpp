// data/ must hang together, and every entry in it must be able to fire.
#include <set>

#include "core/base/strings.h"
#include "core/knowledge/hardware.h"
#include "core/knowledge/values.h"
#include "support.h"

namespace gpuwhy::knowledge {
namespace {

void expect_known(const Condition& condition) {
  for (const auto& choices : condition.when) {
    for (const std::string& id : choices) EXPECT_NO_THROW(sign_kind(id)) << id;
  }
  for (const std::string& id : condition.unless) EXPECT_NO_THROW(sign_kind(id)) << id;
}

void expect_compile(const std::vector<base::Pattern>& patterns, const std::optional<base::Regex>& unless) {
  for (const base::Pattern& pattern : patterns) EXPECT_FALSE(pattern.find("")) << pattern.literals().front();
  EXPECT_FALSE(unless && unless->matches("")) << unless.value_or(base::Regex("")).source();
}

TEST(Signs, AreWellFormed) {
  for (const SignKind& kind : sign_kinds()) {
    SCOPED_TRACE(kind.id);
    expect_compile(kind.messages, kind.unless);
    expect_compile(kind.phrases, kind.unless);
    for (const std::string& id : kind.implies) EXPECT_NO_THROW(sign_kind(id));
    for (const std::string& id : kind.cleared_by) EXPECT_NO_THROW(sign_kind(id));
    EXPECT_TRUE(!kind.unknown || !kind.candidates.empty());
  }
}

TEST(Values, AreWellFormed) {
  for (const ValueKind& kind : value_kinds()) {
    expect_compile(kind.messages, kind.unless);
    expect_compile(kind.phrases, kind.unless);
  }
  for (const Exchange& exchange : exchanges()) {
    expect_compile(exchange.asked, exchange.unless);
    for (const Answer& answer : exchange.answers) {
      EXPECT_FALSE(answer.line.matches(""));
      if (answer.fact.empty()) EXPECT_NO_THROW(sign_kind(answer.sign));
    }
  }
}

TEST(Causes, HaveWholePages) {
  for (const Cause& one : causes()) {
    SCOPED_TRACE(one.id);
    const Page& its = page(one);
    EXPECT_THAT((std::array{its.summary, its.meaning, its.confirm.text}), testing::Each(testing::Ne("")));
    EXPECT_FALSE(std::ranges::all_of(its.fixes, &Fix::needs_admin));
    for (const Fix& fix : its.fixes) expect_known(fix.condition);
    for (const std::string& id : one.explains) EXPECT_FALSE(base::includes(cause(id).explains, one.id)) << id;
  }
}

TEST(NotesAndSteps, NameKnownSignsAndCauses) {
  for (const Note& note : notes()) expect_known(note.condition);
  for (const Question& question : questions()) {
    expect_known(question.condition);
    for (const std::string& id : question.separates) EXPECT_NE(find_cause(id), nullptr) << id;
  }
}

TEST(GpuNames, GiveTheCapabilityHoweverTheyAreTyped) {
  const std::vector<std::pair<std::string, int>> names = {{"3090", 86},
                                                          {"1080ti", 61},
                                                          {"RTX A6000", 86},
                                                          {"Quadro RTX 6000", 75},
                                                          {"RTX 6000 Ada Generation", 89},
                                                          {"RTX PRO 6000 Blackwell", 120},
                                                          {"NVIDIA A10-6C", 86},
                                                          {"A100-SXM4-80GB", 80},
                                                          {"RTX A1000", 86},
                                                          {"Tesla K80", 37},
                                                          {"Quadro K2200", 50},
                                                          {"TITAN V", 70},
                                                          {"TITAN Xp", 61},
                                                          {"GTX TITAN X", 52},
                                                          {"GTX 1660 SUPER", 75},
                                                          {"NVIDIA L4", 89},
                                                          {"GH200 480GB", 90},
                                                          {"GeForce GTX 960M", 50},
                                                          {"GTX 960", 52}};
  for (const auto& [name, sm] : names) EXPECT_EQ(sm_of_name(name), sm) << name;
  for (const char* name : {"NVIDIA GeForce ...", "GeForce GT 730", "Graphics Device"})
    EXPECT_EQ(sm_of_name(name), std::nullopt);
}

TEST(GpuNames, TellAVirtualGpuFromItsBoard) {
  EXPECT_EQ(vgpu_profile("GRID A100-2-10C"), 'C');
  EXPECT_EQ(vgpu_profile("NVIDIA RTXA6000-24Q"), 'Q');
  EXPECT_EQ(vgpu_profile("Tesla V100-SXM2-16GB"), std::nullopt);
}

}  // namespace
}  // namespace gpuwhy::knowledge
