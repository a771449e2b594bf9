#include "service/push_body.h"

#include <gmock/gmock.h>

namespace graphsink {
namespace {

TEST(PushBodyTest, SplitsAnArray) {
  std::string body = R"([ {"a":"]"} , "x",1])";
  EXPECT_THAT(SplitPushBody(body).value(), ::testing::SizeIs(3));
}

TEST(PushBodyTest, DropsNothingBetweenAnArraysItems) {
  for (std::string body : {R"(["a":[1]]])", R"(["a":[1]],2])", R"([1,"a":{}}])"}) {
    EXPECT_THAT(SplitPushBody(body).status().message(), ::testing::HasSubstr("not a JSON array"))
        << body;
  }
}

}  // namespace
}  // namespace graphsink
