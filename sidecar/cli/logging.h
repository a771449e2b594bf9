#pragma once

#include "core/work.h"

namespace graphsink::cli {

// Sends LOG to standard error, one line each: the time in UTC, the level and the message.
void StartLogging();

void Log(const Notice& notice);

}  // namespace graphsink::cli
