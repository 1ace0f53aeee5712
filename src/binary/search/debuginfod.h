// Downloads binaries and debug files by build id from debuginfod servers.
#pragma once

#include <string>

namespace inlinegrind {

enum class Artifact { kExecutable, kDebugFile };

/// Asks the servers in $DEBUGINFOD_URLS, if it is set. Returns the cached file's path, or nothing.
/// Throws Error if the client library is not installed, or on giving up on a download. After that,
/// only files that are cached already are found.
std::string fetch_from_debuginfod(Artifact artifact, const std::string& build_id);

/// What a status line should say of the download in progress; empty if there is none.
std::string download_status();

/// If a download is in progress, gives up on it and on all later ones. Safe in a signal handler.
void abandon_downloads();

}  // namespace inlinegrind
