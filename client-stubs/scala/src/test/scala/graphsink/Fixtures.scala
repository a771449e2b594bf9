package graphsink

import graphsink.internal.{Address, StoreMessages, Transport}
import io.grpc.{ManagedChannel, StatusRuntimeException}
import java.nio.file.{Files, Path}
import java.util.Comparator
import java.util.concurrent.TimeUnit.SECONDS
import scala.concurrent.duration.*
import scala.jdk.CollectionConverters.*

/** Folders, servers and processes that end with the test that made them. */
abstract class Fixtures extends munit.FunSuite:
  override def munitTimeout: Duration = 2.minutes

  val root: Path = Path.of("../..").toRealPath()
  val sidecar: String = sys.env.getOrElse("GRAPHSINK_TEST_BINARY", s"$root/build/bin/graphsink")
  val shop: String = s"$root/examples/demo/shop.jsonl"
  val ignore: Store = _ => ()

  private var cleanups = List.empty[AutoCloseable]

  override def afterEach(context: AfterEach): Unit =
    try cleanups.foreach(_.close())
    finally cleanups = Nil

  def closing[A <: AutoCloseable](resource: A): A =
    cleanups ::= resource
    resource

  def folder(): Path =
    val path = Files.createTempDirectory("graphsink-test-")
    cleanups ::= (() => Files.walk(path).sorted(Comparator.reverseOrder).forEach(Files.delete))
    path

  def socket(): String = s"unix:${folder()}/s.sock"

  def start(store: Store, options: Options = Options(), address: String = socket()): Server =
    val server = Server.start(store, options, address)
    cleanups ::= (() => server.stop(1.second))
    server

  def startConsumer(consumer: Consumer, maxConcurrentCalls: Int = 1): Server =
    val server = Server.startConsumer(consumer, maxConcurrentCalls, socket())
    cleanups ::= (() => server.stop(1.second))
    server

  def connect(address: String, security: ClientSecurity = ClientSecurity()): ManagedChannel =
    val channel = Transport.connect(Address.parse(address), security)
    cleanups ::= (() => channel.shutdownNow(): Unit)
    channel

  def stub(server: Server): v1.GraphStoreGrpc.GraphStoreBlockingStub =
    v1.GraphStoreGrpc.newBlockingStub(connect(server.address))

  def report(server: Server): StoreReport =
    StoreMessages.report(stub(server).status(v1.GraphStoreStatusRequest.getDefaultInstance))

  def checkpoint(position: Long): Checkpoint =
    Checkpoint(CheckpointKey("sink", 2, "source", 3), position, "topic", -position)

  /** One node, covering the positions from `from` to `to`. */
  def request(from: Long = 0, to: Long = 1, json: String = "{}"): v1.ApplyDeltaRequest =
    val builder = v1.ApplyDeltaRequest.newBuilder
    val end = StoreMessages.message(checkpoint(to))
    builder.addRangesBuilder().setFromPosition(from).setCheckpoint(end)
    builder.addNodesBuilder().addIds("n").addVersions(1).addProperties(json)
    builder.build

  def failure(call: => Any): io.grpc.Status = intercept[StatusRuntimeException](call).getStatus

  def mentions(text: String, part: String)(using munit.Location): Unit =
    assert(text.contains(part), s"'$part' is not in: $text")

  def eventually[A](attempt: => Option[A])(using munit.Location): A =
    val deadline = 60.seconds.fromNow
    var result = attempt
    while result.isEmpty && deadline.hasTimeLeft() do
      Thread.sleep(20)
      result = attempt
    result.getOrElse(fail("it never happened"))

  final class Child(command: Seq[String], environment: (String, String)*):
    private val log = folder().resolve("log")
    private val builder = ProcessBuilder(command.asJava)
    builder.environment.putAll(environment.toMap.asJava)
    val process: Process = builder.redirectErrorStream(true).redirectOutput(log.toFile).start()
    cleanups ::= (() => process.destroyForcibly().waitFor(): Unit)

    def output: String = Files.readString(log)

    /** Waits for it to exit with this status, and returns what it printed. */
    def exits(status: Int = 0)(using munit.Location): String =
      assert(process.waitFor(100, SECONDS), output)
      assertEquals(process.exitValue, status, output)
      output

  def jvm(classPath: String, main: String): Seq[String] =
    Seq(s"${sys.props("java.home")}/bin/java", "-XX:TieredStopAtLevel=1", "-cp", classPath, main)
