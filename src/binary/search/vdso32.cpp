// Only an i386 process can see that vdso, so one is run: a program of a dozen instructions, made in
// memory, that writes its vdso to standard output.
#include "binary/search/vdso32.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io/input.h"

namespace inlinegrind {
namespace {

#ifdef __x86_64__
constexpr bool kMayRunI386 = true;
#else
constexpr bool kMayRunI386 = false;
#endif

/// To be run with one argument and no environment.
std::string vdso_printer() {
  using namespace std::string_view_literals;
  constexpr auto kCode =
      "\x83\xc4\x10"    //    add $16, %esp     to the auxiliary vector
      "\x58\x59"        // 1: pop %eax; pop %ecx
      "\x83\xf8\x21"    //    cmp $AT_SYSINFO_EHDR, %eax
      "\x74\x04"        //    je 2f
      "\x85\xc0"        //    test %eax, %eax
      "\x75\xf5"        //    jne 1b
      "\xb8\x04\0\0\0"  // 2: mov $SYS_write, %eax
      "\xbb\x01\0\0\0"  //    mov $1, %ebx
      "\xba\0\0\x01\0"  //    mov $65536, %edx  or as much as is mapped
      "\xcd\x80"        //    int $128
      "\xb8\x01\0\0\0"  //    mov $SYS_exit, %eax
      "\xcd\x80"sv;     //    int $128
  constexpr uint32_t kBase = 0x8048000;
  constexpr uint32_t kHeaders = sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr);
  constexpr Elf32_Ehdr kHeader{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_EXEC,
      .e_machine = EM_386,
      .e_version = EV_CURRENT,
      .e_entry = kBase + kHeaders,
      .e_phoff = sizeof(Elf32_Ehdr),
      .e_ehsize = sizeof(Elf32_Ehdr),
      .e_phentsize = sizeof(Elf32_Phdr),
      .e_phnum = 1};
  constexpr Elf32_Phdr kSegment{.p_type = PT_LOAD,
                                .p_vaddr = kBase,
                                .p_filesz = kHeaders + kCode.size(),
                                .p_memsz = kHeaders + kCode.size(),
                                .p_flags = PF_R | PF_X};
  return std::string(bytes_of(kHeader)).append(bytes_of(kSegment)).append(kCode);
}

std::string path_of_descriptor(const FileDescriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

}  // namespace

std::unique_ptr<ElfFile> running_vdso32() {
  if (!kMayRunI386) return nullptr;
  const FileDescriptor program(::memfd_create("vdso-printer", MFD_CLOEXEC));
  const FileDescriptor output(::memfd_create("vdso", MFD_CLOEXEC));
  const std::string image = vdso_printer();
  if (!output || ::write(program.get(), image.data(), image.size()) != std::ssize(image))
    return nullptr;
  std::string path = path_of_descriptor(program);
  const std::array<char*, 2> arguments = {path.data(), nullptr};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      ::posix_spawn(&child, path.c_str(), &actions, nullptr, arguments.data(), &arguments[1]);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return nullptr;
  TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  return ElfFile::from_bytes("[vdso32]", file_contents(path_of_descriptor(output)));
}

}  // namespace inlinegrind
