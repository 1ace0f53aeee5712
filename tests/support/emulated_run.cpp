#include "support/emulated_run.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <set>
#include <stdexcept>

#include "support/needs.h"
#include "support/recording.h"

namespace test {

const EmulatedMachine kEmulatedAarch64{
    "qemu-aarch64",      "aarch64-linux-gnu-gcc", "/usr/aarch64-linux-gnu", 8, 31, 32, 30,
    "mov x8, 139; svc 0"};
const EmulatedMachine kEmulatedArm{
    "qemu-arm", "arm-linux-gnueabihf-gcc", "/usr/arm-linux-gnueabihf", 4, 13, 15, 14, ""};
const EmulatedMachine kEmulatedI386{"qemu-i386", kGcc32, "/", 4, 4, 8, std::nullopt, ""};
const EmulatedMachine kEmulatedRiscv64{
    "qemu-riscv64",     "riscv64-linux-gnu-gcc", "/usr/riscv64-linux-gnu", 8, 2, 32, 1,
    "li a7, 139; ecall"};

namespace {

// The emulator, stopped before the program's first instruction. It speaks GDB's remote protocol.
class DebuggerStub {
 public:
  DebuggerStub(Workspace& workspace, const EmulatedMachine& machine) : machine_(machine) {
    sockaddr_un address{.sun_family = AF_UNIX};
    workspace.path("stub").copy(&address.sun_path[0], sizeof address.sun_path - 1);
    // Lazy binding would add thousands of steps.
    workspace.must(
        fmt::format("rm -f stub; {} -L {} -E LD_BIND_NOW=1 -g stub ./stepped >emulator.log 2>&1 &",
                    machine.emulator, machine.root));
    for (int tries = 0;
         connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0;
         usleep(10000)) {
      if (++tries == 6000) throw std::runtime_error("no stub: " + workspace.read("emulator.log"));
    }
  }
  DebuggerStub(const DebuggerStub&) = delete;
  DebuggerStub& operator=(const DebuggerStub&) = delete;
  ~DebuggerStub() {
    send_packet("k");
    close(socket_);
  }

  std::string ask(const std::string& question) {
    send_packet(question);
    std::string answer;
    while (answer.size() < 3 || answer[answer.size() - 3] != '#') {
      std::array<char, 4096> buffer{};
      const ssize_t size = read(socket_, buffer.data(), buffer.size());
      if (size <= 0) throw std::runtime_error("the emulator ended at " + question);
      answer.append(buffer.data(), size);
    }
    const std::size_t begin = answer.find('$') + 1;
    return answer.substr(begin, answer.size() - 3 - begin);
  }

  void run_to(std::uint64_t address) {
    ask(fmt::format("Z0,{:x},4", address));
    ask("c");
    ask(fmt::format("z0,{:x},4", address));
  }

  std::vector<std::uint64_t> registers() {
    const std::string bytes = from_digits(ask("g"));
    std::vector<std::uint64_t> values(machine_.program_counter + 1);
    for (std::size_t index = 0; index < values.size(); ++index)
      std::memcpy(&values[index], &bytes.at(index * machine_.word_size), machine_.word_size);
    return values;
  }

  // Whole words of 8 bytes, as the kernel copies them.
  std::string memory(std::uint64_t begin, std::uint64_t end) {
    constexpr std::uint64_t kMostAtOnce = 2000;
    std::string bytes;
    for (std::uint64_t left = (end - begin + 7) / 8 * 8; left > 0;) {
      const std::uint64_t size = std::min(left, kMostAtOnce);
      bytes += from_digits(ask(fmt::format("m{:x},{:x}", begin + bytes.size(), size)));
      left -= size;
    }
    return bytes;
  }

 private:
  // The leading plus acknowledges the answer before.
  void send_packet(const std::string& text) const {
    unsigned sum = 0;
    for (const char letter : text) sum += letter;
    const std::string packet = fmt::format("+${}#{:02x}", text, sum % 256);
    send(socket_, packet.data(), packet.size(), MSG_NOSIGNAL);
  }

  static std::string from_digits(const std::string& digits) {
    if (digits.size() % 2 != 0) throw std::runtime_error("the stub says " + digits);
    const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
    std::string bytes(digits.size() / 2, '\0');
    const char* in = digits.data();
    for (char *out = bytes.data(), *end = out + bytes.size(); out != end; ++out, in += 2)
      *out = static_cast<char>(16 * value(in[0]) + value(in[1]));
    return bytes;
  }

  const EmulatedMachine& machine_;
  int socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

// The emulator shows the program its own mappings, but not always which of them hold code.
std::vector<PerfMapping> emulated_mappings(Workspace& workspace) {
  std::vector<PerfMapping> mappings;
  for (const std::string& line : lines(workspace.read("maps"))) {
    const Strings fields = words(line);
    if (fields.size() < 6 || !fields[5].starts_with('/') || contains(fields[1], "w")) continue;
    const Strings range = split(fields[0], '-');
    mappings.push_back({.start = from_hex(range[0]),
                        .size = from_hex(range[1]) - from_hex(range[0]),
                        .offset = from_hex(fields[2]),
                        .path = fields[5]});
  }
  return mappings;
}

// The emulator's trampoline is in no file, so a library with the same code stands in for the vdso.
PerfMapping trampoline_at(Workspace& workspace, const EmulatedMachine& machine,
                          std::uint64_t address) {
  workspace.write("vdso.s", "nop; nop\ntrampoline: " + machine.trampoline + "\n");
  workspace.must(machine.compiler + " -shared -nostdlib vdso.s -o vdso.so");
  return {.start = address - 4,
          .size = 12,
          .offset = symbols_of(workspace, "vdso.so").at("trampoline").start - 4,
          .path = workspace.path("vdso.so"),
          .build_id = build_id_of(workspace, "vdso.so")};
}

// Knows of calls only that they leave the address after themselves as a return address, and go on
// somewhere else.
class OpenCalls {
 public:
  struct Moment {
    std::uint64_t at = 0;
    std::uint64_t stack_pointer = 0;
    // The link register, or else the word on top of the stack.
    std::uint64_t link = 0;
  };

