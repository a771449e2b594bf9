#pragma once

#include <string>

namespace graphsink::verify {

// What a check found. The findings themselves are printed as it goes, one JSON object a line.
struct Report {
  bool passed = false;
  std::string summary;
};

}  // namespace graphsink::verify
