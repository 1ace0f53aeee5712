
#include <protozero/pbf_builder.hpp>

#include "formats/common/flat_export.h"
#include "formats/common/gzip.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/pprof.h"

namespace inlinegrind {
namespace {

class ProfileEncoder {
 public:
  std::string encode(const FlatExport& flat) {
    const FlatTables& tables = flat.tables();
    for (const Event& type : tables.sample_types) add_type(proto::Profile::kSampleType, type);
    flat.for_each_sample([&](const FlatSample& sample) { add_sample(sample); });
    for (const FlatMapping& mapping : tables.mappings) add_mapping(mapping);
    for (const FlatLocation& location : tables.locations) add_location(location);
    for (const FlatFunction& function : tables.functions) add_function(function);
    add_metadata(tables.metadata);
    for (size_t index = 0; index < strings_.size(); ++index) {
      const std::string_view text = strings_[StringId(index)];
      profile_.add_string(proto::Profile::kStringTable, text.data(), text.size());
    }
    return std::move(bytes_);
  }

 private:
  template <class Field, class Number>
  static void add(protozero::pbf_builder<Field>& message, Field field, Number number) {
    if (number != 0) message.add_uint64(field, static_cast<uint64_t>(number));
  }
  template <class Field>
  void add_text(protozero::pbf_builder<Field>& message, Field field, std::string_view text) {
    add(message, field, strings_.intern(text).index());
  }

  void add_type(proto::Profile field, const Event& type) {
    protozero::pbf_builder<proto::ValueType> message(profile_, field);
    add_text(message, proto::ValueType::kType, type.name);
    add_text(message, proto::ValueType::kUnit, type.unit);
  }

  void add_sample(const FlatSample& sample) {
    protozero::pbf_builder<proto::Sample> message(profile_, proto::Profile::kSample);
    message.add_packed_uint64(proto::Sample::kLocationId, sample.location_ids.begin(),
                              sample.location_ids.end());
    message.add_packed_int64(proto::Sample::kValue, sample.values.begin(), sample.values.end());
    for (const FlatLabel& label : sample.labels) {
      protozero::pbf_builder<proto::Label> child(message, proto::Sample::kLabel);
      add_text(child, proto::Label::kKey, label.key);
      add_text(child, proto::Label::kText, label.text);
      add(child, proto::Label::kNumber, label.number);
      add_text(child, proto::Label::kUnit, label.unit);
    }
  }

  void add_mapping(const FlatMapping& mapping) {
    using enum proto::Mapping;
    protozero::pbf_builder<proto::Mapping> message(profile_, proto::Profile::kMapping);
    add(message, kId, mapping.id);
    add(message, kStart, mapping.start);
    add(message, kLimit, mapping.limit);
    add(message, kFileOffset, mapping.file_offset);
    add_text(message, kFilename, mapping.filename);
    add_text(message, kBuildId, mapping.build_id);
    add(message, kHasFunctions, mapping.has_functions);
    add(message, kHasFilenames, mapping.has_filenames);
    add(message, kHasLineNumbers, mapping.has_line_numbers);
    add(message, kHasInlineFrames, mapping.has_inline_frames);
  }

  void add_location(const FlatLocation& location) {
    protozero::pbf_builder<proto::Location> message(profile_, proto::Profile::kLocation);
    add(message, proto::Location::kId, location.id);
    add(message, proto::Location::kMappingId, location.mapping_id);
    add(message, proto::Location::kAddress, location.address);
    add(message, proto::Location::kIsFolded, location.is_folded);
    for (const FlatLine& line : location.lines) {
      protozero::pbf_builder<proto::Line> child(message, proto::Location::kLine);
      add(child, proto::Line::kFunctionId, line.function_id);
      add(child, proto::Line::kLine, line.line);
      add(child, proto::Line::kColumn, line.column);
    }
  }

  void add_function(const FlatFunction& function) {
    using enum proto::Function;
    protozero::pbf_builder<proto::Function> message(profile_, proto::Profile::kFunction);
    add(message, kId, function.id);
    add_text(message, kName, function.name);
    add_text(message, kSystemName, function.system_name);
    add_text(message, kFilename, function.filename);
    add(message, kStartLine, function.start_line);
  }

  void add_metadata(const Metadata& metadata) {
    using enum proto::Profile;
    add_text(profile_, kDropFrames, metadata.drop_frames);
    add_text(profile_, kKeepFrames, metadata.keep_frames);
    add(profile_, kTimeNanos, metadata.time_nanos);
    add(profile_, kDurationNanos, metadata.duration_nanos);
    // pprof cannot merge or compare profiles that lack a period type.
    add_type(kPeriodType,
             metadata.period_type.name.empty() ? Event{"samples", "count"} : metadata.period_type);
    add(profile_, kPeriod, metadata.period);
    for (const std::string& comment : metadata.comments) add_text(profile_, kComment, comment);
    add_text(profile_, kDefaultSampleType, metadata.default_event);
    add_text(profile_, kDocUrl, metadata.doc_url);
  }

  std::string bytes_;
  protozero::pbf_builder<proto::Profile> profile_{bytes_};
  StringPool strings_;
};

}  // namespace

void write_pprof(const WriteContext& context, Output& output) {
  output.write(gzip(ProfileEncoder().encode(FlatExport(context.profile))));
}

}  // namespace inlinegrind
