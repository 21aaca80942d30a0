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

void pip(const Arguments& arguments, bool is_conditional, const FileFinder& find, Includes& includes, Draft& draft) {
  for (const auto& [name, spot] : after(arguments, {"uninstall"})) draft.uninstall(facts::package_name(name));
  Arguments given = after(arguments, {"install", "sync"});
  if (given.empty()) return;
  for (const auto& [variable, option] : {std::pair{"PIP_INDEX_URL", "-i"},
                                         {"PIP_EXTRA_INDEX_URL", "--extra-index-url"},
                                         {"UV_EXTRA_INDEX_URL", "--index"},
                                         {"UV_INDEX_URL", "-i"},
                                         {"UV_TORCH_BACKEND", "--torch-backend"}}) {
    const auto value = draft.expansion().variables.find(variable);
    if (value != draft.expansion().variables.end())
      given.insert(given.end(), {{option, given.front().second}, {value->second, given.front().second}});
  }
  Install install;
  add_pip_arguments(given, find, includes, draft, install);
  if (!is_conditional) return draft.install(install);
  // Whether it runs is not known, and so neither is what is there afterwards.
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

void links(const Arguments& arguments, Draft& draft) {
  const std::string& target = arguments.back().first;
  if (arguments.front().first == "rm") {
    for (const auto& [path, spot] : arguments)
      std::erase_if(draft.plan.stub_links, [&path = path](const facts::Deed& link) {
        return link.subject.starts_with(path.substr(0, path.find('*')));
      });
  } else if (arguments.size() > 2 && target.ends_with("libcuda.so.1") &&
             contains(arguments[arguments.size() - 2].first + target, "stubs/")) {
    draft.plan.stub_links = {{target, "", draft.cite(arguments.back().second)}};
  }
}

}  // namespace

void play_commands(const SourceFile& file, const std::vector<ShellCommand>& commands, const FileFinder& find,
                   Includes& includes, Draft& draft) {
  std::string folder;
  const FileFinder find_from_here = [&](const std::string& path) {
    return find(path.starts_with('/') ? path : folder + path);
  };
  for (const ShellCommand& command : commands) {
    const Arguments arguments = essence(file, command);
    if (arguments.empty()) continue;
    const std::string& program = arguments.front().first;
    for (const auto& [word, spot] : arguments) {
      draft.mentions_cudnn |= contains(word, "cudnn");
      const bool is_run = is_one_of(program, {"sh", "bash"}) || &word == &program;
      const auto only_unpacks = [](const auto& other) { return is_one_of(other.first, {"-x", "--extract-only"}); };
      if (is_run && facts::file_name(word).starts_with("NVIDIA-Linux-") && !command.is_conditional &&
          std::ranges::none_of(arguments, only_unpacks))
        draft.plan.system_packages.push_back({std::string(facts::file_name(word)), "", draft.cite(spot)});
    }
    if (program.starts_with("pip") && program != "pipx" && program != "pipenv") {
      pip(arguments, command.is_conditional, find_from_here, includes, draft);
    } else if (is_one_of(program, {"conda", "mamba", "micromamba"})) {
      conda(arguments, command.is_conditional, draft);
    } else if (is_one_of(program, {"apt-get", "apt", "yum", "dnf", "microdnf", "zypper"})) {
      system_packages(arguments, command.is_conditional, draft);
    } else if (is_one_of(program, {"ln", "cp", "rm"})) {
      links(arguments, draft);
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
