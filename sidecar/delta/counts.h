#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace graphsink {

// Why a record gave no delta.
enum class Fate : uint8_t { kPassedOver, kDone, kSkipped, kSuperseded, kDeadLettered };

// See Counts in sink.proto.
struct Counts {
  int64_t applied = 0;
  int64_t stale = 0;
  int64_t passed_over = 0;
  int64_t done = 0;
  int64_t skipped = 0;
  int64_t superseded = 0;
  int64_t dead_lettered = 0;

  void Add(Fate fate);
  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;
};

struct CountField {
  // As in sink.proto.
  std::string_view name;
  int64_t Counts::* member;
};

// First the counts of deltas, and then those of records, in Fate's order.
inline constexpr size_t kDeltaCountFields = 2;
inline constexpr std::array<CountField, 7> kCountFields = {{
    {.name = "applied", .member = &Counts::applied},
    {.name = "stale", .member = &Counts::stale},
    {.name = "passed_over", .member = &Counts::passed_over},
    {.name = "done", .member = &Counts::done},
    {.name = "skipped", .member = &Counts::skipped},
    {.name = "superseded", .member = &Counts::superseded},
    {.name = "dead_lettered", .member = &Counts::dead_lettered},
}};

inline void Counts::Add(Fate fate) {
  ++(this->*kCountFields[kDeltaCountFields + static_cast<size_t>(fate)].member);
}

inline Counts& Counts::operator+=(const Counts& other) {
  for (const CountField& field : kCountFields) this->*field.member += other.*field.member;
  return *this;
}

}  // namespace graphsink
