// sbatch scripts.
#include "facts/text.h"
#include "knowledge/hardware.h"
#include "knowledge/pattern.h"
#include "read/plans/workloads.h"

namespace gpuwhy::read {
namespace {

using facts::contains;

void directive(const std::string& line, const Spot& spot, Draft& draft) {
  static const knowledge::Regex request(
      R"((?:--gres[= ]\s*\S*?\b(?:gpu|shard|mps)|--gpus[\w-]*|--tres-per-\w+\S*gpu|\s(?-i:-G))[=: ]?\s*(?:([a-z][\w.-]*|\d+[a-z][\w.-]*):?)?(\d+)?)");
  static const knowledge::Regex choice(
      R"((?:--constraint[= ]|--partition[= ]|\s(?-i:-[Cp]) ?)\s*["']?([\w.-]+)["']?(?:\s|$))");
  if (const auto match = request.find(line)) {
    draft.plan.gpus = facts::leading_int((*match)[2]).value_or(1);
    draft.plan.wants_gpu = true;
    draft.name_gpu(match->text(1), spot);
  } else if (const auto chosen = choice.find(line);
             chosen && contains(facts::lower((*chosen)[1]), "gpu") &&
             !facts::starts_with_any(facts::lower((*chosen)[1]), {"no", "cpu"})) {
    // Some sites hand out whole nodes.
    draft.plan.may_get_gpu_otherwise = true;
    draft.plan.gpu_hint = {"it asks for " + chosen->text(1), "", draft.cite(spot)};
  } else if (chosen && facts::contains_any(line, {"--constraint", "-C"})) {
    draft.name_gpu(chosen->text(1), spot);
  } else if (contains(line, "-per-gpu") || (chosen && knowledge::sm_of_typed_name(chosen->text(1)))) {
    // The command line gives the number, or a partition that is named after its GPUs does.
    draft.plan.may_get_gpu_otherwise = true;
  }
  if (contains(line, "--gres") && draft.plan.keys.empty()) draft.plan.keys.emplace_back("gres");
  // A whole node comes with its GPUs.
  if (contains(line, "--exclusive") && draft.plan.gpus == 0) draft.plan.gpus.reset();
}

bool loads_cuda_module(const ShellCommand& command) {
  return facts::is_one_of(command.words.front().text, {"module", "ml"}) &&
         std::ranges::any_of(command.words, [](const Word& word) {
           return facts::starts_with_any(facts::lower(word.text), {"cuda", "cudnn"});
         });
}

// The word that shows a command's need of a GPU. Empty if it has none.
std::string word_for_gpu(const ShellCommand& command) {
  if (facts::is_one_of(command.words.front().text, {"echo", "printf", "which", "command", "type", "grep", "cd", "ls"}))
    return "";
  std::string_view before;
  for (const Word& word : command.words) {
    std::string value = word.text.substr(word.text.find('=') + 1);
    if (facts::is_one_of(word.text, {"install", "activate", "load", "clone"})) break;
    if (facts::is_one_of(word.text, {"nvidia-smi", "--nv", "torchrun", "deepspeed"})) return word.text;
    if (facts::is_one_of(value, {"cuda", "cuda:0"}) && (before.starts_with('-') || contains(word.text, "device=")))
      return value;
    before = word.text;
  }
  return "";
}

void note_gpu_use(const ShellCommand& command, const Spot& spot, Draft& draft) {
  std::string whole;
  for (const Word& word : command.words) whole += word.text + " ";
  draft.plan.is_told_to_use_cpu |= !command.is_conditional && chooses_cpu(whole);
  const bool is_module = loads_cuda_module(command);
  const std::string word = is_module ? "" : word_for_gpu(command);
  if (!is_module && word.empty()) return;
  // The module may be only for compiling, and a command behind a test may be passed over.
  const bool is_weak = is_module || command.is_conditional;
  if (draft.plan.gpu_hint && (is_weak || draft.plan.gpu_hint->detail != "weak")) return;
  draft.plan.gpu_hint = {is_module ? "it loads a CUDA module" : "its command has " + word, is_weak ? "weak" : "",
                         draft.cite(spot)};
}

}  // namespace

std::vector<Draft> read_job_script(const SourceFile& file, Includes& includes) {
  Draft draft(facts::PlanKind::kJob, file.name(), file.spot(0));
  draft.plan.gpus = 0;
  bool has_command = false;
  for (size_t at = 0; at < file.lines().size(); ++at) {
    const std::string line(facts::trim(file.lines()[at]));
    has_command |= !line.empty() && !line.starts_with('#');
    if (!line.starts_with("#SBATCH")) continue;
    if (!has_command) {
      draft.plan.origin = draft.cite(file.spot(at));
      directive(line.substr(0, line.find(" #")), file.spot(at), draft);
    } else if (facts::contains_any(line, {"--gres", "--gpus"})) {
      draft.plan.gpu_hint = {"sbatch ignores this request, as it comes after the first command", "",
                             draft.cite(file.spot(at))};
      // Or the script writes another.
      draft.plan.may_get_gpu_otherwise = contains(file.text(), "<<");
      break;
    }
  }
  const bool has_hint_in_directives = draft.plan.gpu_hint.has_value();
  const auto commands = split_commands(file.text(), 0, {});
  for (const ShellCommand& command : commands) {
    const Spot spot = file.spot(command.words.front().line);
    note_gpu_use(command, spot, draft);
    if (command.is_conditional || command.words.size() != 2 || command.words[0].text != "export") continue;
    const std::string& setting = command.words[1].text;
    if (contains(setting, "="))
      draft.set_variable(setting.substr(0, setting.find('=')), setting.substr(setting.find('=') + 1), spot);
  }
  if (draft.plan.is_told_to_use_cpu && !has_hint_in_directives) draft.plan.gpu_hint.reset();
  draft.plan.may_get_gpu_otherwise |= draft.plan.gpu_hint && draft.plan.gpu_hint->detail == "weak";
  play_commands(
      file, commands, draft.expansion(), [&](const std::string& path) { return includes.open(beside(file, path)); },
      includes, draft);
  return {draft};
}

}  // namespace gpuwhy::read
