package graphsink.postgres

/** Keeps the heap near what is alive. A batch's rows outlive the young generation, and the JVM
  * would rather grow the old one to its limit than collect it.
  */
private final class Heap(used: () => Long, collect: () => Unit):
  private val Slack = 256L << 20
  private var limit = Slack

  def collectIfGrown(): Unit = synchronized:
    if used() > limit then
      collect()
      limit = used() + Slack

private object Heap:
  def ofThisProcess: Heap =
    val runtime = Runtime.getRuntime
    Heap(() => runtime.totalMemory - runtime.freeMemory, () => runtime.gc())
