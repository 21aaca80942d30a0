#include "diagnose/pip_lines.h"

#include "compat/choice.h"
#include "facts/text.h"
#include "knowledge/pattern.h"

namespace gpuwhy::diagnose {
namespace {

using facts::contains;

struct Mention {
  size_t begin, end;
  std::string name;
};

std::vector<Mention> mentions_in(const std::string& line, const std::string& framework) {
  static const knowledge::Regex wish(
      R"((?:^|[\s"'])(([a-z][\w-]*)(?:\[[\w,-]+\])?(?:\s*[=<>~!]=?\s*[\w.+*${}]+,?)*)(?:$|[\s"';]))");
  const std::string code = line.substr(0, line.find(" #"));
  std::vector<Mention> mentions;
  for (size_t from = 0; const auto match = wish.find(code, from);) {
    const size_t begin = (*match)[1].data() - code.data();
    from = begin + (*match)[1].size();
    const std::string name = facts::package_name((*match)[2]);
    if (compat::framework_for({name}) == framework) mentions.push_back({begin, from, name});
  }
  return mentions;
}

}  // namespace

std::vector<std::string> packages_in_line(const std::string& line, const std::string& framework) {
  std::vector<std::string> names;
  for (const Mention& mention : mentions_in(line, framework)) names.push_back(mention.name);
  return names;
}

std::string with_requirements(const std::string& line, const std::string& framework,
                              const std::vector<std::string>& arguments) {
  static const knowledge::Regex index(R"(\s(?:--(?:extra-)?index-url|-i|-f|--find-links)[= ]\s*\S+)");
  static const knowledge::Regex unfit(
      R"(\b(?:conda|mamba|micromamba) |^\s*- pytorch|\binstall\b.*\binstall\b|"install")");
  if (unfit.matches(line)) return "";
  std::string text = line;
  while (const auto match = index.find(text)) text.erase(match->begin, match->end - match->begin);
  const bool is_command = contains(text, "install") || facts::trim(text).ends_with('\\') || contains(text, "&&");
  const auto is_companion = [](const std::string& name) {
    return facts::starts_with_any(name, {"torchvision", "torchaudio"});
  };
  const auto option =
      std::ranges::find_if(arguments, [](const std::string& argument) { return argument.starts_with('-'); });
  const bool is_alone = !contains(text, "\"") && !facts::trim(text).starts_with('-');
  if (option != arguments.end() && !is_command && !is_alone) return "";
  const auto mentions = mentions_in(text, framework);
  for (auto mention = mentions.rbegin(); mention != mentions.rend(); ++mention) {
    std::vector<std::string> words;
    for (const std::string& argument : arguments) {
      const bool is_its_own =
          is_companion(mention->name) ? argument.starts_with(mention->name) : &argument == &arguments.front();
      const bool is_extra =
          is_command && mention == mentions.rbegin() && &argument != &arguments.front() && !is_companion(argument);
      if (is_its_own || is_extra) words.push_back(is_command ? facts::shell_word(argument) : argument);
    }
    if (words.empty()) continue;
    const size_t quotes =
        is_command && mention->begin > 0 && contains("\"'", text.substr(mention->begin - 1, 1)) ? 1 : 0;
    if (quotes > 0 && text[mention->end] != text[mention->begin - 1]) return "";
    text.replace(mention->begin - quotes, mention->end - mention->begin + 2 * quotes, facts::join(words, " "));
  }
  // A requirements file takes its index on a line of its own, and needs PyPI for the rest.
  if (option != arguments.end() && !is_command)
    text.insert(0, (*option == "--index-url" ? "--extra-index-url" : *option) + " " + arguments.back() + "\n");
  return mentions.empty() || text == line ? "" : text;
}

}  // namespace gpuwhy::diagnose
