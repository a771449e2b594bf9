package graphsink.memory

import java.util.Arrays
import scala.util.Random
import scala.util.hashing.MurmurHash3

/** The nodes, or the edges. Each has a key and a slot, counted from 0, that it keeps for ever.
  * Not thread-safe, apart from `size`.
  *
  * @param links
  *   how many numbers each element has for its owner's use; they start as [[Table.Absent]]
  */
private[graphsink] final class Table(links: Int):
  import Table.*

  private val keys = Texts()
  private val properties = Texts()
  private val seed = Random.nextInt()

  // Open addressing. An entry is a key's hash above its slot plus one, or 0 if it is free.
  private var index = new Array[Long](1024)

  // For each slot: the version's two halves, the shape above the deleted mark, and the links.
  private val stride = 3 + links
  private var fields = new Array[Int](stride * 512)
  @volatile private var published = 0
  private var count = 0
  private var touched = 0 // Kept so that the compiler cannot drop the reads that prefetch.

  /** As of the last `publish`. */
  def size: Int = published
  def publish(): Unit = published = count

  def version(slot: Int): Long =
    (fields(stride * slot).toLong << 32) | (fields(stride * slot + 1) & 0xffffffffL)
  def shape(slot: Int): Int = fields(stride * slot + 2) >>> 1
  def deleted(slot: Int): Boolean = (fields(stride * slot + 2) & 1) == 1
  def link(slot: Int, which: Int): Int = fields(stride * slot + 3 + which)
  def setLink(slot: Int, which: Int, value: Int): Unit = fields(stride * slot + 3 + which) = value
  def keyText(slot: Int, skip: Int): String = keys(slot, skip)
  def propertiesJson(slot: Int): String = if version(slot) < 0 then "{}" else properties(slot)

  /** The key's slot, or [[Table.Absent]]. */
  def find(key: Array[Byte]): Int = index(position(key, hashOf(key))).toInt - 1

  /** The keys' slots. A new one is at version -1, with shape 0 and no properties. */
  def findOrAdd(wanted: Array[Array[Byte]]): Array[Int] =
    val hashes = ints(wanted.length)(i => hashOf(wanted(i)))
    prefetch(hashes)
    ints(wanted.length): i =>
      val at = position(wanted(i), hashes(i))
      if index(at) != 0 then index(at).toInt - 1 else add(wanted(i), hashes(i), at)

  // A lookup is a chain of cache misses. The JVM has no prefetch instruction, but a short loop that
  // takes one step of many chains lets their misses overlap.
  private def prefetch(hashes: Array[Int]): Unit =
    val mask = index.length - 1
    touch(hashes)(hash => index(hash & mask).toInt)
    val likely = ints(hashes.length): i =>
      var at = hashes(i) & mask
      while index(at) != 0 && (index(at) >> 32).toInt != hashes(i) do at = (at + 1) & mask
      (index(at).toInt - 1).max(0)
    touch(likely)(slot => keys.touchPlace(slot) + fields(stride * slot))
    touch(likely)(keys.touchText)

  /** Readies these slots for `update`. */
  def prefetchProperties(slots: Array[Int]): Unit =
    touch(slots)(properties.touchPlace)
    touch(slots)(properties.touchText)

  private inline def touch(items: Array[Int])(inline read: Int => Int): Unit =
    var sum = touched
    var i = 0
    while i < items.length do
      sum += read(items(i))
      i += 1
    touched = sum

  /** Replaces the element's whole state, unless it is at this version or a higher one. */
  def update(slot: Int, version: Long, shape: Int, deleted: Boolean, json: Array[Byte]): Boolean =
    val newer = version > this.version(slot)
    if newer then
      properties(slot) = json
      fields(stride * slot) = (version >> 32).toInt
      fields(stride * slot + 1) = version.toInt
      fields(stride * slot + 2) = (shape << 1) | (if deleted then 1 else 0)
    newer

  private def hashOf(key: Array[Byte]): Int = MurmurHash3.bytesHash(key, seed)

  private def position(key: Array[Byte], hash: Int): Int =
    val mask = index.length - 1
    var at = hash & mask
    while index(at) != 0 &&
      ((index(at) >> 32).toInt != hash || !keys.holds(index(at).toInt - 1, key))
    do at = (at + 1) & mask
    at

  private def add(key: Array[Byte], hash: Int, at: Int): Int =
    val slot = count
    if stride * slot == fields.length then fields = Arrays.copyOf(fields, 2 * fields.length)
    Arrays.fill(fields, stride * slot, stride * (slot + 1), Absent)
    fields(stride * slot + 2) = 0
    keys(slot) = key
    index(at) = (hash.toLong << 32) | (slot + 1)
    count += 1
    if count > index.length / 2 then growIndex()
    slot

  private def growIndex(): Unit =
    val grown = new Array[Long](2 * index.length)
    val mask = grown.length - 1
    var i = 0
    while i < index.length do
      if index(i) != 0 then
        var at = (index(i) >> 32).toInt & mask
        while grown(at) != 0 do at = (at + 1) & mask
        grown(at) = index(i)
      i += 1
    index = grown

private[graphsink] object Table:
  final val Absent = -1

  // Array.tabulate would box.
  private inline def ints(size: Int)(inline item: Int => Int): Array[Int] =
    val items = new Array[Int](size)
    var i = 0
    while i < size do
      items(i) = item(i)
      i += 1
    items
