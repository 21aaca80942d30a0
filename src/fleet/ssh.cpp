#include "facts/text.h"
#include "fleet/visit.h"
#include "os/process.h"
#include "os/root.h"

namespace gpuwhy::fleet {
namespace {

// A configuration is written for logins. These undo what would break a command, or do more than run it.
Words ssh_settings() {
  return {"BatchMode=yes",
          "ConnectTimeout=15",
          "LogLevel=ERROR",
          "PermitLocalCommand=no",
          "ClearAllForwardings=yes",
          "ForwardAgent=no",
          "ForwardX11=no",
          "Tunnel=no",
          "ControlMaster=no",
          "RemoteCommand=none",
          "StdinNull=no",
          "SessionType=default",
          "ForkAfterAuthentication=no"};
}

Answer log_in(const Words& rest, const Errand& errand, const Limit& limit) {
  for (Words settings = ssh_settings();;) {
    Words ssh = {"ssh", "-T"};
    for (const std::string& setting : settings) ssh = ssh + Words{"-o", setting};
    Answer answer = send_errand(ssh + rest, errand, limit);
    // An ssh that is older than a setting stops before it connects, and has no need of it.
    const auto is_unknown = [&](const std::string& setting) {
      return answer.kind == Answer::Kind::kUnreachable &&
             answer.text.ends_with("Bad configuration option: " + facts::lower(setting.substr(0, setting.find('='))));
    };
    if (std::erase_if(settings, is_unknown) == 0) return answer;
  }
}

}  // namespace

std::vector<Visit> ssh_visits(const Words& hosts, const std::string& configuration, const Errand& errand) {
  if (os::find_program("ssh", os::current_environment()).empty()) throw FleetError("there is no ssh on PATH");
  if (!configuration.empty() && configuration != "none" && !os::Root().exists(configuration))
    throw FleetError("there is no file " + configuration);
  const Words options = configuration.empty() ? Words() : Words{"-F", configuration};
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
    visits.push_back({host, [rest = options + Words{"--", host} + remote, &errand](const Limit& limit) {
                        return log_in(rest, errand, limit);
                      }});
  }
  return visits;
}

}  // namespace gpuwhy::fleet
