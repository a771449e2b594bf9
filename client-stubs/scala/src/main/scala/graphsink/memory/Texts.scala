package graphsink.memory

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays
import scala.collection.mutable.ArrayBuffer

/** Numbered texts, packed as UTF-8 into large pages. Millions of strings would take three times the
  * memory, and the collector would spend longer on them than the graph does. Not thread-safe.
  */
private[graphsink] final class Texts:
  import Texts.*

  // For each slot: its page and offset, then its length. Side by side, they cost one cache miss.
  private var places = new Array[Int](Stride * 1024)
  private var pages = ArrayBuffer(new Array[Byte](0))
  private var lastPageUsed = 0
  private var liveBytes = 0L
  private var wastedBytes = 0L

  def apply(slot: Int, skip: Int = 0): String =
    String(page(slot), offset(slot) + skip, length(slot) - skip, UTF_8)

  def holds(slot: Int, text: Array[Byte]): Boolean =
    Arrays.equals(page(slot), offset(slot), offset(slot) + length(slot), text, 0, text.length)

  def update(slot: Int, text: Array[Byte]): Unit =
    while Stride * slot >= places.length do places = Arrays.copyOf(places, 2 * places.length)
    val had = room(length(slot))
    if room(text.length) != had then
      place(slot, text.length)
      liveBytes += room(text.length) - had
      wastedBytes += had
    places(Stride * slot + 2) = text.length
    System.arraycopy(text, 0, page(slot), offset(slot), text.length)
    if wastedBytes > liveBytes + places.length + PageBytes then compact()

  // Each reads a little of a slot's memory, to bring it into the cache.
  def touchPlace(slot: Int): Int = if Stride * slot < places.length then length(slot) else 0
  def touchText(slot: Int): Int = if touchPlace(slot) > 0 then page(slot)(offset(slot)) else 0

  /** What the pages take, waste included. */
  def heldBytes: Long = pages.map(_.length.toLong).sum

  private def page(slot: Int) = pages(places(Stride * slot))
  private def offset(slot: Int) = places(Stride * slot + 1)
  private def length(slot: Int) = places(Stride * slot + 2)

  private def place(slot: Int, length: Int): Unit =
    if lastPageUsed + room(length) > pages.last.length then
      pages += new Array[Byte](room(length).max(PageBytes))
      lastPageUsed = 0
    places(Stride * slot) = pages.length - 1
    places(Stride * slot + 1) = lastPageUsed
    lastPageUsed += room(length)

  private def compact(): Unit =
    val old = pages
    pages = ArrayBuffer(new Array[Byte](0))
    lastPageUsed = 0
    wastedBytes = 0
    for slot <- 0 until places.length / Stride do
      val source = old(places(Stride * slot))
      val from = offset(slot)
      place(slot, length(slot))
      System.arraycopy(source, from, page(slot), offset(slot), length(slot))

private[graphsink] object Texts:
  private final val Stride = 3
  private final val PageBytes = 256 << 10

  // Some slack, so that a counter which gains a digit seldom moves its text.
  private def room(length: Int): Int = (length + 15) & ~15
