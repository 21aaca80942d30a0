#include "core/advice/lines/image_lines.h"

#include "core/advice/lines/image_change.h"
#include "core/advice/lines/line_text.h"
#include "core/advice/lines/line_words.h"
#include "core/advice/lines/pip_lines.h"
#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "core/knowledge/system_packages.h"

namespace gpuwhy::advice {

using base::contains;
using facts::Plan;

std::string without_path_entry(const std::string& line, const std::string& entry) {
  // It may be written with a variable, as in $CUDA_HOME/compat. Another variable on the line may have it too.
  const std::string last = "/" + base::words(entry, "/").back();
  const size_t variable = line.find("LD_LIBRARY_PATH");
  const size_t name = line.find(last, variable == std::string::npos ? 0 : variable);
  if (name == std::string::npos) return "";
  size_t start = line.find_last_of(":=\"' ", name) + 1;
  size_t end = std::min(line.find_first_of(":\"' ,]}$\\", name), line.size());
  const std::string written = line.substr(start, end - start);
  const bool is_whole = base::is_one_of(line.substr(name, end - name), {last, last + "/"});
  if (!is_whole || std::ranges::count(written, '{') != std::ranges::count(written, '}') || line[end] == '$') return "";
  if (line[end] == ':') {
    ++end;
  } else if (start > 0 && line[start - 1] == ':') {
    --start;
  } else if (start == 0 || line[start - 1] == ' ') {
    // Nothing would be left of a value that has to be there.
    return "";
  }
  return line.substr(0, start) + line.substr(end);
}

std::string with_driver_folder(const std::string& line, const Plan& plan,
                               const diagnose::action::KeepDriverFolder& keep) {
  const std::string& path = keep.search_path;
  const std::string last = path.substr(path.rfind('/') == std::string::npos ? 0 : path.rfind('/'));
  if (const size_t end = line.rfind(last); keep.is_set_on_line && end != std::string::npos && !last.empty())
    return std::string(line).insert(end + last.size(), ":" + keep.folder);
  if (plan.kind != facts::PlanKind::kImage || base::trim(line).ends_with('\\')) return "";
  return line + "\nENV LD_LIBRARY_PATH=" + base::shell_word(path + (path.empty() ? "" : ":") + keep.folder);
}

std::string without_driver(std::string line, const Plan& plan, const std::string& source) {
  const auto words = words_in_line(line);
  bool has_changed = false;
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    const std::string name = word->text.substr(0, word->text.find('='));
    const auto is_it = [&](const facts::PlanStep& step) {
      return step.subject == name && step.origin.source == source;
    };
    if (!knowledge::is_driver_package(name) || std::ranges::none_of(plan.system_packages, is_it)) continue;
    if (name.ends_with(".run") || name == "ubuntu-drivers" || (knowledge::is_cuda_bundle(name) && name != word->text))
      return "";
    const std::string instead = !knowledge::is_cuda_bundle(name)   ? ""
                                : name.starts_with("cuda-runtime") ? with_replaced(name, "runtime", "libraries")
                                                                   : with_replaced(name, "cuda", "cuda-toolkit");
    const size_t begin = word->begin - (instead.empty() && word->begin > 0 && line[word->begin - 1] == ' ' ? 1 : 0);
    line.replace(begin, word->end - begin, instead);
    has_changed = true;
  }
  // An empty line would join the next instruction to this one, and only apt takes an empty list.
  static const base::Regex empty_list(R"(\b(?:dnf|yum|zypper|microdnf)\b.*\bin(?:stall)?(?:\s+-\S+)*\s*(?:$|[;&|]))");
  return has_changed && !base::trim(line).empty() && !empty_list.matches(line) ? line : "";
}

std::string with_fitting_image(const Situation& seen, const facts::BaseImage& image) {
  const auto suits = [&](const facts::BaseImage& other) {
    const auto is_served = [&](const facts::Framework& framework) {
      const bool has_own_libraries = knowledge::package_named(framework.name).pip.pins_cuda_libraries;
      const bool is_apart = has_own_libraries && !contains(image.name, "devel");
      return is_apart || !framework.cuda || !image.has_maths ||
             (framework.cuda->major() == other.cuda.value_or(Version()).major() &&
              (has_own_libraries || other.cudnn == image.cudnn));
    };
    return std::ranges::all_of(seen.facts.software.frameworks, is_served);
  };
  return with_cuda_image(seen, image, other_cuda_image(seen, image, false, suits));
}

// A list's pin gives way to the framework that is there, unless a companion's pin would bring the other back.
std::string without_pin(const Situation& seen, const Plan& plan, const std::string& source,
                        const std::string& framework) {
  LineEdit edit;
  for (const facts::WrittenRequirement& written : plan.requirements) {
    if (knowledge::is_companion(written.requirement.name) && written.requirement.is_capped()) return "";
    if (written.source == source && written.requirement.name == framework &&
        written.syntax == facts::WrittenRequirement::Syntax::kLine && written.requirement.extras.empty() &&
        !written.run->has_hashes)
      edit.requirements = {{&written, framework}};
  }
  return with_edit(line_at(seen, source), edit);
}

}  // namespace gpuwhy::advice
