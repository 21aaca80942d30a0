#include "core/plans/file_kind.h"

#include <filesystem>

#include "core/base/strings.h"
#include "core/knowledge/packages.h"

namespace gpuwhy::plans {

using base::contains;

FileKind kind_by_name(const std::string& file) {
  const std::filesystem::path path(file);
  const std::string name = base::lower(path.filename().string());
  const std::string ending = base::lower(path.extension().string());
  if (base::is_one_of(ending, {".yml", ".yaml"})) return FileKind::kYaml;
  if (base::is_one_of(ending, {".sh", ".sbatch", ".slurm", ".sl", ".job", ".sub", ".batch"})) return FileKind::kScript;
  if (name == "pyproject.toml") return FileKind::kPyproject;
  if (base::is_one_of(ending, {".txt", ".in"}) &&
      (contains(name, "requirements") || path.parent_path().filename() == "requirements"))
    return FileKind::kRequirements;
  const bool is_docker = base::starts_with_any(name, {"dockerfile", "containerfile"}) || ending == ".dockerfile";
  return is_docker && !base::is_one_of(
                          ending, {".md", ".py", ".go", ".rs", ".js", ".ts", ".json", ".rst", ".png", ".dockerignore"})
             ? FileKind::kDockerfile
             : FileKind::kNone;
}

FileKind kind_by_content(const SourceFile& file) {
  const auto has_line = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(file.lines(), [&](const std::string& line) {
      return base::starts_with_any(base::lower(base::trim(line)), starts);
    });
  };
  if (has_line({"#sbatch"})) return FileKind::kScript;
  if (has_line({"apiversion:", "\"apiversion\"", "services:", "dependencies:"})) return FileKind::kYaml;
  if (has_line({"[project]", "[tool."})) return FileKind::kPyproject;
  if (has_line({"from "}) && !contains(file.text(), " import ")) return FileKind::kDockerfile;
  const auto is_listed = [&](const knowledge::KnownPackage* framework) { return has_line({framework->name}); };
  return file.name().ends_with(".txt") || has_line({"-r ", "--"}) ||
                 std::ranges::any_of(knowledge::known_frameworks(), is_listed)
             ? FileKind::kRequirements
             : FileKind::kNone;
}

bool may_hold_plan(FileKind kind, const std::function<std::string()>& bytes) {
  if (kind != FileKind::kYaml && kind != FileKind::kScript) return true;
  std::string text = bytes();
  // So that the words show in UTF-16 too.
  std::erase(text, '\0');
  if (kind == FileKind::kScript) return contains(text, "#SBATCH");
  return (contains(text, "containers:") && contains(text, "apiVersion")) ||
         (contains(text, "services:") && !contains(text, "jobs:")) ||
         (contains(text, "dependencies:") && knowledge::names_a_framework(text));
}

}  // namespace gpuwhy::plans
