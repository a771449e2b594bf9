#pragma once

#include <algorithm>
#include <array>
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

// A note's first line, in Cause's order.
inline constexpr auto kHoldNotes = std::to_array<std::string_view>(
    {"held: broken rule", "held: store rejected", "held: store failed", "held: store crashed",
     "held: checkpoints not kept", "held: source replaced", "held: gap", "held: unreadable",
     "held: consumer failed"});

inline std::string HoldNote(const Fault& fault) {
  constexpr size_t kMostKeyBytes = 200;
  constexpr size_t kMostReasonBytes = 600;
  return absl::StrCat(kHoldNotes.at(static_cast<size_t>(fault.cause)), "\n", fault.offset, "\n",
                      Printable(fault.key, kMostKeyBytes), "\n",
                      Printable(fault.reason, kMostReasonBytes));
}

inline std::optional<Fault> HoldOf(std::string_view note) {
  const std::vector<std::string_view> fields = absl::StrSplit(note, '\n');
  const auto* const cause = std::ranges::find(kHoldNotes, fields[0]);
  if (fields.size() != 4 || cause == kHoldNotes.end()) return std::nullopt;
  Fault fault{.cause = static_cast<Cause>(cause - kHoldNotes.begin()),
              .key = Printable(fields[2]),
              .reason = Printable(fields[3])};
  return absl::SimpleAtoi(fields[1], &fault.offset) ? std::optional(fault) : std::nullopt;
}

}  // namespace graphsink
