#include "sources/file_source.h"

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPollInterval = 50ms;
constexpr Duration kHalfLinePatience = 2s;

// So that a file is the same source from any working directory.
std::string AbsolutePath(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).lexically_normal();
}

}  // namespace

absl::StatusOr<std::unique_ptr<FileSource>> FileSource::Open(const std::string& path,
                                                             int32_t sink_version,
                                                             LineFormat format) {
  absl::StatusOr<LineReader> reader = LineReader::Open(path);
  if (!reader.ok()) return reader.status();
  return std::unique_ptr<FileSource>(
      new FileSource(path, sink_version, format, *std::move(reader)));
}

FileSource::FileSource(std::string path, int32_t sink_version, LineFormat format,
                       LineReader first_reader)
    : path_(std::move(path)),
      stream_(IsStream(path_)),
      sink_version_(sink_version),
      format_(format) {
  if (stream_) file_.emplace(std::move(first_reader), Duration(), format_);
}

std::vector<SourceState> FileSource::Survey() {
  SourceState state{.name = path_ == "-" ? "stdin" : Printable(path_)};
  if (stream_) {
    state.kind = SourceKind::kStream;
    state.id = state.name;
    state.open_ended = !stream_ended_;
    state.ends = {stream_lines_.load()};
  } else if (const absl::StatusOr<int64_t> lines = CountLines(); lines.ok()) {
    state.kind = SourceKind::kFile;
    state.id = absl::StrCat(kFileIdPrefix, Printable(AbsolutePath(path_), std::string::npos));
    state.ends = {*lines};
  } else {
    state.problem = absl::StrCat(lines.status().message(), "; put the file back");
  }
  return {state};
}

absl::StatusOr<int64_t> FileSource::CountLines() {
  if (!counter_ || counter_->MayHaveChanged()) {
    counter_.reset();
    absl::StatusOr<LineReader> reader = LineReader::Open(path_);
    if (!reader.ok()) return reader.status();
    counter_.emplace(*std::move(reader)).MayHaveChanged();
    counted_lines_ = 0;
  }
  while (!mailbox_.closed()) {
    const absl::StatusOr<LineReader::Fill> fill = counter_->Refill({});
    if (!fill.ok()) return fill.status();
    if (*fill == LineReader::Fill::kEnd) break;
    while (counter_->NextLine()) ++counted_lines_;
  }
  return counted_lines_ + (LineContent(counter_->Tail()).empty() ? 0 : 1);
}

void FileSource::Start(Intake& intake, bool /*shared*/) {
  thread_ = std::thread([this, &intake] { Run(intake); });
}

void FileSource::Stop() {
  mailbox_.Close();
  if (thread_.joinable()) thread_.join();
}

void FileSource::Run(Intake& intake) {
  const Deliver deliver = intake.NewDeliver();
  while (!mailbox_.closed()) {
    for (auto& [partition, order] : mailbox_.Take()) {
      if (!stream_) file_.reset();
      order_.reset();
      if (!order.from) continue;
      delivered_ = *order.from;
      reported_end_ = false;
      order_ = std::move(order);
    }
    if (order_ && Step(deliver)) continue;
    if (stream_ && reported_end_) {
      stream_ended_ = true;
      intake.OnEndsMoved();
      return;
    }
    mailbox_.WaitFor(kPollInterval);
  }
}

bool FileSource::Step(const Deliver& deliver) {
  Delivery delivery{.order = &*order_, .from = delivered_, .to = delivered_};
  const absl::StatusOr<RecordFile::Piece> piece = ReadOn();
  if (!piece.ok()) {
    delivery.fault = {.cause = absl::IsFailedPrecondition(piece.status()) ? Cause::kSourceReplaced
                                                                          : Cause::kUnreadable,
                      .offset = delivered_.offset,
                      .reason = std::string(piece.status().message())};
  } else if (file_->position().offset > delivered_.offset) {
    delivery.to = delivered_ = file_->position();
    delivery.records = piece->records;
  } else if (!piece->at_end || reported_end_) {
    return !piece->dry;
  }
  stream_lines_ = delivered_.offset;
  const bool read_on = deliver(delivery);
  reported_end_ |= !read_on || piece->at_end;
  if (!read_on) order_.reset();
  return read_on && !piece->dry;
}

// A file is read from its start until it has shown that it begins with what was delivered.
absl::StatusOr<RecordFile::Piece> FileSource::ReadOn() {
  if (!stream_ && (!file_ || file_->MayHaveChanged())) {
    file_.reset();
    absl::StatusOr<LineReader> reader = LineReader::Open(path_);
    if (!reader.ok()) return reader.status();
    file_.emplace(*std::move(reader), kHalfLinePatience, format_).MayHaveChanged();
  }
  absl::StatusOr<RecordFile::Piece> piece = file_->Read(kPollInterval, delivered_.offset);
  if (!stream_ && absl::IsDataLoss(piece.status())) {
    file_.reset();
    return ReadOn();
  }
  if (!piece.ok()) return piece;
  const Position reached = file_->position();
  const bool differs = reached.offset == delivered_.offset && reached != delivered_;
  if (differs || (piece->at_end && reached.offset < delivered_.offset)) return Replaced();
  return piece;
}

absl::Status FileSource::Replaced() const {
  return absl::FailedPreconditionError(absl::StrCat(
      "the file was replaced: it no longer begins with the ", delivered_.offset,
      " lines that the store has; put that file back, or to read this one from its start, run with "
      "--sink-version ",
      int64_t{sink_version_} + 1));
}

}  // namespace graphsink
