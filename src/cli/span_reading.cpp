#include "cli/span_reading.h"

#include <array>
#include <filesystem>

#include "base/temporary_file.h"
#include "formats/read_input.h"

namespace inlinegrind {
namespace {

void copy_into(TemporaryFile& copy, const std::string& path, const std::string& name) {
  const FileDescriptor file = copy.take_descriptor();
  std::array<char, 1 << 16> buffer{};
  try {
    Input input(path);
    while (const size_t size = input.read(buffer.data(), buffer.size()))
      write_fully(file.get(), {buffer.data(), size}, copy.path());
    if (const std::string damage = input.damage(); !damage.empty())
      throw Error("the compressed data is cut short or damaged ({})", damage);
  } catch (Error& error) {
    error.add_place(name);
    throw;
  }
}

/// No sample is accepted, so this neither unwinds nor keeps anything.
TimeRange times_in(const std::string& path, const std::string& name, WorkerPool& pool) {
  TimeRange times;
  Profile profile;
  Diagnostics unheard;
  BinaryStore none(false, {}, pool, unheard);
  read_input(path, name, {profile, none, pool, unheard, {.survey = &times}}, nullptr);
  return times;
}

}  // namespace

void read_span(const TimeSpan& span, std::string path, const std::string& name,
               const ReadContext& context, std::atomic<uint64_t>* progress) {
  std::optional<TemporaryFile> copy;
  TimeRange recorded;
  if (span.is_relative()) {
    std::error_code ignored;
    if (path == "-" || std::filesystem::is_other(path, ignored)) {
      copy_into(copy.emplace(TemporaryFile::default_directory()), path, name);
      path = copy->path();
    }
    recorded = times_in(path, name, context.pool);
  }
  const TimeRange wanted = span.within(recorded);
  Selection selection = context.selection;
  selection.from = wanted.first;
  selection.to = wanted.last;
  read_input(path, name,
             {context.profile, context.binaries, context.pool, context.diagnostics, selection,
              context.side, context.repairs, context.wall, context.joins_workers},
             progress);
}

}  // namespace inlinegrind
