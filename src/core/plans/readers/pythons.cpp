// Which Python the installs of an image or a script go to.
#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "core/plans/readers/readers.h"

namespace gpuwhy::plans {
namespace {

using base::Version;

// "python3.11", "/usr/bin/pip3.9", "python39-devel", "Python-3.10.4.tgz"
std::optional<Version> python_named(std::string_view word) {
  static const base::Regex name(R"(^(?:python|pip)-?([23])\.?(\d{1,2})(?:$|[-.=]))");
  const auto match = base::contains_any(word, {"ython", "pip"}) ? name.find(base::file_name(word)) : std::nullopt;
  return match ? Version::parse(match->text(1) + "." + match->text(2)) : std::nullopt;
}

void use_python(const Version& version, Draft& draft) {
  draft.python = version.release();
  draft.plan.likely_python.reset();
}

// It now has two, and the older is the safer to keep to.
void add_python(const Version& version, Draft& draft) {
  if (draft.python && draft.python->release() == version) return;
  draft.make_python_unknown();
  draft.plan.likely_python = std::min(version, draft.plan.likely_python.value_or(version));
}

// What follows uv's or virtualenv's --python, or one of pyenv's verbs.
void note_chosen_python(const std::vector<std::string>& words, Draft& draft) {
  for (size_t at = 1; at < words.size(); ++at) {
    const bool is_joined = words[at].starts_with("--python=");
    const bool is_verb = at > 1 && base::is_one_of(words[at - 2], {"pyenv", "python"}) &&
                         base::is_one_of(words[at - 1], {"global", "local", "install", "pin"});
    if (!is_joined && !is_verb && !base::is_one_of(words[at - 1], {"--python", "-p"})) continue;
    const std::string value = words[at].substr(is_joined ? words[at].find('=') + 1 : 0);
    if (const auto version = value.starts_with("3.") ? Version::parse(value) : python_named(value)) {
      use_python(*version, draft);
    } else if (is_unknown(value)) {
      draft.python = draft.plan.likely_python = std::nullopt;
    }
  }
}

}  // namespace

void note_python(const ShellCommand& command, const std::string& program, Draft& draft) {
  const bool is_script = runs_script(program);
  const auto may_name_one = [](const Word& word) { return is_unknown(word.text) || base::contains(word.text, "3"); };
  if (!is_script && std::ranges::none_of(command.words, may_name_one)) return;
  std::vector<std::string> words;
  words.reserve(command.words.size());
  for (const Word& word : command.words) words.push_back(word.text);
  const auto has = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(words, [&](const auto& word) { return base::is_one_of(base::file_name(word), names); });
  };
  const bool is_system = is_system_installer(program);
  const bool is_link = base::is_one_of(program, {"ln", "update-alternatives", "alternatives"});
  const bool is_installer =
      program.starts_with("pip") || has({"venv", "virtualenv", "ensurepip", "get-pip.py"}) || program == "virtualenv";
  if (has({"uv", "virtualenv", "pyenv"}) && !is_system) note_chosen_python(words, draft);
  for (const std::string& word : words) {
    const auto version = python_named(word);
    if (!version || version->major() < 3) continue;
    // pip3 runs whatever python3 leads to.
    if (!command.is_conditional && (is_link ? has({"python3"}) : is_installer && &word == &words.front())) {
      use_python(*version, draft);
    } else if (is_link || (is_system && has({"install"})) || word.find("Python-") != std::string::npos) {
      add_python(*version, draft);
    }
  }
  const auto is_condas = [](const std::string& word) {
    return base::contains_any(base::lower(word), {"conda", "mamba", "forge"});
  };
  if (is_script || (is_system && std::ranges::any_of(words, [](const auto& word) {
                      return word.starts_with("python") && is_unknown(word);
                    })))
    draft.make_python_unknown();
  if (is_script && std::ranges::any_of(words, is_condas)) draft.plan.likely_python.reset();
}

}  // namespace gpuwhy::plans
