#include "conformance/results.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace graphsink::conformance {
namespace {

using Outcome = Result::Outcome;

int64_t Count(std::span<const Result> results, Outcome outcome) {
  return std::ranges::count(results, outcome, &Result::outcome);
}

std::string Details(const Failure& failure) {
  std::string text;
  const auto add = [&](std::string_view title, const std::string& line) {
    if (!line.empty()) absl::StrAppendFormat(&text, "         %-10s%s\n", title, line);
  };
  for (size_t i = 0; i < failure.sent.size(); ++i) add(i == 0 ? "sent" : "", failure.sent[i]);
  add("expected", failure.expected);
  add("found", failure.found);
  add("rule", failure.why);
  return text;
}

// The text is printable already, but XML forbids two more characters.
std::string Xml(std::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"\xEF\xBF\xBE", "\\ufffe"},
                                    {"\xEF\xBF\xBF", "\\uffff"}});
}

}  // namespace

void Print(const Result& result, std::ostream& out) {
  const std::string name = absl::StrCat(result.group, ": ", result.name);
  if (result.outcome == Outcome::kPassed) out << "ok       " << name << '\n';
  if (result.outcome == Outcome::kFailed)
    out << "FAILED   " << name << '\n' << Details(result.failure);
  if (result.outcome == Outcome::kNotRun)
    out << "not run  " << name << " (" << result.failure.why << ")\n";
  out.flush();
}

std::string Summary(std::span<const Result> results) {
  return absl::StrCat(Count(results, Outcome::kPassed), " passed, ",
                      Count(results, Outcome::kFailed), " failed, ",
                      Count(results, Outcome::kNotRun), " not run");
}

void WriteJUnit(std::span<const Result> results, std::ostream& out) {
  out << R"(<?xml version="1.0" encoding="UTF-8"?>)" << '\n'
      << absl::StreamFormat(
             R"(<testsuite name="graphsink conformance" tests="%d" failures="%d" skipped="%d">)",
             results.size(), Count(results, Outcome::kFailed), Count(results, Outcome::kNotRun))
      << '\n';
  for (const Result& result : results) {
    out << absl::StreamFormat(R"(  <testcase classname="%s" name="%s" time="%.3f">)",
                              Xml(result.group), Xml(result.name),
                              std::chrono::duration<double>(result.time).count());
    if (result.outcome == Outcome::kFailed) {
      out << absl::StreamFormat(R"(<failure message="%s">%s</failure>)", Xml(result.failure.why),
                                Xml(Details(result.failure)));
    } else if (result.outcome == Outcome::kNotRun) {
      out << absl::StreamFormat(R"(<skipped message="%s"/>)", Xml(result.failure.why));
    }
    out << "</testcase>\n";
  }
  out << "</testsuite>\n";
}

}  // namespace graphsink::conformance
