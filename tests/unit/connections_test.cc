#include "kafka/connections.h"

#include <gmock/gmock.h>

#include <vector>

namespace graphsink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<int> DueAmong(kafka::Connections& connections, int ticks) {
  std::vector<int> due;
  for (int tick = 1; tick <= ticks; ++tick) {
    if (connections.TickAndCheckIfDue()) due.push_back(tick);
  }
  return due;
}

TEST(ConnectionsTest, BootstrappingIsDueEverMoreRarelyOnceEveryBrokerIsLost) {
  kafka::Connections connections;
  EXPECT_THAT(DueAmong(connections, 20), IsEmpty());
  connections.OnUp(1);
  connections.OnUp(2);
  connections.OnDown(1);
  EXPECT_THAT(DueAmong(connections, 20), IsEmpty());
  connections.OnDown(2);
  EXPECT_THAT(DueAmong(connections, 20), ElementsAre(1, 2, 4, 8, 16));
  // One of --brokers may answer with an empty list again.
  connections.OnUp(-1);
  EXPECT_THAT(DueAmong(connections, 3), ElementsAre(1, 2));
}

}  // namespace
}  // namespace graphsink::test
