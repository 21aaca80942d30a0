#include "host/trace/job/program_traits.h"

#include "core/base/strings.h"
#include "host/os/elf_file.h"
#include "host/os/process.h"
#include "host/os/process_files.h"
#include "host/os/root.h"

namespace gpuwhy::trace {
namespace {

bool names_leak_checker(std::string_view text) {
  return base::contains_any(
      text, {"libasan", "liblsan", "rt.asan", "__asan_init", "__lsan_init", "__lsan_default_suppressions"});
}

ProgramTraits traits_of_file(const std::string& path) {
  const os::ElfFile file(path);
  return {file.imports("ptrace") || names_leak_checker(file.section(".dynstr")),
          file.imports("tcgetpgrp") || file.imports("tcsetpgrp")};
}

}  // namespace

ProgramTraits ProgramTraitsCache::of(pid_t process) {
  constexpr size_t kMostFiles = 4096;
  const os::ProcessFiles files(process);
  const auto file = os::Root().status(files.path("exe"));
  if (!file) return {};
  if (files_.size() == kMostFiles) files_.clear();
  const auto [known, is_new] =
      files_.try_emplace({file->st_dev, file->st_ino, file->st_mtim.tv_sec, file->st_mtim.tv_nsec});
  if (is_new) known->second = traits_of_file(files.path("exe"));
  ProgramTraits traits = known->second;
  if (const std::string variables = files.read("environ"); base::contains(variables, "LD_PRELOAD="))
    traits.uses_ptrace |= names_leak_checker(os::value_of(os::parse_environment(variables), "LD_PRELOAD"));
  return traits;
}

std::vector<pid_t> targets_of(pid_t debugger) {
  std::string line = os::ProcessFiles(debugger).read("cmdline");
  std::ranges::replace_if(
      line, [](char c) { return !base::is_digit(c); }, ' ');
  std::vector<pid_t> targets;
  for (const std::string& word : base::words(line)) {
    const pid_t id = base::leading_int(word).value_or(0);
    if (id != debugger && os::ProcessFiles(id).status_id("TracerPid") == getpid()) targets.push_back(id);
  }
  return targets;
}

}  // namespace gpuwhy::trace
