#include "diagnose/nodes.h"

#include <array>

#include "facts/text.h"

namespace gpuwhy::diagnose {
namespace {

const Finding* first_real(const Diagnosis& diagnosis) {
  const auto found =
      std::ranges::find_if(diagnosis.findings, [](const Finding& finding) { return !is_only_busy(finding.cause); });
  return found == diagnosis.findings.end() ? nullptr : &*found;
}

}  // namespace

bool is_only_busy(std::string_view cause) {
  return facts::is_one_of(cause, {"compute-mode-exclusive-busy", "gpu-memory-held", "gpus-all-allocated"});
}

NodeState state_of(const facts::Facts& facts, const Diagnosis& diagnosis) {
  const Finding* first = first_real(diagnosis);
  if (first != nullptr && first->is_committed_fault()) return NodeState::kFault;
  // A GPU that fails is a fault of the node, though its cause be open.
  const facts::Outcome* failure = facts.cuda ? facts.cuda->first_failure() : nullptr;
  if (failure != nullptr && failure->result != facts::Result::kNotStarted && diagnosis.status == Status::kUnknown &&
      std::ranges::none_of(diagnosis.findings, [](const Finding& finding) { return is_only_busy(finding.cause); }))
    return NodeState::kFault;
  const auto is_taken = [](const facts::Outcome& outcome) {
    return facts::includes(std::array{facts::Skip::kHeld, facts::Skip::kLowMemory, facts::Skip::kInUse}, outcome.skip);
  };
  const bool has_taken =
      facts.cuda && facts.cuda->first_failure() == nullptr && std::ranges::any_of(facts.cuda->devices, is_taken);
  if (diagnosis.status == Status::kUnknown) return has_taken && !facts.test ? NodeState::kBusy : NodeState::kUnknown;
  if (first != nullptr && first->severity == Severity::kWarning) return NodeState::kWarning;
  return facts.cuda && facts.cuda->ran_a_kernel() ? NodeState::kOk : NodeState::kBusy;
}

NodeVerdict judge_node(const std::string& name, const facts::Facts& facts) {
  const Diagnosis diagnosis = diagnose(facts);
  NodeVerdict verdict{name, state_of(facts, diagnosis)};
  const Finding* first = first_real(diagnosis);
  if (verdict.state == NodeState::kBusy) {
    verdict.detail = "its GPUs are in use";
  } else if (first != nullptr && verdict.state != NodeState::kOk) {
    verdict.cause = first->confidence == Confidence::kPossible ? "" : first->cause;
    verdict.detail = first->evidence.empty() ? first->summary : first->evidence.front().text;
  } else if (verdict.state == NodeState::kUnknown) {
    verdict.detail = "it could not be shown that a GPU works";
  }
  return verdict;
}

Status status_of_fleet(const std::vector<NodeVerdict>& nodes) {
  const auto has = [&](NodeState state) { return std::ranges::find(nodes, state, &NodeVerdict::state) != nodes.end(); };
  if (has(NodeState::kFault)) return Status::kFault;
  if (nodes.empty() ||
      std::ranges::any_of(nodes, [](const NodeVerdict& node) { return node.state > NodeState::kFault; }))
    return Status::kUnknown;
  return has(NodeState::kWarning) ? Status::kWarning : Status::kOk;
}

}  // namespace gpuwhy::diagnose
