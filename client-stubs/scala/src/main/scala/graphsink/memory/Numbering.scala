package graphsink.memory

import scala.collection.mutable

/** Gives each distinct value a number, from 0. Not thread-safe. */
private[graphsink] final class Numbering[A](first: A):
  private val values = mutable.ArrayBuffer(first)
  private val numbers = mutable.HashMap(first -> 0)

  def apply(number: Int): A = values(number)
  def find(value: A): Option[Int] = numbers.get(value)
  def findOrAdd(value: A): Int = numbers.getOrElseUpdate(value, values.addOne(value).size - 1)
