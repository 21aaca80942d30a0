// What it amounts to when a framework or the user's program was run on this machine.
#include <fmt/format.h>

#include "diagnose/case.h"
#include "diagnose/describe.h"
#include "facts/text.h"

namespace gpuwhy::diagnose {
namespace {

using facts::Result;

// The probe has seen for itself where this is and what stands in it. Only trouble and the way of working are news.
void add_printed(Case& seen, const std::vector<facts::Sign>& signs) {
  for (const facts::Sign& sign : signs) {
    const knowledge::SignKind& kind = knowledge::sign_kind(sign.id);
    const auto is_printed = [&](const std::string& id) {
      return std::ranges::find(signs, id, &facts::Sign::id) != signs.end();
    };
    const bool is_news =
        kind.shows_trouble() ||
        facts::is_one_of(sign.id, {"torch", "tensorflow", "jax", "compiling", "forking", "multi-process", "no-handle",
                                   "program-holds-memory", "others-hold-memory", "companion-warning",
                                   "tensorflow-probed", "address-sanitizer", "tensor-too-large"});
    if (is_news && std::ranges::none_of(kind.cleared_by, is_printed)) seen.add(sign);
    if (sign.id == "cuda-library-not-loaded" && facts::contains(sign.detail, "cudnn"))
      seen.add("cudnn-missing", sign.text, sign.origin);
  }
}

const char* symptom_of(const facts::Outcome& failure) {
  if (failure.step == "start" || failure.step == "import")
    return failure.result == Result::kCrash ? "crash" : "something-fails";
  switch (failure.result) {
    case Result::kCrash:
      return "crash";
    case Result::kHang:
      return "driver-hangs";
    case Result::kWrong:
      return "wrong-results";
    default:
      return "cuda-unusable";
  }
}

void from_framework(Case& seen, const facts::Framework& framework) {
  if (seen.facts.is_bystander(framework)) return;
  if (facts::is_one_of(framework.name, {"torch", "tensorflow", "jax"}))
    seen.add(framework.name, framework.title(), framework.origin);
  if (framework.has_cuda) seen.add("cuda-build", framework.title() + " is built with CUDA", framework.origin);
  for (const facts::Dependency& dependency : framework.dependencies) {
    if (!framework.cudnn || !dependency.version || framework.works()) continue;
    if (dependency.version->major() != framework.cudnn->major() || dependency.version->release() >= *framework.cudnn)
      continue;
    seen.add("old-cudnn-found",
             fmt::format("{} needs cuDNN {} or later, and gets {}", framework.title(), framework.cudnn->text(),
                         dependency.version->text()),
             {dependency.path});
  }
  const facts::Outcome* failure = framework.failure();
  if (failure == nullptr) return;
  add_printed(seen, framework.signs);
  seen.add(symptom_of(*failure), framework.name + ": " + describe(*failure), {"probe"});
}

}  // namespace

void derive_run_signs(Case& seen) {
  for (const facts::Framework& framework : seen.facts.frameworks) from_framework(seen, framework);
}

}  // namespace gpuwhy::diagnose
