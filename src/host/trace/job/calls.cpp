#include "host/trace/job/calls.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
// These macros would rename members of Version in the files that are compiled with this one.
#undef major
#undef minor

#include <climits>

#include "core/base/strings.h"
#include "host/trace/job/call_injector.h"
#include "host/trace/process_image.h"

namespace gpuwhy::trace {
namespace {

using std::chrono::nanoseconds;

constexpr std::array kReceivingCalls = {SYS_read,     SYS_readv,  SYS_recvfrom, SYS_recvmsg,
                                        SYS_recvmmsg, SYS_accept, SYS_accept4};
constexpr std::array kSendingCalls = {SYS_write,    SYS_writev,   SYS_sendto, SYS_sendmsg,
                                      SYS_sendmmsg, SYS_sendfile, SYS_connect};

// A call that is given its time limit in a timespec.
struct TimedCall {
  long number;
  size_t argument;
  long result;
};
constexpr std::array<TimedCall, 4> kTimedCalls = {{{SYS_epoll_pwait2, 3, 0},
                                                   {SYS_rt_sigtimedwait, 2, -EAGAIN},
                                                   {SYS_semtimedop, 3, -EAGAIN},
                                                   {SYS_io_getevents, 4, 0}}};

bool is_on_socket(pid_t thread, const os::SystemCall& call) {
  if (!base::includes(kReceivingCalls, call.number) && !base::includes(kSendingCalls, call.number)) return false;
  const auto file = os::ProcessFiles(thread).open_file(call.as_int(0));
  return file && S_ISSOCK(file->st_mode);
}

// Two words of the option's value, which are zero if it cannot be had.
std::array<long, 2> socket_option(pid_t thread, int socket, int option) {
  constexpr os::Address kBelowRedZone = 160;
  const auto registers = registers_of(thread);
  if (!registers) return {};
  const os::Address value = os::stack_pointer(*registers) - kBelowRedZone;
  const os::Address size = value + sizeof(timeval);
  const auto exchange = [&](std::array<long, 3> words) {
    for (size_t at = 0; at < words.size(); ++at) {
      const os::Address place = value + at * sizeof(long);
      ptrace(PTRACE_POKEDATA, thread, place, std::exchange(words.at(at), ptrace(PTRACE_PEEKDATA, thread, place, 0)));
    }
    return words;
  };
  const auto before = exchange({0, 0, sizeof(timeval)});
  const long result = CallInjector(thread).call(
      {SYS_getsockopt, {static_cast<unsigned>(socket), SOL_SOCKET, static_cast<unsigned>(option), value, size}});
  const auto after = exchange(before);
  return result == 0 ? std::array{after[0], after[1]} : std::array<long, 2>{};
}

std::optional<TimeLimit> limit_of(std::uint64_t seconds, nanoseconds rest, long result) {
  // Longer than any job runs, and short enough to be added to a time.
  constexpr std::uint64_t kNever = 1ULL << 31;
  if (seconds > kNever) return std::nullopt;
  return TimeLimit{std::chrono::seconds(seconds) + rest, result};
}

std::optional<TimeLimit> limit_at(pid_t thread, os::Address timespec, long result) {
  const auto words = os::ProcessMemory(thread).words(timespec, timespec == 0 ? 0 : 2);
  return words.size() == 2 ? limit_of(words[0], nanoseconds(words[1]), result) : std::nullopt;
}

std::optional<TimeLimit> limit_of_socket(pid_t thread, const os::SystemCall& call) {
  const int option = base::includes(kSendingCalls, call.number) ? SO_SNDTIMEO : SO_RCVTIMEO;
  const auto [seconds, microseconds] = socket_option(thread, call.as_int(0), option);
  if (seconds == 0 && microseconds == 0) return std::nullopt;
  const bool goes_on =
      call.number == SYS_connect && os::ProcessMemory(thread).number<sa_family_t>(call.arguments[1]) != AF_UNIX;
  return limit_of(seconds, std::chrono::microseconds(microseconds), goes_on ? -EINPROGRESS : -EAGAIN);
}

// Whether a short count from this descriptor can only come from a signal, an error or a time limit.
bool blocks_until_done(pid_t thread, const os::SystemCall& call) {
  const os::ProcessFiles files(thread);
  const auto file = files.open_file(call.as_int(0));
  if (!file || S_ISREG(file->st_mode) || S_ISBLK(file->st_mode)) return false;
  // Such as /dev/urandom and /dev/zero, but not /dev/kmsg.
  constexpr unsigned kLastEndlessDevice = 9;
  if (call.number == SYS_read)
    return S_ISCHR(file->st_mode) && gnu_dev_major(file->st_rdev) == MEM_MAJOR &&
           gnu_dev_minor(file->st_rdev) <= kLastEndlessDevice;
  if (call.number == SYS_sendfile && !S_ISSOCK(file->st_mode)) return false;
  return (files.number("fdinfo/" + std::to_string(call.as_int(0)), "flags", 8).value_or(O_NONBLOCK) & O_NONBLOCK) == 0;
}

// Where a plain call has the address of its bytes, if anywhere, and their number.
std::pair<std::optional<size_t>, size_t> places_in(const os::SystemCall& plain) {
  if (plain.number == SYS_sendfile) return {std::nullopt, 3};
  return plain.number == SYS_getrandom ? std::pair(0, 1) : std::pair(1, 2);
}

}  // namespace

std::optional<Transfer> Transfer::of(pid_t thread, const os::SystemCall& call) {
  constexpr std::array kCalls = {SYS_read,    SYS_write,    SYS_writev,   SYS_sendto,   SYS_sendmsg,
                                 SYS_recvmsg, SYS_recvfrom, SYS_sendfile, SYS_getrandom};
  if (!base::includes(kCalls, call.number)) return std::nullopt;
  const bool is_message = call.number == SYS_sendmsg || call.number == SYS_recvmsg;
  const bool receives = call.number == SYS_recvfrom || call.number == SYS_recvmsg;
  Transfer transfer;
  transfer.plain_ = call;
  if (is_message || receives || call.number == SYS_sendto) {
    const auto flags = static_cast<unsigned>(call.as_int(is_message ? 2 : 3));
    if ((flags & (MSG_DONTWAIT | MSG_PEEK)) != 0 || (receives && (flags & MSG_WAITALL) == 0)) return std::nullopt;
    // An address and ancillary data went with the first bytes.
    transfer.plain_ = {receives ? SYS_recvfrom : SYS_sendto, {call.arguments[0], 0, 0, flags & ~MSG_FASTOPEN}};
  }
  if (call.number != SYS_getrandom && !blocks_until_done(thread, call)) return std::nullopt;
  if (is_message) {
    const auto header = os::ProcessMemory(thread).number<msghdr>(call.arguments[1]);
    transfer.add_pieces(thread, reinterpret_cast<os::Address>(header.msg_iov), header.msg_iovlen);
  } else if (call.number == SYS_writev) {
    transfer.plain_.number = SYS_write;
    transfer.add_pieces(thread, call.arguments[1], call.as_int(2));
  } else {
    const auto [start, size] = places_in(call);
    transfer.pieces_.push_back({start ? call.arguments.at(*start) : 0, call.arguments.at(size)});
  }
  // The kernel moves no more than this in one call.
  constexpr std::uint64_t kMostBytes = 0x7FFFF000;
  for (Piece& piece : transfer.pieces_) {
    piece.size = std::min(piece.size, kMostBytes - transfer.size_);
    transfer.size_ += static_cast<long>(piece.size);
  }
  return transfer;
}

void Transfer::add_pieces(pid_t thread, os::Address list, std::uint64_t count) {
  const auto words = os::ProcessMemory(thread).words(list, 2 * std::min<std::uint64_t>(count, IOV_MAX));
  for (size_t at = 0; at + 1 < words.size(); at += 2) pieces_.push_back({words[at], words[at + 1]});
}

os::SystemCall Transfer::rest(long done) const {
  os::SystemCall call = plain_;
  const auto [start, size] = places_in(call);
  auto skipped = static_cast<std::uint64_t>(done);
  for (const Piece& piece : pieces_) {
    if (skipped >= piece.size) {
      skipped -= piece.size;
      continue;
    }
    if (start) call.arguments.at(*start) = piece.start + skipped;
    call.arguments.at(size) = piece.size - skipped;
    break;
  }
  return call;
}

std::optional<TimeLimit> time_limit_of(pid_t thread, const os::SystemCall& call) {
  if (base::includes(os::kEpollCalls, call.number))
    return call.as_int(3) < 0 ? std::nullopt : limit_of(0, std::chrono::milliseconds(call.as_int(3)), 0);
  if (const auto* timed = std::ranges::find(kTimedCalls, call.number, &TimedCall::number); timed != kTimedCalls.end())
    return limit_at(thread, call.arguments.at(timed->argument), timed->result);
  if (call.number == SYS_io_uring_enter) {
    // IORING_ENTER_EXT_ARG without IORING_ENTER_ABS_TIMER, and the place of ts in io_uring_getevents_arg.
    constexpr int kExtended = 1 << 3;
    constexpr int kAbsolute = 1 << 5;
    constexpr os::Address kLimitOffset = 16;
    if ((call.as_int(3) & (kExtended | kAbsolute)) != kExtended) return std::nullopt;
    return limit_at(thread, os::ProcessMemory(thread).word(call.arguments[4] + kLimitOffset), -ETIME);
  }
  return is_on_socket(thread, call) ? limit_of_socket(thread, call) : std::nullopt;
}

bool carries_bytes(pid_t thread, const os::SystemCall& call) {
  return !is_on_socket(thread, call) || socket_option(thread, call.as_int(0), SO_TYPE)[0] == SOCK_STREAM;
}

bool is_hurt_by_stop(pid_t thread, const os::SystemCall& call) {
  return base::includes(os::kEpollCalls, call.number) || call.number == SYS_semop ||
         call.number == SYS_io_uring_enter ||
         std::ranges::find(kTimedCalls, call.number, &TimedCall::number) != kTimedCalls.end() ||
         is_on_socket(thread, call) || Transfer::of(thread, call);
}

}  // namespace gpuwhy::trace
