#include "support/prelude.h"

namespace test::manual_install {

// What was built beside these tests.
std::filesystem::path need_whole_build() {
  std::filesystem::path build = test_build_dir().parent_path();
  need_file(build / "inlinegrind-manual");
  return build;
}

void install(Workspace& workspace) {
  workspace.must(fmt::format("cmake --install {} --prefix prefix", quote(need_whole_build())));
}

std::string options_in(Workspace& workspace, const std::string& command,
                       const std::string& before) {
  return workspace.must(
      fmt::format("{} | grep -oP -- '{}\\K--[a-z-]+' | sort -u", command, before));
}

TEST_CASE("install: help, manual page, completions and docs list the same options") {
  need_tools({"man", "zsh"});
  Workspace workspace;
  install(workspace);
  const std::string help = options_in(workspace, "prefix/bin/inlinegrind --help", "^  (-., )?");
  CHECK(lines(help).size() > 40);
  CHECK(options_in(workspace, "MANWIDTH=900 LC_ALL=C man -l prefix/share/man/man1/inlinegrind.1",
                   "^ +(-., )?") == help);
  const std::string docs = quote(source_dir() / "docs/options.md");
  CHECK(options_in(workspace, "cat " + docs, "^\\| `(-., )?") == help);
  CHECK(options_in(workspace, "cat prefix/share/zsh/site-functions/_inlinegrind", "^  .\\*?") ==
        help);
  workspace.must("zsh -n prefix/share/zsh/site-functions/_inlinegrind");

  const auto offered = [&](const std::string& words) {
    return workspace.must(fmt::format(
        R"(. prefix/share/bash-completion/completions/inlinegrind; _inlinegrind inlinegrind {}; printf '%s\n' "${{COMPREPLY[@]}}" | sort)",
        words));
  };
  CHECK(offered("-- inlinegrind") == help);
  CHECK(offered("fo -f") == "folded\n");

  INFO("to bring it up to date: cmake --build build --target options-page");
  CHECK(workspace.must(quote(test_build_dir().parent_path() / "inlinegrind-manual") +
                       " markdown") == workspace.must("cat " + docs));
}

TEST_CASE("install: the installed program shows the sample's chain, and its schema takes the XML") {
  need_tools({"xmllint"});
  Workspace workspace;
  install(workspace);
  workspace.must(fmt::format("prefix/bin/inlinegrind {} -o out.xml -o out.folded",
                             quote(source_dir() / "samples/mandelbrot/mandelbrot.perf.txt")));
  CHECK_CONTAINS(workspace.read("out.folded"),
                 "main;drawMandelbrot;std::abs<double>;std::__complex_abs;");
  CHECK_FALSE(workspace.exists("prefix/lib"));
  workspace.must("xmllint --noout --schema prefix/share/inlinegrind/profile.xsd out.xml");
}

TEST_CASE("samples: the stored XML of version 1 opens whole") {
  Workspace workspace;
  const std::filesystem::path sample = source_dir() / "samples/mandelbrot";
  const std::string count =
      workspace.must("grep -c cpu-clock " + quote(sample / "mandelbrot.perf.txt"));
  workspace.convert(quote(sample / "mandelbrot.xml") +
                    " --no-repair --weight samples -o out.folded");
  CHECK(workspace.must("awk '{ sum += $NF } END { print sum }' out.folded") == count);
  CHECK_CONTAINS(workspace.read("out.folded"),
                 "main;drawMandelbrot;std::abs<double>;std::__complex_abs;hypot");
}

TEST_CASE("install: the Debian package depends on each library that the program links") {
  need_tools({"dpkg-shlibdeps", "readelf"});
  Workspace workspace;
  workspace.must(fmt::format("cpack --config {} -B \"$PWD\" && dpkg-deb --extract *.deb root",
                             quote(need_whole_build() / "CPackConfig.cmake")));
  const std::string linked = workspace.must(R"sh(
    readelf -d root/usr/bin/inlinegrind | grep -oP 'NEEDED.*\[\K[^]]+' |
      xargs -I{} dpkg-query --search "*/$(dpkg-architecture -qDEB_HOST_MULTIARCH)/{}" |
      cut -d: -f1 | sort -u)sh");
  CHECK(linked.find("libdw1") != std::string::npos);
  CHECK(workspace.must("find root -name '*.so*'") == "");
  CHECK_LACKS(workspace.must("readelf -d root/usr/bin/inlinegrind"), "ORIGIN");
  // A dependency may be a name that a package only provides, as libre2's is on Debian 13.
  CHECK(workspace.must(R"sh(
    dpkg-query --show --showformat=' ${Package} ${Provides} \n' | tr , ' ' >packages
    dpkg-deb --field *.deb Depends | grep -oP '(^|, )\K[^ ,]+' |
      xargs -I{} grep -F ' {} ' packages | cut -d' ' -f2 | sort -u)sh") == linked);
}

}  // namespace test::manual_install
