#include "core/plans/syntax/instructions.h"

#include "core/base/pattern.h"
#include "core/base/strings.h"

namespace gpuwhy::plans {
namespace {

using base::trim;

char escape_character(const SourceFile& file) {
  for (const std::string& line : file.lines()) {
    const std::string directive = base::lower(base::join(base::words(line), ""));
    if (!directive.starts_with('#') || !base::contains(directive, "=")) break;
    if (directive == "#escape=`") return '`';
  }
  return '\\';
}

bool is_blank(std::string_view line) { return trim(line).empty() || trim(line).starts_with('#'); }

// `at` ends on the last line that belongs to it.
void add_documents(const SourceFile& file, size_t& at, Instruction& instruction) {
  static const base::Regex opening(R"((?:^|[\s\d])<<-?["']?([A-Za-z_][\w.-]*))");
  if (!base::is_one_of(instruction.keyword, {"run", "copy", "add"}) || !base::contains(instruction.text, "<<")) return;
  for (auto match = opening.find(instruction.text); match; match = opening.find(instruction.text, match->end)) {
    const std::string_view before = std::string_view(instruction.text).substr(0, match->begin);
    if (std::ranges::count(before, '"') % 2 != 0 || std::ranges::count(before, '\'') % 2 != 0) return;
    const size_t first = ++at;
    std::string body;
    for (; at < file.lines().size() && trim(file.lines()[at]) != (*match)[1]; ++at) body += file.lines()[at] + '\n';
    if (at >= file.lines().size()) file.reject(instruction.line, "the here-document " + match->text(1) + " never ends");
    if (instruction.document_line != 0) return;
    instruction.document = std::move(body);
    instruction.document_line = first;
  }
}

}  // namespace

std::vector<Instruction> split_instructions(const SourceFile& file) {
  const char escape = escape_character(file);
  const auto& lines = file.lines();
  std::vector<Instruction> instructions;
  for (size_t at = 0; at < lines.size(); ++at) {
    if (is_blank(lines[at])) continue;
    const std::string_view line = trim(lines[at]);
    const size_t length = std::min(line.find_first_of(" \t\\`"), line.size());
    Instruction instruction{base::lower(line.substr(0, length)), std::string(line.substr(length)), at};
    if (!base::is_one_of(instruction.keyword,
                         {"from", "run", "cmd", "label", "maintainer", "expose", "env", "add", "copy", "entrypoint",
                          "volume", "user", "workdir", "arg", "onbuild", "stopsignal", "healthcheck", "shell"})) {
      if (base::starts_with_any(line, {"{{", "{%"}))
        throw TemplateError(file.line_at(at).source + ": this is a template; render it first");
      file.reject(at, "a Dockerfile has no instruction " + std::string(line.substr(0, std::min<size_t>(length, 40))));
    }
    for (bool goes_on = line.ends_with(escape); goes_on && at + 1 < lines.size();) {
      instruction.text.replace(instruction.text.size() - 1, 1, "\\\n");
      const std::string& next = lines[++at];
      instruction.text += is_blank(next) ? std::string{escape} : next.substr(0, next.find_last_not_of(" \t") + 1);
      goes_on = instruction.text.ends_with(escape);
    }
    add_documents(file, at, instruction);
    instructions.push_back(std::move(instruction));
  }
  return instructions;
}

}  // namespace gpuwhy::plans
