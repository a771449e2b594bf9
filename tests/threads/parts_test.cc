// The pipeline's smaller parts, and the other classes that any thread may call.

#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "pipeline/budget.h"
#include "pipeline/mailbox.h"
#include "pipeline/poller.h"
#include "security/ticker.h"
#include "security/watched.h"
#include "stores/memory_store.h"
#include "support/deltas.h"
#include "threads/crowd.h"

namespace graphsink::test {
namespace {

using namespace std::chrono_literals;

// Each batch gives a hub and all of its spokes one version, so a reader can tell a torn one.
void ExpectOneVersion(const Elements& elements) {
  for (const Delta& element : elements.items()) {
    EXPECT_EQ(element.version, elements.items().front().version) << Show(element);
    if (element.is_node()) EXPECT_THAT(element.properties, ::testing::EndsWith("\"}"));
  }
}

void ApplyStar(MemoryStore& store, int64_t version) {
  // Properties of changing size move in memory.
  const std::string properties =
      absl::StrCat(R"({"p":")", std::string(version * 97 % 1500, 'x'), "\"}");
  std::vector<std::string> values = {NodeJson("hub", version, R"("Hub")", properties)};
  for (int64_t spoke = 0; spoke <= version / 8; ++spoke) {
    const std::string id = absl::StrCat("s", spoke);
    values.push_back(NodeJson(id, version, "", properties));
    values.push_back(EdgeJson(id, version, "hub", id));
  }
  const TestBatch batch({values});
  EXPECT_EQ(store.Prepare(batch.get())().status(), absl::OkStatus());
}

TEST(MemoryStoreThreadsTest, QueriesSeeWholeBatches) {
  MemoryStore store;
  ApplyStar(store, 0);
  Crowd crowd;
  crowd.Add([&](Random&) { ExpectOneVersion(store.Neighbors({.node_id = "hub"})->elements); });
  crowd.Add([&](Random&) { ExpectOneVersion(*store.Get({.node_ids = {"hub", "s0"}})); });
  crowd.Add([&](Random&) { EXPECT_EQ(store.Get({.edges = {{.id = "s0"}}})->items().size(), 1); });
  crowd.Add([&](Random&) {
    const StoreReport report = *store.Status();
    EXPECT_EQ(report.node_count, *report.edge_count + 1);
  });
  crowd.Add([&](Random&) {
    const auto check = [](const Elements& page) {
      ExpectOneVersion(page);
      return absl::OkStatus();
    };
    EXPECT_EQ(store.Scan({}, check), absl::OkStatus());
  });
  crowd.Add([&](Random& random) { ApplyStar(store, static_cast<int64_t>(random() % 100)); });
  for (int64_t version = 1; version <= 200; ++version) ApplyStar(store, version);
  EXPECT_EQ(store.Get({.node_ids = {"hub"}})->items().at(0).version, 200);
}

TEST(BudgetThreadsTest, AdmitsNoMoreThanItsLimit) {
  constexpr int kRoom = 2;
  Budget budget(kRoom * Chunk().MemoryBytes());
  std::atomic<int> alive = 0;
  const auto use = [&](Instant deadline) {
    const auto chunk = budget.Admit(std::make_unique<Chunk>(), deadline);
    if (!chunk) return;
    EXPECT_LT(alive.fetch_add(1, std::memory_order_relaxed), kRoom);
    std::this_thread::sleep_for(500us);
    alive.fetch_sub(1, std::memory_order_relaxed);
  };
  Crowd crowd;
  for (int i = 0; i < 4; ++i) {
    crowd.Add([&](Random&) { use(kNever); });
    crowd.Add([&](Random&) { use(Clock::now() + 100us); });
  }
  for (int i = 0; i < 100; ++i) use(kNever);
}

TEST(MailboxThreadsTest, GivesEachPartitionsOrdersInOrder) {
  constexpr Epoch kLast = 2000;
  constexpr int32_t kPartitions = 3;
  Mailbox mailbox;
  std::vector<std::jthread> writers;
  writers.reserve(kPartitions);
  for (int32_t number = 0; number < kPartitions; ++number) {
    writers.emplace_back([&mailbox, number] {
      for (Epoch epoch = 1; epoch <= kLast; ++epoch) {
        mailbox.Put({.partition = {.number = number}, .epoch = epoch});
      }
    });
  }
  for (std::vector<Epoch> seen(kPartitions); std::ranges::min(seen) < kLast;) {
    mailbox.WaitFor(1h);
    for (const auto& [id, order] : mailbox.Take()) {
      EXPECT_LT(std::exchange(seen[id.number], order.epoch), order.epoch);
    }
  }
}

TEST(PollerThreadsTest, ARunThatIsAwaitedBeganAfterThePoke) {
  std::atomic<int> asked = 0;
  std::atomic<int> answered = 0;
  Poller poller;
  poller.Start([&] {
    answered.store(asked.load(std::memory_order_relaxed), std::memory_order_relaxed);
    return Duration(1h);
  });
  const auto ask = [&] {
    const int question = asked.fetch_add(1, std::memory_order_relaxed) + 1;
    if (poller.Await(poller.Poke(), Clock::now() + 1h)) {
      EXPECT_GE(answered.load(std::memory_order_relaxed), question);
    }
  };
  Crowd crowd;
  for (int i = 0; i < 4; ++i) crowd.Add([&](Random&) { ask(); });
  for (int i = 0; i < 500; ++i) ask();
  poller.RequestStop();
  poller.Join();
}

TEST(WatchedThreadsTest, ARotatingSecretIsAlwaysWholeAndNeverOlder) {
  const std::string path = absl::StrCat(::testing::TempDir(), "secret-", getpid());
  const auto rotate = [&](int number) {
    std::ofstream(path + ".new") << number;
    std::filesystem::rename(path + ".new", path);
  };
  rotate(0);
  const auto secret = security::OpenSecret({.flag = "--secret", .path = path}).value();
  const auto read_twice = [&] {
    const std::shared_ptr<const std::string> first = secret->Get();
    const int later = std::stoi(*secret->Get());
    EXPECT_LE(std::stoi(*first), later);
  };
  {
    const security::Ticker ticker(read_twice);
    Crowd crowd;
    for (int i = 0; i < 4; ++i) crowd.Add([&](Random&) { read_twice(); });
    for (int number = 1; number <= 300; ++number) {
      rotate(number);
      EXPECT_EQ(*secret->Get(), std::to_string(number));
    }
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace graphsink::test
