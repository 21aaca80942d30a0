// The table that plain `nvidia-smi` prints.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"
#include "core/text/formats/smi_fields.h"

namespace gpuwhy::text {
namespace {

using facts::Gpu;

struct Table {
  std::vector<Gpu> gpus;
  std::uint64_t last_row = 0;

  bool continues_at(const Line& line) const { return !gpus.empty() && line.position <= last_row + 1; }

  Gpu* with_index(std::string_view index) {
    const auto found = std::ranges::find(gpus, base::leading_int(index), &Gpu::index);
    return found == gpus.end() ? nullptr : &*found;
  }

  void flush(Facts& facts) {
    for (Gpu& gpu : gpus) facts::merge_gpu(facts.hardware.gpus, std::move(gpu));
    gpus.clear();
  }
};

void read_first_row(Table& table, const Line& line, const Match& row) {
  Gpu gpu{.name = row.text(2), .pci = facts::pci_key(row[3]), .index = base::leading_int(row[1])};
  gpu.uncorrected_errors = base::leading_number(row[4]);
  gpu.origin = line.origin();
  if (gpu.name == "ERR!") gpu.name.clear();
  table.gpus.push_back(std::move(gpu));
  table.last_row = line.position;
}

void read_second_row(Table& table, const Line& line, const Match& row) {
  static const base::Regex memory(R"((\d+)Mi?B ?/ ?(\d+)Mi?B)");
  if (!table.continues_at(line)) table.gpus.push_back({.origin = line.origin()});
  Gpu& gpu = table.gpus.back();
  if (const auto sizes = memory.find(row[2])) {
    gpu.used_mib = base::leading_int((*sizes)[1]);
    gpu.total_mib = base::leading_int((*sizes)[2]);
  }
  gpu.utilisation = base::leading_int(row[3]);
  gpu.mode = compute_mode_named(row[4]);
  // A fan or a power sensor alone may read ERR! on a GPU that works.
  const auto sensors = base::words(row[1]);
  gpu.unreadable = sensors.size() > 2 && sensors[1] == "ERR!" && sensors[2] == "ERR!";
  table.last_row = line.position;
}

}  // namespace

void add_smi_table(Dispatcher& lines, Facts& facts) {
  const auto table = std::make_shared<Table>();
  lines.at_end([table, &facts] { table->flush(facts); });
  lines.on(R"(<<NVIDIA-SMI>>:? [\d.]+ (?:Driver|KMD) Version)", [table, &facts](const Line& line, const Match&) {
    table->flush(facts);
    facts.add_sign(line.sign(line.place == facts::Place::kContainer ? "smi-works-inside" : "smi-works"));
  });
  lines.on(
      R"(^\|? ?(\d+) (.+?) (?:On|Off|WDDM|TCC|MCDM|N/A|ERR!) ?\| ?([0-9a-f]+:[0-9a-f:]+)\.\d(?:<< Off>>|<< On >>|<< N/A>>|<< ERR!>>)[^|]*\| ?([^|]*))",
      [table, &facts](const Line& line, const Match& row) {
        if (table->with_index(row[1]) != nullptr) table->flush(facts);
        read_first_row(*table, line, row);
      });
  lines.on(R"(^\|? ?([^|]+)\|([^|]*)\| ?(\S+) (<<Default>>|<<E. Process>>|<<E. Thread>>|<<Prohibited>>) ?\|?$)",
           [table](const Line& line, const Match& row) { read_second_row(*table, line, row); });
  lines.on(R"(^\|[ |]*(<<Enabled>>|<<Disabled>>)\*? ?\|$)", [table](const Line& line, const Match& row) {
    if (table->continues_at(line)) table->gpus.back().mig = row[1] == "Enabled";
  });
  lines.on(R"(^\| ?(\d+) \d+ \d+ \d+ ?\| ?\d+<<MiB>> ?/)", [table](const Line&, const Match& row) {
    if (Gpu* gpu = table->with_index(row[1])) gpu->mig_instances = gpu->mig_instances.value_or(0) + 1;
  });
  lines.on(R"(^\| ?(\d+) (?:\S+ \S+ )?\d+ (?:C|C\+G|M\+C) .*\d<<MiB>> ?\|$)", [table](const Line&, const Match& row) {
    if (Gpu* gpu = table->with_index(row[1])) gpu->processes = gpu->processes.value_or(0) + 1;
  });
  lines.on(R"(<<No running>> (?:compute )?processes found)", [table](const Line&, const Match&) {
    for (Gpu& gpu : table->gpus) gpu.processes = 0;
  });
  lines.on(R"(^GPU \d+: .*<<(UUID: GPU->>)", [&facts](const Line& line, const Match&) {
    facts.add_sign(line.sign(line.place == facts::Place::kContainer ? "smi-works-inside" : "smi-works"));
  });
}

}  // namespace gpuwhy::text
