#include "feed.h"

#include <elf.h>
#include <sys/mman.h>

#include "collect/library_file.h"
#include "collect/loader_search.h"
#include "diagnose/differences.h"
#include "diagnose/plans.h"
#include "facts/text.h"
#include "os/fatbin.h"
#include "read/plans/plans.h"
#include "read/plans/readers.h"
#include "read/reader.h"
#include "read/snapshots.h"
#include "report/lint.h"
#include "report/report.h"

namespace gpuwhy {
namespace {

std::string as_file(std::string_view bytes) {
  static const os::Descriptor file(memfd_create("input", 0));
  if (ftruncate(file.number(), 0) != 0 || pwrite(file.number(), bytes.data(), bytes.size(), 0) < 0) std::abort();
  return "/proc/self/fd/" + std::to_string(file.number());
}

std::string reports(const facts::Facts& facts) {
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(facts);
  return report::text(facts, diagnosis, {}) + report::markdown(facts, diagnosis, {}) + report::json(facts, diagnosis);
}

std::string text(std::string_view bytes) {
  // Building a reader takes longer than reading a text.
  static facts::Facts facts;
  static std::optional<read::Reader> reader;
  facts = {};
  if (!reader) reader.emplace(facts);
  try {
    return reports(reader->read_file(as_file(bytes), 1 << 20).value_or(facts));
  } catch (const read::InputError&) {
    reader.reset();
    throw;
  }
}

std::string lint(std::vector<facts::Facts> plans) {
  for (facts::Facts& plan : plans) {
    if (plan.gpus.empty()) plan.gpus = {{.name = "RTX 5090", .sm = 120, .origin = {"--gpu"}}};
    plan.driver_version.add(facts::Version(570, 86), {"--driver"});
  }
  diagnose::share_placement(plans);
  report::Lint result{std::move(plans)};
  result.diagnosis = diagnose::diagnose_plans(result.plans);
  return report::lint_text(result, {}) + report::lint_sarif(result, "0");
}

std::string dockerfile(std::string_view bytes) {
  read::Includes none;
  return lint({read::read_dockerfile(read::SourceFile("Dockerfile", bytes), none).finish()});
}

std::string elf(std::string_view bytes) {
  const std::string path = as_file(bytes);
  const os::ElfFile file(path);
  std::string all =
      facts::join(file.dynamic_strings(DT_NEEDED), " ") + facts::join(collect::paths_in(file, path).rpath, " ");
  for (const std::string_view name : file.required_symbols()) all += name;
  for (const auto& [library, version] : file.required_versions()) all.append(library).append(version);
  for (const std::string_view version : file.defined_versions()) all += version;
  all.append(file.section(".nv_fatbin")).append(std::to_string(file.exported_address("cuInit").value_or(0)));
  return std::to_string(all.size()) + collect::identify_library(os::Root(), "libcuda.so.1", path).problem;
}

std::string snapshot(std::string_view bytes) {
  const facts::Facts facts = read::snapshot_from_text("input", bytes);
  std::string all = reports(facts);
  for (int layer = 0; facts.live && layer <= static_cast<int>(knowledge::Layer::kFramework); ++layer)
    all += report::layer_text(diagnose::probed_layer(facts, static_cast<knowledge::Layer>(layer)), {});
  return all + std::to_string(diagnose::traits_of(facts).size());
}

}  // namespace

std::string feed(std::string_view reader, std::string_view bytes) try {
  if (reader == "text") return text(bytes);
  if (reader == "dockerfile") return dockerfile(bytes);
  // YAML, requirements, pyproject.toml and job scripts, told apart by their content.
  if (reader == "manifest") return lint(read::read_plans({as_file(bytes)}).all);
  if (reader == "elf") return elf(bytes);
  if (reader == "snapshot") return snapshot(bytes);
  if (reader == "ld-cache") return std::to_string(collect::cached_paths(bytes, "libc.so.6").size());
  if (reader != "fatbin") throw std::invalid_argument("there is no reader " + std::string(reader));
  os::FatbinContents code;
  code.add(bytes);
  return code.common_targets();
} catch (const read::InputError&) {
  return "refused";
}

}  // namespace gpuwhy
