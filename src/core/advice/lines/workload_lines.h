// These functions correct a line of a Compose service, a Kubernetes workload or a job script. Each gives an empty text
// where the change cannot be made safely on one line.
#pragma once

#include <string>

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// The line that asks for a GPU in this kind of file.
std::string way_to_ask(const facts::Plan& plan);
// The plan's first line, and beside it this at the same depth. Empty if its key is there already.
std::string with_added(const Situation& seen, const facts::Plan& plan, const std::string& addition);

// Of Compose's list of capabilities, at the line where that starts.
std::string with_compute_listed(const std::string& line);
// Of the line that sets NVIDIA_DRIVER_CAPABILITIES to this list.
std::string with_compute_set(std::string line, const std::string& list);

}  // namespace gpuwhy::advice
