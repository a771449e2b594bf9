#include "core/doubt.h"

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {

Cause Doubt::CauseGiven(bool lost_data) const {
  if (store_went_down || lost_data) return Cause::kStoreCrashed;
  return absl::IsInvalidArgument(error) ? Cause::kStoreRejected : Cause::kStoreFailed;
}

Fault Doubt::FaultFor(Cause cause) const {
  std::string_view what = "the store fails on it";
  if (cause == Cause::kStoreRejected) what = "the store rejects it";
  if (cause == Cause::kStoreCrashed) what = "the store goes down each time it is sent this record";
  Fault fault{.cause = cause,
              .offset = slices.front().from().offset,
              .reason = absl::StrCat(what, ": ", absl::StatusCodeToString(error.code()), ": ",
                                     Printable(error.message()))};
  for (const Slice& slice : slices) {
    if (slice.records().empty()) continue;
    fault.offset = slice.records().front().position.offset;
    fault.timestamp_ms = slice.records().front().timestamp_ms;
    // Of several deltas, the first need not be the one that the store fails on.
    if (slice.deltas().size() == 1) fault.key = Printable(ElementKey(slice.deltas().front()));
  }
  return fault;
}

}  // namespace graphsink
