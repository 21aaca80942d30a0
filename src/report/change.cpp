#include "report/change.h"

#include "facts/secrets.h"
#include "facts/text.h"
#include "knowledge/pattern.h"

namespace gpuwhy::report {
namespace {

// Of the commands on a line, one that is not about packages may be a login.
std::string without_other_commands(std::string_view line) {
  static const knowledge::Regex joint(R"( (?:&&|\|\|?) |; )");
  static const knowledge::Regex harmless(
      R"(^\s*(?:RUN (?:--\S+ )*|&& )?(?:sudo |\w+=\S* )*(?:\S*pip[\d.]* (?:un)?install|\S*python[\d.]* -m (?:pip (?:un)?install|venv))"
      R"(|uv|apt|apt-get|dnf|yum|(?:conda|mamba) (?:install|create|clean)|rm|cd|mkdir|ln|ldconfig|set|export|\\\s*$|$)(?:\s|$))");
  // After a requirement, a semicolon starts its marker.
  const auto is_kept = [&](std::string_view command) {
    return harmless.matches(command) || facts::contains_any(command, {"torch", "tensorflow", "jax", "cupy", "onnx",
                                                                      "cuda", "nvidia", "platform", "python_"});
  };
  if (!joint.matches(line)) return std::string(line);
  std::string shown;
  for (size_t at = 0; at < line.size();) {
    const auto next = joint.find(line, at);
    const std::string_view command = line.substr(at, next ? next->begin - at : line.size());
    shown.append(is_kept(command) ? command : "...").append(next ? (*next)[0] : "");
    at = next ? next->end : line.size();
  }
  return shown;
}

}  // namespace

ShownChange shown_change(const diagnose::Finding& finding) {
  ShownChange change;
  const auto add = [&](char sign, const std::string& line) {
    change.lines.emplace_back(sign, facts::without_secrets(without_other_commands(line), facts::Care::kVariables));
    if (change.lines.back().second != line)
      change.remark = "Parts that may be secret are left out; --format json has the whole line.";
  };
  if (!finding.correction.empty()) add('-', finding.line);
  for (const std::string& line : facts::words(finding.correction, "\n")) add('+', line);
  return change;
}

}  // namespace gpuwhy::report
