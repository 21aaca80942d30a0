// sbatch scripts.
#include "facts/text.h"
#include "knowledge/pattern.h"
#include "read/plans/readers.h"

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
  }
  // A whole node comes with its GPUs.
  if (contains(line, "--exclusive") && draft.plan.gpus == 0) draft.plan.gpus.reset();
}

bool loads_cuda_module(const ShellCommand& command) {
  return facts::is_one_of(command.words.front().text, {"module", "ml"}) &&
         std::ranges::any_of(command.words, [](const Word& word) {
           return facts::starts_with_any(facts::lower(word.text), {"cuda", "cudnn"});
         });
}

void note_gpu_use(const ShellCommand& command, const Spot& spot, Draft& draft) {
  const auto needs_gpu = [](const Word& word) {
    return facts::is_one_of(word.text,
                            {"nvidia-smi", "--nv", "torchrun", "deepspeed", "cuda", "--device=cuda", "cuda:0"});
  };
  // The module may be only for compiling.
  const bool is_weak = loads_cuda_module(command);
  const bool is_strong =
      !is_weak && command.words.front().text != "echo" && std::ranges::any_of(command.words, needs_gpu);
  const bool is_news =
      draft.plan.gpu_hint ? is_strong && draft.plan.gpu_hint->detail == "module" : is_weak || is_strong;
  if (!is_news) return;
  draft.plan.gpu_hint = {"it runs " + std::string(facts::trim(spot.text)), is_weak ? "module" : "", draft.cite(spot)};
  draft.plan.may_get_gpu_otherwise = is_weak;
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
  const auto commands = split_commands(file.text(), 0, {});
  for (const ShellCommand& command : commands) {
    const Spot spot = file.spot(command.words.front().line);
    note_gpu_use(command, spot, draft);
    if (command.is_conditional || command.words.size() != 2 || command.words[0].text != "export") continue;
    const std::string& setting = command.words[1].text;
    if (contains(setting, "="))
      draft.set_variable(setting.substr(0, setting.find('=')), setting.substr(setting.find('=') + 1), spot);
  }
  play_commands(
      file, commands, [&](const std::string& path) { return includes.open(beside(file, path)); }, includes, draft);
  return {draft};
}

}  // namespace gpuwhy::read
