#include "core/knowledge/signs.h"

#include <algorithm>
#include <stdexcept>

#include "core/knowledge/data_file.h"

namespace gpuwhy::knowledge {
namespace {

SignKind read_sign(const Entry& entry) {
  SignKind kind{entry.text("id"), entry.patterns("match"), entry.patterns("words"), entry.regex("unless"),
                entry.list("is")};
  for (const auto& [cause, share] : entry.table("candidates").values) kind.candidates[cause] = std::stoi(share.front());
  kind.faint = entry.flag("faint");
  kind.vague = entry.flag("vague") || kind.faint;
  kind.conclusive = entry.flag("conclusive");
  kind.cleared_by = entry.list("cleared_by");
  kind.note = entry.text("note");
  for (const auto& [key, api] : {std::pair{"cuda", Api::kCuda}, {"nvml", Api::kNvml}}) {
    for (const auto& [code, name] : entry.table(key).values) {
      kind.errors[{api, std::stoi(code)}] = name.front();
      kind.messages.emplace_back(name.front());
    }
  }
  return kind;
}

}  // namespace

bool SignKind::shows_trouble() const {
  return is_symptom() ||
         std::ranges::any_of(implies, [](const std::string& other) { return sign_kind(other).shows_trouble(); });
}

const std::vector<SignKind>& sign_kinds() {
  static const auto all = [] {
    std::vector<SignKind> list;
    for (const Entry& entry : read_entries("signs/", "sign")) list.push_back(read_sign(entry));
    return list;
  }();
  return all;
}

const SignKind* find_sign_kind(std::string_view id) {
  static const auto by_id = [] {
    std::map<std::string_view, const SignKind*> index;
    for (const SignKind& kind : sign_kinds()) index.emplace(kind.id, &kind);
    return index;
  }();
  const auto found = by_id.find(id);
  return found == by_id.end() ? nullptr : found->second;
}

const SignKind& sign_kind(std::string_view id) {
  const SignKind* kind = find_sign_kind(id);
  if (kind == nullptr) throw std::logic_error("no sign " + std::string(id));
  return *kind;
}

const SignKind* sign_of_error(Api api, int code) {
  for (const SignKind& kind : sign_kinds()) {
    if (kind.errors.contains({api, code})) return &kind;
  }
  return nullptr;
}

std::string describe_error(Api api, int code) {
  const SignKind* kind = sign_of_error(api, code);
  return std::to_string(code) + (kind == nullptr ? "" : " (" + kind->errors.at({api, code}) + ")");
}

}  // namespace gpuwhy::knowledge
