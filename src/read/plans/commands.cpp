// The commands of a RUN line or a job script that install or link something.
#include <climits>

#include "facts/text.h"
#include "read/plans/readers.h"

namespace gpuwhy::read {
namespace {

using facts::contains;
using facts::is_one_of;
using Arguments = std::vector<std::pair<std::string, Spot>>;

// Without `sudo`, assignments, `python -m` and redirections.
Arguments essence(const SourceFile& file, const ShellCommand& command) {
  Arguments arguments;
  for (const Word& word : command.words) {
    const std::string name(facts::file_name(word.text));
    const bool is_prefix = arguments.empty() &&
                           (contains(word.text, "=") || is_one_of(name, {"sudo", "env", "time", "uv", "srun", "-m"}) ||
                            name.starts_with("python") || word.text.starts_with('-'));
    if (facts::starts_with_any(word.text, {">", "2>", "1>"})) break;
    if (!is_prefix) arguments.emplace_back(arguments.empty() ? name : word.text, file.spot(word.line));
  }
  return arguments;
}

// What follows one of these verbs. Empty if there is none.
Arguments after(const Arguments& arguments, std::initializer_list<std::string_view> verbs) {
  const auto verb =
      std::ranges::find_if(arguments, [&](const auto& argument) { return is_one_of(argument.first, verbs); });
  return verb == arguments.end() ? Arguments() : Arguments(verb + 1, arguments.end());
}

bool has_any(const Arguments& arguments, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(arguments, [&](const auto& argument) { return is_one_of(argument.first, words); });
}

// What `export` or an assignment before the program sets.
void add_assignments(const ShellCommand& command, Variables& variables) {
  for (const Word& word : command.words) {
    const size_t equals = word.text.find('=');
    if (equals != std::string::npos && facts::starts_with_any(word.text, {"PIP_", "UV_"}))
      variables[word.text.substr(0, equals)] =
          command.is_conditional ? std::string{kUnknown} : word.text.substr(equals + 1);
  }
}

void pip(const Arguments& arguments, const ShellCommand& command, Variables variables, const FileFinder& find,
         Includes& includes, Draft& draft) {
  if (const Arguments setting = after(arguments, {"set"});
      setting.size() > 1 && setting[0].first.ends_with("index-url"))
    draft.set_variable(contains(setting[0].first, "extra") ? "PIP_EXTRA_INDEX_URL" : "PIP_INDEX_URL", setting[1].first,
                       setting[1].second);
  if (const std::string& program = command.words.front().text; program.starts_with('/') && contains(program, "/bin/"))
    draft.use_environment(program.substr(0, program.rfind("/bin/")));
  add_assignments(command, variables);
  for (const auto& [name, spot] : after(arguments, {"uninstall"})) draft.uninstall(facts::package_name(name));
  Arguments given = after(arguments, {"install", "sync"});
  if (given.empty()) return;
  for (const auto& [variable, option] : {std::pair{"PIP_INDEX_URL", "-i"},
                                         {"PIP_EXTRA_INDEX_URL", "--extra-index-url"},
                                         {"UV_EXTRA_INDEX_URL", "--index"},
                                         {"UV_INDEX_URL", "-i"},
                                         {"UV_TORCH_BACKEND", "--torch-backend"}}) {
    const Variables& scope = variables.contains(variable) ? variables : draft.expansion().variables;
    if (const auto value = scope.find(variable); value != scope.end())
      given.insert(given.end(), {{option, given.front().second}, {value->second, given.front().second}});
  }
  Install install;
  add_pip_arguments(given, find, includes, draft, install);
  const bool is_edited = draft.edits_requirements && !after(arguments, {"-r", "--requirement"}).empty();
  if (!command.is_conditional && !is_edited) return draft.install(install);
  // Whether or on what it runs is not known, and so neither is what is there afterwards.
  for (Wish& wish : install.wishes) wish.requirement = {.name = wish.requirement.name, .build = "?"};
  install.reinstalls = true;
  install.index = "?";
  draft.install(install);
}

void conda(const Arguments& arguments, bool is_conditional, Draft& draft) {
  draft.runs_unread_steps |= arguments.size() > 1 && arguments[1].first == "env";
  Install install;
  bool is_value = false;
  for (const auto& [word, spot] : after(arguments, {"install", "create"})) {
    if (!std::exchange(is_value, is_one_of(word, {"-c", "--channel", "-n", "--name", "-p", "--prefix"})) &&
        !word.starts_with('-'))
      add_conda_package(word, spot, draft, install);
  }
  if (!is_conditional) draft.install(install);
}

void system_packages(const Arguments& arguments, bool is_conditional, Draft& draft) {
  if (has_any(arguments, {"--download-only", "--downloadonly", "-d", "-s", "--dry-run"})) return;
  for (const auto& [word, spot] : after(arguments, {"remove", "purge", "erase"})) {
    const std::string stem = word.substr(0, word.find('*'));
    const bool is_pattern = stem != word;
    std::erase_if(draft.plan.system_packages, [&](const facts::Deed& deed) {
      return is_pattern ? contains(deed.subject, stem) : deed.subject == stem;
    });
  }
  for (const auto& [word, spot] : after(arguments, {"install", "in"})) {
    const std::string name = word.substr(0, word.find('='));
    // Another Python makes the system's say nothing.
    if (name.starts_with("python3.")) draft.python.reset();
    constexpr size_t kMostListed = 256;
    if (facts::contains_any(name, {"cuda", "nvidia"}) && !is_conditional &&
        draft.plan.system_packages.size() < kMostListed)
      draft.plan.system_packages.push_back({name, "", draft.cite(spot)});
  }
}

void links(const Arguments& arguments, const std::string& folder, Draft& draft) {
  const std::string target = (arguments.back().first.starts_with('/') ? "" : folder) + arguments.back().first;
  if (is_one_of(arguments.front().first, {"rm", "unlink"})) {
    for (const auto& [path, spot] : arguments)
      std::erase_if(draft.plan.stub_links, [&path = path](const facts::Deed& link) {
        return link.subject.starts_with(path.substr(0, path.find('*')));
      });
  } else if (arguments.size() > 2 && target.ends_with("libcuda.so.1") &&
             contains(arguments[arguments.size() - 2].first + target, "stubs/")) {
    draft.plan.stub_links = {{target, "", draft.cite(arguments.back().second)}};
  }
}

void note_mentions(const Arguments& arguments, bool is_conditional, Draft& draft) {
  const std::string& program = arguments.front().first;
  for (const auto& [word, spot] : arguments) {
    const std::string name(facts::file_name(word));
    draft.mentions_cudnn |= contains(word, "cudnn");
    draft.edits_requirements |= is_one_of(program, {"sed", "grep", "awk"}) && contains(word, "requirements");
    const bool is_run = is_one_of(program, {"sh", "bash"}) || &word == &program;
    const bool installs_driver = name.starts_with("NVIDIA-Linux-") ? !has_any(arguments, {"-x", "--extract-only"})
                                 : name.starts_with("cuda_")
                                     ? has_any(arguments, {"--driver"})
                                     : name == "ubuntu-drivers" && has_any(arguments, {"autoinstall", "install"});
    if (is_run && installs_driver && !is_conditional)
      draft.plan.system_packages.push_back({name, "", draft.cite(spot)});
    if (program == "echo" && facts::contains_any(word, {"/stubs", "/compat"}))
      draft.leave_unchecked("where " + word.substr(0, 80) + " is written (" + spot.source + ")",
                            "a stub or compat folder must not be searched before the driver's");
  }
}

// With the commands of each `sh -c` in its place.
std::vector<ShellCommand> unwrapped(const std::vector<ShellCommand>& commands, const Expansion& expansion) {
  std::vector<ShellCommand> all;
  for (const ShellCommand& command : commands) {
    const auto& words = command.words;
    const bool is_wrapper = words.size() > 2 && is_one_of(facts::file_name(words.front().text), {"sh", "bash"}) &&
                            words[words.size() - 2].text.starts_with('-') &&
                            words[words.size() - 2].text.ends_with('c');
    if (!is_wrapper) all.push_back(command);
    for (ShellCommand& inner :
         is_wrapper ? split_commands(words.back().text, words.back().line, expansion) : std::vector<ShellCommand>()) {
      inner.is_conditional |= command.is_conditional;
      all.push_back(std::move(inner));
    }
  }
  return all;
}

}  // namespace

void play_commands(const SourceFile& file, const std::vector<ShellCommand>& commands, const FileFinder& find,
                   Includes& includes, Draft& draft) {
  std::string folder;
  Variables exported;
  const FileFinder find_from_here = [&](const std::string& path) {
    return find(path.starts_with('/') ? path : folder + path);
  };
  for (const ShellCommand& command : unwrapped(commands, draft.expansion())) {
    const Arguments arguments = essence(file, command);
    if (arguments.empty()) continue;
    const std::string& program = arguments.front().first;
    note_mentions(arguments, command.is_conditional, draft);
    if (program == "export") add_assignments(command, exported);
    if (program.starts_with("pip") && program != "pipx" && program != "pipenv") {
      pip(arguments, command, exported, find_from_here, includes, draft);
    } else if (is_one_of(program, {"conda", "mamba", "micromamba"})) {
      conda(arguments, command.is_conditional, draft);
    } else if (is_one_of(program, {"apt-get", "apt", "yum", "dnf", "microdnf", "zypper"})) {
      system_packages(arguments, command.is_conditional, draft);
    } else if (is_one_of(program, {"ln", "cp", "rm", "unlink"})) {
      links(arguments, folder, draft);
    } else if (program == "cd" && arguments.size() > 1) {
      folder =
          (arguments[1].first.starts_with('/') || folder.size() > PATH_MAX ? "" : folder) + arguments[1].first + "/";
    } else if (is_one_of(program, {"sync", "poetry", "pipenv", "pdm", "pixi"})) {
      draft.runs_unread_steps = true;
      draft.leave_unchecked(
          "what " + (program == "sync" ? "uv sync" : program) + " installs (" + arguments.front().second.source + ")",
          "lock files are not read");
    } else if (is_one_of(program, {"sh", "bash", "make", "venv"}) || program.ends_with(".sh") || is_unknown(program)) {
      draft.runs_unread_steps |= program != "venv";
      if (program != "make") draft.python.reset();
    }
  }
}

}  // namespace gpuwhy::read
