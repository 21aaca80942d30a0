// Runs tests/fixtures/cases.txt.
#include <set>

#include "core/base/strings.h"
#include "support.h"

namespace gpuwhy {
namespace {

struct TextCase {
  std::string heading;
  std::string wanted;
  std::string text;
};

std::vector<TextCase> text_cases() {
  std::vector<TextCase> cases;
  for (const std::string& line : base::split(fixture("cases.txt"), '\n')) {
    if (line.starts_with("=== ")) {
      cases.push_back({line, line.substr(4, line.find(':') - 4)});
    } else if (!cases.empty()) {
      cases.back().text += line + "\n";
    }
  }
  return cases;
}

TEST(Cases, EachGetsItsAnswer) {
  for (const TextCase& one : text_cases()) {
    SCOPED_TRACE(one.heading);
    const auto findings = advice::answer_for(read_facts(one.text)).findings;
    std::vector<std::string> committed;
    for (const auto& finding : findings) {
      if (finding.is_committed_fault()) committed.push_back(finding.cause);
    }
    if (one.wanted == "nothing") {
      EXPECT_THAT(committed, testing::IsEmpty());
    } else if (one.wanted.starts_with("not ")) {
      EXPECT_THAT(committed, testing::Not(testing::Contains(one.wanted.substr(4))));
    } else if (one.wanted.starts_with('?')) {
      EXPECT_THAT(committed, testing::IsEmpty());
      EXPECT_EQ(findings.empty() ? "" : findings.front().cause, one.wanted.substr(1));
    } else {
      EXPECT_THAT(committed, testing::ElementsAre(one.wanted));
    }
  }
}

TEST(Cases, CoverEveryCause) {
  std::set<std::string> covered;
  for (const TextCase& one : text_cases()) covered.insert(one.wanted);
  for (const auto& cause : knowledge::causes())
    EXPECT_EQ(covered.contains(cause.id), cause.found_only_by.empty()) << cause.id;
}

}  // namespace
}  // namespace gpuwhy
