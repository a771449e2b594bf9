package graphsink.postgres

class HeapSuite extends munit.FunSuite:
  private val Megabyte = 1L << 20

  for alive <- Seq(50, 2000) do
    test(s"garbage is bounded, and seldom collected, with $alive MB alive"):
      var garbage, most, collections = 0L
      val heap = Heap(
        () => (alive + garbage) * Megabyte,
        () =>
          garbage = 0
          collections += 1
      )
      for _ <- 1 to 1000 do
        garbage += 20
        most = most.max(garbage)
        heap.collectIfGrown()
      assert(most < 300, most)
      assert(collections < 100, collections)
