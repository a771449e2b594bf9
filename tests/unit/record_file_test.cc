#include "sources/record_file.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"

namespace graphsink {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class RecordFileTest : public ::testing::Test {
 protected:
  ~RecordFileTest() override { std::filesystem::remove(path_); }

  void Write(std::string_view text, std::ios::openmode mode = std::ios::trunc) {
    std::ofstream(path_, mode | std::ios::binary) << text;
  }

  RecordFile Open(Duration patience = {}) {
    return RecordFile(LineReader::Open(path_).value(), patience);
  }

  // "OFFSET [KEY] VALUE" for each record that can be read now.
  static std::vector<std::string> ReadAll(RecordFile& file, int64_t skip_to = 0) {
    std::vector<std::string> lines;
    for (RecordFile::Piece piece; !piece.dry;) {
      piece = file.Read({}, skip_to).value();
      for (const Record& record : piece.records) {
        lines.push_back(absl::StrCat(
            record.position.offset, " ",
            record.needs_key ? absl::StrCat("[", record.key.value_or("none"), "] ") : "",
            record.value));
      }
    }
    return lines;
  }

  Position EndOf(std::string_view text) {
    Write(text);
    RecordFile file = Open();
    ReadAll(file);
    return file.position();
  }

  const std::string path_ = absl::StrCat(::testing::TempDir(), "records-", getpid());
};

TEST_F(RecordFileTest, ReadsAFileAsEditorsSaveIt) {
  Write("\xEF\xBB\xBF{}\r\n\r\n  \n [1] ");
  RecordFile file = Open();
  EXPECT_THAT(ReadAll(file), ElementsAre("0 {}", "3 [1]"));
}

TEST_F(RecordFileTest, UnwrapsKeyAndValue) {
  Write(R"({"key":"k","value":{"a":2.0},"more":1}
{"value":"{\"a\":1}","key":null}
{"key":"k","value":null}
{"value":{}}
{"value":1,"kind":"node"}
{"key":"k","value":1,"value":2}
)");
  RecordFile file = Open();
  EXPECT_THAT(ReadAll(file), ElementsAre(R"(0 [k] {"a":2.0})", R"(1 [none] {"a":1})", "2 [k] ",
                                         "3 {}", R"(4 {"value":1,"kind":"node"})",
                                         R"(5 {"key":"k","value":1,"value":2})"));
}

TEST_F(RecordFileTest, TheMarkIdentifiesTheContent) {
  // Stores keep this number, so it may never change.
  EXPECT_EQ(EndOf("{}\n[1]\n"), (Position{2, 0x0734E710E87B986E}));
  EXPECT_EQ(EndOf("{}\n[1]\n"), EndOf("{}\r\n[1]"));
  EXPECT_NE(EndOf("{}\n[1]\n"), EndOf("[1]\n{}\n"));
}

TEST_F(RecordFileTest, SkipsLinesThatWereReadBefore) {
  Write("1\n2\n3\n");
  RecordFile file = Open();
  EXPECT_THAT(ReadAll(file, 2), ElementsAre("2 3"));
}

TEST_F(RecordFileTest, WaitsForTheRestOfALine) {
  Write(R"({"a":)");
  RecordFile file = Open(std::chrono::hours(1));
  EXPECT_THAT(ReadAll(file), IsEmpty());
  Write("1}", std::ios::app);
  EXPECT_THAT(ReadAll(file), ElementsAre(R"(0 {"a":1})"));
  Write("\n{}\n", std::ios::app);
  EXPECT_THAT(ReadAll(file), ElementsAre("1 {}"));
}

TEST_F(RecordFileTest, CutsAHugeLineAndReadsOn) {
  Write(absl::StrCat("{}", std::string(LineReader::kMaxLineBytes + 1'000'000, ' '), "x\n{}\n"));
  RecordFile file = Open();
  const std::vector<std::string> lines = ReadAll(file);
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0].size(), LineReader::kMaxLineBytes + 2);
  EXPECT_EQ(lines[1], "1 {}");
}

TEST_F(RecordFileTest, TellsGrowingFromBeingWrittenOver) {
  Write("1\n");
  RecordFile file = Open();
  ReadAll(file);
  EXPECT_FALSE(file.MayHaveChanged());
  Write("2\n", std::ios::app);
  EXPECT_FALSE(file.MayHaveChanged());
  Write("7\n2\n3\n");
  EXPECT_TRUE(file.MayHaveChanged());
}

}  // namespace
}  // namespace graphsink
