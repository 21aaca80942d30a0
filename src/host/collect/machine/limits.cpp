// Room that CUDA needs: address space, shared memory and the JIT cache.
#include <sys/resource.h>

#include "host/collect/machine/collectors.h"

namespace gpuwhy::collect {
namespace {

void address_limit(rlim_t bytes, facts::Fact<std::int64_t>& fact) {
  if (bytes == RLIM_INFINITY) {
    fact.add_absent({"getrlimit"});
  } else {
    fact.add(static_cast<std::int64_t>(bytes >> 20), {"getrlimit"});
  }
}

// A cache that does not exist is normal, as in a container with a read-only home.
void jit_cache(const os::Root& root, const os::Environment& environment, Facts& facts) {
  const auto home = environment.find("HOME");
  const std::string folder =
      facts.variable("CUDA_CACHE_PATH").value_or(home == environment.end() ? "" : home->second + "/.nv/ComputeCache");
  if (folder.empty() || facts.variable("CUDA_CACHE_DISABLE") == "1" || !root.exists(folder)) return;
  const auto space = root.space(folder);
  if (!root.may_write(folder)) {
    facts.process.jit_cache_problem.add(folder + " cannot be written", {folder});
  } else if (space && space->available == 0 && space->total > 0) {
    facts.process.jit_cache_problem.add(folder + " is on a full disk", {folder});
  }
}

}  // namespace

void collect_limits(const os::Root& root, const os::Environment& environment, Facts& facts) {
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) {
    address_limit(limit.rlim_cur, facts.process.address_limit_mib);
    address_limit(limit.rlim_max, facts.process.hard_address_limit_mib);
  }
  if (const auto space = root.space("/dev/shm"); space && space->total > 0) {
    facts.process.shared_memory_mib.add(static_cast<std::int64_t>(space->total >> 20), {"/dev/shm"});
  }
  jit_cache(root, environment, facts);
}

}  // namespace gpuwhy::collect
