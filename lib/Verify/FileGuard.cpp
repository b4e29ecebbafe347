//===- FileGuard.cpp - Runs processes behind an Overlay -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/FileGuard.h"
#include "Support/Failure.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/FormatVariadic.h"
#include <array>
#include <climits>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <future>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <optional>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace memshift {
namespace {

/// Where a system call has a path among its arguments.
struct PathArgument {
  unsigned Index;
  /// The argument before it is the folder that it starts from.
  bool HasFolder;
  bool FollowsLink;
};

struct SystemCall {
  enum Effect : uint8_t {
    /// Returns a descriptor. The flags after the path say if it changes a file.
    Opens,
    Creates,
    Changes,
    /// Changes a link, whose target is the string in its first argument.
    Links,
    Reads,
  };

  long Number;
  Effect Does;
  SmallVector<PathArgument, 2> Paths;
  /// The argument that points to the result, if ResultBytes is not 0.
  unsigned Result = 0;
  size_t ResultBytes = 0;
};

/// A system call that a guarded thread is blocked in.
class Request {
public:
  Request(int Listener, const seccomp_notif &Notice, const SystemCall &Call)
      : Listener(Listener), Notice(Notice), Call(Call) {}

  /// Fails if the program could not be given what it asked for.
  Error serve(Overlay &Files) const;

private:
  uint64_t argument(unsigned Index) const { return Notice.data.args[Index]; }
  int openFlags() const;
  bool changesFiles() const;
  std::optional<std::string> readString(unsigned Index) const;
  std::optional<std::string> readPath(PathArgument Where) const;
  long perform(ArrayRef<std::string> Paths) const;
  void answer(long Result, unsigned Flags = 0) const;

  int Listener;
  const seccomp_notif &Notice;
  const SystemCall &Call;
};

} // namespace

static ArrayRef<SystemCall> guardedCalls() {
  using enum SystemCall::Effect;
  auto File = [](unsigned Index) { return PathArgument{Index, false, true}; };
  [[maybe_unused]] auto Name = [](unsigned Index) {
    return PathArgument{Index, false, false};
  };
  auto FileAt = [](unsigned Index) { return PathArgument{Index, true, true}; };
  auto NameAt = [](unsigned Index) { return PathArgument{Index, true, false}; };
  static const SystemCall Calls[] = {
      {SYS_openat, Opens, {FileAt(1)}},
      {SYS_truncate, Changes, {File(0)}},
      {SYS_mkdirat, Changes, {NameAt(1)}},
      {SYS_unlinkat, Changes, {NameAt(1)}},
      {SYS_renameat, Changes, {NameAt(1), NameAt(3)}},
      {SYS_renameat2, Changes, {NameAt(1), NameAt(3)}},
      {SYS_linkat, Changes, {FileAt(1), NameAt(3)}},
      {SYS_symlinkat, Links, {NameAt(2)}},
      {SYS_fchmodat, Changes, {FileAt(1)}},
      {SYS_fchownat, Changes, {FileAt(1)}},
      {SYS_faccessat, Reads, {FileAt(1)}},
      {SYS_faccessat2, Reads, {FileAt(1)}},
      {SYS_newfstatat, Reads, {FileAt(1)}, 2, sizeof(struct stat)},
      {SYS_statx, Reads, {FileAt(1)}, 4, sizeof(struct statx)},
  // Newer architectures have the calls above alone.
#ifdef SYS_open
      {SYS_open, Opens, {File(0)}},
      {SYS_creat, Creates, {File(0)}},
      {SYS_mkdir, Changes, {Name(0)}},
      {SYS_rmdir, Changes, {Name(0)}},
      {SYS_unlink, Changes, {Name(0)}},
      {SYS_rename, Changes, {Name(0), Name(1)}},
      {SYS_link, Changes, {File(0), Name(1)}},
      {SYS_symlink, Links, {Name(1)}},
      {SYS_chmod, Changes, {File(0)}},
      {SYS_chown, Changes, {File(0)}},
      {SYS_access, Reads, {File(0)}},
      {SYS_stat, Reads, {File(0)}, 1, sizeof(struct stat)},
      {SYS_lstat, Reads, {Name(0)}, 1, sizeof(struct stat)},
#endif
  };

  return Calls;
}

