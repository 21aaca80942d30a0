#include "core/knowledge/builds.h"

#include "core/base/strings.h"
#include "core/knowledge/data_file.h"

namespace gpuwhy::knowledge {
namespace {

FrameworkBuild read_build(const KnownPackage& package, const Row& row) {
  const auto cell = [&](const char* column) {
    return base::is_one_of(row.text(column), {"-", "?"}) ? "" : row.text(column);
  };
  const auto version = [](std::string_view text) { return Version::parse(text).value_or(Version()); };
  FrameworkBuild build{.framework = package.name,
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
  if (package.has_index_for_each_cuda() && base::contains(build.index, package.index.address + "cu"))
    build.tag = base::file_name(build.index);
  for (const std::string& pin : base::words(cell("companions"))) {
    if (auto companion = base::Requirement::parse(pin)) build.companions.push_back(std::move(*companion));
  }
  // Older builds set no limit, and fail with NumPy 2, which exists from Python 3.9 on.
  if (build.version.number() < package.builds.needs_numpy_1_before && build.newest_python >= Version(3, 9))
    build.companions.push_back(base::Requirement::parse("numpy<2").value_or(base::Requirement()));
  return build;
}

}  // namespace

bool FrameworkBuild::suits(const std::vector<std::string>& extras) const {
  const KnownPackage::Pip& pip = package().pip;
  const auto names_other_cuda = [&](const std::string& extra) {
    if (!extra.starts_with("cuda")) return false;
    const auto named = Version::parse(extra.substr(4));
    return named.value_or(pip.cuda_of_plain_extra.value_or(cuda)).major() != cuda.major();
  };
  return pip.cuda_chosen_by != CudaChosenBy::kExtra || std::ranges::none_of(extras, names_other_cuda);
}

bool FrameworkBuild::takes_newest_cudnn() const {
  const bool pins_it = package().pip.pins_cuda_libraries || version.number() < package().builds.pins_cudnn_before;
  return brings_cuda && cudnn >= Version(9, 0) && !pins_it;
}

const std::vector<FrameworkBuild>& builds_of(std::string_view framework) {
  static std::map<std::string, std::vector<FrameworkBuild>, std::less<>> tables;
  const KnownPackage& package = package_named(framework);
  const auto [table, is_new] = tables.try_emplace(package.name);
  if (is_new && package.is_framework()) {
    for (const Row& row :
         read_rows(package.builds.table, {"version", "requirement", "cuda", "index", "targets", "cudnn", "brings_cuda",
                                          "python", "glibc", "companions", "image"}))
      table->second.push_back(read_build(package, row));
  }
  return table->second;
}

std::vector<const FrameworkBuild*> builds_of(std::string_view framework, const PackageVersion& version) {
  std::vector<const FrameworkBuild*> same;
  std::vector<const FrameworkBuild*> same_number;
  std::vector<const FrameworkBuild*> later_patch;
  const Version& number = version.number();
  for (const FrameworkBuild& build : builds_of(framework)) {
    const Version& other = build.version.number();
    if (other == number) (build.version == version ? same : same_number).push_back(&build);
    if (other > number && other.major() == number.major() && other.minor() == number.minor())
      later_patch.push_back(&build);
  }
  if (!same.empty()) return same;
  return same_number.empty() && !package_named(framework).builds.lists_every_patch ? later_patch : same_number;
}

const FrameworkBuild* default_build(std::string_view framework, const PackageVersion& version) {
  for (const FrameworkBuild* build : builds_of(framework, version)) {
    if (build->index.empty()) return build;
  }
  return nullptr;
}

}  // namespace gpuwhy::knowledge
