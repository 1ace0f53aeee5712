#include "support/prelude.h"
#include "support/sampled_code.h"

namespace test::manglings {

// The folded name of a function that `perf script` printed as `printed`.
std::string converted(const std::string& printed, const std::string& arguments = "") {
  Workspace workspace;
  workspace.write("script.txt",
                  fmt::format("app 7 1.0: 5 cycles:\n\t1000 {}+0x4 (/opt/demo/app)\n\n", printed));
  return split(to_folded(workspace, "script.txt " + arguments).stacks.begin()->first, ';').back();
}

TEST_CASE("manglings: what perf script left mangled is decoded") {
  CHECK(converted("_ZN4tool5lexer4scan17h0123456789abcdefE") == "tool::lexer::scan");
  CHECK(converted("_RNvNtCs1234_4tool5lexer4walk") == "tool::lexer::walk");
  CHECK(converted("_$LT$tool..Doc$u20$as$u20$core..fmt..Debug$GT$::fmt::h0123456789abcdef") ==
        "<tool::Doc as core::fmt::Debug>::fmt");
  CHECK(converted("_ZN3geo4normIdEET_S1_.isra.0") == "geo::norm<double>");
  CHECK(converted("_Zounds") == "_Zounds");
}

TEST_CASE("manglings: a mangled and a decoded spelling are one function") {
  Workspace workspace;
  workspace.write("in.folded", "main;_ZN3geo4areaEi 2\nmain;geo::area(int) 3\n");
  const Callgrind graph = to_callgrind(workspace, "in.folded");
  CHECK(graph.function("geo::area(int)").inclusive() == 5);
}

TEST_CASE("manglings: the symbols of D and OCaml are decoded") {
  Workspace workspace;
  build_demo(workspace, "gcc -O1", "demo.c", R"(
    #define F(c, s) int c(int) __asm__(s); int c(int n) { return n * sizeof s; }
    F(a, "_D4mill5grindFiZl") F(b, "camlMill__grind_123")
    F(c, "_D4mill6Hopper4fillMFZv") F(d, "camlMill__Hopper.fill_7") F(e, "camlmill__c")
    int main(void) { return 0; })");
  sample_symbols(workspace, "ill");
  CHECK_NAMES(frames_with(workspace, "ill"), "mill.grind", "Mill.grind_123", "mill.Hopper.fill",
              "Mill.Hopper.fill_7", "camlmill__c");
}

TEST_CASE("manglings: constrained templates are named with and without debug information") {
  Workspace workspace;
  build_demo(workspace, "clang++-19 -std=c++20 -O2 -g", "demo.cpp", R"(
    template <class T> concept Small = sizeof(T) < 9;
    volatile long s;
    template <Small T> [[gnu::noinline]] void do_work(T n) { s = s + n; }
    template <class T> requires(sizeof(T) > 1) inline void do_step(T n) { s = s ^ n; }
    namespace ns { template <class T> struct Box {
      [[gnu::noinline]] static void do_fill(T n) requires Small<T> { s = s * n; }
    }; }
    int main(int c, char**) {
      do_work<int>(c); do_work<long>(c); do_step<int>(c); do_step<long>(c); ns::Box<int>::do_fill(c);
    })");
  sample_symbols(workspace, "main$|do_");
  CHECK_NAMES(frames_with(workspace, "do_"), "do_work<int>", "do_work<long>", "do_step<int>",
              "do_step<long>", "ns::Box<int>::do_fill");
  workspace.must("strip --strip-debug demo && touch perf.data");
  CHECK_NAMES(frames_with(workspace, "do_"), "do_work<int>", "do_work<long>",
              "ns::Box<int>::do_fill");
}

TEST_CASE("manglings: --short-names keeps the brackets that are part of a name") {
  const auto shortened = [](const std::string& name) { return converted(name, "--short-names"); };
  CHECK(shortened("py::<module>:/demo/job.py") == "py::<module>:/demo/job.py");
  CHECK(shortened("py::Job.run.<locals>.<genexpr>:/j.py") ==
        "py::Job.run.<locals>.<genexpr>:/j.py");
  CHECK_CONTAINS(
      shortened("instance int32 [Mill] Mill.Hopper+<>c::<Weigh>b__0_0(int32)[Optimized]"),
      "Mill.Hopper+<>c::<Weigh>b__0_0");
  CHECK(shortened("std::ostream& operator<< <char>(std::ostream&, Box<char> const&)") ==
        "operator<<");
  CHECK(shortened("bool geo::operator< <int>(P<int>, P<int>)") == "geo::operator<");
}

TEST_CASE("manglings: typed template parameters and an explicit this read as in llvm-cxxfilt") {
  need_tools({"llvm-cxxfilt-19"});
  Workspace workspace;
  build_demo(workspace, "clang++-19 -std=c++23 -O1", "demo.cpp", R"(
    #include <type_traits>
    #define F [[gnu::noinline]] void
    volatile long s;
    namespace ns {
    enum class Kind { kOne, kTwelve = 12 };
    struct Row {};
    template <class T, class U> struct Pair {};
    template <auto N> F by_auto(long n) { s = n + 1; }
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> F enabled(T n) { s = n; }
    template <auto N, class T, auto M> F mixed(T, Row*, Pair<T, Row>, Row*) { s = 2; }
    template <class T, T N> F typed(T) { s = 3; }
    template <auto... N> F pack(Row) { s = sizeof...(N); }
    template <class T, std::enable_if_t<sizeof(T) == 4, int>...> F none(T) { s = 4; }
    struct Self {
      F get(this Self&, int n) { s = n * 5; }
      template <class S> F any(this S&&) { s = 6; }
    };
    }
    int main(int c, char**) {
      using namespace ns;
      by_auto<7>(c); by_auto<Kind::kTwelve>(c); by_auto<true>(c); enabled(long{c});
      mixed<1, char, 2u>('a', nullptr, {}, nullptr); typed<long, 5>(c); pack<1, 2>({}); none(c);
      Self self; self.get(c); self.any();
    })");
  sample_symbols(workspace, "^_ZNH?2ns");
  Names expected;
  for (const std::string& name :
       lines(workspace.must("nm -j demo | grep -E '^_ZNH?2ns' | llvm-cxxfilt-19"))) {
    expected.insert(name.starts_with("void ") ? name.substr(5) : name);
  }
  REQUIRE(expected.size() == 10);
  Names actual;
  for (const auto& [id, function] : to_xml(workspace, "").functions) {
    if (function.name.starts_with("ns::")) actual.insert(function.name);
  }
  CHECK_NAMES(actual, expected);
}

TEST_CASE("manglings: short names drop the type arguments of Go") {
  const auto shortened = [](const std::string& name) { return converted(name, "--names short"); };
  CHECK(shortened(R"(main.(*Cache[go.shape.string_0,go.shape.struct { ID int64 "db:\"a]b\""; )"
                  R"(Check func(int) error }_1]).Fill)") == "main.(*Cache).Fill");
  CHECK(shortened("main.(*Cache[...]).Fill") == "main.(*Cache).Fill");
  CHECK(shortened("example.com/x/set.Map[go.shape.[]int,map[string][2]int].func1") ==
        "example.com/x/set.Map.func1");
  CHECK(shortened("java/util/Arrays.sort_[j]") == "java/util/Arrays.sort_[j]");
  CHECK(shortened("Row::operator[](int)") == "Row::operator[]");
}

