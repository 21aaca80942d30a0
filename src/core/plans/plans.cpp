#include "core/plans/plans.h"

#include <filesystem>

#include "core/base/strings.h"
#include "core/plans/readers/readers.h"
#include "host/os/root.h"

namespace gpuwhy::plans {
namespace {

namespace fs = std::filesystem;
using base::contains;

// In the order of reading: a file that an earlier one takes in is judged there.
enum class Kind { kYaml, kDockerfile, kScript, kPyproject, kRequirements, kNone };

Kind kind_by_name(const fs::path& path) {
  const std::string name = base::lower(path.filename().string());
  const std::string ending = base::lower(path.extension().string());
  if (base::is_one_of(ending, {".yml", ".yaml"})) return Kind::kYaml;
  if (base::is_one_of(ending, {".sh", ".sbatch", ".slurm", ".sl", ".job", ".sub", ".batch"})) return Kind::kScript;
  if (name == "pyproject.toml") return Kind::kPyproject;
  if (base::is_one_of(ending, {".txt", ".in"}) &&
      (contains(name, "requirements") || path.parent_path().filename() == "requirements"))
    return Kind::kRequirements;
  const bool is_docker = base::starts_with_any(name, {"dockerfile", "containerfile"}) || ending == ".dockerfile";
  return is_docker && !base::is_one_of(
                          ending, {".md", ".py", ".go", ".rs", ".js", ".ts", ".json", ".rst", ".png", ".dockerignore"})
             ? Kind::kDockerfile
             : Kind::kNone;
}

Kind kind_by_content(const SourceFile& file) {
  const auto has_line = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(file.lines(), [&](const std::string& line) {
      return base::starts_with_any(base::lower(base::trim(line)), starts);
    });
  };
  if (has_line({"#sbatch"})) return Kind::kScript;
  if (has_line({"apiversion:", "\"apiversion\"", "services:", "dependencies:"})) return Kind::kYaml;
  if (has_line({"[project]", "[tool."})) return Kind::kPyproject;
  if (has_line({"from "}) && !contains(file.text(), " import ")) return Kind::kDockerfile;
  return file.name().ends_with(".txt") || has_line({"torch", "tensorflow", "jax", "-r ", "--"}) ? Kind::kRequirements
                                                                                                : Kind::kNone;
}

void find_files(const std::string& folder, std::vector<std::pair<Kind, std::string>>& files, Plans& plans) {
  std::error_code error;
  fs::recursive_directory_iterator walk(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && walk != fs::end(walk); walk.increment(error)) {
    const std::string name = walk->path().filename();
    std::error_code ignored;
    if (base::is_one_of(name, {".git", "node_modules", "site-packages", ".venv", "venv", ".tox"}))
      walk.disable_recursion_pending();
    const Kind kind = kind_by_name(walk->path());
    if (kind != Kind::kNone && !walk->is_symlink(ignored) && walk->is_regular_file(ignored))
      files.emplace_back(kind, walk->path().lexically_normal());
  }
  if (error) plans.errors.push_back("cannot read all of " + folder + ": " + error.message());
}

// Most of a repository's YAML and scripts are about something else, and need not even be well-formed.
bool may_describe_one(Kind kind, const std::string& path) {
  if (kind != Kind::kYaml && kind != Kind::kScript) return true;
  std::string text = os::Root().read(path, kLargestPlanFile).text;
  std::erase(text, '\0');
  if (kind == Kind::kScript) return contains(text, "#SBATCH");
  return (contains(text, "containers:") && contains(text, "apiVersion")) ||
         (contains(text, "services:") && !contains(text, "jobs:")) ||
         (contains(text, "dependencies:") && base::contains_any(text, {"torch", "tensorflow", "jax", "cupy", "onnx"}));
}

std::vector<Draft> read_file(Kind kind, const SourceFile& file, Includes& includes) {
  switch (kind == Kind::kNone ? kind_by_content(file) : kind) {
    case Kind::kYaml:
      return read_yaml_plans(file, includes);
    case Kind::kDockerfile:
      return {read_dockerfile(file, includes)};
    case Kind::kScript:
      return contains(file.text(), "#SBATCH") ? read_job_script(file, includes) : std::vector<Draft>();
    case Kind::kPyproject:
      return read_pyproject(file, includes);
    case Kind::kRequirements:
      return read_requirements(file, includes);
    default:
      return {};
  }
}

void read_path(const std::string& path, Plans& plans) {
  const auto status = os::Root().status(path);
  const bool is_folder = status && S_ISDIR(status->st_mode);
  std::vector<std::pair<Kind, std::string>> files;
  is_folder ? find_files(path, files, plans) : void(files.emplace_back(kind_by_name(path), path));
  std::ranges::sort(files);
  // A file below the working folder is taken to belong to the project there.
  const bool is_below = !path.starts_with('/') && !contains(path, "..");
  Includes includes(is_folder ? path : is_below ? "." : std::string(base::folder_of(path)));
  for (const auto& [kind, name] : files) {
    if (is_folder && (!may_describe_one(kind, name) || !includes.stands_alone(name))) continue;
    try {
      includes.renew_allowance();
      const SourceFile file = SourceFile::load(name);
      if (file.text().find_first_not_of(" \t\n") == std::string::npos) {
        if (!is_folder && kind != Kind::kRequirements) throw base::InputError(name + " is empty");
        if (!is_folder) plans.unchecked.push_back({name, "it is empty"});
        continue;
      }
      const std::vector<Draft> drafts = read_file(kind, file, includes);
      if (drafts.empty() && !is_folder) throw base::InputError(name + " is no " + kKindsOfPlan);
      plans.files += drafts.empty() ? 0 : 1;
      for (const Draft& draft : drafts) plans.all.push_back(draft.finish());
    } catch (const TemplateError& error) {
      if (is_folder)
        plans.unchecked.push_back({name, "a template; render it first"});
      else
        plans.errors.emplace_back(error.what());
    } catch (const base::InputError& error) {
      if (is_folder && base::contains_any(base::file_name(name), {".jinja", ".j2", ".tmpl", ".tpl", ".template"}))
        plans.unchecked.push_back({name, "a template; render it first"});
      else
        plans.errors.emplace_back(error.what());
    }
  }
}

}  // namespace

Plans read_plans(const std::vector<std::string>& paths) {
  Plans plans;
  for (const std::string& path : paths) read_path(path, plans);
  return plans;
}

std::optional<facts::Facts> read_pod_plan(const std::string& name, std::string_view json,
                                          const std::string& container) {
  Includes none;
  for (const Draft& draft : read_yaml_plans(SourceFile(name, json), none)) {
    if (draft.plan.name == container) return draft.finish();
  }
  return std::nullopt;
}

}  // namespace gpuwhy::plans
