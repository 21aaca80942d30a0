// All that depends on the processor. Only x86-64 is tested.
#pragma once

#include <elf.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace gpuwhy::os {

using Registers = user_regs_struct;
using Address = std::uint64_t;

#if defined(__x86_64__)

constexpr int kElfMachine = EM_X86_64;
constexpr std::string_view kMultiarch = "x86_64-linux-gnu";
inline constexpr std::array kSelectCalls = {SYS_select, SYS_pselect6};
inline constexpr std::array kPollCalls = {SYS_poll, SYS_ppoll};

inline Address program_counter(const Registers& registers) { return registers.rip; }
inline Address stack_pointer(const Registers& registers) { return registers.rsp; }
inline std::optional<Address> pthread_id(const Registers& registers) { return registers.fs_base; }

// One byte back is inside the call instruction, and so inside the caller.
inline void return_to_caller(Registers& registers, Address top_of_stack) {
  registers.rip = top_of_stack - 1;
  registers.rsp += sizeof(Address);
}

// Sets the arguments, and gives code that calls execve with them.
inline std::string_view prepare_execve(Registers& registers, Address path, Address arguments, Address variables) {
  registers.rdi = path;
  registers.rsi = arguments;
  registers.rdx = variables;
  return {"\xb8\x3b\0\0\0\x0f\x05\xf4", 8};  // mov eax, 59; syscall; hlt
}

// The variable that a function returns, if it starts by loading one.
inline std::optional<Address> variable_loaded_by(std::string_view code, Address function) {
  constexpr std::string_view kLoad = "\x48\x8b\x05";  // mov rax, [rip + distance]
  std::int32_t distance = 0;
  const size_t at = code.find(kLoad);
  if (at == std::string_view::npos || at + kLoad.size() + sizeof distance > code.size()) return std::nullopt;
  std::memcpy(&distance, code.data() + at + kLoad.size(), sizeof distance);
  return function + at + kLoad.size() + sizeof distance + distance;
}

#elif defined(__aarch64__)

constexpr int kElfMachine = EM_AARCH64;
constexpr std::string_view kMultiarch = "aarch64-linux-gnu";
inline constexpr std::array kSelectCalls = {SYS_pselect6};
inline constexpr std::array kPollCalls = {SYS_ppoll};

inline Address program_counter(const Registers& registers) { return registers.pc; }
inline Address stack_pointer(const Registers& registers) { return registers.sp; }
inline std::optional<Address> pthread_id(const Registers&) { return std::nullopt; }
inline void return_to_caller(Registers& registers, Address) { registers.pc = registers.regs[30] - 1; }

inline std::string_view prepare_execve(Registers& registers, Address path, Address arguments, Address variables) {
  registers.regs[3] = path;
  registers.regs[1] = arguments;
  registers.regs[2] = variables;
  return {"\xe0\x03\x03\xaa\xa8\x1b\x80\xd2\x01\0\0\xd4\0\0\0\0", 16};  // mov x0, x3; mov x8, 221; svc 0; udf
}

inline std::optional<Address> variable_loaded_by(std::string_view, Address) { return std::nullopt; }

#else
#error "gpuwhy knows x86-64 and AArch64 only"
#endif

}  // namespace gpuwhy::os