/// Filters this thread's calls. Returns the descriptor that gets them, or minus
/// the error.
static int installFilter() {
  std::vector<sock_filter> Steps = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  auto Add = [&](long Number, uint32_t Action) {
    Steps.push_back(
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, uint32_t(Number), 0, 1));
    Steps.push_back(BPF_STMT(BPF_RET | BPF_K, Action));
  };
  for (const SystemCall &Call : guardedCalls())
    Add(Call.Number, SECCOMP_RET_USER_NOTIF);
  // These would open files unseen. Their callers know kernels that lack them.
  for (const long Number : {SYS_openat2, SYS_io_uring_setup})
    Add(Number, SECCOMP_RET_ERRNO | ENOSYS);
  Steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog Filter{uint16_t(Steps.size()), Steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const long Listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                SECCOMP_FILTER_FLAG_NEW_LISTENER, &Filter);
  if (Listener < 0)
    return -errno;
  // No request has this number. A kernel that cannot hand over descriptors at
  // all gives another error.
  seccomp_notif_addfd Trial{.srcfd = uint32_t(Listener)};
  if (ioctl(Listener, SECCOMP_IOCTL_NOTIF_ADDFD, &Trial) < 0 && errno == ENOENT)
    return Listener;
  close(Listener);
  return -ENOSYS;
}

int Request::openFlags() const {
  return Call.Does == SystemCall::Opens
             ? int(argument(Call.Paths.front().Index + 1))
             : 0;
}

