#include "core/knowledge/builds.h"

#include "core/base/strings.h"
#include "core/knowledge/data_file.h"

namespace gpuwhy::knowledge {
namespace {

FrameworkBuild read_build(std::string_view framework, const Row& row) {
  const auto cell = [&](const char* column) {
    return base::is_one_of(row.text(column), {"-", "?"}) ? "" : row.text(column);
  };
  const auto version = [](std::string_view text) { return Version::parse(text).value_or(Version()); };
  FrameworkBuild build{.framework = std::string(framework),
                       .version = PackageVersion::parse(cell("version")).value_or(PackageVersion()),
                       .requirement = base::Requirement::parse(cell("requirement")).value_or(base::Requirement()),
                       .cuda = version(cell("cuda")),
                       .index = cell("index"),
                       .targets = cell("targets"),
                       .cudnn = Version::parse(cell("cudnn")),
                       .brings_cuda = cell("brings_cuda") == "yes",
                       .oldest_python = version(base::split(cell("python"), '-').front()),
                       .newest_python = version(base::split(cell("python"), '-').back()),
                       .glibc = Version::parse(cell("glibc")),
                       .image = cell("image")};
  if (base::contains(build.index, "/whl/cu")) build.tag = base::file_name(build.index);
  for (const std::string& pin : base::words(cell("companions"))) {
    if (auto companion = base::Requirement::parse(pin)) build.companions.push_back(std::move(*companion));
  }
  return build;
}

// Older builds set no limit, and fail with NumPy 2, which exists from Python 3.9 on.
void cap_numpy(std::string_view framework, std::vector<FrameworkBuild>& builds) {
  for (const Row& row : read_rows("numpy", {"framework", "needs_no_limit_from"})) {
    for (FrameworkBuild& build : builds) {
      if (row.text("framework") == framework &&
          build.version.number() < Version::parse(row.text("needs_no_limit_from")) &&
          build.newest_python >= Version(3, 9))
        build.companions.push_back(base::Requirement::parse("numpy<2").value_or(base::Requirement()));
    }
  }
}

}  // namespace

bool FrameworkBuild::suits(const std::vector<std::string>& extras) const {
  constexpr int kOfPlainCuda = 12;
  return framework != "jax" || std::ranges::none_of(extras, [&](const std::string& extra) {
           return extra.starts_with("cuda") &&
                  base::leading_int(extra.substr(4)).value_or(kOfPlainCuda) != cuda.major();
         });
}

bool FrameworkBuild::takes_newest_cudnn() const {
  const bool pins_it = framework == "torch" || (framework == "tensorflow" && version.release() < Version(2, 20));
  return brings_cuda && cudnn >= Version(9, 0) && !pins_it;
}

std::string framework_of(std::string_view package) {
  if (base::is_one_of(package, {"torch", "pytorch"})) return "torch";
  if (base::is_one_of(package, {"tensorflow", "tensorflow-gpu", "tensorflow-cpu"})) return "tensorflow";
  if (package == "jax") return "jax";
  if (package == "cupy" || package.starts_with("cupy-cuda")) return "cupy";
  return base::is_one_of(package, {"onnxruntime", "onnxruntime-gpu"}) ? "onnxruntime" : "";
}

Tie tie_of(std::string_view package, std::string_view framework) {
  static const auto ties = [] {
    std::map<std::string, std::pair<base::Regex, base::Regex>, std::less<>> all;
    for (const Row& row : read_rows("ties", {"framework", "tied_to_release", "tied_to_cuda"}))
      all.try_emplace(row.text("framework"), base::Regex(row.text("tied_to_release")),
                      base::Regex(row.text("tied_to_cuda")));
    return all;
  }();
  const auto found = ties.find(framework);
  if (found == ties.end()) return Tie::kNone;
  return found->second.second.matches(package)  ? Tie::kToBuild
         : found->second.first.matches(package) ? Tie::kToRelease
                                                : Tie::kNone;
}

const std::vector<FrameworkBuild>& builds_of(std::string_view framework) {
  static std::map<std::string, std::vector<FrameworkBuild>, std::less<>> tables;
  const auto [table, is_new] = tables.try_emplace(std::string(framework));
  if (is_new) {
    for (const Row& row :
         read_rows("builds/" + table->first, {"version", "requirement", "cuda", "index", "targets", "cudnn",
                                              "brings_cuda", "python", "glibc", "companions", "image"}))
      table->second.push_back(read_build(framework, row));
    cap_numpy(framework, table->second);
  }
  return table->second;
}

std::vector<const FrameworkBuild*> builds_of(std::string_view framework, const PackageVersion& version) {
  std::vector<const FrameworkBuild*> same;
  std::vector<const FrameworkBuild*> same_number;
  std::vector<const FrameworkBuild*> later_patch;
  const Version number = version.number();
  for (const FrameworkBuild& build : builds_of(framework)) {
    const Version other = build.version.number();
    if (other == number) (build.version == version ? same : same_number).push_back(&build);
    if (other > number && other.release() == number.release()) later_patch.push_back(&build);
  }
  if (!same.empty()) return same;
  return same_number.empty() && !base::is_one_of(framework, {"torch", "jax"}) ? later_patch : same_number;
}

const FrameworkBuild* default_build(std::string_view framework, const PackageVersion& version) {
  for (const FrameworkBuild* build : builds_of(framework, version)) {
    if (build->index.empty()) return build;
  }
  return nullptr;
}

}  // namespace gpuwhy::knowledge
