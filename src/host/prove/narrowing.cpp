// Experiments for when no fact suggests one.
#include "core/base/strings.h"
#include "core/facts/visibility.h"
#include "core/knowledge/packages.h"
#include "host/prove/remedies.h"

namespace gpuwhy::prove {
namespace {

using facts::Experiment;
using facts::Remedy;
using Names = std::vector<std::string>;
using Removal = std::function<Experiment(const Names& removed)>;

// The names of the user's other variables are none of a report's business.
void make_anonymous(Experiment& experiment) {
  experiment.remedy = Remedy::kBareEnvironment;
  experiment.subject.clear();
  experiment.change.variables.clear();
}

// Puts back ever smaller groups for as long as the cure holds, so that each name that is left is needed.
bool narrow(Experimenter& experimenter, Names removed, const Removal& removing) {
  if (removed.empty()) return false;
  Experiment best = removing(removed);
  if (!experimenter.cures(best)) {
    if (experimenter.ran_out_of_time()) return false;
    if (best.remedy == Remedy::kUnsetVariable) make_anonymous(best);
    experimenter.keep(std::move(best));
    return false;
  }
  for (size_t group = (removed.size() + 1) / 2; removed.size() > 1; group = (group + 1) / 2) {
    for (size_t start = 0; start < removed.size() && removed.size() > 1;) {
      Names fewer = removed;
      fewer.erase(fewer.begin() + start, fewer.begin() + std::min(start + group, fewer.size()));
      Experiment attempt = removing(fewer);
      if (!fewer.empty() && experimenter.cures(attempt)) {
        removed = std::move(fewer);
        best = std::move(attempt);
      } else {
        start += group;
      }
    }
    if (group == 1) break;
  }
  // A change that is not narrowed down names no cause.
  if (experimenter.ran_out_of_time() && removed.size() > 1) make_anonymous(best);
  experimenter.keep(std::move(best));
  return true;
}

Names without(Names entries, const Names& removed) {
  std::erase_if(entries, [&](const std::string& entry) { return base::includes(removed, entry); });
  return entries;
}

bool has_sharing_hook(const facts::Facts& facts) { return facts.find_sign("sharing-hook") != nullptr; }

bool is_read_by_frameworks(const std::string& variable) {
  const auto reads_it = [&](const knowledge::KnownPackage& package) {
    return std::ranges::any_of(package.variables.read,
                               [&](const std::string& start) { return variable.starts_with(start); });
  };
  return base::starts_with_any(variable, {"CUDA_", "CUBLAS", "CUDNN_", "NVIDIA_TF32"}) ||
         std::ranges::any_of(knowledge::known_packages(), reads_it);
}

}  // namespace

bool try_without_preloads(Experimenter& experimenter) {
  const Names all = base::words(experimenter.facts().variable("LD_PRELOAD").value_or(""), ": ");
  const auto removing = [&](const Names& removed) {
    return Experiment{Remedy::kDropPreload, base::join(removed, " and "),
                      facts::setting_list("LD_PRELOAD", without(all, removed)),
                      std::ranges::any_of(removed, facts::is_sharing_hook)};
  };
  // The others first: without a sharing hook an experiment may not go beyond the device count.
  Names others = all;
  std::erase_if(others, facts::is_sharing_hook);
  return narrow(experimenter, others, removing) || (others != all && narrow(experimenter, all, removing));
}

bool try_without_variables(Experimenter& experimenter) {
  Names names;
  for (const auto& [name, value] : experimenter.environment()) {
    // These have experiments of their own, or say which share of which GPUs is the user's.
    const bool stays =
        base::is_one_of(name, {"LD_PRELOAD", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"}) ||
        base::starts_with_any(name, {"SLURM_", "NVIDIA_VISIBLE_", "CUDA_DEVICE_MEMORY_", "CUDA_DEVICE_SM_"}) ||
        (name.starts_with("CUDA_MPS_") && facts::is_scheduled(experimenter.facts()));
    // The rest decide which Python and which packages run.
    const bool may_matter = experimenter.framework() == nullptr || is_read_by_frameworks(name);
    if (!stays && may_matter) names.push_back(name);
  }
  const auto removing = [&](const Names& removed) {
    Experiment experiment{
        Remedy::kUnsetVariable, base::join(removed, " and "), {}, has_sharing_hook(experimenter.facts())};
    for (const std::string& name : removed) experiment.change.variables[name] = std::nullopt;
    return experiment;
  };
  return narrow(experimenter, names, removing);
}

bool try_without_path_entries(Experimenter& experimenter) {
  const Names all = base::search_path_entries(experimenter.facts().variable("LD_LIBRARY_PATH").value_or(""));
  // The entries that hold a libcuda stay, so that no other copy is loaded unasked.
  Names removable = all;
  std::erase_if(removable, [&](const std::string& entry) {
    return std::ranges::any_of(experimenter.facts().driver.libraries, [&](const facts::Library& library) {
      return library.soname == "libcuda.so.1" &&
             (library.path == entry + "/" + library.soname || library.path == entry + library.soname);
    });
  });
  const auto removing = [&](const Names& removed) {
    return Experiment{Remedy::kDropPathEntry, base::join(removed, " and "),
                      facts::setting_list("LD_LIBRARY_PATH", without(all, removed))};
  };
  return narrow(experimenter, removable, removing);
}

}  // namespace gpuwhy::prove
