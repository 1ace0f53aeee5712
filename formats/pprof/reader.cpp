#include "formats/common/flat_import.h"
#include "formats/common/protobuf.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/pprof.h"

namespace inlinegrind {
namespace {

class ProfileDecoder {
 public:
  ProfileDecoder(std::string_view bytes, ExpansionBudget& budget)
      : bytes_(bytes), budget_(budget) {}

  // Fields come in any order, and the strings usually last.
  void decode(const ReadContext& context) {
    each_profile_field([&](proto::Profile tag, const Field& field) {
      // A mapping becomes a module, which is several times the size of other entries.
      constexpr uint64_t kMappingEntries = 16;
      budget_.add_entries(tag == proto::Profile::kMapping ? kMappingEntries : 1);
      if (tag == proto::Profile::kStringTable) strings_.push_back(field.bytes());
    });
    each_profile_field(
        [&](proto::Profile tag, const Field& field) { read_table_entry(tag, field); });
    FlatImport import(tables_, context.builder);
    FlatSample sample;
    each_profile_field([&](proto::Profile tag, const Field& field) {
      if (tag != proto::Profile::kSample) return;
      read_sample(field.bytes(), sample);
      import.add(sample);
    });
    import.finish();
  }

 private:
  template <class Visit>
  void each_profile_field(Visit visit) {
    ptrdiff_t offset = 0;
    try {
      for_each_field<proto::Profile>(bytes_, [&](proto::Profile tag, const Field& field) {
        if (tag <= proto::Profile::kStringTable) offset = field.bytes().data() - bytes_.data();
        visit(tag, field);
      });
    } catch (Error& error) {
      error.add_place(fmt::format("offset {}", offset));
      throw;
    }
  }

  std::string_view text(uint64_t index) const {
    if (index >= strings_.size())
      throw Error("string {} is used but not defined; the file may be cut short", index);
    return strings_[index];
  }
  std::string_view text(const Field& field) const { return text(field.number()); }
  /// Copies a string that is kept, and charges the budget for the further copies that follow.
  std::string copy(uint64_t index) const {
    constexpr uint64_t kCopies = 4;
    budget_.add_entries(1);
    budget_.add_bytes(kCopies * text(index).size());
    return std::string(text(index));
  }

  void read_table_entry(proto::Profile tag, const Field& field) {
    using enum proto::Profile;
    Metadata& metadata = tables_.metadata;
    if (tag == kSampleType) tables_.sample_types.push_back(read_type(field.bytes()));
    if (tag == kMapping) tables_.mappings.push_back(read_mapping(field.bytes()));
    if (tag == kLocation) tables_.locations.push_back(read_location(field.bytes()));
    if (tag == kFunction) tables_.functions.push_back(read_function(field.bytes()));
    if (tag == kDropFrames) metadata.drop_frames = text(field);
    if (tag == kKeepFrames) metadata.keep_frames = text(field);
    if (tag == kTimeNanos) metadata.time_nanos = field.signed_number();
    if (tag == kDurationNanos) metadata.duration_nanos = field.signed_number();
    if (tag == kPeriodType) metadata.period_type = read_type(field.bytes());
    if (tag == kPeriod) metadata.period = field.signed_number();
    if (tag == kDefaultSampleType) metadata.default_event = text(field);
    if (tag == kDocUrl) metadata.doc_url = text(field);
    if (tag == kComment) {
      std::vector<uint64_t> comments;
      field.append_to(comments);
      for (const uint64_t comment : comments) metadata.comments.push_back(copy(comment));
    }
  }

  Event read_type(std::string_view bytes) const {
    Event type;
    for_each_field<proto::ValueType>(bytes, [&](proto::ValueType tag, const Field& field) {
      if (tag == proto::ValueType::kType) type.name = copy(field.number());
      if (tag == proto::ValueType::kUnit) type.unit = copy(field.number());
    });
    return type;
  }

