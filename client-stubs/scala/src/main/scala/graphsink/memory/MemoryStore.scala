package graphsink
package memory

import java.io.IOException

/** Serves an empty [[Graph]] at GRAPHSINK_STORE. */
object MemoryStore:
  def main(arguments: Array[String]): Unit =
    try
      require(arguments.isEmpty, "it takes no arguments; the address is in GRAPHSINK_STORE")
      serve(Graph(), Options(name = "memory-store-scala"))
    catch
      case error: (IOException | IllegalArgumentException | IllegalStateException) =>
        System.err.println(s"memory-store-scala: ${error.getMessage}")
        sys.exit(1)
