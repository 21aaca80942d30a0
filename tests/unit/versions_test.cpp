// Python's `packaging` judges how versions and requirements are read, ordered and matched.
#include <gtest/gtest.h>

#include <cstdio>
#include <map>
#include <set>

#include "core/base/requirement.h"
#include "core/base/strings.h"

namespace gpuwhy {
namespace {

using base::PackageVersion;

PackageVersion package_version(std::string_view text) { return PackageVersion::parse(text).value_or(PackageVersion()); }

base::Requirement bounded_by(const std::string& bounds) {
  return base::Requirement::parse("name" + bounds).value_or(base::Requirement{.bounds = {{"<"}}});
}

std::string answers_of_packaging() {
  FILE* python = popen("PYTHONPATH='" REPOSITORY "/build/tools/test' /usr/bin/python3 -B '" REPOSITORY
                       "/tests/unit/versions_by_packaging.py'",
                       "r");
  std::string output;
  if (python == nullptr) return output;
  for (int c = fgetc(python); c != EOF; c = fgetc(python)) output += static_cast<char>(c);
  return pclose(python) == 0 ? output : "";
}

TEST(Pep440, AgreesWithPackaging) {
  std::map<std::string, std::set<std::string>> answers;
  for (const std::string& line : base::words(answers_of_packaging(), "\n")) {
    const auto cells = base::split(line, '\t');
    ASSERT_EQ(cells.size(), 4U) << line;
    const std::string& question = cells[0];
    int answer = 0;
    if (question == "parse") {
      ASSERT_EQ(package_version(cells[1]).text(), cells[2]) << line;
      answer = package_version(cells[1]).is_prerelease();
    } else if (question == "order") {
      const auto order = package_version(cells[1]) <=> package_version(cells[2]);
      answer = std::is_gt(order) - std::is_lt(order);
    } else if (question == "installed") {
      answer = bounded_by(cells[1]).allows(package_version(cells[2]));
    } else {
      answer = bounded_by(cells[1]).selects_a_build_of(package_version(cells[2]));
    }
    ASSERT_EQ(std::to_string(answer), cells[3]) << line;
    answers[question].insert(cells[3]);
  }
  const std::set<std::string> both = {"0", "1"};
  EXPECT_EQ(answers,
            (decltype(answers){{"parse", both}, {"order", {"-1", "0", "1"}}, {"installed", both}, {"listed", both}}));
}

TEST(Pep440, AnAlphaMeetsARangeButNoPinOnItsFinalRelease) {
  const PackageVersion nvidias = package_version("2.1.0a0+32f93b1");
  EXPECT_FALSE(bounded_by("==2.1.0").allows(nvidias));
  EXPECT_FALSE(bounded_by(">=2.1").allows(nvidias));
  EXPECT_TRUE(bounded_by(">=2.0").allows(nvidias));
  EXPECT_TRUE(bounded_by("==2.1.0").allows_number_of(nvidias));
  EXPECT_FALSE(bounded_by("==2.1.1").allows_number_of(nvidias));
}

TEST(Pep440, ABuildCanBeJudgedApart) {
  const PackageVersion release = package_version("2.1.2");
  EXPECT_FALSE(bounded_by("==2.1.2+cu121").allows(release));
  EXPECT_TRUE(bounded_by("==2.1.2+cu121").allows_a_build_of(release));
  EXPECT_TRUE(bounded_by("!=2.1.2+cpu").allows_a_build_of(release));
  EXPECT_EQ(bounded_by("!=2.1.2+cpu").build, "");
}

TEST(Pep440, WhatOldPipsTookIsStillRead) {
  EXPECT_TRUE(bounded_by(">=2.1.*").allows(package_version("2.2")));
  EXPECT_FALSE(bounded_by(">=2.1.*").allows(package_version("2.0.1")));
  EXPECT_EQ(bounded_by(">=2.0.0+cu118").build, "cu118");
  EXPECT_EQ(bounded_by("==1.0-SNAPSHOT").text(), "name==1.0");
}

TEST(Pep440, AVersionInASentenceEndsWhereItStopsBeingOne) {
  for (const auto& [written, read] : {std::pair{"2.0.0rc1.", "2.0.0rc1"},
                                      {"1.7.0cpu", "1.7.0"},
                                      {"2.4.0.But", "2.4.0"},
                                      {"2.1.x", "2.1"},
                                      {"2.6.0.dev20241112+cu121", "2.6.0.dev20241112+cu121"}})
    EXPECT_EQ(PackageVersion::parse_loosely(written).value_or(PackageVersion()).text(), read);
}

}  // namespace
}  // namespace gpuwhy
