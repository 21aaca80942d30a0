#include "core/text/formats/scontrol.h"

#include <array>

#include "core/base/strings.h"

namespace gpuwhy::text {
namespace {

using Values = std::vector<std::string>;

Values values_of(std::string_view text, std::string_view key) {
  Values values;
  for (const std::string& word : base::words(text)) {
    if (word.starts_with(key) && word[key.size()] == '=') values.push_back(word.substr(key.size() + 1));
  }
  return values;
}

std::int64_t sum_of(const Values& numbers) {
  std::int64_t sum = 0;
  for (const std::string& number : numbers) sum += base::leading_int(number).value_or(0);
  return sum;
}

// The id of a job array shows a record for each of its tasks.
std::string_view record_of(std::string_view text, std::string_view id) {
  const size_t start = text.find("JobId=" + std::string(id) + " ");
  if (start == std::string_view::npos) return text.starts_with("JobId=") ? text : "";
  return text.substr(start, text.find("\nJobId=", start) - start);
}

// From "gpu:a100:3(IDX:0-1,3),nic:1(IDX:0)".
std::vector<int> gpu_indices(const std::string& gres) {
  constexpr size_t kMostGpus = 256;
  std::vector<int> indices;
  for (const std::string& part : base::words(gres, ")")) {
    const size_t list = part.find("(IDX:");
    if (list == std::string::npos || !base::starts_with_any(part, {"gpu", ",gpu"})) continue;
    for (const std::string& range : base::words(part.substr(list + std::string_view("(IDX:").size()), ",")) {
      const auto ends = base::split(range, '-');
      const int last = base::leading_int(ends.back()).value_or(-1);
      for (std::int64_t index = base::leading_int(ends.front()).value_or(0);
           index <= last && indices.size() < kMostGpus; ++index)
        indices.push_back(static_cast<int>(index));
    }
  }
  return indices;
}

// From "cpu=4,node=1,gres/gpu=2". A share of a GPU counts as one.
int gpus_in_all(std::string_view job) {
  for (const char* key : {"AllocTRES", "TRES"}) {
    for (const std::string& resource : base::words(base::join(values_of(job, key), ","), ",")) {
      if (resource.starts_with("gres/gpu="))
        return base::leading_int(resource.substr(resource.find('=') + 1)).value_or(0);
    }
  }
  const auto names_gpu = [&](const char* key) {
    return base::contains_any(base::join(values_of(job, key), " "), {"gpu", "shard", "mps"});
  };
  return std::ranges::any_of(std::array{"GRES", "JOB_GRES", "TresPerNode", "TresPerJob", "TresPerTask"}, names_gpu);
}

}  // namespace

void read_slurm_job(std::string_view text, std::string_view id,
                    const std::function<std::string(const std::string&)>& show_nodes, facts::Allocation& allocation) {
  const std::string_view job = record_of(text, id);
  std::vector<std::vector<int>> by_node;
  for (const char* key : {"GRES", "GRES_IDX"}) {
    for (const std::string& gres : values_of(job, key)) {
      if (auto indices = gpu_indices(gres); !indices.empty()) by_node.push_back(std::move(indices));
    }
  }
  // Slurm's name for this node need not be its host name, so only what holds for all the job's nodes is taken.
  if (!by_node.empty()) {
    allocation.gpus = static_cast<int>(std::ranges::min(by_node, {}, &std::vector<int>::size).size());
    if (std::ranges::count(by_node, by_node.front()) == std::ssize(by_node)) allocation.indices = by_node.front();
    return;
  }
  if (const int gpus = gpus_in_all(job); gpus > 0) {
    allocation.gpus = std::max<int>(gpus / std::max<std::int64_t>(sum_of(values_of(job, "NumNodes")), 1), 1);
    return;
  }
  const Values lists = values_of(job, "NodeList");
  const std::string nodes = lists.empty() ? "" : show_nodes(lists.front());
  if (base::contains(base::join(values_of(nodes, "Gres"), " "), "gpu")) allocation.gpus = 0;
  const std::int64_t processors = sum_of(values_of(nodes, base::contains(nodes, "CPUEfctv=") ? "CPUEfctv" : "CPUTot"));
  allocation.has_whole_node = processors > 0 && sum_of(values_of(job, "NumCPUs")) >= processors;
}

}  // namespace gpuwhy::text
