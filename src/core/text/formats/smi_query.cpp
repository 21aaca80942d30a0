// `nvidia-smi -q` and `-q -x`, whole or in part. Indentation is often lost, so only the headings give the structure.
#include "core/base/strings.h"
#include "core/text/formats/formats.h"
#include "core/text/formats/smi_fields.h"

namespace gpuwhy::text {
namespace {

class Query {
 public:
  explicit Query(Facts& facts) : facts_(facts) {}

  bool is_open() const { return gpu_.has_value(); }

  void start(const Line& line, std::string_view address) {
    flush();
    gpu_ = facts::Gpu{.pci = facts::pci_key(address), .origin = line.origin()};
    if (!address.empty()) gpu_->index = index_of(gpu_->pci);
    section_.clear();
    strangers_ = 0;
  }

  // False once the output has ended.
  bool take(const Line& line) {
    static const base::Regex element(R"(^<(\w+)>(?:([^<]*)</\w+>)?$)");
    static const base::Regex field(R"(^([\w .()/-]{1,60}?) ?: (.*)$)");
    constexpr size_t kLongestHeading = 48;
    constexpr int kMaxStrangers = 3;
    if (!gpu_) return false;
    auto match = element.find(line.text);
    if (!match) match = field.find(line.text);
    const bool is_heading = match ? (*match)[2].empty() : line.text.size() < kLongestHeading;
    if (match && !is_heading) {
      set_smi_field(*gpu_, section_, field_key((*match)[1]), (*match)[2]);
    } else if (is_heading) {
      section_ = field_key(match ? (*match)[1] : line.text);
    }
    strangers_ = match || is_heading ? 0 : strangers_ + 1;
    if (strangers_ == kMaxStrangers || line.text == "</gpu>" || line.text.starts_with("____")) flush();
    return is_open();
  }

  void enter_section(std::string_view name) { section_ = field_key(name); }

  void flush() {
    if (gpu_) facts::merge_gpu(facts_.hardware.gpus, std::move(*gpu_));
    gpu_.reset();
  }

 private:
  // nvidia-smi prints GPUs in the order of their indices.
  int index_of(const std::string& address) {
    if (!base::includes(addresses_, address)) addresses_.push_back(address);
    return static_cast<int>(std::ranges::find(addresses_, address) - addresses_.begin());
  }

  Facts& facts_;
  std::optional<facts::Gpu> gpu_;
  std::vector<std::string> addresses_;
  std::string section_;
  int strangers_ = 0;
};

}  // namespace

void add_smi_query(Dispatcher& lines, Facts& facts) {
  const auto query = std::make_shared<Query>(facts);
  const auto start = [query, &lines](const Line& line, std::string_view address) {
    query->start(line, address);
    lines.follow(query.get(), [query](const Line& next) { return query->take(next); });
  };
  lines.at_end([query] { query->flush(); });
  lines.on(R"re(^GPU (<<0000>>[0-9a-f]*:[0-9a-f]{2}:[0-9a-f]{2}\.\d)$|^<<<gpu>>(?: id="([^"]*)")?>$)re",
           [start, &facts](const Line& line, const Match& match) {
             start(line, match.caught());
             facts.add_sign(line.sign("smi-works"));
           });
  lines.on(
      R"(^(?:<<Product Name>>|<<Compute Mode>>|<<License Status>>|<<Virtualization Mode>>|<<Reset Required>>|<<GPU Recovery Action>>|<<Remapping Failure>> Occurred|<<Pending Page Blacklist>>) ?: )",
      [query, start](const Line& line, const Match& match) {
        const bool names_computer = match[0].starts_with("Product") &&
                                    !base::contains_any(line.text, {"NVIDIA", "Tesla", "GeForce", "GRID", "Quadro"});
        if (query->is_open() || names_computer) return;
        start(line, "");
        query->take(line);
      });
  lines.on(
      R"(^(<<Remapped Rows>>|<<MIG Mode>>|<<Link Width>>|<<PCIe Generation>>|<<Volatile>>|<<FB Memory Usage>>|<<Clocks>> (?:Throttle|Event) Reasons|<<vGPU Software Licensed Product>>)$)",
      [query, start](const Line& line, const Match& match) {
        if (query->is_open()) return;
        start(line, "");
        query->enter_section(match[1]);
      });
}

}  // namespace gpuwhy::text