bool Request::changesFiles() const {
  if (Call.Does != SystemCall::Opens)
    return Call.Does != SystemCall::Reads;
  return (openFlags() & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
}

std::optional<std::string> Request::readString(unsigned Index) const {
  // A read stops at the first piece that is not mapped, and no piece here
  // crosses a page's end.
  constexpr size_t Bytes = PATH_MAX;
  std::array<char, Bytes> Text;
  char *Start = reinterpret_cast<char *>(argument(Index));
  const size_t Head = Bytes - (argument(Index) % Bytes);
  const iovec Local{Text.data(), Bytes};
  const iovec Remote[] = {{Start, Head}, {Start + Head, Bytes - Head}};
  const ssize_t Read = process_vm_readv(Notice.pid, &Local, 1, Remote, 2, 0);
  if (Read < 0)
    return std::nullopt;
  return StringRef(Text.data(), Read).split('\0').first.str();
}

/// Absolute, or empty where the call is about a descriptor.
std::optional<std::string> Request::readPath(PathArgument Where) const {
  if (argument(Where.Index) == 0)
    return "";
  std::optional<std::string> Path = readString(Where.Index);
  if (!Path || Path->empty())
    return Path;
  while (Path->size() > 1 && Path->ends_with('/'))
    Path->pop_back();
  if (Path->starts_with('/'))
    return Path;
  const int Folder =
      Where.HasFolder ? int(argument(Where.Index - 1)) : AT_FDCWD;
  std::error_code Problem;
  const std::string Base = std::filesystem::read_symlink(
      Folder == AT_FDCWD
          ? formatv("/proc/{0}/cwd", Notice.pid).str()
          : formatv("/proc/{0}/fd/{1}", Notice.pid, Folder).str(),
      Problem);
  return Problem ? std::nullopt : std::optional(Base + '/' + *Path);
}

/// Makes the call in this process. Returns its result, or minus the error.
long Request::perform(ArrayRef<std::string> Paths) const {
  std::array<uint64_t, 6> Given;
  copy(Notice.data.args, Given.begin());
  for (const auto [Where, Path] : zip_equal(Call.Paths, Paths))
    Given[Where.Index] = reinterpret_cast<uintptr_t>(Path.c_str());
  std::string Target;
  if (Call.Does == SystemCall::Links) {
    Target = readString(0).value_or("");
    Given[0] = reinterpret_cast<uintptr_t>(Target.c_str());
  }
  std::vector<char> Facts(Call.ResultBytes);
  if (!Facts.empty())
    Given[Call.Result] = reinterpret_cast<uintptr_t>(Facts.data());

  long Result =
      syscall(Call.Number, Given[0], Given[1], Given[2], Given[3], Given[4]);
  if (Result >= 0 && !Facts.empty()) {
    const iovec Local{Facts.data(), Facts.size()};
    const iovec Remote{reinterpret_cast<void *>(argument(Call.Result)),
                       Facts.size()};
    if (process_vm_writev(Notice.pid, &Local, 1, &Remote, 1, 0) < 0)
      Result = -1;
  }
  if (Result < 0)
    return -errno;
  if (Call.Does != SystemCall::Opens && Call.Does != SystemCall::Creates)
    return Result;
  seccomp_notif_addfd Handed{.id = Notice.id,
                             .srcfd = uint32_t(Result),
                             .newfd_flags = uint32_t(openFlags() & O_CLOEXEC)};
  const int Theirs = ioctl(Listener, SECCOMP_IOCTL_NOTIF_ADDFD, &Handed);
  const long Answer = Theirs < 0 ? -errno : Theirs;
  close(Result);
  return Answer;
}

/// This fails if the caller has been killed since, and then does not matter.
void Request::answer(long Result, unsigned Flags) const {
  seccomp_notif_resp Reply{Notice.id, std::max(Result, 0L),
                           int(std::min(Result, 0L)), Flags};
  ioctl(Listener, SECCOMP_IOCTL_NOTIF_SEND, &Reply);
}

Error Request::serve(Overlay &Files) const {
  SmallVector<std::string, 2> Paths;
  bool IsRedirected = false;
  for (const PathArgument &Where : Call.Paths) {
    const std::optional<std::string> Path = readPath(Where);
    if (!Path && changesFiles()) {
      answer(-EACCES);
      return failure("cannot see which file it writes");
    }
    Paths.push_back(Path.value_or(""));
    // A file with no name replaces none.
    if (Paths.back().empty() || (openFlags() & O_TMPFILE) == O_TMPFILE)
      continue;
    ErrorOr<std::string> Image =
        Files.redirect({*Path, Where.FollowsLink, changesFiles()});
    if (!Image) {
      answer(-Image.getError().value());
      return failure("cannot copy '" + *Path +
                     "': " + Image.getError().message());
    }
    if (!Image->empty()) {
      Paths.back() = *Image;
      IsRedirected = true;
    }
  }
  if (IsRedirected)
    answer(perform(Paths));
  else
    answer(0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
  return Error::success();
}

/// Serves requests until Finished can be read. Returns the first failure.
static Error supervise(int Listener, int Finished, Overlay &Files) {
  std::string Problem;
  for (pollfd Watched[] = {{Listener, POLLIN}, {Finished, POLLIN}};
       poll(Watched, 2, /*timeout=*/-1) < 0 || !Watched[1].revents;) {
    seccomp_notif Notice{};
    if (!(Watched[0].revents & POLLIN) ||
        ioctl(Listener, SECCOMP_IOCTL_NOTIF_RECV, &Notice) < 0)
      continue;
    const SystemCall *Call = find_if(guardedCalls(), [&](const SystemCall &C) {
      return C.Number == Notice.data.nr;
    });
    std::string Message =
        toString(Request(Listener, Notice, *Call).serve(Files));
    if (Problem.empty())
      Problem = std::move(Message);
  }
  return Problem.empty() ? Error::success() : failure(Problem);
}

Error runGuarded(Overlay &Files, function_ref<void()> Start) {
  // A filter cannot be taken off, so it goes on a thread that ends.
  const int Finished = eventfd(0, EFD_CLOEXEC);
  std::promise<int> Installed;
  std::future<int> Outcome = Installed.get_future();
  std::thread Guarded([&] {
    const int Listener = Finished < 0 ? -EMFILE : installFilter();
    Installed.set_value(Listener);
    if (Listener >= 0)
      Start();
    eventfd_write(Finished, 1);
  });
  // A time limit is an alarm, which must interrupt the thread that waits.
  sigset_t Alarm;
  sigset_t Earlier;
  sigemptyset(&Alarm);
  sigaddset(&Alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &Alarm, &Earlier);

  const int Listener = Outcome.get();
  const std::string Problem =
      Listener < 0 ? "Linux 5.9's seccomp notifications are not to be had (" +
                         std::generic_category().message(-Listener) + ")"
                   : toString(supervise(Listener, Finished, Files));
  // From here on, the calls of a process that was left behind fail.
  close(Listener);
  Guarded.join();
  close(Finished);
  pthread_sigmask(SIG_SETMASK, &Earlier, nullptr);
  if (Problem.empty())
    return Error::success();
  return failure("cannot keep the program from your files: " + Problem +
                 "; if it writes in its own folder alone, add --unguarded");
}

} // namespace memshift
