#include "cli/report_file.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "core/base/strings.h"
#include "core/report/recognise.h"

namespace gpuwhy::cli {
namespace {

template <typename Action>
auto naming_errors(const std::string& name, Action action) {
  try {
    return action();
  } catch (const std::system_error& error) {
    throw UsageError("cannot write " + name + ": " + error.code().message());
  }
}

bool is_foreign(const std::string& text) { return !base::trim(text).empty() && !report::is_own_output(text); }

// People put a word in a file to give it a mode or a link. The word is printed when it is replaced, so it is not lost.
bool is_placeholder(const std::string& name, const std::string& text) {
  const std::string_view line = base::trim(text);
  constexpr size_t kLongestWord = 12;
  const std::string kind = std::filesystem::path(name).extension();
  return (kind.empty() || kind == ".json") && line.size() <= kLongestWord && std::ranges::all_of(line, base::is_letter);
}

}  // namespace

ReportFile::ReportFile(const std::string& name)
    : name_(name), file_(naming_errors(name, [&] { return os::OutputFile(name); })) {
  refuse_if_foreign(naming_errors(name_, [&] { return file_.contents(); }));
}

void ReportFile::refuse_if_foreign(const std::string& old) const {
  if (is_foreign(old) && !is_placeholder(name_, old))
    throw UsageError(name_ + " is no gpuwhy report, and is not replaced: name another file, or remove it");
}

void ReportFile::update(const os::OutputFile::Edit& edit) const {
  std::string placeholder;
  naming_errors(name_, [&] {
    file_.update([&](const std::string& old) {
      refuse_if_foreign(old);
      if (is_foreign(old)) placeholder = base::trim(old);
      return edit(placeholder.empty() ? old : "");
    });
  });
  if (!placeholder.empty()) tell(name_ + " held only the word \"" + placeholder + "\", and is replaced");
}

void ReportFile::save(std::string_view text) const {
  update([&](const std::string&) { return std::string(text); });
}

}  // namespace gpuwhy::cli
