#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/events.h"
#include "delta/printable.h"

// A sidecar notes a hold beside its group's offset, a field a line. The other sidecars of a shared
// store would otherwise wait for that partition for ever.
namespace graphsink {

inline constexpr std::string_view kBrokenNote = "held: broken rule";
inline constexpr std::string_view kRejectedNote = "held: store rejected";

inline std::string HoldNote(const Fault& fault) {
  constexpr size_t kMostKeyBytes = 200;
  constexpr size_t kMostReasonBytes = 600;
  return absl::StrCat(fault.cause == Cause::kBrokenRule ? kBrokenNote : kRejectedNote, "\n",
                      fault.offset, "\n", Printable(fault.key, kMostKeyBytes), "\n",
                      Printable(fault.reason, kMostReasonBytes));
}

inline std::optional<Fault> HoldOf(std::string_view note) {
  const std::vector<std::string_view> fields = absl::StrSplit(note, '\n');
  if (fields.size() != 4 || (fields[0] != kBrokenNote && fields[0] != kRejectedNote)) {
    return std::nullopt;
  }
  Fault fault{.cause = fields[0] == kBrokenNote ? Cause::kBrokenRule : Cause::kStoreRejected,
              .key = Printable(fields[2]),
              .reason = Printable(fields[3])};
  return absl::SimpleAtoi(fields[1], &fault.offset) ? std::optional(fault) : std::nullopt;
}

}  // namespace graphsink
