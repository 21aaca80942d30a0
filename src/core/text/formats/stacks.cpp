// Stacks from gdb, systemd-coredump, glibc's backtrace and Python's faulthandler. Only a crash's first is kept.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"

namespace gpuwhy::text {
namespace {

constexpr size_t kMaxCrashes = 8;
constexpr size_t kMaxFrames = 64;
constexpr size_t kMaxName = 160;

class Stacks {
 public:
  explicit Stacks(Facts& facts) : facts_(facts) {}

  void signal(const Line& line, std::string name) {
    open_ = facts_.logs.crashes.size() < kMaxCrashes;
    numbered_ = false;
    if (open_) facts_.logs.crashes.push_back({.signal = std::move(name), .origin = line.origin()});
  }

  void frame(const Line& line, std::string_view address, std::string_view function, std::string_view module,
             std::optional<int> source_line = std::nullopt) {
    if (!open_ || facts_.logs.crashes.back().frames.size() == kMaxFrames) return;
    facts::Crash& crash = facts_.logs.crashes.back();
    if (crash.frames.empty()) crash.origin = line.origin();
    const auto number = base::leading_number(address, 16);
    crash.frames.push_back({number ? std::optional<std::uint64_t>(*number) : std::nullopt,
                            std::string(function == "??" || function == "n/a" ? "" : function.substr(0, kMaxName)),
                            std::string(module.substr(0, kMaxName)), source_line});
  }

  void numbered_frame(const Line& line, int number, std::string_view address, std::string_view function,
                      std::string_view module) {
    // People often paste the frames without the line that names the signal.
    if (facts_.logs.crashes.empty()) signal(line, "");
    if (open_ && number == 0 && numbered_) open_ = false;
    if (open_ && number == 0) facts_.logs.crashes.back().frames.clear();
    numbered_ = true;
    frame(line, address, function, module);
  }

  void close() { open_ = false; }

 private:
  Facts& facts_;
  bool open_ = false;
  bool numbered_ = false;
};

std::string signal_named(std::string_view text) {
  const std::string name = base::lower(text);
  return name.starts_with("seg") ? "SIGSEGV" : name.starts_with("bus") ? "SIGBUS" : "SIGABRT";
}

}  // namespace

void add_stacks(Dispatcher& lines, Facts& facts) {
  const auto stacks = std::make_shared<Stacks>(facts);
  lines.at_end([stacks] { stacks->close(); });
  lines.on(R"((?:<<received signal>>|<<terminated with signal>>|<<*** >>) ?(SIG(?:SEGV|BUS|ABRT|ILL|FPE)))",
           [stacks](const Line& line, const Match& match) { stacks->signal(line, match.text(1)); });
  lines.on(R"((?:<<Fatal Python error>>: |<<Caught signal>> \d+ \()(Segmentation fault|Bus error|Aborted))",
           [stacks](const Line& line, const Match& match) { stacks->signal(line, signal_named(match[1])); });
  lines.on(
      R"(^(?:#(\d+) )?(<<0x0>>[0-9a-f]+) in (.+?) ?\(.*?\)(?: const)?(?: from (\S+)| at \S+)?$|^#(\d+) ([\w:]+) \(.*(?:<<) at >>|<<) from >>))",
      [stacks](const Line& line, const Match& match) {
        if (const auto number = base::leading_int(match[1].empty() ? match[5] : match[1])) {
          stacks->numbered_frame(line, *number, match[2], match[3].empty() ? match[6] : match[3], match[4]);
        } else {
          stacks->frame(line, match[2], match[3], match[4]);
        }
      });
  lines.on(R"(^#(\d+) (<<0x0>>[0-9a-f]+) (\S+) \((\S+) \+ 0x)", [stacks](const Line& line, const Match& match) {
    stacks->numbered_frame(line, base::leading_int(match[1]).value_or(1), match[2], match[3], match[4]);
  });
  lines.on(R"((/\S+)\((\w*)<<+0x>>[0-9a-f]+\) ?\[(0x[0-9a-f]+)\])",
           [stacks](const Line& line, const Match& match) { stacks->frame(line, match[3], match[2], match[1]); });
  lines.on(R"re(^<<File ">>([^"]+)", line (\d+) in (\S+)$)re", [stacks](const Line& line, const Match& match) {
    stacks->frame(line, "", match[3], match[1], base::leading_int(match[2]));
  });
}

}  // namespace gpuwhy::text
