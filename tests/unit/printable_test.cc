#include "delta/printable.h"

#include <gtest/gtest.h>

namespace graphsink {
namespace {

TEST(Printable, KeepsTextAndEscapesTheRest) {
  EXPECT_EQ(Printable("žluť 😀 \\ '"), "žluť 😀 \\ '");
  EXPECT_EQ(Printable(std::string("a\n\x1b[0m\0", 7)), "a\\n\\x1b[0m\\x00");
  EXPECT_EQ(Printable("\xff\xc3z\xc2\x9b"), "\\xff\\xc3z\\xc2\\x9b");
}

TEST(Printable, CutsBetweenCharacters) { EXPECT_EQ(Printable("aééé", 2), "aé..."); }

}  // namespace
}  // namespace graphsink
