#include "stores/memory_store.h"

#include <gmock/gmock.h>

#include "support/deltas.h"

namespace graphsink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

class MemoryStoreTest : public ::testing::Test {
 protected:
  absl::StatusOr<RowIndexes> Apply(const std::vector<std::string>& values,
                                   std::vector<Range> ranges = {}) {
    return store_.Prepare(TestBatch({values}, std::move(ranges)).get())();
  }

  void Fill(const std::vector<std::string>& values) { ASSERT_TRUE(Apply(values).ok()); }

  std::vector<std::string> Around(const NeighborsQuery& query) {
    return Show(store_.Neighbors(query).value().elements);
  }

  MemoryStore store_;
};

TEST_F(MemoryStoreTest, ReplacesWholeAndOnlyWithAHigherVersion) {
  Fill({NodeJson("a", 2, R"("A")", R"({"x":1})")});
  EXPECT_THAT(*Apply({NodeJson("b", 1), NodeJson("a", 2)}), ElementsAre(1));
  EXPECT_THAT(Scanned(store_), ElementsAre(R"(a v2 :A {"x":1})", "b v1"));
  Fill({NodeJson("a", 3, R"("B")", R"({"y":1})")});
  EXPECT_THAT(Scanned(store_), ElementsAre(R"(a v3 :B {"y":1})", "b v1"));
}

TEST_F(MemoryStoreTest, PropertiesGrowAndShrink) {
  int64_t version = 0;
  for (const size_t size : {1, 30, 5'000'000, 31, 0, 100'000, 99'000}) {
    const std::string properties = absl::StrCat(R"({"s":")", std::string(size, 'x'), R"("})");
    Fill({NodeJson("a", ++version, "", properties)});
    ASSERT_EQ(store_.Get({.node_ids = {"a"}})->items().at(0).properties, properties);
  }
}

TEST_F(MemoryStoreTest, PlaceholdersGiveWayAndTombstonesStay) {
  Fill({DeadEdgeJson("e", 5, "a", "b"), DeadNodeJson("c", 5)});
  Fill({NodeJson("a", 0, R"("A")"), NodeJson("c", 4), EdgeJson("e", 4, "a", "b"),
        EdgeJson("f", 1, "a", "c")});
  EXPECT_THAT(Scanned(store_), UnorderedElementsAre("a v0 :A", "b v-1", "c v5 deleted",
                                                    "e v5 deleted a-T->b", "f v1 a-T->c"));
  EXPECT_THAT(Scanned(store_, {}), UnorderedElementsAre("a v0 :A", "b v-1"));
}

TEST_F(MemoryStoreTest, RefusesARangePastItsCheckpoint) {
  const auto range = [](int64_t from, int64_t to) {
    return Range{.from = from, .to = {.position = {.offset = to, .mark = -to}}};
  };
  ASSERT_TRUE(Apply({}, {range(0, 10)}).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(Apply({NodeJson("a", 1)}, {range(11, 12)}).status()));
  EXPECT_THAT(Scanned(store_), IsEmpty());
  ASSERT_TRUE(Apply({}, {range(2, 5)}).ok());
  EXPECT_EQ(store_.Status()->checkpoints.at(0).position, (Position{10, -10}));
}

TEST_F(MemoryStoreTest, GetsEdgesByIdentityOrById) {
  Fill({EdgeJson("e", 1, "a", "b"), EdgeJson("e", 2, "a", "c")});
  EXPECT_THAT(Show(*store_.Get({.edges = {{"e", "T", "a", "c"}, {"e", "T", "a", "z"}}})),
              ElementsAre("e v2 a-T->c"));
  EXPECT_THAT(Show(*store_.Get({.node_ids = {"e"}, .edges = {{.id = "e"}}})), SizeIs(2));
}

TEST_F(MemoryStoreTest, EdgesThatShareAnIdKeepTheirOwnVersions) {
  Fill({EdgeJson("e", 5, "a", "b"), EdgeJson("e", 1, "a", "c"), EdgeJson("f", 1, "a", "c")});
  Fill({EdgeJson("e", 1, "a", "b", "U"), EdgeJson("e", 4, "a", "b"), DeadEdgeJson("e", 2, "a", "c"),
        EdgeJson("e", 3, "b", "a")});
  EXPECT_THAT(Show(*store_.Get({.edges = {{.id = "e"}, {.id = "e"}, {.id = "absent"}}})),
              UnorderedElementsAre("e v5 a-T->b", "e v1 a-U->b", "e v3 b-T->a"));
  EXPECT_THAT(Show(*store_.Get({.edges = {{"e", "T", "a", "c"}}, .include_deleted = true})),
              ElementsAre("e v2 deleted a-T->c"));
}

TEST_F(MemoryStoreTest, WalksByDirectionTypeAndDepth) {
  Fill({EdgeJson("ab", 1, "a", "b"), EdgeJson("bc", 1, "b", "c", "U"), EdgeJson("da", 1, "d", "a"),
        EdgeJson("aa", 1, "a", "a", "U"), EdgeJson("ax", 1, "a", "x"), DeadNodeJson("x", 1)});
  EXPECT_THAT(Around({.node_id = "a"}), UnorderedElementsAre("ab v1 a-T->b", "da v1 d-T->a",
                                                             "aa v1 a-U->a", "b v-1", "d v-1"));
  EXPECT_THAT(Around({.node_id = "a", .direction = Direction::kIn, .types = {"T"}}),
              UnorderedElementsAre("da v1 d-T->a", "d v-1"));
  EXPECT_THAT(Around({.node_id = "d", .direction = Direction::kOut, .types = {"T"}, .depth = 9}),
              ElementsAre("da v1 d-T->a", "a v-1", "ab v1 a-T->b", "b v-1"));
  EXPECT_TRUE(absl::IsNotFound(store_.Neighbors({.node_id = "x"}).status()));
  EXPECT_THAT(Around({.node_id = "x", .include_deleted = true}), SizeIs(2));
  EXPECT_TRUE(store_.Neighbors({.node_id = "a", .limit = 2})->truncated);
  EXPECT_FALSE(store_.Neighbors({.node_id = "a", .limit = 3})->truncated);
}

TEST_F(MemoryStoreTest, ScansByLabelOrType) {
  Fill({NodeJson("a", 1, R"("A","B")"), NodeJson("b", 1, R"("AB")"), EdgeJson("e", 1, "a", "b")});
  EXPECT_THAT(Scanned(store_, {.labels = {"B"}}), ElementsAre("a v1 :A:B"));
  EXPECT_THAT(Scanned(store_, {.types = {"T"}}), ElementsAre("e v1 a-T->b"));
}

TEST_F(MemoryStoreTest, TakesDeltasInTheMiddleOfAScan) {
  std::vector<std::string> nodes(50'000);
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i] = NodeJson(absl::StrCat(i), 1);
  Fill(nodes);
  size_t seen = 0;
  const absl::Status status = store_.Scan({}, [&](const Elements& page) {
    seen += page.items().size();
    return Apply({NodeJson(absl::StrCat("late", seen), 1)}).status();
  });
  EXPECT_EQ(status, absl::OkStatus());
  EXPECT_EQ(seen, nodes.size());
}

}  // namespace
}  // namespace graphsink::test
