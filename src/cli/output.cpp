#include "cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "cli/commands.h"
#include "cli/report_file.h"
#include "core/base/strings.h"
#include "core/report/escape.h"
#include "core/report/terminal.h"
#include "host/os/root.h"

namespace gpuwhy::cli {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

report::Identity identity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  report::Identity identity{
      variable("USER"), host.data(), variable("HOME"), {variable("LOGNAME"), variable("SUDO_USER")}};
  // A static program cannot ask NSS.
  for (const std::string& line : base::words(os::Root().read("/etc/passwd").text, "\n")) {
    if (const auto cells = base::split(line, ':'); cells.size() > 2 && cells[2] == std::to_string(getuid()))
      identity.other_names.push_back(cells[0]);
  }
  return identity;
}

int exit_status(diagnose::Status status) {
  return status == diagnose::Status::kFault ? 1 : status == diagnose::Status::kUnknown ? 3 : 0;
}

report::Style terminal_style(int destination) {
  constexpr int kNarrowest = 40;
  constexpr int kWidest = 140;
  report::Style style;
  style.colour = isatty(destination) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  winsize size{};
  ioctl(destination, TIOCGWINSZ, &size);
  const int columns = base::leading_int(variable("COLUMNS")).value_or(size.ws_col);
  if (columns > 0) style.width = std::clamp(columns, kNarrowest, kWidest);
  return style;
}

void print(std::string_view text, int destination) {
  if (!os::write_all(destination, text))
    throw UsageError(std::string("cannot write the report: ") + std::strerror(errno));
}

void tell(std::string_view message) {
  // In a log it stays one line.
  report::Terminal out({.width = isatty(STDERR_FILENO) != 0 ? terminal_style(STDERR_FILENO).width : SIZE_MAX});
  out.wrap("gpuwhy: ", message);
  os::write_all(STDERR_FILENO, out.text());
}

std::string render(const facts::Facts& facts, const advice::Answer& answer, report::Format format, int destination) {
  return report::render(facts, answer, format, terminal_style(destination), identity());
}

void save(const std::string& path, std::string_view text) { ReportFile(path).save(text); }

void print_layers(const facts::Facts& facts, report::Format format, knowledge::Layer last) {
  print(report::layer_lines(facts, format, terminal_style(), last));
}

int conclude(const facts::Facts& facts, report::Format format) {
  const advice::Answer answer = advice::answer_for(facts);
  print(render(facts, answer, format));
  return exit_status(answer.status);
}

}  // namespace gpuwhy::cli
