// data/values.toml describes the facts that stand on one line of a text, or in the answer to a command.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/pattern.h"

namespace gpuwhy::knowledge {

struct ValueKind {
  std::string fact;
  std::vector<base::Pattern> messages;
  std::vector<base::Pattern> phrases;
  std::optional<base::Regex> unless;
};

struct Answer {
  base::Regex line;
  std::string sign;  // one of the two is set
  std::string fact;
};

struct Exchange {
  std::vector<base::Pattern> asked;
  std::optional<base::Regex> unless;
  int within = 1;  // lines that are not empty
  std::vector<Answer> answers;
};

const std::vector<ValueKind>& value_kinds();
const std::vector<Exchange>& exchanges();

}  // namespace gpuwhy::knowledge
