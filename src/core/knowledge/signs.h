// Symptoms, circumstances and harmless noise: data/signs/. docs/knowledge.md describes the keys.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/pattern.h"

namespace gpuwhy::knowledge {

enum class Api { kCuda, kNvml };

struct SignKind {
  std::string id;
  std::vector<base::Pattern> messages;  // what programs print
  std::vector<base::Pattern> phrases;   // what people say
  std::optional<base::Regex> unless;    // a line that only looks like it
  std::vector<std::string> implies;
  std::map<std::string, int> candidates;  // causes, by percentage of cases; the rest is for causes unknown to us
  bool vague = false;                     // it says that something fails, and little more
  bool faint = false;                     // the failure may have nothing to do with the GPU, so it decides nothing
  bool conclusive = false;                // the message allows no other cause
  std::vector<std::string> cleared_by;    // signs that show it to be harmless
  std::string note;
  std::map<std::pair<Api, int>, std::string> errors;  // the names of its error numbers

  bool is_symptom() const { return vague || !candidates.empty(); }
  // It is a symptom or implies one.
  bool shows_trouble() const;
};

const std::vector<SignKind>& sign_kinds();
const SignKind& sign_kind(std::string_view id);
// Null for an id that data/ does not have.
const SignKind* find_sign_kind(std::string_view id);

// Null for a number that no sign claims.
const SignKind* sign_of_error(Api api, int code);
// "34 (CUDA_ERROR_STUB_LIBRARY)", or the bare number.
std::string describe_error(Api api, int code);

}  // namespace gpuwhy::knowledge
