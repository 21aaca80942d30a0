// pyproject.toml: the project's own dependencies, with the indexes of uv, Poetry and PDM.
#define TOML_ENABLE_FORMATTERS 0
// toml++ 3.3 asserts that a table has a name, just before it reports that it has none.
#define TOML_ASSERT(claim) static_cast<void>(0)
#include <toml++/toml.h>

#include "core/base/strings.h"
#include "core/knowledge/indexes.h"
#include "core/plans/readers/readers.h"

namespace gpuwhy::plans {
namespace {

using Role = facts::PackageSource::Role;
using View = toml::node_view<const toml::node>;

std::vector<View> items(View node) {
  std::vector<View> all;
  if (const auto* array = node.as_array()) {
    for (const toml::node& item : *array) all.emplace_back(item);
  } else if (node) {
    all.push_back(node);
  }
  return all;
}

std::string text_of(View node) { return node.value_or(std::string()); }

std::optional<SourceFile> find_nothing(const std::string&) { return std::nullopt; }

std::string source_of(const SourceFile& file, View node) {
  return node ? file.line_at(node.node()->source().begin.line - 1).source : "";
}

// It is also among the install's sources, so that a correction knows of it.
void bind_package(const SourceFile& file, const std::string& package, View index, Install& install) {
  const bool is_pypi = base::lower(text_of(index["name"])) == "pypi" && !index["url"];
  install.own_sources[package] = is_pypi        ? knowledge::kPypi
                                 : index["url"] ? text_of(index["url"])
                                                : std::string{kUnknown};
  install.add_source({Role::kBound, install.own_sources[package], source_of(file, index["url"])});
}

View index_named(View indexes, const std::string& name) {
  for (const View index : items(indexes)) {
    if (base::lower(text_of(index["name"])) == base::lower(name)) return index;
  }
  return {};
}

void uv_settings(const SourceFile& file, View settings, Install& install) {
  for (const View index : items(settings["index"])) {
    const Role role = index["default"].value_or(false)     ? Role::kMain
                      : text_of(index["format"]) == "flat" ? Role::kLinks
                                                           : Role::kExtra;
    if (!index["explicit"].value_or(false))
      install.add_source({role, text_of(index["url"]), source_of(file, index["url"])});
  }
  for (const auto& [key, role] : {std::pair{"index-url", Role::kMain},
                                  {"extra-index-url", Role::kExtra},
                                  {"find-links", Role::kLinks},
                                  {"torch-backend", Role::kBackend}}) {
    for (const View address : items(settings[key]))
      install.add_source({role, text_of(address), source_of(file, address)});
  }
  if (settings["index-strategy"]) install.use_strategy(text_of(settings["index-strategy"]));
  install.run.has_no_index |= settings["no-index"].value_or(false);
  install.may_take_older_releases |=
      settings["exclude-newer"] || settings["resolution"] || settings["constraint-dependencies"];
  for (const View forced : items(settings["override-dependencies"]))
    install.is_unpredictable |=
        is_gpu_package(base::Requirement::parse(text_of(forced)).value_or(base::Requirement()).name);
}

void uv_sources(const SourceFile& file, View uv, Install& install) {
  if (uv) install.strategy = Install::Strategy::kFirstIndex;
  uv_settings(file, uv, install);
  uv_settings(file, uv["pip"], install);
  const auto* packages = uv["sources"].as_table();
  if (packages == nullptr) return;
  for (const auto& [key, node] : *packages) {
    const std::string package = base::package_name(key.str());
    if (!is_gpu_package(package) || install.own_sources.size() > kMostRequirements) continue;
    std::vector<View> sources = items(View(node));
    std::erase_if(sources, [](View source) { return holds_on_linux(text_of(source["marker"])) == false; });
    // With a source for each extra, the command line decides.
    const bool is_sure = sources.size() == 1 && !sources[0]["extra"] && !sources[0]["group"] &&
                         holds_on_linux(text_of(sources[0]["marker"])) == true && sources[0]["index"];
    if (!sources.empty() || !available_builds(install, package).is_plain())
      bind_package(file, package, is_sure ? index_named(uv["index"], text_of(sources[0]["index"])) : View(), install);
  }
}

// A primary source takes PyPI's place. A supplemental one is asked only for what the others lack.
void poetry_sources(const SourceFile& file, View sources, Install& install) {
  bool has_primary = false;
  for (const View source : items(sources)) {
    const std::string priority = source["secondary"].value_or(false) ? "secondary" : text_of(source["priority"]);
    if (priority == "explicit" || priority == "supplemental") continue;
    const bool is_main = priority != "secondary" && !std::exchange(has_primary, true);
    install.add_source({is_main ? Role::kMain : Role::kExtra, source["url"] ? text_of(source["url"]) : knowledge::kPypi,
                        source_of(file, source["url"])});
  }
}

void pdm_sources(const SourceFile& file, View pdm, Install& install) {
  for (const View source : items(pdm["source"])) {
    const Role role = text_of(source["name"]) == "pypi"         ? Role::kMain
                      : text_of(source["type"]) == "find_links" ? Role::kLinks
                                                                : Role::kExtra;
    install.add_source({role, text_of(source["url"]), source_of(file, source["url"])});
    // Patterns and an order of their own say which source serves what.
    install.run.has_unread_settings |= source["include_packages"] || source["exclude_packages"];
  }
  install.run.has_unread_settings |= pdm["resolution"]["respect-source-order"].value_or(false);
  for (const knowledge::KnownPackage* framework : knowledge::known_frameworks())
    install.is_unpredictable |= framework->has_index_for_each_cuda() && pdm["resolution"]["overrides"][framework->name];
}

// "^2.1" and "~2.1" as pip would write them.
std::string poetry_bounds(const std::string& text) {
  const auto version = base::Version::parse(text.substr(std::min(text.find_first_not_of("^~"), text.size())));
  if (!version) return text == "*" ? "" : text;
  if (base::is_digit(text.front())) return "==" + text;
  const bool keeps_minor = text.front() == '~' || version->major() == 0;
  const base::Version limit =
      keeps_minor ? base::Version(version->major(), version->minor() + 1) : base::Version(version->major() + 1, 0);
  // Below an open range the lock file decides, so it is left open.
  return ">=" + version->text() + (keeps_minor ? ",<" + limit.text() : "");
}

// As pip would write it. Empty for an entry that only adds a source to what [project] asks for.
std::string poetry_requirement(const std::string& name, View details) {
  const std::string version = details.is_string() ? text_of(details) : text_of(details["version"]);
  if (version.empty() && details["source"]) return "";
  const std::string marker = details["markers"]    ? text_of(details["markers"])
                             : details["platform"] ? "sys_platform == '" + text_of(details["platform"]) + "'"
                             : details["python"]   ? "python_full_version"
                                                   : "";
  const std::string bounds = poetry_bounds(version);
  const bool is_plain = !version.empty() && base::Requirement::parse(name + bounds);
  return name + (details["extras"] ? "[" + text_of(details["extras"][0]) + "]" : "") +
         (is_plain ? bounds : " @ elsewhere") + (marker.empty() ? "" : " ; " + marker);
}

void poetry_dependencies(const SourceFile& file, View poetry, InstallReader& reader, Install& install) {
  const auto* dependencies = poetry["dependencies"].as_table();
  if (dependencies == nullptr) return;
  for (const auto& [key, node] : *dependencies) {
    const View details(node);
    const std::string name = base::package_name(key.str());
    if (is_gpu_package(name) && details["source"] && install.own_sources.size() < kMostRequirements)
      bind_package(file, name, index_named(poetry["source"], text_of(details["source"])), install);
    if (base::Requirement::parse(name) && !details["optional"].value_or(false))
      reader.add_line(poetry_requirement(name, details), file.line_at(node.source().begin.line - 1),
                      facts::WrittenRequirement::Syntax::kOther, find_nothing);
  }
}

bool names_index_of_framework(const std::string& text) {
  return std::ranges::any_of(knowledge::known_frameworks(), [&](const knowledge::KnownPackage* framework) {
    // The scheme, and then the host.
    const auto parts = base::words(framework->index.address, "/");
    return parts.size() > 1 && base::contains(text, parts[1]);
  });
}

// A lock has to hold for the oldest Python that the project takes.
std::optional<base::Version> oldest_python(View root) {
  const std::string range = root["project"]["requires-python"]
                                ? text_of(root["project"]["requires-python"])
                                : poetry_bounds(text_of(root["tool"]["poetry"]["dependencies"]["python"]));
  const auto lowest = base::Requirement::parse("python" + range).value_or(base::Requirement()).lowest();
  return lowest ? std::optional(lowest->number()) : std::nullopt;
}

}  // namespace

std::vector<Draft> read_pyproject(const SourceFile& file, const Includes& includes) {
  // Each part of a dotted key is a table, and the parser's stack grows with them.
  constexpr int kMostDots = 20000;
  if (std::ranges::count(file.text(), '.') > kMostDots) file.reject(0, "it has more than 20,000 dots");
  toml::table table;
  try {
    table = toml::parse(file.text());
  } catch (const toml::parse_error& error) {
    file.reject(error.source().begin.line - 1, std::string(error.description()));
  }
  const View root(std::as_const(table));
  Draft draft(facts::PlanKind::kPackages, file.name(), file.line_at(0));
  Install install{.run = {facts::InstallerRun::Installer::kProject}};
  NoIncludes none;
  InstallReader reader(none, draft, install);
  for (const View dependency : items(root["project"]["dependencies"]))
    reader.add_line(text_of(dependency), file.line_at(dependency.node()->source().begin.line - 1),
                    facts::WrittenRequirement::Syntax::kTomlString, find_nothing);
  uv_sources(file, root["tool"]["uv"], install);
  poetry_sources(file, root["tool"]["poetry"]["source"], install);
  poetry_dependencies(file, root["tool"]["poetry"], reader, install);
  pdm_sources(file, root["tool"]["pdm"], install);
  // Other tools have indexes too, and uv's may stand in a file of their own.
  const auto has_beside = [&](const char* name) { return includes.has(beside(file, name)); };
  const bool is_read = root["tool"]["uv"]["index"] || root["tool"]["poetry"]["source"] || !install.run.sources.empty();
  install.is_unpredictable |= !is_read && names_index_of_framework(file.text());
  install.run.has_unread_settings |= has_beside("uv.toml") || has_beside("pdm.toml");
  install.may_take_older_releases |= has_beside("uv.lock") || has_beside("poetry.lock") || has_beside("pdm.lock");
  if (root["project"]["optional-dependencies"] && knowledge::names_a_framework(file.text()))
    draft.leave_unchecked("the extras of " + file.name(), "the command line chooses among them");
  draft.install(install);
  // Only now, as an install may well be made with a newer one.
  draft.plan.likely_python = oldest_python(root);
  return {draft};
}

}  // namespace gpuwhy::plans
