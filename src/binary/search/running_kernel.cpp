#include "binary/search/running_kernel.h"

#include <elf.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/input.h"
#include "base/text.h"
#include "binary/elf/build_id.h"
#include "binary/elf/elf_notes.h"

namespace inlinegrind {
namespace {

std::string running_build_id() {
  const std::string bytes = file_contents("/sys/kernel/notes");
  try {
    for (ByteCursor notes(bytes); !notes.empty();) {
      const ElfNote note = take_note(notes);
      if (note.type == NT_GNU_BUILD_ID && note.name.starts_with("GNU"))
        return build_id_text(note.description.rest());
    }
  } catch (const Error&) {
    return {};
  }
  return {};
}

}  // namespace

bool is_running(const KernelImage& kernel) {
  const std::string running = running_build_id();
  if (!kernel.build_id.empty() && !running.empty()) return same_build_id(kernel.build_id, running);
  utsname system{};
  return ::uname(&system) == 0 && kernel.release == system.release;
}

size_t running_chain_limit() {
  const std::string setting = file_contents("/proc/sys/kernel/perf_event_max_stack");
  std::string_view text = setting;
  return parse_number<size_t>(take_line(text)).value_or(0);
}

std::unique_ptr<ElfFile> running_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(::getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  return ElfFile::from_bytes("[vdso]", std::string(reinterpret_cast<const char*>(header), size));
}

}  // namespace inlinegrind
