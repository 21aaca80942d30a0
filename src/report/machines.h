// Reports on many machines, which must fit on one screen however many there are.
#pragma once

#include "diagnose/differences.h"
#include "diagnose/nodes.h"
#include "report/report.h"

namespace gpuwhy::report {

std::string differences(const std::vector<diagnose::Likeness>& groups, Format format, const Style& style,
                        const Identity& identity);
std::string fleet(const std::vector<diagnose::NodeVerdict>& nodes, const std::vector<facts::Unchecked>& unchecked,
                  Format format, const Style& style, const Identity& identity);

}  // namespace gpuwhy::report
