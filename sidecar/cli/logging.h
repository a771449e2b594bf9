#pragma once

#include <string_view>

#include "core/work.h"

namespace graphsink::cli {

// Sends LOG to standard error, one line each: the time in UTC, the level and the message.
void StartLogging();

// From now on each line is a JSON object with those three: "time", "level" and "message".
void LogAsJson();

// A command's last word: a log line if those are JSON, and otherwise a plain one.
void PrintFailure(std::string_view message);

void Log(const Notice& notice);

}  // namespace graphsink::cli
