// ChildSignals lets the supervisor wait for its children and for their output in one poll.
#pragma once

#include <sys/signalfd.h>

#include <csignal>

#include "host/os/descriptor.h"

namespace gpuwhy::trace {

// Delivers SIGCHLD through a descriptor for as long as it lives.
class ChildSignals {
 public:
  ChildSignals() {
    // An inherited SIG_IGN would make the kernel discard the child's status.
    std::signal(SIGCHLD, SIG_DFL);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigprocmask(SIG_BLOCK, &wanted, &previous_);
    descriptor_ = os::Descriptor(signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC));
  }
  ChildSignals(const ChildSignals&) = delete;
  ChildSignals& operator=(const ChildSignals&) = delete;
  ~ChildSignals() { sigprocmask(SIG_SETMASK, &previous_, nullptr); }

  int number() const { return descriptor_.number(); }
  void clear() const {
    signalfd_siginfo ignored;
    while (::read(number(), &ignored, sizeof ignored) > 0) continue;
  }

 private:
  sigset_t previous_{};
  os::Descriptor descriptor_;
};

}  // namespace gpuwhy::trace
