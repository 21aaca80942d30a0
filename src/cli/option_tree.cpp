#include "cli/option_tree.h"

#include <nlohmann/json.hpp>

namespace gpuwhy::cli {
namespace {

std::set<std::string> names_of(const std::set<CLI::Option*>& options) {
  std::set<std::string> names;
  for (const CLI::Option* option : options) names.insert(option->get_name());
  return names;
}

nlohmann::ordered_json parameter_entry(const CLI::Option& option) {
  // CLI11 writes the type of a choice as NAME:{a,b}.
  const std::vector<std::string> type = CLI::detail::split(option.get_type_name(), ':');
  nlohmann::ordered_json entry;
  entry["names"] = option.nonpositional() ? CLI::detail::split(option.get_name(false, true), ',') : CLI::results_t();
  entry["value"] = option.get_positional() ? option.get_name() : option.get_expected_max() > 0 ? type.front() : "";
  entry["help"] = option.get_description();
  entry["choices"] =
      type.size() > 1 ? CLI::detail::split(CLI::detail::trim_copy(type.back(), "{}"), ',') : CLI::results_t();
  entry["default"] = option.get_default_str();
  entry["is_required"] = option.get_required();
  entry["repeats"] = option.get_expected_max() > 1;
  entry["needs"] = names_of(option.get_needs());
  entry["excludes"] = names_of(option.get_excludes());
  return entry;
}

nlohmann::ordered_json command_entry(const CLI::App& command, const std::string& path) {
  const CLI::App* parent = command.get_parent();
  nlohmann::ordered_json entry;
  entry["name"] = command.get_name();
  entry["help"] = command.get_description();
  const std::string usage = CLI::Formatter().make_usage(&command, path);
  entry["usage"] = CLI::detail::trim_copy(usage.substr(usage.find(path)));
  entry["footer"] = parent != nullptr && parent->get_footer() == command.get_footer() ? "" : command.get_footer();
  entry["parameters"] = entry["commands"] = nlohmann::ordered_json::array();
  for (const CLI::Option* option : command.get_options()) {
    const bool is_hidden = option->get_group().empty();
    if (!is_hidden) entry["parameters"].push_back(parameter_entry(*option));
  }
  for (const CLI::App* child : command.get_subcommands({}))
    entry["commands"].push_back(command_entry(*child, path + " " + child->get_name()));
  return entry;
}

}  // namespace

std::string option_tree(const CLI::App& app) { return command_entry(app, app.get_name()).dump(2); }

}  // namespace gpuwhy::cli
