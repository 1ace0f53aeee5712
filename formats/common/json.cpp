#include "formats/common/json.h"

#include "base/text/wording.h"

namespace inlinegrind {

void append_json(std::string& out, std::string_view value) {
  out += '"';
  for (const char c : printable(value)) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

Json json_object(std::span<const JsonMember> members, const JsonLayout& layout) {
  Json object{"{"};
  for (const JsonMember& member : members) {
    object.text += &member == members.data() ? layout.before_first : layout.between;
    append_json(object.text, member.name);
    object.text.append(layout.after_name).append(member.text);
  }
  object.text.append(layout.after_last) += '}';
  return object;
}

}  // namespace inlinegrind
