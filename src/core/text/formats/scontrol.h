// This reads what `scontrol --details show job` and `show node` print.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/facts/machine.h"

namespace gpuwhy::text {

// What the text does not tell stays empty. `show_nodes` is called with the job's node list if the job has no GPU.
void read_slurm_job(std::string_view text, std::string_view id,
                    const std::function<std::string(const std::string&)>& show_nodes, facts::Allocation& allocation);

}  // namespace gpuwhy::text
