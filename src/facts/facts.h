// Everything that was observed. Every command fills a Facts, and the same rules judge them all.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "facts/fact.h"
#include "facts/framework.h"
#include "facts/gpu.h"
#include "facts/machine.h"
#include "facts/measurement.h"
#include "facts/plan.h"
#include "facts/probe_run.h"
#include "facts/program.h"

namespace gpuwhy::facts {

struct Xid {
  int code = 0;
  std::string pci;
  std::string text;
  Origin origin;
  std::uint64_t count = 1;
  std::uint64_t last_position = 0;  // of a repeat

  // NVLink says so of an error that it has recovered from.
  bool is_harmless() const { return contains(lower(text), " nonfatal "); }
};

struct Unchecked {
  std::string what;
  std::string why;
};

struct Facts {
  bool live = false;        // gathered by probing a machine, not from text
  bool is_planned = false;  // of an environment that files describe, and that has yet to run

  Fact<Version> driver_version;  // as a tool or the user reports it
  Fact<Version> module_version;
  Fact<Version> library_version;  // of the user-space half of the driver
  Fact<Version> driver_cuda;      // the newest CUDA that the driver implements
  Fact<Version> build_cuda;       // the CUDA that the program was built with
  Fact<Version> toolkit_version;  // nvcc's
  Fact<Version> gcc_version;
  Fact<Version> named_cuda;         // "CUDA 12.1" in a sentence, which may mean any of the three
  Fact<std::string> build_targets;  // "sm_80 sm_86 compute_90"
  Fact<std::string> module_flavor;  // "open" or "proprietary"
  Fact<std::string> kernel_release;
  Fact<std::string> module_file;   // the nvidia module of the running kernel
  Fact<std::string> other_module;  // one built for another kernel, or its DKMS sources
  Fact<std::string> module_blacklist;
  Fact<bool> module_signed;
  Fact<bool> secure_boot;
  Fact<bool> uvm_loaded;
  Fact<int> uvm_major;
  Fact<int> uvm_users;  // before any probe; every CUDA process is one
  Fact<int> pci_gpu_count;
  Fact<std::int64_t> address_limit_mib;  // absent when unlimited
  Fact<std::int64_t> hard_address_limit_mib;
  Fact<std::int64_t> shared_memory_mib;
  Fact<std::string> jit_cache_problem;
  std::map<std::string, Fact<std::string>, std::less<>> environment;

  std::vector<Sign> signs;
  std::vector<Xid> xids;
  std::vector<Gpu> gpus;
  std::vector<PciDevice> pci_devices;
  std::vector<DeviceNode> device_nodes;
  std::vector<Library> libraries;  // in the loader's order, then those off its path
  std::vector<std::string> system_preloads;
  std::vector<Package> packages;
  std::vector<Image> images;
  std::vector<Bandwidth> bandwidths;
  std::vector<Crash> crashes;
  std::optional<Allocation> allocation;
  std::optional<ProbeRun> cuda;
  std::optional<ProbeRun> nvml;
  std::optional<Python> python;
  std::vector<Framework> frameworks;
  std::optional<ProgramRun> program;
  std::optional<LoadTest> test;
  std::optional<Plan> plan;
  std::vector<Experiment> experiments;
  std::vector<Unchecked> unchecked;

  // Repeats are counted, not stored.
  void add_sign(Sign sign);
  const Sign* find_sign(std::string_view id) const;

  // The value of an environment variable that is known to be set.
  std::optional<std::string> variable(std::string_view name) const;
  const Gpu* gpu_with_ordinal(int ordinal) const;
  // True for a framework that was installed without CUDA beside one that has it: it is probably not the one in use.
  bool is_bystander(const Framework& framework) const;
};

}  // namespace gpuwhy::facts
