#pragma once

#include <cstdio>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "delta/graph_reader.h"

namespace graphsink {

// Writes each element as one line of JSON.
absl::Status WriteElements(const Elements& elements, std::FILE* out);

// Writes a scan to `path`, where "-" is standard output. A file appears whole or not at all:
// an error from `confirm`, which is asked after the scan, also leaves it as it was.
absl::Status Export(GraphReader& reader, const ScanQuery& query, const std::string& path,
                    const std::function<absl::Status()>& confirm = absl::OkStatus);

// Whether Export could write there, so that a long run does not find out at its end.
absl::Status CheckExportPath(const std::string& path);

}  // namespace graphsink
