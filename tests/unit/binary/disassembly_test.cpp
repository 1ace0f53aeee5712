#include <doctest/doctest.h>

#include <ostream>

#include "binary/arch/arch.h"
#include "support/needs.h"
#include "support/workspace.h"

namespace inlinegrind::disassembly_test {

// Compares each distinct instruction of objdump's listing, and returns how many there were.
size_t compare_with_objdump(test::Workspace& workspace, const std::string& arguments,
                            const Arch& machine) {
  size_t count = 0;
  for (const std::string& line : test::lines(workspace.must(
           "objdump -d --insn-width=16 " + arguments + " | awk -F'\\t' 'NF > 2 && !seen[$2]++'"))) {
    const test::Strings columns = test::split(line, '\t');
    std::string code;
    for (const std::string& byte : test::words(columns[1]))
      code += static_cast<char>(test::from_hex(byte));
    const ElfAddress address(test::from_hex(test::trim(test::split(columns[0], ':')[0])));
    const Assembly assembly = disassemble(machine, code, address);
    // Since version 2.42, objdump shows the count of a shift by one.
    const std::string expected = test::replace_all(
        test::trim(columns[2].substr(0, columns[2].find_first_of("<#"))), "$1,", "");
    CHECK(assembly.text == expected);
    CHECK(assembly.target.known() ==
          (test::contains(columns[2], "<") && !test::contains(columns[2], "#")));
    ++count;
  }
  return count;
}

TEST_CASE("disassembly: instructions that Zydis spells otherwise are spelled as by objdump") {
  test::need_x86_64();
  test::Workspace workspace;
  workspace.write("code.s", R"(
start: vmovapd (%rax),%zmm0; vmovapd %zmm1,%zmm2{%k1}{z}; vaddps 8(%rdi){1to16},%zmm1,%zmm2
  vaddpd {rz-sae},%zmm1,%zmm2,%zmm3; vcmpltpd {sae},%zmm1,%zmm2,%k1; vcvtsi2sd %rax,{rn-sae},%xmm1,%xmm2
  vpcmpneqb (%rsi),%ymm16,%k1{%k2}; vcvtpd2psy (%rax),%xmm0; vfpclasspdz $1,(%rax),%k0
  vgatherdps (%rax,%zmm1,4),%zmm0{%k1}; vfmadd231sd -8(%rbp),%xmm1,%xmm0; vzeroupper
  cmpltsd %xmm1,%xmm0; pclmulhqlqdq %xmm1,%xmm0; blendvpd %xmm0,%xmm1,%xmm2; cvtsi2sdq (%rax),%xmm0
  flds (%rax); fldl (%rax); fldt (%rax); fildll (%rax); fisttpl (%rax); fld %st(1); fxch %st(2)
  fsubp; fdivr %st,%st(1); fsub %st(1),%st; fcomi %st(1),%st; fnstcw (%rsp)
  movl $0,-4(%rbp); cmpb $-1,(%rax,%rbx,8); incq 16(%rip); and $-16,%rsp; shlq %cl,(%rax); shr %eax
  movzbl (%rax),%eax; movslq %edi,%rdi; movabs $0x123456789a,%rax; cltq; cqto; crc32b (%rax),%eax
  mov %fs:0x28,%rax; lea 0(,%rax,4),%rdx; lock cmpxchg %ecx,(%rdx); rep stosq; repz cmpsb; rep movsq
  jne start; jae start; jg start; call start; call *8(%rax); notrack jmp *%rax; sete %al; cmova %ecx,%eax
  push (%rax); pushq $-1; endbr64; rep ret; .nops 2; .nops 5; .nops 10; .nops 11
)");
  workspace.must("as code.s -o code.o");
  CHECK(compare_with_objdump(workspace, "code.o", kX86_64) > 60);
}

TEST_CASE("disassembly: the padding of 32-bit code is spelled as by objdump") {
  test::need_x86_64();
  test::Workspace workspace;
  workspace.write("code.s", R"(
  .byte 0x2e, 0x8d, 0x74, 0x26, 0; .byte 0x2e, 0x8d, 0xb4, 0x26, 0, 0, 0, 0; .byte 0x8d, 0x76, 0
  .byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; mov %cs:4(%eax),%eax; .byte 0x2e, 0x90
)");
  workspace.must("as --32 code.s -o code.o");
  CHECK(compare_with_objdump(workspace, "code.o", kI386) == 6);
}

TEST_CASE("disassembly: a compiler's output for 64 and 32 bits is spelled as by objdump") {
  test::need_x86_64();
  test::Workspace workspace;
  workspace.write("code.c", R"(
long double mix(const float* a, const short* b, double* c, long* d, int count) {
  long double sum = 0;
  for (int i = 0; i < count; ++i) c[i] = a[i] > 0 ? a[i] * b[i] : c[i] / 3;
  for (int i = 0; i < count; ++i) d[i] = (d[i] >> b[i]) % 7 + (long)c[i];
  for (int i = 0; i < count; ++i) sum = a[i] - sum / d[i];
  return sum;
})");
  for (const std::string flags : {"-O0", "-O3 -march=skylake-avx512", "-O2 -m32"}) {
    CAPTURE(flags);
    workspace.must("gcc -c code.c " + flags);
    CHECK(compare_with_objdump(workspace, "code.o", flags.ends_with("32") ? kI386 : kX86_64) > 50);
  }
}

}  // namespace inlinegrind::disassembly_test
