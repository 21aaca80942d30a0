// These lines show what `gpuwhy test` measured, in text and in Markdown.
#pragma once

#include <string>
#include <vector>

#include "core/report/layers.h"

namespace gpuwhy::report {

struct MeasuredLine {
  Mark mark = Mark::kNone;
  std::string label;  // of a fixed width; empty for a GPU's heading
  std::string text;
};

// The results of `gpuwhy test`, GPU by GPU. Empty for other commands.
std::vector<MeasuredLine> measured_lines(const facts::Facts& facts);

}  // namespace gpuwhy::report