TEST_CASE("manglings: the body of an async fn is called by its function") {
  need_tools({"rustc"});
  for (const std::string mangling : {"legacy", "v0"}) {
    INFO(mangling);
    Workspace workspace;
    // Debian 12's rustc needs the feature, and inlines the body into a GenFuture.
    build_demo(workspace,
               "env RUSTC_BOOTSTRAP=1 rustc --edition 2021 -O -g -Z unstable-options "
               "'-Zcrate-attr=feature(bench_black_box)' -C symbol-mangling-version=" +
                   mangling,
               "demo.rs", R"(use std::{future::Future, hint::black_box, pin::Pin};
      async fn parse(n: u64) -> u64 { black_box(n) * 31 }
      struct Store;
      impl Store { async fn save(&self, n: u64) -> u64 { black_box(n) / 7 } }
      async fn serve() -> u64 {
        let block = async { black_box(3) ^ 41 };
        parse(1).await + Store.save(2).await + block.await
      }
      fn main() { black_box(Box::pin(serve()) as Pin<Box<dyn Future<Output = u64>>>); })");
    sample_symbols(workspace, "4demo5serve|GenFuture");
    Names names = frames_with(workspace, "demo::", "--names readable");
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("demo::"); });
    CHECK_NAMES(names, "demo::serve", "demo::parse", "demo::Store::save",
                "demo::serve::{closure:6}");
  }
}

}  // namespace test::manglings
