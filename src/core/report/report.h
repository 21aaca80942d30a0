// These functions write a diagnosis as text, Markdown or JSON. All escaping and redaction happens in this part.
#pragma once

#include <string>
#include <vector>

#include "core/advice/answer.h"
#include "core/advice/install_advice.h"
#include "core/report/layers.h"

namespace gpuwhy::report {

enum class Format { kText, kMarkdown, kJson, kSarif, kPrometheus };

struct Style {
  bool colour = false;
  size_t width = 100;
};

// Names that a report made for posting must not show.
struct Identity {
  std::string user;
  std::string host;
  std::string home;
  std::vector<std::string> other_names;  // of the same user
};

// As text, Markdown or JSON. Text lacks the layer lines.
std::string render(const facts::Facts& facts, const advice::Answer& answer, Format format, const Style& style,
                   const Identity& identity);
// The lines that `check` prints as it goes, for facts that came all at once. Only text on a probed machine has them.
std::string layer_lines(const facts::Facts& facts, Format format, const Style& style,
                        knowledge::Layer last = knowledge::Layer::kFramework);

std::string layer_text(const LayerLine& line, const Style& style);
// Without the layer lines, which are printed as they come.
std::string text(const facts::Facts& facts, const advice::Answer& answer, const Style& style);
std::string markdown(const facts::Facts& facts, const advice::Answer& answer, const Identity& identity);
std::string json(const facts::Facts& facts, const advice::Answer& answer);
std::string prometheus(const facts::Facts& facts, const advice::Answer& answer);
// Redacted. As Markdown, it stands in a fence.
std::string snapshot(const facts::Facts& facts, Format format, const Identity& identity, std::string_view made_by);

std::string install_advice(const advice::InstallAdvice& advice, Format format, const Style& style,
                           const Identity& identity);

std::string cause_list(Format format, const Style& style);
std::string cause_page(const knowledge::Cause& cause, Format format, const Style& style);

}  // namespace gpuwhy::report
