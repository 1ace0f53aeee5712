#include <unistd.h>

#include "support/prelude.h"

// The archive that `cpack -G TGZ` makes of the build beside these tests, on a host with nothing
// else.
namespace test::manual_archive {

const std::string kServed = "main;serve;dispatch;handle;digest;mix";

// Unpacks the archive as root/opt/kit. Beside it, root gets only the C library.
void make_bare_root(Workspace& workspace) {
  const std::filesystem::path build = test_build_dir().parent_path();
  need_file(build / "inlinegrind-manual");
  need_tools({"cpack", "patchelf", "dpkg-query"});
  workspace.must(
      fmt::format("cpack -G TGZ --config {} -B \"$PWD\"", quote(build / "CPackConfig.cmake")));
  workspace.must(R"sh(
    set -e
    mkdir -p root/{opt/kit,proc,dev,srv,usr/bin} && mkdir -m 1777 root/tmp && touch root/dev/null
    tar -xf inlinegrind-*-linux-*.tar.gz --strip-components=1 -C root/opt/kit
    ln -s ../../opt/kit/bin/inlinegrind root/usr/bin/inlinegrind
    cp --parents $(ldd root/opt/kit/bin/inlinegrind | grep -oE '/\S*/(ld-linux[^/ ]*|lib[cm]\.so\.6)') root
    chmod -R a+rX root)sh");
}

// Runs bash commands, in which `on_host COMMAND...` runs as nobody in that root.
Result with_host(Workspace& workspace, const std::string& commands) {
  workspace.write("host.sh", R"sh(
    set -e
    mount --bind /proc root/proc
    mount --bind /dev/null root/dev/null
    host=(env -i PATH=/usr/bin "$(command -v chroot)" --userspec=65534:65534 --groups= root)
    on_host() { "${host[@]}" "$@"; }
    )sh" + commands);
  return workspace.run("unshare --mount bash host.sh");
}

void check_licences(Workspace& workspace) {
  const std::string directory = "root/opt/kit/share/doc/inlinegrind/licenses/";
  const std::string index = workspace.read(directory + "README.md");
  const Strings libraries = lines(workspace.must("ls root/opt/kit/lib/inlinegrind"));
  CHECK_CONTAINS(join(libraries, " "), "libdw.so.1");
  for (const std::string unwanted : {"libc.so", "libm.so", "ld-linux", "libxml2", "libicu"})
    CHECK_LACKS(join(libraries, " "), unwanted);
  for (const std::string& library : libraries) {
    const std::size_t row = index.find("| " + library + " | ");
    REQUIRE_MESSAGE(row != std::string::npos, library);
    CHECK(workspace.read(directory + words(index.substr(row)).at(3)).size() > 500);
  }
  for (const std::string text : {"libiberty.txt", "protozero.txt", "rapidjson.txt",
                                 "common-licenses/LGPL-2", "common-licenses/LGPL-3"})
    CHECK_MESSAGE(workspace.exists(directory + text), text);
}

void check_conversions(Workspace& workspace) {
  workspace.must(R"sh(
    for tool in gzip bzip2 xz zstd; do
      echo "main;$tool 1" | iconv -t UTF-16 | $tool >root/tmp/$tool && chmod a+r root/tmp/$tool
    done)sh");
  const Result result =
      with_host(workspace, "on_host inlinegrind -f folded /tmp/{gzip,bzip2,xz,zstd}");
  INFO(result.err);
  CHECK(result.out == "main;bzip2 1\nmain;gzip 1\nmain;xz 1\nmain;zstd 1\n");
}

void check_recording(Workspace& workspace) {
  workspace.must("install service root/srv/whole && install /usr/bin/printenv root/srv");
  const Result result = with_host(workspace, R"sh(
    on_host inlinegrind --record -o /tmp/out.html -o /tmp/out.folded -- /srv/whole 100 >/dev/null
    on_host inlinegrind --record -o /tmp/unused.folded -- /srv/printenv 2>/dev/null || true)sh");
  INFO(result.err);
  REQUIRE(result.status == 0);
  CHECK(parse_folded(workspace.read("root/tmp/out.folded")).share(kServed) > 0.5);
  CHECK(result.out == "PATH=/usr/bin\n");
  workspace.must("rm root/srv/whole");
}

// As docs/production.md tells it.
void check_production_story(Workspace& workspace) {
  workspace.must(
      "mkdir debug && objcopy --only-keep-debug service debug/service.debug && "
      "install --strip service root/srv/ && rm service");
  const Result recording = with_host(workspace, R"sh(
    mkfifo ready
    "${host[@]}" /srv/service 0 --password=hunter2 >ready &
    service=$!
    trap 'kill $service' EXIT
    read -r <ready
    on_host inlinegrind --attach $service --duration 0.5 -o /tmp/service.pb.gz)sh");
  INFO(recording.err);
  REQUIRE(recording.status == 0);
  workspace.must("mv root/tmp/service.pb.gz . && rm -r root");

  const Folded stacks = to_folded(workspace, "service.pb.gz --debug-dir debug");
  INFO(stacks.text());
  CHECK(stacks.inclusive(kServed) * 2 > stacks.sampled());
  CHECK_FALSE(stacks.mentions("[service]"));
  const std::string carried = workspace.must("gzip -d <service.pb.gz");
  CHECK(carried.size() < 10'000);
  CHECK_FALSE(contains(carried, "hunter2"));
}

// These are one test because making the archive takes most of the time.
TEST_CASE("archive: records and converts as nobody, in a root that has only the C library") {
  need_x86_64();
  need_tools({"unshare", "chroot", "iconv", "bzip2", "xz", "zstd"});
  Workspace workspace;
  if (::geteuid() != 0 || workspace.run("unshare --mount true").status != 0)
    skip("only root can become nobody in another root directory");
  make_bare_root(workspace);
  compile(workspace, "gcc -O2 -g", "service.c", "service");
  check_licences(workspace);
  check_conversions(workspace);
  check_recording(workspace);
  check_production_story(workspace);
}

}  // namespace test::manual_archive
