// The module on disk, and what may keep it from loading.
#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "host/collect/machine/collectors.h"
#include "host/os/elf_file.h"

namespace gpuwhy::collect {
namespace {

std::optional<std::string> module_in(const std::string& folder, const std::string& dependencies) {
  static const base::Regex module(
      R"((?m)^((?:\S*/)?nvidia(?:[-_](?:current|open|tesla|legacy|\d+(?:xx|srv)?))*\.ko(?:\.\w+)?):)");
  const auto match = module.find(dependencies);
  if (!match) return std::nullopt;
  return (*match)[1].starts_with('/') ? match->text(1) : folder + "/" + match->text(1);
}

// A compressed module keeps its secrets.
void inspect(const os::Root& root, const std::string& path, Facts& facts) {
  constexpr std::string_view kSignatureMark = "~Module signature appended~\n";
  if (!path.ends_with(".ko") || !root.exists(path)) return;
  if (const auto tail = root.read_end(path, kSignatureMark.size()); tail.is_read())
    facts.driver.module_signed.add(tail.text == kSignatureMark, {path});
  const os::ElfFile file(root.locate(path));
  const std::string_view info = file.section(".modinfo");
  if (base::contains(info, "license="))
    facts.driver.module_flavor.add(base::contains(info, "license=NVIDIA") ? "proprietary" : "open", {path});
}

void files(const os::Root& root, Facts& facts) {
  const std::string folder = "/lib/modules/" + facts.driver.kernel_release.resolve().value;
  const facts::Origin origin{folder + "/modules.dep"};
  const os::Contents dependencies = root.read(origin.source);
  if (facts.find_sign("container") != nullptr || !dependencies.is_read()) {
    const std::string why =
        facts.find_sign("container") != nullptr ? "not visible from a container" : dependencies.reason();
    facts.driver.module_file.add_unknown(why, origin);
    facts.unchecked.push_back({"the host's module files", why});
  } else if (const auto path = module_in(folder, dependencies.text)) {
    facts.driver.module_file.add(*path, origin);
    inspect(root, *path, facts);
  } else {
    facts.driver.module_file.add_absent(origin);
    for (const std::string& list : root.glob("/lib/modules/*/modules.dep")) {
      if (const auto other = module_in(std::string(base::folder_of(list)), root.read(list).text))
        facts.driver.other_module.add(*other, {list});
    }
    for (const char* pattern : {"/var/lib/dkms/nvidia*", "/usr/src/nvidia-*", "/usr/src/akmods/nvidia*"}) {
      for (const std::string& sources : root.glob(pattern)) facts.driver.other_module.add(sources, {sources});
    }
  }
}

// Secure Boot matters only if the kernel enforces signatures because of it, as not all do.
void signature_policy(const os::Root& root, Facts& facts) {
  const std::string enforce = "/sys/module/module/parameters/sig_enforce";
  const std::string lockdown = "/sys/kernel/security/lockdown";
  const std::string variable = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";
  if (root.first_line(enforce) == "Y") {
    facts.driver.secure_boot.add(true, {enforce});
  } else if (const std::string modes = root.first_line(lockdown); !modes.empty()) {
    facts.driver.secure_boot.add(!base::contains(modes, "[none]"), {lockdown});
  } else if (const os::Contents state = root.read(variable); state.is_read() || !root.exists("/sys/firmware/efi")) {
    facts.driver.secure_boot.add(state.text.ends_with('\1'), {variable});
  } else {
    facts.driver.secure_boot.add_unknown(state.reason(), {variable});
    facts.unchecked.push_back({"Secure Boot", state.reason()});
  }
}

}  // namespace

void collect_blacklists(const os::Root& root, Facts& facts) {
  static const base::Regex in_file(
      R"((?m)^[ \t]*(?:blacklist[ \t]+nvidia|alias[ \t]+nvidia[ \t]+off|install[ \t]+nvidia[ \t]+\S*/(?:false|true))[ \t]*$)");
  static const base::Regex at_boot(R"(\S*blacklist=(?:\S*,)?nvidia(?:,\S*|\s|$))");
  for (const char* pattern :
       {"/etc/modprobe.d/*.conf", "/lib/modprobe.d/*.conf", "/run/modprobe.d/*.conf", "/proc/cmdline"}) {
    for (const std::string& path : root.glob(pattern)) {
      const std::string text = root.read(path).text;
      const auto match = (path == "/proc/cmdline" ? at_boot : in_file).find(text);
      if (match) facts.driver.module_blacklist.add(std::string(base::trim((*match)[0])), {path});
    }
  }
}

void collect_module_files(const os::Root& root, Facts& facts) {
  files(root, facts);
  signature_policy(root, facts);
}

}  // namespace gpuwhy::collect
