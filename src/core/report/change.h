// This is how a corrected line is shown to a reader. The report may end up in a log, so it is not always shown whole.
#pragma once

#include <string>
#include <vector>

#include "core/advice/answer.h"

namespace gpuwhy::report {

struct ShownChange {
  std::vector<std::pair<char, std::string>> lines;  // '-' or '+', and the text; empty if there is no correction
  std::string remark;                               // empty if the lines are exact
};

ShownChange shown_change(const advice::Finding& finding);

}  // namespace gpuwhy::report
