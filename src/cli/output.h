#pragma once

#include <string_view>

#include "report/report.h"

namespace gpuwhy::cli {

report::Style terminal_style();
report::Identity identity();
int exit_status(diagnose::Status status);
void print(std::string_view text);
// Diagnoses, prints the report and gives the exit status.
int conclude(const facts::Facts& facts, report::Format format);

}  // namespace gpuwhy::cli
