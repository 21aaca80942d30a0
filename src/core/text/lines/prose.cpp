#include "core/text/lines/prose.h"

#include "core/base/pattern.h"

namespace gpuwhy::text {
namespace {

std::string_view lead_up(std::string_view line, size_t at) {
  constexpr size_t kReach = 80;
  return line.substr(0, at).substr(at - std::min(at, kReach));
}

}  // namespace

bool is_denied(std::string_view line, size_t at) {
  // "Does not work after suspend" denies the working, so only these words may stand between the "not" and the claim.
  static const base::Regex denial(
      R"((?:\b(?:no|not|never|without|neither|nor|outside(?: of)?|rather than|instead of)|n't))"
      R"((?: (?:a|an|any|the|my|it|in|inside|on|to|under|use|uses|using|used|running|run|have|has|had|been|be|being)"
      R"(|ever|even|do|done|did|put|related|due|caused|by|after|from|laptop|machine|system|computer|set|with))*)"
      R"( \W?$)");
  static const base::Regex failure_to_run(R"((?:not|n't) run (?:\w+ )*\W?$)");
  // Error messages are full of advice, such as "check that you have an NVIDIA GPU and installed a driver".
  static const base::Regex supposal(
      R"(\b(?:make sure|ensure|check (?:that|if)|verify|whether|could it be|is it possible|maybe|perhaps)\b[^.?!;:]*$)");
  if (supposal.matches(lead_up(line, at))) return true;
  return denial.matches(lead_up(line, at)) && !failure_to_run.matches(lead_up(line, at));
}

bool is_message_denied(std::string_view line, size_t at) {
  static const base::Regex denial(
      R"((?:\b(?:no|not an?|not using|not in|without|never (?:saw|see|get)|no longer get)|(?:n't|not) (?:see|get|use)(?: any| an?)?) (?:\W?|"[^"]{0,40})$)");
  return denial.matches(lead_up(line, at));
}

std::string_view sentence_at(std::string_view line, size_t at) {
  const size_t before = line.rfind(". ", at);
  const size_t start = before == std::string_view::npos || before + 2 > at ? 0 : before + 2;
  const size_t end = line.find(". ", at);
  return line.substr(start, end == std::string_view::npos ? end : end + 1 - start);
}

}  // namespace gpuwhy::text
