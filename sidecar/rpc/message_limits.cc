#include "rpc/message_limits.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstdint>

namespace graphsink::rpc {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Wire = google::protobuf::internal::WireFormatLite;

// No message of ours contains itself, so the recursion is shallow.
void CountItems(std::string_view bytes, const Descriptor& type, int64_t& items) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               static_cast<int>(bytes.size()));
  while (const uint32_t tag = items > kMostItems ? 0 : input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType form = Wire::GetTagWireType(tag);
    // The parser keeps what it does not know in a list too.
    const bool known = field != nullptr && form == Wire::WireTypeForFieldType(
                                                       static_cast<Wire::FieldType>(field->type()));
    if (!known || field->is_repeated()) ++items;
    if (form == Wire::WIRETYPE_START_GROUP || form == Wire::WIRETYPE_END_GROUP) continue;
    if (form != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (!Wire::SkipField(&input, tag)) return;
      continue;
    }
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size)) return;
    // The parser builds what it can of a field that is cut short.
    const std::string_view content = bytes.substr(input.CurrentPosition(), size);
    if (field != nullptr && field->message_type() != nullptr) {
      CountItems(content, *field->message_type(), items);
    } else if (field != nullptr && field->is_packable()) {
      // Each number ends with a byte whose top bit is clear.
      items += std::ranges::count_if(content, [](uint8_t byte) { return byte < 0x80; });
    }
    if (!input.Skip(size)) return;
  }
}

}  // namespace

absl::Status CheckItemCount(std::string_view bytes, const Descriptor& type) {
  int64_t items = 0;
  if (bytes.size() > kMostItems) CountItems(bytes, type, items);
  if (items <= kMostItems) return absl::OkStatus();
  return absl::OutOfRangeError("the message is over the limit of 1,000,000 items in its lists");
}

}  // namespace graphsink::rpc
