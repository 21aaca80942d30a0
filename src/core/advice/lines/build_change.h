// A build change makes one line of a plan install another build, without harm to anything else that the plan installs.
#pragma once

#include "core/advice/answer.h"
#include "core/advice/lines/pip_lines.h"
#include "core/knowledge/builds.h"

namespace gpuwhy::advice {

struct BuildChange {
  std::optional<LineEdit> edit;          // empty if this line alone cannot do it
  std::vector<std::string> other_lines;  // whose pins must change with it
  bool has_index_elsewhere = false;      // another line or a variable chooses the build
  std::string index_line;                // that line
};

// `installed` is the framework as the plan now has it. With `keeps_build`, only its companions and extras change.
BuildChange change_of_build(const Situation& seen, const std::string& place, const facts::Package& installed,
                            const knowledge::FrameworkBuild& build, bool keeps_build);

// The lines whose pins would stand in the way if the image brought this build.
std::vector<std::string> lines_against(const facts::Plan& plan, const facts::Package& installed,
                                       const knowledge::FrameworkBuild& build);

// The lines that may hold for one release of Python alone.
std::vector<std::string> lines_tied_to_python(const facts::Plan& plan);

}  // namespace gpuwhy::advice
