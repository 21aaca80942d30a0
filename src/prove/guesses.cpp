// Experiments that a fact suggests.
#include "facts/text.h"
#include "facts/visibility.h"
#include "prove/remedies.h"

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
  for (const Library& library : facts.libraries) {
    if (library.soname == kLibcuda) all.push_back(&library);
  }
  return all;
}

// The smallest change is to drop the entries that stand before a better copy.
bool try_dropping_entries(Laboratory& lab, const std::vector<const Library*>& before, const Library& wanted) {
  auto entries = facts::search_path_entries(lab.facts().variable("LD_LIBRARY_PATH").value_or(""));
  std::vector<std::string> dropped;
  for (const Library* library : before) {
    if (!library->found_by.starts_with(kPathEntry) || library->has_neighbours) return false;
    dropped.push_back(entries.at(facts::leading_int(library->found_by.substr(kPathEntry.size())).value_or(1) - 1));
  }
  if (dropped.empty() || wanted.found_by.empty()) return false;
  std::erase_if(entries, [&](const std::string& entry) { return facts::includes(dropped, entry); });
  return lab.record(
      {Remedy::kDropPathEntry, facts::join(dropped, " and "), facts::setting_list("LD_LIBRARY_PATH", entries)});
}

bool try_putting_first(Laboratory& lab, const Library& wanted, bool path_can_win) {
  const std::string folder(facts::folder_of(wanted.path));
  // gpu-operator's folder is another system's, whose glibc must not come first for every command.
  const bool by_path = path_can_win && wanted.path.ends_with(kLibcuda) && !folder.starts_with("/run/nvidia/driver");
  const char* name = by_path ? "LD_LIBRARY_PATH" : "LD_PRELOAD";
  auto entries = facts::search_path_entries(lab.facts().variable(name).value_or(""));
  std::erase(entries, folder);
  entries.insert(entries.begin(), by_path ? folder : wanted.path);
  return lab.record({Remedy::kOtherLibrary, entries.front() + " first in " + name, facts::setting_list(name, entries)});
}

}  // namespace

bool try_other_library(Laboratory& lab) {
  const auto all = copies(lab.facts());
  const auto module = lab.facts().module_version.resolve();
  std::vector<const Library*> before;
  for (const Library* library : all) {
    const bool is_promising = library->kind == LibraryKind::kDriver && !library->loaded && library->trusted &&
                              (!module.is_known() || !library->version || library->version == module.value);
    // Only a preload beats an RPATH.
    const bool path_can_win =
        std::ranges::none_of(before, [](const Library* rival) { return rival->found_by.ends_with("RPATH"); });
    if (is_promising && (try_dropping_entries(lab, before, *library) || try_putting_first(lab, *library, path_can_win)))
      return true;
    if (!library->found_by.empty()) before.push_back(library);
  }
  return false;
}

bool try_missing_libraries(Laboratory& lab) {
  auto entries = facts::search_path_entries(lab.facts().variable("LD_LIBRARY_PATH").value_or(""));
  std::vector<std::string> added;
  for (const facts::Dependency& dependency : lab.framework()->dependencies) {
    const std::string folder(facts::folder_of(dependency.elsewhere));
    if (dependency.is_missing() && !dependency.elsewhere.empty() && !facts::includes(added, folder))
      added.push_back(folder);
  }
  entries.insert(entries.end(), added.begin(), added.end());
  return !added.empty() && lab.record({Remedy::kAddPathEntry, facts::join(added, " and "),
                                       facts::setting_list("LD_LIBRARY_PATH", entries)});
}

bool try_drivers_libcuda(Laboratory& lab) {
  const auto all = copies(lab.facts());
  const auto working = std::ranges::find_if(all, &Library::loaded);
  return lab.framework()->libcuda && working != all.end() && try_putting_first(lab, **working, false);
}

bool try_allocated_gpus(Laboratory& lab) {
  const auto list = lab.facts().variable("CUDA_VISIBLE_DEVICES");
  const auto change = facts::showing_allocation(lab.facts());
  if (!list || !change || lab.failure().gpu || lab.failure().result != facts::Result::kError) return false;
  const auto& value = change->variables.at("CUDA_VISIBLE_DEVICES");
  return value != list && lab.record({Remedy::kShowAllGpus, value ? "set to " + *value : "unset", *change, true});
}

bool try_higher_limit(Laboratory& lab) {
  const auto soft = lab.facts().address_limit_mib.resolve();
  const auto hard = lab.facts().hard_address_limit_mib.resolve();
  if (!soft.is_known() || (hard.is_known() && hard.value <= soft.value)) return false;
  return lab.record({Remedy::kRaiseLimit, "", {.raise_address_limit = true}});
}

bool try_without_jit_cache(Laboratory& lab) {
  const bool may_matter = lab.failure().step == "kernel" || lab.failure().result != facts::Result::kError;
  if (!may_matter || lab.facts().variable("CUDA_CACHE_DISABLE") == "1") return false;
  return lab.record({Remedy::kNoJitCache, "", Change{{{"CUDA_CACHE_DISABLE", "1"}}}});
}

bool try_without_mps(Laboratory& lab) {
  if (lab.facts().find_sign("mps") == nullptr) return false;
  // A client that finds no control socket goes to the GPU directly. A scheduler may share GPUs through the server.
  return lab.record(
      {Remedy::kNoMps, "", Change{{{"CUDA_MPS_PIPE_DIRECTORY", "/nonexistent"}}}, facts::is_scheduled(lab.facts())});
}

bool try_each_gpu(Laboratory& lab) {
  const facts::Facts& facts = lab.facts();
  const auto list = facts.variable("CUDA_VISIBLE_DEVICES");
  const auto entries = facts::accepted_entries(list.value_or(""), {});
  std::vector<facts::Gpu> visible;
  std::ranges::copy_if(facts.gpus, std::back_inserter(visible), [&](const facts::Gpu& gpu) {
    const bool is_listed =
        std::ranges::any_of(entries, [&](const std::string& entry) { return facts::names_gpu(entry, gpu); });
    return gpu.index && (!list || is_listed) && facts::is_allocated(facts, gpu);
  });
  if (lab.failure().gpu || visible.size() < 2 || lab.failure().step == "load") return false;
  return std::ranges::any_of(visible, [&](const facts::Gpu& gpu) {
    return lab.record({Remedy::kOneGpu, std::to_string(gpu.number()), facts::selecting(facts, gpu)});
  });
}

}  // namespace gpuwhy::prove
