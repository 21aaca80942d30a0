// pyproject.toml: the project's own dependencies, with uv's and Poetry's indexes.
#define TOML_ENABLE_FORMATTERS 0
// toml++ 3.3 asserts that a table has a name, just before it reports that it has none.
#define TOML_ASSERT(claim) static_cast<void>(0)
#include <toml++/toml.h>

#include "facts/text.h"
#include "read/plans/readers.h"

namespace gpuwhy::read {
namespace {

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

void take_index(View indexes, const std::string& name, Install& install) {
  for (const View index : items(indexes)) {
    if (text_of(index["name"]) != name) continue;
    install.index = index_of(text_of(index["url"]));
    install.is_only_index = !install.index.empty();
  }
}

void uv_index(View uv, Install& install) {
  std::vector<View> sources;
  for (const View source : items(uv["sources"]["torch"])) {
    if (holds_on_linux(text_of(source["marker"])) != false) sources.push_back(source);
  }
  const bool has_other_indexes = uv["index"] || uv["extra-index-url"] || uv["index-url"];
  // With a source for each extra, the command line decides.
  if (sources.size() > 1 ||
      (sources.empty() ? has_other_indexes && !uv["sources"]["torch"] : !sources[0]["index"] || sources[0]["extra"])) {
    install.index = "?";
  } else if (!sources.empty()) {
    take_index(uv["index"], text_of(sources[0]["index"]), install);
  }
}

// "^2.1" and "~2.1" as pip would write them.
std::string poetry_bounds(const std::string& text) {
  const auto version = facts::Version::parse(text.substr(std::min(text.find_first_not_of("^~"), text.size())));
  if (!version) return text == "*" ? "" : text;
  if (facts::is_digit(text.front())) return "==" + text;
  const bool keeps_minor = text.front() == '~' || version->major() == 0;
  const facts::Version limit =
      keeps_minor ? facts::Version(version->major(), version->minor() + 1) : facts::Version(version->major() + 1, 0);
  // Below an open range the lock file decides, so it is left open.
  return ">=" + version->text() + (keeps_minor ? ",<" + limit.text() : "");
}

}  // namespace

std::vector<Draft> read_pyproject(const SourceFile& file) {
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
  Draft draft(facts::PlanKind::kPackages, file.name(), file.spot(0));
  Install install;
  Includes none;
  const auto add = [&](const std::string& requirement, const toml::node& node) {
    add_requirement_line(
        requirement, file.spot(node.source().begin.line - 1), [](const std::string&) { return std::nullopt; }, none,
        draft, install);
  };
  for (const View dependency : items(root["project"]["dependencies"])) add(text_of(dependency), *dependency.node());
  uv_index(root["tool"]["uv"], install);
  if (const auto* dependencies = root["tool"]["poetry"]["dependencies"].as_table()) {
    for (const auto& [key, node] : *dependencies) {
      const View details(node);
      const std::string name = facts::package_name(key.str());
      const std::string version = node.is_string() ? text_of(details) : text_of(details["version"]);
      if (name == "torch" && details["source"])
        take_index(root["tool"]["poetry"]["source"], text_of(details["source"]), install);
      if (!is_of_interest(name) || details["optional"].value_or(false)) continue;
      add(name + (details["extras"] ? "[" + text_of(details["extras"][0]) + "]" : "") +
              (version.empty() ? " @ elsewhere" : poetry_bounds(version)),
          node);
    }
  }
  if (root["project"]["optional-dependencies"] && facts::contains_any(file.text(), {"torch", "tensorflow", "jax"}))
    draft.leave_unchecked("the extras of " + file.name(), "the command line chooses among them");
  draft.install(install);
  return {draft};
}

}  // namespace gpuwhy::read
