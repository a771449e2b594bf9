#include <gmock/gmock.h>

#include "rpc/batch_codec.h"
#include "support/deltas.h"

namespace graphsink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

TEST(BatchBuilder, KeepsTheFirstOfTheHighestVersion) {
  const TestBatch batch({{NodeJson("a", 1), NodeJson("a", 3, R"("First")")},
                         {NodeJson("a", 3, R"("Second")"), NodeJson("a", 2)}});
  EXPECT_THAT(Show(batch.get()), ElementsAre(ElementsAre("a v3 :First")));
}

TEST(BatchBuilder, TellsElementsApartByTheirWholeIdentity) {
  const TestBatch batch({{EdgeJson("x", 1, "a", "b"), EdgeJson("x", 2, "a", "c"),
                          EdgeJson("x", 3, "a", "b", "U"), NodeJson("x", 4)}});
  EXPECT_THAT(Show(batch.get()),
              ElementsAre(ElementsAre("x v4"), ElementsAre("x v1 a-T->b", "x v2 a-T->c"),
                          ElementsAre("x v3 a-U->b")));
}

TEST(BatchBuilder, GroupsByLabelSetAndDeletion) {
  const TestBatch batch({{NodeJson("a", 1, R"("A","B")"), NodeJson("b", 1), DeadNodeJson("c", 1),
                          NodeJson("d", 1, R"("B","A")")}});
  EXPECT_THAT(Show(batch.get()), ElementsAre(ElementsAre("a v1 :A:B", "d v1 :A:B"),
                                             ElementsAre("b v1"), ElementsAre("c v1 deleted")));
}

TEST(BatchBuilder, CountsEveryRecordOnceInItsOwnPart) {
  const TestBatch batch({{EdgeJson("e", 1, "a", "b"), NodeJson("a", 1), NodeJson("a", 2), ""},
                         {NodeJson("a", 2), NodeJson("b", 1)}});
  EXPECT_THAT(batch.builder().Tally({}), ElementsAre(Counts{3, 0, 1}, Counts{1, 1, 0}));
  // Row 0 is node a. A store may also list a row twice, or one that is not there.
  EXPECT_THAT(batch.builder().Tally({0, 0, 99}), ElementsAre(Counts{1, 2, 1}, Counts{1, 1, 0}));
}

v1::ApplyDeltaRequest OverTheWire(const Batch& batch) {
  const grpc::Slice bytes = rpc::EncodeBatch(batch);
  v1::ApplyDeltaRequest request;
  EXPECT_TRUE(
      request.ParseFromString({reinterpret_cast<const char*>(bytes.begin()), bytes.size()}));
  EXPECT_EQ(request.ByteSizeLong(), bytes.size());
  return request;
}

TEST(BatchCodec, WritesWhatProtobufReads) {
  const Range range{.from = 3, .to = {{"sink", 2, "id", 7}, "topic", {.offset = 9, .mark = -1}}};
  const std::string long_text = absl::StrCat(R"({"s":")", std::string(70'000, 'x'), R"("})");
  const TestBatch batch(
      {{NodeJson("a", INT64_MAX, R"("B","A")", long_text), NodeJson("\\u0000", 0),
        DeadNodeJson("c", 300), EdgeJson("e", 1, "a", "b"), DeadEdgeJson("f", 1, "b", "a")}},
      {range});
  const v1::ApplyDeltaRequest request = OverTheWire(batch.get());
  EXPECT_THAT(request.nodes(0).labels(), ElementsAre("A", "B"));
  EXPECT_THAT(request.edges(1).properties(), ElementsAre("{}"));

  rpc::BatchView view;
  ASSERT_EQ(view.Read(request), absl::OkStatus());
  EXPECT_EQ(Show(view.batch()), Show(batch.get()));
  EXPECT_THAT(view.batch().ranges,
              ElementsAre(FieldsAre(3, FieldsAre(range.to.key, "topic", range.to.position))));
}

TEST(BatchCodec, KeepsTheColumnsOfManyRowsApart) {
  std::vector<std::string> values;
  for (int bits = 0; bits < 63; ++bits) {
    const std::string id(size_t{1} + bits * 5, 'i');
    const std::string properties = absl::StrCat(R"({"p":")", id, R"("})");
    values.push_back(NodeJson(id, int64_t{1} << bits, R"("A")", properties));
    values.push_back(EdgeJson(id, int64_t{1} << bits, id + "f", absl::StrCat("t", bits)));
  }
  const TestBatch batch({values});
  const v1::ApplyDeltaRequest request = OverTheWire(batch.get());
  rpc::BatchView view;
  ASSERT_EQ(view.Read(request), absl::OkStatus());
  EXPECT_EQ(Show(view.batch()), Show(batch.get()));
}

TEST(BatchCodec, NeverExceedsWhatTheDeltasDeclare) {
  const std::vector<std::string> values = {
      NodeJson("a", INT64_MAX, R"("a","b","c","d","e","f","g","h")"), DeadNodeJson("a", INT64_MAX),
      DeadEdgeJson("e", INT64_MAX, "a", "b"),
      DeadEdgeJson(std::string(20'000, 'e'), INT64_MAX, std::string(20'000, 'a'),
                   std::string(20'000, 'b'))};
  for (const std::string& value : values) {
    const TestBatch batch({{value}});
    EXPECT_LE(rpc::EncodeBatch(batch.get()).size(), batch.get().groups[0][0]->WireBytes());
  }
}

TEST(BatchCodec, RefusesColumnsOfDifferentLengths) {
  v1::ApplyDeltaRequest request = OverTheWire(TestBatch({{EdgeJson("e", 1, "a", "b")}}).get());
  request.mutable_edges(0)->clear_to_ids();
  EXPECT_TRUE(absl::IsInvalidArgument(rpc::BatchView().Read(request)));
}

}  // namespace
}  // namespace graphsink::test
