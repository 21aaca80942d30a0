// A diagnosis as text, Markdown or JSON. All escaping and redaction happens here.
#pragma once

#include <string>
#include <vector>

#include "diagnose/diagnosis.h"
#include "diagnose/install_advice.h"
#include "diagnose/layers.h"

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

std::string layer_text(const diagnose::LayerLine& line, const Style& style);
// Without the layer lines, which are printed as they come.
std::string text(const facts::Facts& facts, const diagnose::Diagnosis& diagnosis, const Style& style);
std::string markdown(const facts::Facts& facts, const diagnose::Diagnosis& diagnosis, const Identity& identity);
std::string json(const facts::Facts& facts, const diagnose::Diagnosis& diagnosis);
std::string prometheus(const facts::Facts& facts, const diagnose::Diagnosis& diagnosis);
// Redacted. As Markdown, it stands in a fence.
std::string snapshot(const facts::Facts& facts, Format format, const Identity& identity, std::string_view made_by);

std::string install_advice(const diagnose::InstallAdvice& advice, Format format, const Style& style,
                           const Identity& identity);

std::string cause_list(Format format, const Style& style);
std::string cause_page(const knowledge::Cause& cause, Format format, const Style& style);

}  // namespace gpuwhy::report
