// These functions bring a report or a message to the user, in the form that the terminal wants.
#pragma once

#include <unistd.h>

#include <string_view>

#include "core/report/report.h"

namespace gpuwhy::cli {

report::Style terminal_style(int destination = STDOUT_FILENO);
report::Identity identity();
int exit_status(diagnose::Status status);
void print(std::string_view text, int destination = STDOUT_FILENO);
// A message on standard error.
void tell(std::string_view message);
std::string render(const facts::Facts& facts, const advice::Answer& answer, report::Format format,
                   int destination = STDOUT_FILENO);
// The file is replaced whole or not at all.
void save(const std::string& path, std::string_view text);
// The lines that `check` prints as it goes, for facts that came all at once.
void print_layers(const facts::Facts& facts, report::Format format,
                  knowledge::Layer last = knowledge::Layer::kFramework);
// Diagnoses, prints the report and gives the exit status.
int conclude(const facts::Facts& facts, report::Format format);

}  // namespace gpuwhy::cli
