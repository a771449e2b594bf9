#include "delta/typed_properties.h"

#include <gtest/gtest.h>

namespace graphsink::test {
namespace {

uint64_t HashOf(std::string_view properties) { return StateHash({.properties = properties}); }

constexpr std::string_view kProperties = R"({"a":1,"b":0.5,"é":["x","y"]})";

TEST(StateHashTest, IgnoresOrderAndSpelling) {
  EXPECT_EQ(HashOf(kProperties), HashOf(R"({ "\u00e9": ["\u0078", "y"], "b": 5e-1, "a": 1 })"));
}

TEST(StateHashTest, SeesEveryOtherDifference) {
  for (const std::string_view other : {
           R"({"a":1.0,"b":0.5,"é":["x","y"]})",
           R"({"a":"1","b":0.5,"é":["x","y"]})",
           R"({"a":[1],"b":0.5,"é":["x","y"]})",
           R"({"a":0.5,"b":1,"é":["x","y"]})",
           R"({"a":1,"b":0.5000000000000001,"é":["x","y"]})",
           R"({"a":1,"b":0.5,"é":["y","x"]})",
           R"({"a":1,"b":0.5,"é":["x","y"],"a":1})",
           R"({"a":1,"b":0.5,"é":["x","y"]}x)",
           R"({"a":1,"b":0.5})",
       }) {
    EXPECT_NE(HashOf(kProperties), HashOf(other)) << other;
  }
}

}  // namespace
}  // namespace graphsink::test
