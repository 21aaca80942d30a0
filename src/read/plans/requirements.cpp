// pip's arguments and requirements files, and conda's specifications.
#include "facts/text.h"
#include "knowledge/pattern.h"
#include "knowledge/releases.h"
#include "read/plans/readers.h"

namespace gpuwhy::read {
namespace {

using facts::contains;
using facts::contains_any;
using facts::is_one_of;
using facts::Requirement;

constexpr int kDeepestInclude = 16;

// A wheel's address names its version.
std::optional<Requirement> from_wheel(std::string address) {
  if (const size_t plus = facts::lower(address).find("%2b"); plus != std::string::npos) address.replace(plus, 3, "+");
  const auto parts = facts::split(facts::file_name(address), '-');
  auto requirement = parts.size() > 2 ? Requirement::parse(parts[0] + "==" + parts[1]) : std::nullopt;
  if (requirement && requirement->build.empty()) requirement->build = "?";
  return requirement;
}

// False if it is no requirement at all.
bool add_wish(const std::string& text, const Spot& spot, Draft& draft, Install& install) {
  const std::string address = text.substr(0, text.find(';'));
  const bool is_address = contains_any(address, {"/", "@", ".whl", ".tar"}) || text.starts_with('.');
  auto requirement = contains(address, ".whl") ? from_wheel(address) : Requirement::parse(text);
  if (!requirement) {
    // Only its name can be read: a build from source, or a version that a command gives.
    requirement = Requirement::parse(text.substr(0, text.find_first_of("@=<>~!\x1a")));
    draft.runs_unread_steps |= is_address || is_unknown(text);
    if (!is_address && !is_unknown(text)) return false;
    if (!requirement) return true;
    requirement->build = "?";
  }
  if (is_address && contains(text, ";")) requirement->marker = facts::trim(text.substr(text.find(';') + 1));
  const auto applies = holds_on_linux(requirement->marker);
  if (is_of_interest(requirement->name) && applies != false) install.wishes.push_back({*requirement, spot, !applies});
  return true;
}

void add_file(const SourceFile& file, Includes& includes, Draft& draft, Install& install, int depth) {
  const FileFinder find = [&](const std::string& path) { return includes.open(beside(file, path)); };
  const auto& lines = file.lines();
  for (size_t at = 0; at < lines.size(); ++at) {
    const size_t first = at;
    std::string line(facts::trim(lines[at]));
    for (; line.ends_with('\\') && at + 1 < lines.size(); ++at)
      line.replace(line.size() - 1, 1, " ").append(facts::trim(lines[at + 1]));
    add_requirement_line(line, file.spot(first), find, includes, draft, install, depth);
  }
}

void include(const std::string& path, const Spot& spot, bool is_constraints, const FileFinder& find, Includes& includes,
             Draft& draft, Install& install, int depth) {
  if (depth == kDeepestInclude) throw InputError(spot.source + ": includes go round in a circle, or deeper than 16");
  const auto file = is_unknown(path) ? std::nullopt : find(path);
  if (!file) {
    draft.runs_unread_steps = true;
    return draft.leave_unchecked(path + " (" + spot.source + ")", "not found in the linted folder");
  }
  Install constraints;
  add_file(*file, includes, draft, is_constraints ? constraints : install, depth + 1);
  for (const Wish& wish : constraints.wishes) install.constraints.push_back(wish.requirement);
}

void add_index(const std::string& address, bool is_only, Install& install) {
  const std::string index = index_of(address);
  // Another project's extra index has no torch.
  if (index.empty() || (index == "?" && !is_only && !contains(address, "torch") && !is_unknown(address))) return;
  install.is_only_index |= is_only;
  install.index = install.index.empty() || install.index == index ? index : "?";
}

}  // namespace

std::optional<bool> holds_on_linux(const std::string& marker) {
  static const knowledge::Regex clause(
      R"(^\(*\s*(?:sys_platform|platform_system|platform_machine|os_name)\s*(==|!=)\s*['"](\w+)['"]\s*\)*$)");
  static const knowledge::Regex joint(R"(\s+(and|or)\s+)");
  if (marker.empty()) return true;
  if (const auto split = marker.size() < 400 ? joint.find(marker) : std::nullopt) {
    const auto left = holds_on_linux(marker.substr(0, split->begin));
    const auto right = holds_on_linux(marker.substr(split->end));
    const bool decider = (*split)[1] == "or";
    if (contains(marker, " and ") && contains(marker, " or ")) return std::nullopt;
    return left == decider || right == decider ? std::optional(decider) : left && right ? left : std::nullopt;
  }
  const auto match = clause.find(marker);
  if (!match) return std::nullopt;
  return is_one_of(facts::lower((*match)[2]), {"linux", "linux2", "x86_64", "posix"}) == ((*match)[1] == "==");
}

std::string index_of(const std::string& address) {
  static const knowledge::Regex tagged(R"(torch.*/(cu\d+|cpu)(?:/|/torch_stable.html|/torch/?)?$)");
  if (contains_any(address, {"nightly", "/test/"}) || is_unknown(address)) return "?";
  if (const auto match = tagged.find(address)) return match->text(1);
  return contains_any(address, {"pypi", "/simple"}) && !contains_any(address, {"jetson", "torch", "rocm"}) ? "" : "?";
}

void add_pip_arguments(const std::vector<std::pair<std::string, Spot>>& arguments, const FileFinder& find,
                       Includes& includes, Draft& draft, Install& install, int depth) {
  for (size_t at = 0; at < arguments.size(); ++at) {
    std::string word = arguments[at].first;
    const Spot& spot = arguments[at].second;
    // As in -qUr.
    for (; word.size() > 2 && word[0] == '-' && contains("qUv", word.substr(1, 1)); word.erase(1, 1))
      install.upgrades |= word[1] == 'U';
    if (!word.starts_with('-')) {
      add_wish(word, spot, draft, install);
      continue;
    }
    const size_t length = word.starts_with("--") ? std::min(word.find('='), word.size()) : 2;
    const std::string option = word.substr(0, length);
    install.upgrades |= is_one_of(option, {"-U", "--upgrade"});
    install.reinstalls |= is_one_of(option, {"--force-reinstall", "--reinstall", "-I", "--ignore-installed"});
    install.skips_dependencies |= option == "--no-deps";
    if (option == "--pre") install.index = "?";
    if (!is_one_of(option, {"-r",
                            "--requirement",
                            "--requirements",
                            "-c",
                            "--constraint",
                            "-i",
                            "--index-url",
                            "--default-index",
                            "--index",
                            "--extra-index-url",
                            "-f",
                            "--find-links",
                            "--torch-backend",
                            "-e",
                            "--editable",
                            "-t",
                            "--target",
                            "-p",
                            "--python",
                            "--prefix",
                            "--trusted-host",
                            "--no-binary",
                            "--only-binary",
                            "--upgrade-package",
                            "-P",
                            "--no-build-isolation-package"}))
      continue;
    std::string value = word.substr(std::min(length + (word.starts_with("--") ? 1 : 0), word.size()));
    if (value.empty() && at + 1 < arguments.size()) value = arguments[++at].first;
    if (is_one_of(option, {"-r", "--requirement", "--requirements", "-c", "--constraint"}))
      include(value, spot, is_one_of(option, {"-c", "--constraint"}), find, includes, draft, install, depth);
    if (contains(option, "index") || is_one_of(option, {"-i", "-f", "--find-links"}))
      add_index(value, !is_one_of(option, {"--extra-index-url", "-f", "--find-links"}), install);
    if (option == "--torch-backend") add_index("torch/" + value, true, install);
    draft.runs_unread_steps |= is_one_of(option, {"-e", "--editable"});
  }
}

void add_requirement_line(const std::string& line, const Spot& spot, const FileFinder& find, Includes& includes,
                          Draft& draft, Install& install, int depth) {
  const std::string text(
      facts::trim(line.substr(0, line.starts_with('#') ? 0 : std::min(line.find(" #"), line.find("\t#")))));
  if (text.starts_with('-')) {
    std::vector<std::pair<std::string, Spot>> arguments;
    for (const Word& word : split_words(text, 0, {})) arguments.emplace_back(word.text, spot);
    add_pip_arguments(arguments, find, includes, draft, install, depth);
  } else if (!text.empty() && !add_wish(expand(text.substr(0, text.find(" --")), {}), spot, draft, install)) {
    throw InputError(spot.source + ": this is no requirement that pip takes: " + text.substr(0, 80));
  }
}

void add_conda_package(const std::string& specification, const Spot& spot, Draft& draft, Install& install) {
  static const knowledge::Regex form(R"(^(?:[\w/.-]+::)?([\w.-]+)\s*(?:==?\s*(\d+(?:\.\d+)*)[.*]*(?:[= ](\S+))?$)?)");
  const auto match = form.find(specification);
  if (!match) return;
  install.is_condas = true;
  const std::string name = facts::package_name((*match)[1]);
  const auto version = facts::Version::parse((*match)[2]);
  const std::string build = match->text(3);
  if (name == "python") draft.python = version;
  if (name == "cpuonly" || name == "pytorch-cpu" || (name == "pytorch" && contains(build, "cpu")))
    install.index = "cpu";
  const auto cuda = name == "pytorch" && contains(build, "_cuda")
                        ? facts::Version::parse(build.substr(build.find("_cuda") + 5))
                        : version;
  if (cuda && install.index != "cpu" &&
      (is_one_of(name, {"pytorch-cuda", "cudatoolkit"}) || (name == "pytorch" && contains(build, "_cuda"))))
    install.index = knowledge::build_tag_of(*cuda);
  Requirement wanted{is_one_of(name, {"pytorch", "pytorch-cpu", "pytorch-gpu"}) ? "torch" : name};
  // Only torch's builds are told apart by the packages beside them.
  if (version && (wanted.name.starts_with("torch") || name == "cudatoolkit")) wanted.bounds = {{"==", *version}};
  if (is_of_interest(wanted.name) && !is_one_of(name, {"jax", "onnxruntime"})) install.wishes.push_back({wanted, spot});
}

std::vector<Draft> read_requirements(const SourceFile& file, Includes& includes) {
  Draft draft(facts::PlanKind::kPackages, file.name(), file.spot(0));
  Install install;
  add_file(file, includes, draft, install, 0);
  draft.install(install);
  return {draft};
}

}  // namespace gpuwhy::read
