#include "core/plans/syntax/pip_options.h"

#include "core/base/strings.h"

namespace gpuwhy::plans {
namespace {

using Installer = facts::InstallerRun::Installer;

struct Spelling {
  std::string name;
  std::string meaning;
  bool takes_value = false;
};

// In each list, "a|b" gives other spellings of a, and a final "=" marks an option that takes a value.
// From pip 26 and uv 0.13. Of the switches, only those that bear on the result are listed.
constexpr std::string_view kOptionsOfBoth =
    "requirement|r= constraint|c= editable|e= target|t= index-url|i= extra-index-url= find-links|f= prefix= python= "
    "python-version= config-settings|C= group= no-binary= only-binary= refresh-package= keyring-provider= cert= "
    "trusted-host= cache-dir= build-constraint= no-index no-deps upgrade|U force-reinstall dry-run require-hashes ";
constexpr std::string_view kOptionsOfPip =
    "index-url|pypi-url= exclude-newer|uploaded-prior-to= requirements-from-script= platform= implementation= abi= "
    "root= src|source|source-dir|source-directory= upgrade-strategy= progress-bar= root-user-action= report= "
    "all-releases= only-final= log|log-file|local-log= proxy= retries= timeout|default-timeout= exists-action= "
    "client-cert= use-feature= use-deprecated= resume-retries= hash= global-option= install-option= "
    "no-deps|no-dependencies force-reinstall|ignore-installed|I isolated pre user";
constexpr std::string_view kOptionsOfUv =
    "requirement|requirements= constraint|constraints= index= index-url|default-index= index-strategy= torch-backend= "
    "override|overrides= override|excludes= build-constraint|build-constraints|b= python|p= config-setting= extra= "
    "upgrade-package|P= reinstall-package= upgrade-group= resolution= prerelease= prerelease-package= fork-strategy= "
    "exclude-newer= exclude-newer-package= no-sources-package= no-editable-package= link-mode= python-platform= "
    "config-settings-package= no-build-isolation-package= output-format= color= allow-insecure-host= directory= "
    "project= config-file= force-reinstall|reinstall";

std::vector<Spelling> spellings_in(std::string_view own) {
  std::vector<Spelling> all;
  for (const std::string& entry : base::words(std::string(kOptionsOfBoth).append(own))) {
    const auto names = base::words(entry, "|=");
    for (const std::string& name : names) all.push_back({name, names.front(), entry.ends_with('=')});
  }
  return all;
}

// pip also takes the start of a long name, if only one option starts so.
Spelling spelling_of(const std::string& name, Installer installer) {
  static const auto of_pip = spellings_in(kOptionsOfPip);
  static const auto of_uv = spellings_in(kOptionsOfUv);
  const auto& all = installer == Installer::kUv ? of_uv : of_pip;
  if (const auto same = std::ranges::find(all, name, &Spelling::name); same != all.end()) return *same;
  const Spelling* only = nullptr;
  for (const Spelling& one : all) {
    if (installer == Installer::kUv || name.size() < 2 || !one.name.starts_with(name)) continue;
    if (only != nullptr && only->meaning != one.meaning) return {name, name};
    only = &one;
  }
  return only != nullptr ? *only : Spelling{name, name};
}

void add_variable_option(const Spelling& option, const std::string& value, std::vector<PipOption>& options) {
  if (!option.takes_value) {
    if (base::is_one_of(base::lower(value), {"1", "y", "yes", "t", "true", "on"})) options.push_back({option.meaning});
    return;
  }
  for (std::string& part : base::words(value)) options.push_back({option.meaning, std::move(part)});
}

std::string option_in_variable(std::string_view name) { return base::join(base::words(base::lower(name), "_"), "-"); }

constexpr std::string_view kPipSetting = "pip config ";

}  // namespace

std::vector<PipOption> parse_pip_options(const Arguments& arguments, Installer installer) {
  std::vector<PipOption> options;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const auto& [word, where] = arguments[at];
    const auto add = [&, &where = where](const Spelling& option, const std::optional<std::string>& value) {
      if (option.takes_value && !value && at + 1 < arguments.size()) {
        ++at;
        options.push_back({option.meaning, arguments[at].first, arguments[at].second});
      } else {
        options.push_back({option.meaning, value.value_or(""), where});
      }
    };
    if (word.size() > 2 && word.starts_with("--")) {
      const size_t equals = word.find('=', 3);
      add(spelling_of(word.substr(2, equals == std::string::npos ? equals : equals - 2), installer),
          equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)));
    } else if (word.starts_with('-')) {
      // As in -qUr FILE or -rFILE.
      constexpr size_t kMostLetters = 16;
      for (size_t letter = 1; letter < std::min(word.size(), kMostLetters); ++letter) {
        const Spelling option = spelling_of(word.substr(letter, 1), installer);
        const std::string rest = word.substr(letter + (word[letter + 1] == '=' ? 2 : 1));
        add(option, option.takes_value && !rest.empty() ? std::optional(rest) : std::nullopt);
        if (option.takes_value) break;
      }
    } else {
      options.push_back({"", word, where});
    }
  }
  return options;
}

std::vector<PipOption> options_of_variables(const Variables& variables, const std::vector<PipOption>& given,
                                            Installer installer) {
  const auto is_given = [&](const std::string& name) {
    return std::ranges::find(given, name, &PipOption::name) != given.end();
  };
  const bool is_uv = installer == Installer::kUv;
  std::map<std::string, std::string> values;
  for (const std::string_view prefix : {kPipSetting, std::string_view(is_uv ? "UV_" : "PIP_")}) {
    if (prefix == kPipSetting ? is_uv : is_given("isolated")) continue;
    for (auto one = variables.lower_bound(prefix); one != variables.end() && one->first.starts_with(prefix); ++one) {
      if (!one->second.empty()) values[option_in_variable(one->first.substr(prefix.size()))] = one->second;
    }
  }
  if (values.contains("default-index")) values.erase("index-url");
  std::vector<PipOption> options;
  for (const auto& [name, value] : values) {
    // uv has a variable for only some of its options, and its command line takes that one's place.
    const bool is_uvs = base::is_one_of(name, {"index", "default-index", "index-url", "extra-index-url", "find-links",
                                               "index-strategy", "torch-backend", "constraint", "override",
                                               "resolution", "exclude-newer", "config-file", "require-hashes"});
    const Spelling option = spelling_of(name, installer);
    if (option.name == name && (!is_uv || (is_uvs && !is_given(option.meaning))))
      add_variable_option(name == "config-file" ? Spelling{name, name, true} : option, value, options);
  }
  return options;
}

std::string variable_for_pip_setting(std::string_view key) {
  return std::string(kPipSetting).append(key.substr(key.find('.') + 1));
}

}  // namespace gpuwhy::plans
