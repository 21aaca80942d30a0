// Experiments that a fact suggests.
#include "core/base/strings.h"
#include "core/facts/visibility.h"
#include "host/prove/remedies.h"

namespace gpuwhy::prove {
namespace {

using facts::Change;
using facts::Library;
using facts::LibraryKind;
using facts::Remedy;

constexpr std::string_view kLibcuda = "libcuda.so.1";
constexpr std::string_view kPathEntry = "LD_LIBRARY_PATH, entry ";

std::vector<const Library*> copies(const facts::Facts& facts) {
  std::vector<const Library*> all;
  for (const Library& library : facts.driver.libraries) {
    if (library.soname == kLibcuda) all.push_back(&library);
  }
  return all;
}

// The smallest change is to drop the entries that stand before a better copy.
bool try_dropping_entries(Experimenter& experimenter, const std::vector<const Library*>& before,
                          const Library& wanted) {
  auto entries = base::search_path_entries(experimenter.facts().variable("LD_LIBRARY_PATH").value_or(""));
  std::vector<std::string> dropped;
  for (const Library* library : before) {
    if (!library->found_by.starts_with(kPathEntry) || library->has_neighbours) return false;
    dropped.push_back(entries.at(base::leading_int(library->found_by.substr(kPathEntry.size())).value_or(1) - 1));
  }
  if (dropped.empty() || wanted.found_by.empty()) return false;
  std::erase_if(entries, [&](const std::string& entry) { return base::includes(dropped, entry); });
  return experimenter.record(
      {Remedy::kDropPathEntry, base::join(dropped, " and "), facts::setting_list("LD_LIBRARY_PATH", entries)});
}

bool try_putting_first(Experimenter& experimenter, const Library& wanted, bool path_can_win) {
  const std::string folder(base::folder_of(wanted.path));
  // gpu-operator's folder is another system's, whose glibc must not come first for every command.
  const bool by_path = path_can_win && wanted.path.ends_with(kLibcuda) && !folder.starts_with("/run/nvidia/driver");
  const char* name = by_path ? "LD_LIBRARY_PATH" : "LD_PRELOAD";
  auto entries = base::search_path_entries(experimenter.facts().variable(name).value_or(""));
  std::erase(entries, folder);
  entries.insert(entries.begin(), by_path ? folder : wanted.path);
  return experimenter.record(
      {Remedy::kOtherLibrary, entries.front() + " first in " + name, facts::setting_list(name, entries)});
}

}  // namespace

bool try_other_library(Experimenter& experimenter) {
  const auto all = copies(experimenter.facts());
  const auto module = experimenter.facts().driver.module_version.resolve();
  std::vector<const Library*> before;
  for (const Library* library : all) {
    const bool is_promising = library->kind == LibraryKind::kDriver && !library->loaded && library->trusted &&
                              (!module.is_known() || !library->version || library->version == module.value);
    // Only a preload beats an RPATH.
    const bool path_can_win =
        std::ranges::none_of(before, [](const Library* rival) { return rival->found_by.ends_with("RPATH"); });
    if (is_promising && (try_dropping_entries(experimenter, before, *library) ||
                         try_putting_first(experimenter, *library, path_can_win)))
      return true;
    if (!library->found_by.empty()) before.push_back(library);
  }
  return false;
}

bool try_missing_libraries(Experimenter& experimenter) {
  auto entries = base::search_path_entries(experimenter.facts().variable("LD_LIBRARY_PATH").value_or(""));
  std::vector<std::string> added;
  for (const facts::Dependency& dependency : experimenter.framework()->dependencies) {
    const std::string folder(base::folder_of(dependency.elsewhere));
    if (dependency.is_missing() && !dependency.elsewhere.empty() && !base::includes(added, folder))
      added.push_back(folder);
  }
  entries.insert(entries.end(), added.begin(), added.end());
  return !added.empty() && experimenter.record({Remedy::kAddPathEntry, base::join(added, " and "),
                                                facts::setting_list("LD_LIBRARY_PATH", entries)});
}

bool try_drivers_libcuda(Experimenter& experimenter) {
  const auto all = copies(experimenter.facts());
  const auto working = std::ranges::find_if(all, &Library::loaded);
  return experimenter.framework()->libcuda && working != all.end() && try_putting_first(experimenter, **working, false);
}

bool try_allocated_gpus(Experimenter& experimenter) {
  const auto list = experimenter.facts().variable("CUDA_VISIBLE_DEVICES");
  const auto change = facts::showing_allocation(experimenter.facts());
  if (!list || !change || experimenter.failure().gpu || experimenter.failure().result != facts::Result::kError)
    return false;
  const auto& value = change->variables.at("CUDA_VISIBLE_DEVICES");
  return value != list &&
         experimenter.record({Remedy::kShowAllGpus, value ? "set to " + *value : "unset", *change, true});
}

bool try_higher_limit(Experimenter& experimenter) {
  const auto soft = experimenter.facts().process.address_limit_mib.resolve();
  const auto hard = experimenter.facts().process.hard_address_limit_mib.resolve();
  if (!soft.is_known() || (hard.is_known() && hard.value <= soft.value)) return false;
  return experimenter.record({Remedy::kRaiseLimit, "", {.raise_address_limit = true}});
}

bool try_without_jit_cache(Experimenter& experimenter) {
  const bool may_matter =
      experimenter.failure().step == "kernel" || experimenter.failure().result != facts::Result::kError;
  if (!may_matter || experimenter.facts().variable("CUDA_CACHE_DISABLE") == "1") return false;
  return experimenter.record({Remedy::kNoJitCache, "", Change{{{"CUDA_CACHE_DISABLE", "1"}}}});
}

bool try_without_mps(Experimenter& experimenter) {
  if (experimenter.facts().find_sign("mps") == nullptr) return false;
  // A client that finds no control socket goes to the GPU directly. A scheduler may share GPUs through the server.
  return experimenter.record({Remedy::kNoMps, "", Change{{{"CUDA_MPS_PIPE_DIRECTORY", "/nonexistent"}}},
                              facts::is_scheduled(experimenter.facts())});
}

bool try_each_gpu(Experimenter& experimenter) {
  const facts::Facts& facts = experimenter.facts();
  const auto list = facts.variable("CUDA_VISIBLE_DEVICES");
  const auto entries = facts::accepted_entries(list.value_or(""), {});
  std::vector<facts::Gpu> visible;
  std::ranges::copy_if(facts.hardware.gpus, std::back_inserter(visible), [&](const facts::Gpu& gpu) {
    const bool is_listed =
        std::ranges::any_of(entries, [&](const std::string& entry) { return facts::names_gpu(entry, gpu); });
    return gpu.index && (!list || is_listed) && facts::is_allocated(facts, gpu);
  });
  if (experimenter.failure().gpu || visible.size() < 2 || experimenter.failure().step == "load") return false;
  return std::ranges::any_of(visible, [&](const facts::Gpu& gpu) {
    return experimenter.record({Remedy::kOneGpu, std::to_string(gpu.number()), facts::selecting(facts, gpu)});
  });
}

}  // namespace gpuwhy::prove
