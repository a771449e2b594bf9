#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "mapping/rule.h"

namespace graphsink::mapping {

// Seconds east of UTC for "Z", "UTC", "+02:00", "+0200" or "+02".
std::optional<int> ReadZone(std::string_view text);

// Microseconds since 1970 of an ISO 8601 time or an epoch number. Refuses one that is outside 1970
// to 2106, or that `format` leaves in doubt. `field` is for messages.
int64_t ReadTimestamp(std::string_view text, const TimeFormat& format, std::string_view field);

// Rises with the time, and for equal times with the low bits of the offset. A stored format.
int64_t TimestampVersion(int64_t microseconds, int64_t offset);

}  // namespace graphsink::mapping
