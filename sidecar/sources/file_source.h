#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "pipeline/mailbox.h"
#include "pipeline/source.h"
#include "sources/record_file.h"

namespace graphsink {

// A JSON Lines file, followed as it grows, or a stream such as standard input.
class FileSource final : public Source {
 public:
  // Fails if `path` cannot be read now. "-" is standard input. `sink_version` is for messages.
  static absl::StatusOr<std::unique_ptr<FileSource>> Open(const std::string& path,
                                                          int32_t sink_version, LineFormat format);
  ~FileSource() override { Stop(); }

  std::vector<SourceState> Survey() override;
  void Start(Intake& intake, bool shared) override;
  void Read(ReadOrder order) override { mailbox_.Put(std::move(order)); }
  void Commit(const std::map<PartitionId, Progress>& /*progress*/) override {}
  void Stop() override;

 private:
  FileSource(std::string path, int32_t sink_version, LineFormat format, LineReader first_reader);

  // The surveying thread's.
  absl::StatusOr<int64_t> CountLines();

  // The reading thread's. Step returns whether there may be more to read at once.
  void Run(Intake& intake);
  bool Step(const Deliver& deliver);
  absl::StatusOr<RecordFile::Piece> ReadOn();
  [[nodiscard]] absl::Status Replaced() const;

  const std::string path_;
  const bool stream_;
  const int32_t sink_version_;
  const LineFormat format_;
  Mailbox mailbox_;
  std::atomic<int64_t> stream_lines_ = 0;
  std::atomic<bool> stream_ended_ = false;

  std::optional<LineReader> counter_;
  int64_t counted_lines_ = 0;

  std::optional<RecordFile> file_;
  std::optional<ReadOrder> order_;
  // Everything before it has been delivered.
  Position delivered_;
  bool reported_end_ = false;

  std::thread thread_;
};

}  // namespace graphsink
