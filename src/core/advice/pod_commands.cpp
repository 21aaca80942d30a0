#include "core/advice/pod_commands.h"

#include <utility>

#include "core/base/strings.h"

namespace gpuwhy::advice {
namespace {

void replace_first(std::string& text, std::string_view old, std::string_view replacement) {
  if (const size_t at = text.find(old); at != std::string::npos) text.replace(at, old.size(), replacement);
}

// The GPU Operator's pod on a node, by the container that a page names.
std::string operators_pod(const std::string& command, const std::string& node, const std::string& options) {
  const char* label =
      base::contains(command, "toolkit") ? "app=nvidia-container-toolkit-daemonset" : "app=nvidia-driver-daemonset";
  return "\"$(kubectl get pods -n gpu-operator -l " + std::string(label) +
         (node.empty() ? "" : " --field-selector spec.nodeName=" + node) + options + " -o name | head -n 1)\"";
}

}  // namespace

void name_the_pod(const Situation& seen, std::string& text, std::string& command) {
  const auto name = [&](const char* id) {
    const facts::Sign* sign = seen.sign(id);
    return sign == nullptr || sign->detail.empty() ? "" : base::shell_word(sign->detail);
  };
  const std::string pod = name("pod-examined");
  const std::string node = name("pod-node");
  if (pod.empty() || !command.starts_with("kubectl ")) return;
  std::string options = name("pod-context").empty() ? "" : " --context=" + name("pod-context");
  const std::string meant = base::contains(command, " -n gpu-operator ") ? operators_pod(command, node, options) : pod;
  if (!base::contains_any(command, {" -n ", " -A", " node", " drain "}) && !name("pod-namespace").empty())
    options = " -n " + name("pod-namespace") + options;
  if (node.empty()) replace_first(command, "-A --field-selector spec.nodeName=NODE", "-A -o wide");

  std::string named;
  for (std::string word : base::split(command, ' ')) {
    if (word == "--" || word == "&&") named += std::exchange(options, "");
    if (word == "POD") {
      word = meant;
    } else if (!node.empty() && (word == "NODE" || word.ends_with("=NODE"))) {
      replace_first(word, "NODE", node);
    }
    named += (named.empty() ? "" : " ") + word;
  }
  command = named + options;
  replace_first(text, ", POD", "");
  replace_first(text, " POD", " pod");
  if (!base::contains(command, "NODE")) {
    replace_first(text, ", NODE", "");
    replace_first(text, " the NODE", " the node");
    replace_first(text, " NODE", " the node");
  }
}

}  // namespace gpuwhy::advice
