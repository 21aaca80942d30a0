#include "read/plans/workloads.h"

#include "facts/text.h"
#include "knowledge/pattern.h"

namespace gpuwhy::read {
namespace {

Draft read_conda_environment(const SourceFile& file, const Yaml& document, Includes& includes) {
  Draft draft(facts::PlanKind::kPackages, file.name(), file.spot(document.line));
  Install conda;
  Install pip;
  const FileFinder find = [&](const std::string& path) {
    return includes.open(beside(file, path.substr(path.starts_with("file:") ? 5 : 0)));
  };
  for (const Yaml::Link& item : document["dependencies"].items) {
    add_conda_package(item->text, file.spot(item->line), draft, conda);
    for (const Yaml::Link& line : (*item)["pip"].items)
      add_requirement_line(line->text, file.spot(line->line), find, includes, draft, pip);
  }
  draft.install(conda);
  draft.install(pip);
  return draft;
}

void refuse_template(const SourceFile& file) {
  // Braces inside a value are also how Argo and Prometheus write theirs.
  static const knowledge::Regex action(
      R"(^\s*\{\{|^[^"'#]*\{\{-?\s*(?:\$?\.(?-i:[A-Z])|include |template |toYaml |if |range )|\{\{-?\s*\.(?:Values|Release|Chart)\b)");
  for (size_t at = 0; at < file.lines().size(); ++at) {
    if (facts::contains(file.lines()[at], "{{") && action.matches(file.lines()[at]))
      throw TemplateError(file.spot(at).source +
                          ": this is a template; render it first, as with: helm template CHART | gpuwhy lint -");
  }
}

}  // namespace

void note_image(const std::string& image, const Spot& spot, Draft& draft) {
  draft.start_from(image, spot);
  const auto parts = facts::words(facts::lower(facts::file_name(image)), ":-_.");
  const auto names_gpu = [](const std::string& part) {
    return part == "gpu" || part == "nvidia" || part.starts_with("cuda");
  };
  if (!draft.plan.wants_gpu && std::ranges::none_of(parts, names_gpu)) return;
  draft.plan.gpu_hint = {"its image is " + image, "", draft.cite(spot)};
  draft.plan.may_get_gpu_otherwise |= !draft.plan.wants_gpu;
}

void note_command(const SourceFile& file, const Yaml& command, Draft& draft) {
  for (const Yaml::Link& item : command.items) note_command(file, *item, draft);
  for (const char* word :
       {"torchrun", "torch.distributed", "deepspeed", "num_workers", "num-workers", "accelerate launch"}) {
    if (facts::contains(command.text, word))
      draft.plan.needs_shared_memory = {std::string("its command has ") + word, "",
                                        draft.cite(file.spot(command.line))};
  }
}

std::optional<std::int64_t> mebibytes_of(const std::string& size) {
  char* end = nullptr;
  const double number = std::strtod(size.c_str(), &end);
  const size_t unit = std::string_view("kmgt").find(static_cast<char>(std::tolower(static_cast<unsigned char>(*end))));
  if (!(number > 0 && number < 1e15)) return std::nullopt;
  return static_cast<std::int64_t>(std::min(
      1e12, number * (unit == std::string_view::npos ? 1.0 : static_cast<double>(1024LL << (10 * unit))) / (1 << 20)));
}

std::vector<Draft> read_yaml_plans(const SourceFile& file, Includes& includes) {
  refuse_template(file);
  std::vector<Draft> drafts;
  for (const Yaml::Link& document : parse_yaml(file)) {
    const auto& dependencies = (*document)["dependencies"].items;
    const bool is_condas = !dependencies.empty() && !(*document)["apiVersion"].exists;
    auto found = is_condas ? std::vector{read_conda_environment(file, *document, includes)}
                 : (*document)["services"].entries.empty() ? read_kubernetes(file, *document)
                                                           : read_compose(file, *document, includes);
    std::ranges::move(found, std::back_inserter(drafts));
    if (drafts.size() > kMostContainersInFile) file.reject(document->line, "it has more than 10,000 containers");
  }
  return drafts;
}

}  // namespace gpuwhy::read
