#include "cli/commands.h"
#include "cli/output.h"
#include "core/text/reader.h"
#include "core/text/snapshots.h"

namespace gpuwhy::cli {

int explain(const std::vector<std::string>& files, std::uint64_t max_bytes, report::Format format) {
  facts::Facts facts;
  text::Reader reader(facts);
  std::optional<facts::Facts> machine;
  for (const std::string& file : files) {
    auto snapshot = reader.read_file(file, max_bytes);
    if (snapshot && machine) throw UsageError("two snapshots are two cases; compare them with gpuwhy diff");
    if (snapshot) machine = std::move(snapshot);
  }
  if (!machine) return conclude(facts, format);
  if (!machine->job.program) text::add_log(facts, {.name = "the program", .fate = facts::Fate::kRunning}, *machine);
  print_layers(*machine, format);
  return conclude(*machine, format);
}

}  // namespace gpuwhy::cli