  explicit OpenCalls(Moment entry) : last_(entry), calls_{{entry.link, entry.stack_pointer}} {}

  bool empty() const { return calls_.empty(); }

  void executed(Moment now) {
    constexpr std::uint64_t kLongestCall = 7;
    constexpr std::uint64_t kLongestTrampoline = 8;
    const Moment before = std::exchange(last_, now);
    if (trampoline_ != 0 && calls_.back().is_interruption &&
        now.at - trampoline_ > kLongestTrampoline) {
      calls_.pop_back();
      trampoline_ = 0;
    } else if (now.at == calls_.back().resumes &&
               now.stack_pointer >= calls_.back().stack_pointer) {
      calls_.pop_back();
    } else if (now.link - before.at - 1 < kLongestCall && now.at != now.link) {
      if (now.link != before.link) call_sites_.insert(before.at);
      if (call_sites_.contains(before.at)) calls_.push_back({now.link, now.stack_pointer});
    }
  }

  void entered_handler(Moment now) {
    calls_.push_back({std::exchange(last_, now).at, 0, true});
    calls_.push_back({now.link, now.stack_pointer, false, true});
    trampoline_ = now.link;
  }

  // A reader looks one byte before a return address, so one is added where no call ends.
  std::vector<std::uint64_t> chain() const {
    std::vector<std::uint64_t> addresses = {last_.at};
    for (auto call = calls_.rbegin(); call != calls_.rend(); ++call)
      addresses.push_back(call->resumes + (call->is_interruption || call->is_trampoline ? 1 : 0));
    return addresses;
  }

 private:
  struct Call {
    std::uint64_t resumes = 0;
    std::uint64_t stack_pointer = 0;
    bool is_interruption = false;
    bool is_trampoline = false;
  };

  Moment last_;
  std::vector<Call> calls_;
  std::set<std::uint64_t> call_sites_;
  std::uint64_t trampoline_ = 0;
};

}  // namespace

void build_stepped(Workspace& workspace, const EmulatedMachine& machine, const std::string& flags) {
  need_tools({machine.emulator, words(machine.compiler).front()});
  compile(workspace, machine.compiler + " -pthread " + flags, "stepped_calls.c", "stepped");
}

EmulatedRun step_emulated(Workspace& workspace, const EmulatedMachine& machine) {
  const std::map<std::string, SymbolRange> symbols = symbols_of(workspace, "stepped");
  // Without aarch64's signature and Arm's Thumb bit.
  const std::uint64_t address_mask =
      (std::uint64_t{1} << 48) - (machine.emulator == "qemu-arm" ? 2 : 1);
  DebuggerStub stub(workspace, machine);
  const std::uint64_t stack_end = stub.registers()[machine.stack_pointer];
  stub.ask("c");
  EmulatedRun run{emulated_mappings(workspace)};
  const auto program =
      std::ranges::find(run.mappings, workspace.path("stepped"), &PerfMapping::path);
  const bool is_movable = workspace.read("stepped").at(16) == 3;  // ET_DYN
  const std::uint64_t bias = is_movable ? program->start : 0;
  const auto address_of = [&](const std::string& name) {
    return (bias + symbols.at(name).start) & address_mask;
  };

  EmulatedSample sample;
  const auto look = [&] {
    sample.registers = stub.registers();
    const std::uint64_t stack_pointer = sample.registers[machine.stack_pointer];
    sample.stack = stub.memory(stack_pointer, stack_end);
    std::uint64_t link = 0;
    std::memcpy(&link, sample.stack.data(), machine.word_size);
    if (machine.link_register) link = sample.registers[*machine.link_register];
    return OpenCalls::Moment{sample.registers[machine.program_counter], stack_pointer,
                             link & address_mask};
  };
  // A newer emulator gives i386 a vdso to return through, of which there is no file. And a movable
  // handler of i386 may begin with a call, which would be made before the stub reports.
  run.has_signals =
      machine.link_register || (!is_movable && !contains(workspace.read("maps"), "[vdso]"));
  // SIGUSR1 and SIGHUP, by GDB's numbers.
  Strings signals = run.has_signals ? Strings{"1e", "01"} : Strings();
  stub.run_to(address_of("stepped"));
  for (OpenCalls calls(look()); !calls.empty();) {
    sample.chain = calls.chain();
    run.samples.push_back(sample);
    if (sample.chain.front() != address_of("interrupted") || signals.empty()) {
      stub.ask("s");
      calls.executed(look());
      continue;
    }
    stub.ask("vCont;S" + signals.back());
    signals.pop_back();
    const OpenCalls::Moment in_handler = look();
    calls.entered_handler(in_handler);
    if (signals.empty() && !machine.trampoline.empty())
      run.mappings.push_back(trampoline_at(workspace, machine, in_handler.link));
  }

  constexpr std::uint64_t kThreadStackBytes = 1000;
  stub.run_to(address_of("in_thread"));
  run.in_thread.registers = stub.registers();
  const std::uint64_t stack_pointer = run.in_thread.registers[machine.stack_pointer];
  run.in_thread.stack = stub.memory(stack_pointer, stack_pointer + kThreadStackBytes);
  return run;
}

}  // namespace test
