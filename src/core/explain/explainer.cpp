#include "core/explain/explainer.h"

#include "core/explain/program_log.h"

namespace gpuwhy::explain {

void Explainer::feed(std::string_view name, std::string_view text) {
  if (document_ && document_->name() != name) end_file();
  if (!document_) document_.emplace(name, reader_, facts_);
  document_->feed(text);
}

void Explainer::end_file() {
  if (!document_) return;
  auto snapshot = document_->finish();
  document_.reset();
  if (snapshot && machine_) throw base::InputError("two snapshots are two cases; compare them with gpuwhy diff");
  if (snapshot) machine_ = std::move(snapshot);
}

Explanation Explainer::finish(report::Format format, const report::Style& style, const report::Identity& identity) {
  end_file();
  if (machine_ && !machine_->job.program)
    add_log(facts_, {.name = "the program", .fate = facts::Fate::kRunning}, *machine_);
  const facts::Facts& facts = machine_ ? *machine_ : facts_;
  const advice::Answer answer = advice::answer_for(facts);
  return {report::layer_lines(facts, format, style) + report::render(facts, answer, format, style, identity),
          answer.status};
}

}  // namespace gpuwhy::explain
