// These functions write what `lint` found, as text, JSON or SARIF.
#pragma once

#include "core/report/report.h"

namespace gpuwhy::report {

struct Lint {
  std::vector<facts::Facts> plans;
  advice::Answer answer;
  std::vector<std::string> errors;
  int files = 0;
};

std::string lint_text(const Lint& lint, const Style& style);
std::string lint_json(const Lint& lint);
std::string lint_sarif(const Lint& lint, std::string_view version);

}  // namespace gpuwhy::report
