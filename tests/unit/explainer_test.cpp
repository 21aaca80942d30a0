// The one entry for text, used as a browser would: with nothing from host/ or cli/.
#include "core/explain/explainer.h"

#include <gmock/gmock.h>

namespace gpuwhy::explain {
namespace {

using diagnose::Status;
using report::Format;
using testing::HasSubstr;

constexpr std::string_view kBusy = "CUDA error: CUDA-capable device(s) is/are busy or unavailable\n";
constexpr std::string_view kSnapshot = R"({"format": "gpuwhy-snapshot", "version": 1, "facts": {"live": true}})";

TEST(Explainer, GivesTheSameReportWhereverThePiecesEnd) {
  const std::string text = "caf\u00e9\r\n[rank3]: CUDA\u00a0driver is a stub library\r\n";
  Explainer whole;
  whole.feed("log", text);
  Explainer in_bytes;
  for (const char& byte : text) in_bytes.feed("log", {&byte, 1});
  const Explanation explanation = whole.finish(Format::kJson);
  EXPECT_EQ(explanation.status, Status::kFault);
  EXPECT_THAT(explanation.report, HasSubstr(R"("source": "log:2")"));
  EXPECT_EQ(in_bytes.finish(Format::kJson).report, explanation.report);
}

TEST(Explainer, MakesOneCaseOfSeveralFiles) {
  Explainer explainer;
  explainer.feed("error", kBusy);
  explainer.feed("nothing", "");
  explainer.feed("gpus", "GPU 0: GRID T4-8C (UUID: GPU-1)");
  const Explanation explanation = explainer.finish(Format::kMarkdown);
  EXPECT_EQ(explanation.status, Status::kFault);
  EXPECT_THAT(explanation.report, testing::AllOf(HasSubstr("`gpus:1`"), HasSubstr("nothing (it is empty)")));
}

TEST(Explainer, TakesALogBesideASnapshotForThatMachinesProgram) {
  Explainer explainer;
  explainer.feed("machine", kSnapshot);
  explainer.feed("log", kBusy);
  EXPECT_THAT(explainer.finish(Format::kJson).report,
              testing::AllOf(HasSubstr(R"("live": true)"), HasSubstr(R"("name": "the program")")));
}

TEST(Explainer, RefusesASecondSnapshot) {
  Explainer explainer;
  explainer.feed("machine", kSnapshot);
  explainer.end_file();
  explainer.feed("machine", kSnapshot);
  EXPECT_THROW(explainer.finish(Format::kText), base::InputError);
}

}  // namespace
}  // namespace gpuwhy::explain
