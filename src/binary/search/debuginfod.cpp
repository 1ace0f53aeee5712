#include "binary/search/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>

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

/// Watches a download and stops it when it stalls. Left alone, the client would wait 90 seconds,
/// three times over, for every file.
class Download {
 public:
  Download() { downloaded_bytes = 0; }
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download() { downloaded_bytes = kNoDownload; }

  static std::chrono::seconds patience() {
    constexpr unsigned kDefaultSeconds = 10;
    const char* setting = std::getenv("DEBUGINFOD_TIMEOUT");
    return std::chrono::seconds(
        parse_number<unsigned>(setting != nullptr ? setting : "").value_or(kDefaultSeconds));
  }

  bool has_stalled() const {
    return patience().count() != 0 && std::chrono::steady_clock::now() - last_news_ >= patience();
  }

  /// The client calls this about once a second, and stops unless it returns 0. Until a server has
  /// answered, `done` counts something other than bytes.
  static int on_progress(debuginfod_client* client, long done, long /*total*/) {
    auto& self = *static_cast<Download*>(self_of_(client));
    if (url_of_(client) != nullptr && downloaded_bytes.exchange(done) != done)
      self.last_news_ = std::chrono::steady_clock::now();
    self.was_stopped_ = downloads_abandoned || self.has_stalled();
    return self.was_stopped_ ? 1 : 0;
  }

  void follow(debuginfod_client* client) {
    self_of_ = client_function<decltype(debuginfod_get_user_data)>("debuginfod_get_user_data");
    url_of_ = client_function<decltype(debuginfod_get_url)>("debuginfod_get_url");
    client_function<decltype(debuginfod_set_user_data)>("debuginfod_set_user_data")(client, this);
    client_function<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn")(client,
                                                                                      on_progress);
  }
  bool was_stopped() const { return was_stopped_; }

 private:
  static inline decltype(&debuginfod_get_user_data) self_of_ = nullptr;
  static inline decltype(&debuginfod_get_url) url_of_ = nullptr;
  std::chrono::steady_clock::time_point last_news_ = std::chrono::steady_clock::now();
  bool was_stopped_ = false;
};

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
  const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(
      client_function<decltype(debuginfod_begin)>("debuginfod_begin")(),
      client_function<decltype(debuginfod_end)>("debuginfod_end"));
  if (!client) return {};
  auto* find = client_function<decltype(debuginfod_find_debuginfo)>(
      artifact == Artifact::kExecutable ? "debuginfod_find_executable"
                                        : "debuginfod_find_debuginfo");
  Download download;
  download.follow(client.get());
  char* path = nullptr;
  // A length of 0 says that the id is given as text.
  const int result =
      find(client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &path);
  const FileDescriptor file(result);
  const CHandle<char, std::free> owned(path);
  if (file) return path;
  if (!download.was_stopped() && result != -ETIME) return {};

  // Some clients remember a stopped download, by an empty file, as one that no server has.
  if (std::error_code ignored; std::filesystem::file_size(cached, ignored) == 0)
    std::filesystem::remove(cached, ignored);
  if (downloads_abandoned.exchange(true))
    throw Error("a download from DEBUGINFOD_URLS was interrupted, and no more were tried");
  throw Error(
      "a server in DEBUGINFOD_URLS sent nothing for {} s, so no more downloads were tried; "
      "DEBUGINFOD_TIMEOUT sets the wait",
      Download::patience().count());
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
