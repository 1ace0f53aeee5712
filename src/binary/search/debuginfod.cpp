#include "binary/search/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "base/error.h"
#include "base/io/handles.h"
#include "base/text/text.h"

namespace inlinegrind {
namespace {

// Loaded on demand: with curl and its dependencies it would slow every start.
template <class Function>
Function* client_function(const char* name) {
  static void* const library = ::dlopen("libdebuginfod.so.1", RTLD_NOW);
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw Error(
        "DEBUGINFOD_URLS is set, but libdebuginfod.so.1 is not installed or cannot be loaded");
  }
  return reinterpret_cast<Function*>(function);
}

constexpr long kNoDownload = -1;
std::atomic<long> downloaded_bytes = kNoDownload;
std::atomic<bool> downloads_abandoned = false;

std::chrono::seconds patience() {
  constexpr unsigned kDefaultSeconds = 10;
  const char* setting = std::getenv("DEBUGINFOD_TIMEOUT");
  return std::chrono::seconds(
      parse_number<unsigned>(setting != nullptr ? setting : "").value_or(kDefaultSeconds));
}

/// One request to the client, which blocks until it ends.
class Download {
 public:
  Download(Artifact artifact, std::string build_id, std::string cached)
      : find_(client_function<decltype(debuginfod_find_debuginfo)>(
            artifact == Artifact::kExecutable ? "debuginfod_find_executable"
                                              : "debuginfod_find_debuginfo")),
        client_(client_function<decltype(debuginfod_begin)>("debuginfod_begin")(),
                client_function<decltype(debuginfod_end)>("debuginfod_end")),
        build_id_(std::move(build_id)),
        cached_(std::move(cached)) {
    self_of_ = client_function<decltype(debuginfod_get_user_data)>("debuginfod_get_user_data");
    url_of_ = client_function<decltype(debuginfod_get_url)>("debuginfod_get_url");
    if (!client_) throw std::bad_alloc();
    client_function<decltype(debuginfod_set_user_data)>("debuginfod_set_user_data")(client_.get(),
                                                                                    this);
    client_function<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn")(client_.get(),
                                                                                      on_progress);
  }

  /// The file's path, which is empty if no server has it. Nothing if the request was given up.
  std::optional<std::string> run() {
    char* path = nullptr;
    // A length of 0 says that the id is given as text.
    const int result =
        find_(client_.get(), reinterpret_cast<const unsigned char*>(build_id_.c_str()), 0, &path);
    const FileDescriptor file(result);
    const CHandle<char, std::free> owned(path);
    if (file) return path;
    if (!downloads_abandoned && result != -ETIME) return "";
    // Some clients remember a stopped download, by an empty file, as one that no server has.
    if (std::error_code ignored; std::filesystem::file_size(cached_, ignored) == 0)
      std::filesystem::remove(cached_, ignored);
    return std::nullopt;
  }

  long bytes() const { return bytes_; }

 private:
  /// The client stops unless this returns 0. Until a server has answered, `done` counts something
  /// other than bytes.
  static int on_progress(debuginfod_client* client, long done, long /*total*/) {
    if (url_of_(client) != nullptr) static_cast<Download*>(self_of_(client))->bytes_ = done;
    return downloads_abandoned ? 1 : 0;
  }

  static inline decltype(&debuginfod_get_user_data) self_of_ = nullptr;
  static inline decltype(&debuginfod_get_url) url_of_ = nullptr;
  decltype(&debuginfod_find_debuginfo) find_;
  std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client_;
  std::string build_id_;
  std::string cached_;
  std::atomic<long> bytes_ = 0;
};

/// As Download::run(), but gives up when the download stalls or is abandoned. Left alone, the
/// client would wait 90 seconds, three times over, and version 0.192 cannot be stopped until a
/// server has answered. So it gets a thread, which may be left behind.
std::optional<std::string> watch(const std::shared_ptr<Download>& download) {
  constexpr std::chrono::milliseconds kGlance(100);
  std::packaged_task task([download] { return download->run(); });
  std::future<std::optional<std::string>> result = task.get_future();
  std::thread thread(std::move(task));
  downloaded_bytes = 0;
  auto last_news = std::chrono::steady_clock::now();
  bool has_ended = false;
  while (!(has_ended = result.wait_for(kGlance) == std::future_status::ready)) {
    const auto now = std::chrono::steady_clock::now();
    if (const long bytes = download->bytes(); downloaded_bytes.exchange(bytes) != bytes)
      last_news = now;
    if (downloads_abandoned || (patience().count() != 0 && now - last_news >= patience())) break;
  }
  downloaded_bytes = kNoDownload;
  if (!has_ended) {
    thread.detach();
    return std::nullopt;
  }
  thread.join();
  return result.get();
}

/// Where the client keeps a file. It has no call that only looks there.
std::string path_in_client_cache(Artifact artifact, const std::string& build_id) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  std::error_code ignored;
  std::string cache = variable("DEBUGINFOD_CACHE_PATH");
  if (cache.empty()) {
    cache = variable("HOME") + "/.debuginfod_client_cache";
    if (!std::filesystem::exists(cache, ignored)) {
      cache = variable("XDG_CACHE_HOME");
      cache = (cache.empty() ? variable("HOME") + "/.cache" : cache) + "/debuginfod_client";
    }
  }
  return fmt::format("{}/{}/{}", cache, build_id,
                     artifact == Artifact::kExecutable ? "executable" : "debuginfo");
}

}  // namespace

std::string fetch_from_debuginfod(Artifact artifact, const std::string& build_id) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0' || build_id.empty() ||
      build_id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return {};
  }
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  std::string cached = path_in_client_cache(artifact, build_id);
  if (downloads_abandoned) return cached;
  if (auto path = watch(std::make_shared<Download>(artifact, build_id, cached))) return *path;
  if (downloads_abandoned.exchange(true))
    throw Error("a download from DEBUGINFOD_URLS was interrupted, and no more were tried");
  throw Error(
      "a server in DEBUGINFOD_URLS sent nothing for {} s, so no more downloads were tried; "
      "DEBUGINFOD_TIMEOUT sets the wait",
      patience().count());
}

std::string download_status() {
  const long bytes = downloaded_bytes;
  if (bytes == kNoDownload) return {};
  return bytes == 0 ? "waiting for debuginfod"
                    : fmt::format("{} MB from debuginfod", bytes / 1'000'000);
}

void abandon_downloads() {
  if (downloaded_bytes != kNoDownload) downloads_abandoned = true;
}

}  // namespace inlinegrind
