// Environment variables in dumps, scripts, Python code, Compose files and pod specs. Only those that rules use are
// kept.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"
#include "core/text/lines/prose.h"

namespace gpuwhy::text {
namespace {

constexpr size_t kMaxValue = 512;

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return result;
}

void set(Facts& facts, const Line& line, std::string_view name, std::string_view value, facts::Strength strength) {
  const bool is_placeholder = value.find_first_of("${<") != std::string_view::npos;
  if (!is_placeholder)
    facts.process.environment[upper(name)].add(std::string(value.substr(0, kMaxValue)), line.origin(strength));
}

}  // namespace

void add_environment(Dispatcher& lines, Facts& facts) {
  const std::string name = "(<<CUDA_VISIBLE_DEVICES>>|<<NVIDIA_VISIBLE_DEVICES>>|<<NVIDIA_DRIVER_CAPABILITIES>>)";
  const auto reader = [&facts](facts::Strength strength) {
    return [&facts, strength](const Line& line, const Match& match) {
      // Ollama logs every variable that it knows, and shows an unset one as empty.
      if (base::contains_any(line.text, {"OLLAMA_", "level=", "# os.environ", "#os.environ", "#export"}) ||
          is_denied(line.text, match.begin))
        return;
      std::string_view value = match[2];
      if (value.starts_with('"') || value.starts_with('\'')) value = value.substr(1, value.size() - 2);
      if (value.ends_with('.') || value.ends_with(',')) value.remove_suffix(1);
      set(facts, line, match[1], value, strength);
    };
  };
  const auto output = reader(facts::Strength::kOutput);
  lines.on(name + R"(=("[^"]*"|'[^']*'|[^\s"'`;)]*)(?:$|[\s"'`;)]))", output);
  lines.on(name + R"(["']\] ?= ?("[^"]*"|'[^']*'))", output);
  lines.on("^(?:ENV |- )?" + name + R"(:? ("[^"]*"|'[^']*'|[\w,-]+)$)", output);
  lines.on(name + R"(\W? (?:is |was )?(?:set to|is) (?:an? |the )?("[^"]*"|'[^']*'|-?\d[\d,]*|)(?:empty)?(?:\W|$))",
           [prose = reader(facts::Strength::kProse)](const Line& line, const Match& match) {
             if (!match[2].empty() || base::contains(match[0], "empty")) prose(line, match);
           });
  lines.on(R"(\b<<capabilities>>"?[:=] ?[\["' ]*((?:gpu|utility|compute|video|graphics)[\w,"' ]*))",
           [&](const Line& line, const Match& match) {
             // Docker's own "gpu" alone stands for the default set.
             const auto listed = base::words(match[1], ",\"' ");
             if (listed != std::vector<std::string>{"gpu"})
               set(facts, line, "NVIDIA_DRIVER_CAPABILITIES", base::join(listed, ","), facts::Strength::kProse);
           });
  lines.on("(?:name: |echo \\$)" + name + "$", [&](const Line&, const Match& match) {
    lines.follow(&facts.process.environment, [&facts, variable = match.text(1)](const Line& line) {
      static const base::Regex value(R"re(^value: ["']?([^"']*)["']?$|^([\d,-]+|all|none|void|GPU-\S+|NoDevFiles)$)re");
      if (const auto found = value.find(line.text))
        set(facts, line, variable, found->caught(), facts::Strength::kOutput);
      return false;
    });
  });
}

}  // namespace gpuwhy::text
