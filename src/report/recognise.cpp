#include "report/recognise.h"

#include "facts/snapshot.h"
#include "facts/text.h"
#include "knowledge/pattern.h"

namespace gpuwhy::report {
namespace {

using knowledge::Regex;

// A log may begin or end with a report, so both ends must be one's.
bool is_text_report(std::string_view text) {
  static const Regex headline(
      R"(^(?:.{1,300}\s(?:exited\swith\sstatus\s\d|was\sended\sby\ssignal\s\d|has\sprinted\snothing\sfor\s|died\sof\s)|The job was looked at))");
  static const Regex closing(
      R"((?:\n(?:More: gpuwhy causes\s+[\w-]+|No fault found\.|Nothing points to the GPU\.|The GPU works: .*|Not checked: .*|  (?:Note|Next|Confirm) .*))"
      R"((?:\n  .*)*$))");
  return headline.matches(text) && closing.matches(text);
}

bool is_markdown_report(std::string_view text) {
  static const Regex closing(R"(\n(?:- .*|\s*`{3,}|[A-Z].*(?:fault found|the GPU|the cause)\.)$)");
  return text.starts_with("## gpuwhy: ") && closing.matches(text);
}

// One that is cut short counts too.
bool is_json_document(std::string_view text) {
  if (text.starts_with("```json\n"))
    text = facts::trim(text.substr(text.find('\n'), text.rfind("\n```") - text.find('\n')));
  try {
    return facts::is_snapshot(text) && facts::snapshot_within(text).size() == text.size();
  } catch (const facts::SnapshotError&) {
    return false;
  }
}

}  // namespace

bool is_own_output(std::string_view text) {
  text = facts::trim(text);
  return is_markdown_report(text) || is_json_document(text) || is_text_report(text);
}

bool is_all_clear(std::string_view report) {
  static const Regex clear(
      R"(^(?:\{\s*"schema": \d+,\s*"status": "ok"|## gpuwhy: ok\n(?:[^#]|# )*$|.* exited with status \d+\.\n\nNo fault found\.\n$))");
  return clear.matches(report);
}

}  // namespace gpuwhy::report
