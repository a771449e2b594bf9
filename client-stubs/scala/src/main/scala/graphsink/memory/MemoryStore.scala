package graphsink
package memory

import java.io.IOException

/** Serves an empty [[Graph]] at GRAPHSINK_STORE. */
object MemoryStore:
  def main(arguments: Array[String]): Unit =
    try
      require(arguments.isEmpty, "it takes no arguments; the address is in GRAPHSINK_STORE")
      // A Graph takes its own lock, so the next batch can be received while one is applied.
      serve(Graph(), Options(name = "memory-store-scala", maxConcurrentCalls = 2))
    catch
      case error: (IOException | IllegalArgumentException | IllegalStateException) =>
        System.err.println(s"memory-store-scala: ${error.getMessage}")
        sys.exit(1)
