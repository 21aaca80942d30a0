// A sign is something that can be seen: a symptom, a circumstance or harmless noise. Signs are defined in data/signs/
// and in the causes' files, and docs/knowledge.md describes the keys.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/pattern.h"
#include "core/knowledge/data_file.h"

namespace gpuwhy::knowledge {

enum class Api { kCuda, kNvml };

struct SignKind {
  std::string id;
  std::vector<base::Pattern> messages;  // what programs print
  std::vector<base::Pattern> phrases;   // what people say
  std::optional<base::Regex> unless;    // a line that only looks like it
  std::vector<std::string> implies;
  std::map<std::string, int> candidates;  // the causes that list it as a symptom, with their shares
  std::optional<int> unknown;             // the share of causes that gpuwhy does not know, if its entry states one
  bool vague = false;                     // it says that something fails, and little more
  bool faint = false;                     // the failure may have nothing to do with the GPU, so it decides nothing
  bool conclusive = false;                // the message allows no other cause
  std::vector<std::string> cleared_by;    // signs that show it to be harmless
  std::string note;
  std::map<std::pair<Api, int>, std::string> errors;  // the names of its error numbers

  bool is_symptom() const { return vague || !candidates.empty(); }
  // It is a symptom or implies one.
  bool shows_trouble() const;
  // A stated one does not shrink when a cause is added. Otherwise it is what the candidates leave of 100.
  int unknown_share() const;
};

SignKind read_sign(const Entry& entry);

const std::vector<SignKind>& sign_kinds();
const SignKind& sign_kind(std::string_view id);
// Null for an id that data/ does not have.
const SignKind* find_sign_kind(std::string_view id);

// Null for a number that no sign claims.
const SignKind* sign_of_error(Api api, int code);
// "34 (CUDA_ERROR_STUB_LIBRARY)", or the bare number.
std::string describe_error(Api api, int code);

}  // namespace gpuwhy::knowledge
