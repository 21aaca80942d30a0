#include "core/plans/syntax/source_file.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/base/strings.h"
#include "core/facts/plan.h"
#include "host/os/root.h"

namespace gpuwhy::plans {

SourceFile::SourceFile(std::string name, std::string_view text, int first_line)
    : name_(std::move(name)), first_line_(first_line) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "\x1b[") {
      // As from a pager that colours.
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size());
      continue;
    }
    // A space that does not break comes with text pasted from a web page.
    const bool is_hard_space = text.substr(at, 2) == "\xC2\xA0";
    if (text[at] != '\r' || !base::is_one_of(text.substr(at + 1, 1), {"\n", "\r"}))
      plain += is_hard_space ? ' ' : text[at] == '\r' ? '\n' : text[at];
    if (is_hard_space) ++at;
  }
  lines_ = base::split(plain, '\n');
  if (!base::trim(plain).starts_with("```")) return;
  for (std::string& line : lines_) {
    if (line.starts_with("```")) line.clear();
  }
}

SourceFile SourceFile::load(const std::string& path) {
  std::string text;
  const std::string name = path == "-" ? "stdin" : path;
  text::stream_input(path, UINT64_MAX, [&](std::string_view chunk) {
    text += chunk;
    if (text.size() > kLargestPlanFile)
      throw base::InputError(
          fmt::format("{} is larger than {} MiB, the most that lint reads", name, kLargestPlanFile >> 20));
  });
  return {name, text};
}

std::string SourceFile::text() const { return base::join(lines_, "\n"); }

SourceLine SourceFile::line_at(size_t line) const {
  return {fmt::format("{}:{}", name_, line + first_line_),
          line < lines_.size() ? lines_[line].substr(0, facts::kLongestPlanLine) : ""};
}

void SourceFile::reject(size_t line, const std::string& problem) const {
  throw base::InputError(line_at(line).source + ": " + problem);
}

Includes::Includes(const std::string& folder)
    : folder_(folder), real_folder_(folder.empty() ? "" : os::Root().real_path(folder)) {}

bool Includes::has(const std::string& path) const {
  const std::string real = os::Root().real_path(path);
  const auto status = os::Root().status(real);
  return !real_folder_.empty() && real.starts_with(real_folder_ == "/" ? "/" : real_folder_ + "/") && status &&
         S_ISREG(status->st_mode);
}

std::optional<SourceFile> Includes::open(const std::string& path) {
  constexpr std::uint64_t kCostOfOpening = 4096;
  const std::string real = os::Root().real_path(path);
  const auto status = os::Root().status(real);
  if (!status || !has(path)) return std::nullopt;
  const std::uint64_t cost = status->st_size + kCostOfOpening;
  if (cost > allowance_)
    throw base::InputError(
        fmt::format("{}: the includes add up to more than {} MiB or 1,000 files", path, kLargestPlanFile >> 20));
  allowance_ -= cost;
  taken_.insert(real);
  return SourceFile::load(std::filesystem::path(path).lexically_normal());
}

bool Includes::stands_alone(const std::string& path) const { return !taken_.contains(os::Root().real_path(path)); }

std::string beside(const SourceFile& file, const std::string& path) {
  return std::filesystem::path(file.name()).parent_path() / path;
}

}  // namespace gpuwhy::plans
