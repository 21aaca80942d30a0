// `nvidia-smi --query-gpu=... --format=csv`, with its header line or its command line.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"
#include "core/text/formats/smi_fields.h"

namespace gpuwhy::text {
namespace {

bool read_row(const std::vector<std::string>& keys, int index, const Line& line, Facts& facts) {
  const auto cells = base::split(line.text, ',');
  // With -l the rows go on for ever, and only repeat the GPUs.
  constexpr int kMaxRows = 16;
  if (index == kMaxRows || cells.size() != keys.size() || (keys.size() == 1 && index > 0)) return false;
  if (field_key(cells.front()).starts_with(keys.front())) return false;
  facts::Gpu gpu{.index = index, .origin = line.origin()};
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::string_view cell = base::trim(cells[i]);
    set_smi_field(gpu, "", keys[i], cell);
    const auto version = keys[i] == "driver_version" ? base::Version::parse(cell) : std::nullopt;
    if (version) facts.driver.version.add(*version, line.origin());
  }
  if (base::contains_any(base::lower(line.text), {"fail", "error", "not found", "no devices"})) return false;
  facts::merge_gpu(facts.hardware.gpus, std::move(gpu));
  facts.add_sign(line.sign("smi-works"));
  return true;
}

}  // namespace

void add_smi_csv(Dispatcher& lines, Facts& facts) {
  static constexpr char kKey = 0;
  const auto columns = [&](const Line&, const Match& match) {
    std::vector<std::string> keys;
    for (const std::string& name : base::split(match[1], ',')) keys.push_back(field_key(name));
    lines.follow(&kKey,
                 [&facts, keys, index = 0](const Line& row) mutable { return read_row(keys, index++, row, facts); });
  };
  lines.on(R"(<<--query-gpu=>>["']?([\w.,]+))", columns);
  lines.on(
      R"(^((?:[a-z_.]+(?: \[\S+\])?, )*(?:<<name>>|<<driver_version>>|<<compute_mode>>|<<compute_cap>>|<<memory.>>\w+|<<pci.bus_id>>|<<pcie.link.>>[\w.]+)(?: \[\S+\])?(?:, [a-z_.]+(?: \[\S+\])?)*)$)",
      [columns](const Line& line, const Match& match) {
        if (base::contains(line.text, ",") && base::contains_any(line.text, {"_", "."})) columns(line, match);
      });
}

}  // namespace gpuwhy::text
