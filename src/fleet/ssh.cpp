#include "facts/text.h"
#include "fleet/visit.h"
#include "os/process.h"
#include "os/root.h"

namespace gpuwhy::fleet {

std::vector<Visit> ssh_visits(const Words& hosts, const std::string& configuration, const Errand& errand) {
  if (os::find_program("ssh", os::current_environment()).empty()) throw FleetError("there is no ssh on PATH");
  if (!configuration.empty() && configuration != "none" && !os::Root().exists(configuration))
    throw FleetError("there is no file " + configuration);
  Words ssh = {"ssh", "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15"};
  if (!configuration.empty()) ssh = ssh + Words{"-F", configuration};
  // ssh joins its words and hands them to a shell.
  Words remote;
  for (const std::string& word : bootstrap(errand)) remote.push_back(facts::shell_word(word));
  std::vector<Visit> visits;
  for (const std::string& host : hosts) {
    // ssh puts the name into a ProxyCommand as it is.
    const auto is_plain = [](char c) {
      return facts::is_letter(c) || facts::is_digit(c) || facts::contains("-._@:%[]/", {&c, 1});
    };
    if (host.empty() || host.starts_with('-') || !std::ranges::all_of(host, is_plain))
      throw FleetError("this is no host name: " + host);
    visits.push_back({host, [command = ssh + Words{"--", host} + remote, &errand](const Limit& limit) {
                        return send_errand(command, errand, limit);
                      }});
  }
  return visits;
}

}  // namespace gpuwhy::fleet
