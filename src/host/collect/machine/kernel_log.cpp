// What the driver has told the kernel's log since its module was loaded.
#include "core/base/strings.h"
#include "core/knowledge/signs.h"
#include "core/text/reader.h"
#include "host/collect/machine/collectors.h"

namespace gpuwhy::collect {

void collect_kernel_log(const os::Root& root, Facts& facts) {
  const os::Contents log = root.read("/dev/kmsg");
  if (!log.is_read()) {
    facts.unchecked.push_back({"kernel log", log.is_missing() ? "not visible here" : log.reason()});
    return;
  }
  std::string relevant;
  bool has_trouble = false;
  for (std::string line : base::words(log.text, "\n")) {
    if (base::contains(line, "NVRM: loading NVIDIA")) {
      relevant.clear();
      has_trouble = false;
    } else if (base::contains_any(line, {"NVRM", "nvidia", "PM: suspend", "module is rejected", "key is rejected",
                                         "module loading is"})) {
      // A record of several lines has its line ends escaped.
      for (size_t at = line.find("\\x0a"); at != std::string::npos; at = line.find("\\x0a", at))
        line.replace(at, 4, "\n");
      if (base::contains_any(line, {"segfault", "audit"})) continue;  // other programs' affairs
      has_trouble |= base::contains(line, "NVRM");
      relevant += line + "\n";
    }
  }
  const bool is_failing = facts.probes.cuda && facts.probes.cuda->first_failure() != nullptr;
  if (relevant.empty() || (!has_trouble && !is_failing)) return;

  Facts found;
  text::Reader(found).read_text("kernel log", relevant);
  for (facts::Sign& sign : found.logs.signs) {
    sign.origin = {"kernel log", facts::Strength::kOutput};
    const knowledge::SignKind& kind = knowledge::sign_kind(sign.id);
    if ((kind.shows_trouble() && !kind.vague) || sign.id == "after-suspend") facts.add_sign(sign);
  }
  facts.logs.xids = std::move(found.logs.xids);
  for (facts::Xid& xid : facts.logs.xids) xid.origin = {"kernel log", facts::Strength::kOutput};
}

}  // namespace gpuwhy::collect
