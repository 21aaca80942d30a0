#include "host/trace/job/progress.h"

#include <fcntl.h>

#include <cstdio>
#include <functional>

#include "core/base/strings.h"
#include "host/os/descriptor.h"
#include "host/os/root.h"
#include "host/trace/process_image.h"

namespace gpuwhy::trace {
namespace {

void mix_in(size_t& digest, std::string_view bytes) { digest = digest * 31 + std::hash<std::string_view>()(bytes); }

// Never a device's memory: to read a page of that could move it off the GPU.
void visit_memory(pid_t process, const std::function<void(std::string_view)>& visit) {
  constexpr std::uint64_t kMostOfOne = 4 << 20;
  constexpr std::uint64_t kPieceBytes = 256 << 10;
  std::uint64_t left = 64 << 20;
  std::vector<os::Mapping> mappings = os::ProcessFiles(process).mappings();
  std::erase_if(mappings, [](const os::Mapping& mapping) {
    return mapping.rights != "rw-p" || mapping.name == "[stack]" || mapping.name.starts_with("/dev/");
  });
  const os::ProcessMemory memory(process);
  for (const os::Mapping& mapping : mappings) {
    const std::uint64_t size = std::min({mapping.end - mapping.start, kMostOfOne, left});
    for (std::uint64_t at = 0; at < size; at += kPieceBytes)
      visit(memory.bytes(mapping.start + at, std::min(kPieceBytes, size - at)));
    left -= size;
  }
}

// Whatever the language, a buffer of output holds lines of text.
void mix_in_lines(size_t& digest, std::string_view memory) {
  constexpr size_t kShortest = 6;
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  for (size_t at = 0; (at = memory.find('\n', at)) != std::string_view::npos;) {
    size_t start = at;
    while (start > 0 && is_text(memory[start - 1])) --start;
    while (at < memory.size() && is_text(memory[at])) ++at;
    if (at - start >= kShortest) mix_in(digest, memory.substr(start, at - start));
  }
}

// glibc's FILE has had this layout from the start, as old programs have its fields compiled in.
std::string c_stream_state(ProcessImage& image) {
  std::string state;
  for (const char* name : {"_IO_2_1_stdout_", "_IO_2_1_stderr_"}) {
    if (const auto stream = image.symbol(name))
      state += image.memory().bytes(*stream + offsetof(FILE, _IO_write_ptr), sizeof(os::Address));
  }
  return state;
}

// The job's own file is left out: it is watched anyway, and our report may go there.
void mix_in_positions(size_t& digest, const os::ProcessFiles& files) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    const auto file = files.open_file(stream);
    if (file && S_ISREG(file->st_mode) && !os::is_open_on(STDOUT_FILENO, *file) &&
        !os::is_open_on(STDERR_FILENO, *file))
      mix_in(digest, std::to_string(files.number("fdinfo/" + std::to_string(stream), "pos").value_or(0)));
  }
}

// Those that it has open, and through the kernel's count those that it has closed again.
size_t digest_of_written_files(const os::ProcessFiles& files) {
  size_t digest = files.number("io", "write_bytes").value_or(0);
  for (const std::string& name : os::Root().list(files.path("fd"))) {
    const auto file = files.open_file(base::leading_int(name).value_or(-1));
    if (file && S_ISREG(file->st_mode) &&
        (files.number("fdinfo/" + name, "flags", 8).value_or(0) & O_ACCMODE) != O_RDONLY)
      mix_in(digest, std::to_string(files.number("fdinfo/" + name, "pos").value_or(0)));
  }
  return digest;
}

size_t digest_of_printed(pid_t process) {
  const os::ProcessFiles files(process);
  size_t digest = 0;
  mix_in_positions(digest, files);
  // A shell keeps nothing back, and the text in its memory changes with every command.
  if (files.link("exe").ends_with("sh")) return digest;
  ProcessImage image(process);
  const std::string python = python_stream_state(image);
  mix_in(digest, python + c_stream_state(image));
  if (python.empty()) visit_memory(process, [&](std::string_view memory) { mix_in_lines(digest, memory); });
  return digest;
}

}  // namespace

bool HiddenProgress::look(const std::vector<pid_t>& processes) {
  // An event loop wakes itself with writes of up to this size.
  constexpr std::uint64_t kWakeUpBytes = 8;
  std::map<pid_t, Marks> earlier = std::exchange(marks_, {});
  bool has_printed = false;
  for (const pid_t process : processes) {
    const os::ProcessFiles files(process);
    // Other threads send heartbeats however stuck the job is, as in torchrun.
    const std::string counts = files.threads().size() == 1 ? "io" : "task/" + std::to_string(process) + "/io";
    const Marks now{digest_of_printed(process), digest_of_written_files(files),
                    files.number(counts, "syscw").value_or(0), files.number(counts, "wchar").value_or(0)};
    // One that has ended meanwhile would seem to have changed.
    if (files.link("exe").empty()) continue;
    marks_[process] = now;
    const auto before = earlier.find(process);
    if (before == earlier.end()) continue;
    has_printed |= now.printed != before->second.printed;
    has_written_ |=
        now.files != before->second.files ||
        now.bytes_written > before->second.bytes_written + (now.writes - before->second.writes) * kWakeUpBytes;
  }
  if (has_printed) has_written_ = false;
  return has_printed;
}

size_t memory_digest(pid_t process) {
  size_t digest = 0;
  visit_memory(process, [&](std::string_view memory) { mix_in(digest, memory); });
  return digest;
}

}  // namespace gpuwhy::trace