  FlatMapping read_mapping(std::string_view bytes) const {
    FlatMapping mapping;
    for_each_field<proto::Mapping>(bytes, [&](proto::Mapping tag, const Field& field) {
      using enum proto::Mapping;
      if (tag == kId) mapping.id = field.number();
      if (tag == kStart) mapping.start = field.number();
      if (tag == kLimit) mapping.limit = field.number();
      if (tag == kFileOffset) mapping.file_offset = field.number();
      if (tag == kFilename) mapping.filename = copy(field.number());
      if (tag == kBuildId) mapping.build_id = copy(field.number());
    });
    return mapping;
  }

  FlatLocation read_location(std::string_view bytes) const {
    FlatLocation location;
    for_each_field<proto::Location>(bytes, [&](proto::Location tag, const Field& field) {
      if (tag == proto::Location::kId) location.id = field.number();
      if (tag == proto::Location::kMappingId) location.mapping_id = field.number();
      if (tag == proto::Location::kAddress) location.address = field.number();
      if (tag == proto::Location::kIsFolded) location.is_folded = field.number() != 0;
      if (tag != proto::Location::kLine) return;
      budget_.add_entries(1);
      FlatLine& line = location.lines.emplace_back();
      for_each_field<proto::Line>(field.bytes(), [&](proto::Line part, const Field& value) {
        if (part == proto::Line::kFunctionId) line.function_id = value.number();
        if (part == proto::Line::kLine) line.line = value.signed_number();
        if (part == proto::Line::kColumn) line.column = value.signed_number();
      });
    });
    return location;
  }

  FlatFunction read_function(std::string_view bytes) const {
    FlatFunction function;
    for_each_field<proto::Function>(bytes, [&](proto::Function tag, const Field& field) {
      using enum proto::Function;
      if (tag == kId) function.id = field.number();
      if (tag == kName) function.name = text(field);
      if (tag == kSystemName) function.system_name = text(field);
      if (tag == kFilename) function.filename = text(field);
      if (tag == kStartLine) function.start_line = field.signed_number();
    });
    return function;
  }

  void read_sample(std::string_view bytes, FlatSample& sample) const {
    sample.location_ids.clear();
    sample.values.clear();
    sample.labels.clear();
    for_each_field<proto::Sample>(bytes, [&](proto::Sample tag, const Field& field) {
      if (tag == proto::Sample::kLocationId) field.append_to(sample.location_ids);
      if (tag == proto::Sample::kValue) field.append_to(sample.values);
      if (tag != proto::Sample::kLabel) return;
      budget_.add_entries(1);
      FlatLabel& label = sample.labels.emplace_back();
      for_each_field<proto::Label>(field.bytes(), [&](proto::Label part, const Field& value) {
        if (part == proto::Label::kKey) label.key = text(value);
        if (part == proto::Label::kText) label.text = text(value);
        if (part == proto::Label::kNumber) label.number = value.signed_number();
        if (part == proto::Label::kUnit) label.unit = text(value);
      });
    });
  }

  std::string_view bytes_;
  ExpansionBudget& budget_;
  std::vector<std::string_view> strings_;
  FlatTables tables_;
};

}  // namespace

// There is no signature. The first fields must be a profile's, and hold bytes that no text has.
bool is_pprof(std::string_view head) {
  constexpr int kFieldsChecked = 3;
  int fields = 0;
  try {
    for (ByteCursor in(head); fields < kFieldsChecked && !in.empty(); ++fields) {
      const uint64_t key = in.uleb();
      const auto tag = static_cast<proto::Profile>(key >> 3);
      const bool is_message =
          tag <= proto::Profile::kStringTable || tag == proto::Profile::kPeriodType;
      if (key >> 3 == 0 || key >> 7 != 0 ||
          ((key & 7) != (is_message ? 2 : 0) && tag != proto::Profile::kComment))
        return false;
      const uint64_t value = in.uleb();
      if ((key & 7) == 2) in.skip(std::min<uint64_t>(value, in.size()));
    }
  } catch (const Error&) {
    return false;
  }
  return head.substr(0, 256).find_first_of(std::string_view("\0\1\2\b", 4)) !=
         std::string_view::npos;
}

void read_pprof(Input& input, const ReadContext& context) {
  ExpansionBudget& budget = context.builder.budget();
  const std::string bytes = budget.read_all(input);
  ProfileDecoder(bytes, budget).decode(context);
}

}  // namespace inlinegrind
