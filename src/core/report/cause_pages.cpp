#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/knowledge/platforms.h"
#include "core/report/escape.h"
#include "core/report/json.h"
#include "core/report/report.h"
#include "core/report/terminal.h"
#include "core/report/words.h"

namespace gpuwhy::report {
namespace {

using knowledge::Cause;
using knowledge::Page;

// "user; kubernetes", "admin; not wsl"
std::string audience(const knowledge::Fix& fix) {
  std::vector<std::string> parts = {who(fix)};
  for (const auto& choices : fix.condition.when) parts.push_back(base::join(choices, " or "));
  for (const std::string& id : fix.condition.unless) parts.push_back("not " + id);
  return base::join(parts, "; ");
}

Json page_json(const Cause& cause) {
  const Page& page = knowledge::page(cause);
  return {{"id", cause.id},
          {"layer", knowledge::layer_name(cause.layer)},
          {"summary", page.summary},
          {"meaning", page.meaning},
          {"confirm", as_json(page.confirm)},
          {"fixes", as_json(knowledge::all_fixes(page))},
          {"sources", page.sources}};
}

std::string page_markdown(const Cause& cause) {
  const Page& page = knowledge::page(cause);
  const auto item = [](const std::string& heading, const std::string& text, const std::string& command) {
    return fmt::format("- **{}**: {}\n{}", heading, markdown_text(text),
                       command.empty() ? "" : markdown_block(command, "sh", "  "));
  };
  std::string text =
      fmt::format("### {}\n\n{} {}\n\n", cause.id, markdown_text(page.summary), markdown_text(page.meaning));
  text += item("Confirm", page.confirm.text, page.confirm.command);
  for (const auto& fix : knowledge::all_fixes(page)) text += item("Fix (" + audience(fix) + ")", fix.text, fix.command);
  return text;
}

std::string page_text(const Cause& cause, const Style& style) {
  const Page& page = knowledge::page(cause);
  Terminal out(style);
  out.wrap("", fmt::format("{} [{}, {} layer]", page.summary, cause.id, knowledge::layer_name(cause.layer)),
           Ink::kPlain, Ink::kBold);
  out.gap();
  out.wrap("", page.meaning);
  const auto section = [&](const std::string& heading, const std::string& text, const std::string& command) {
    out.gap();
    out.wrap("", heading, Ink::kPlain, Ink::kBold);
    out.wrap("  ", text);
    out.command(4, command);
  };
  section("Confirm", page.confirm.text, page.confirm.command);
  for (const auto& fix : knowledge::all_fixes(page)) section("Fix (" + audience(fix) + ")", fix.text, fix.command);
  section("Sources", base::join(page.sources, "; "), "");
  return out.text();
}

}  // namespace

std::string cause_page(const Cause& cause, Format format, const Style& style) {
  return format == Format::kJson       ? dump(page_json(cause))
         : format == Format::kMarkdown ? page_markdown(cause)
                                       : page_text(cause, style);
}

std::string cause_list(Format format, const Style& style) {
  Json pages = Json::array();
  std::string document =
      "# Causes\n\nThis file is the output of `gpuwhy causes --format markdown`; the pages are in `data/causes/`.\n";
  Terminal out(style);
  std::optional<knowledge::Layer> layer;
  for (const Cause& cause : knowledge::causes()) {
    if (std::exchange(layer, cause.layer) != cause.layer) {
      document += "\n## " + title(cause.layer) + '\n';
      out.wrap("", title(cause.layer), Ink::kPlain, Ink::kBold);
    }
    pages.push_back(page_json(cause));
    document += '\n' + page_markdown(cause);
    out.wrap(fmt::format("  {:<33}", cause.id), knowledge::page(cause).summary, Ink::kCyan);
  }
  return format == Format::kJson ? dump({{"causes", pages}}) : format == Format::kMarkdown ? document : out.text();
}

}  // namespace gpuwhy::report
