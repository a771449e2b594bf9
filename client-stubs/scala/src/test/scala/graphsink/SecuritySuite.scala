package graphsink

import graphsink.internal.{Bearer, Guard}
import io.grpc.health.v1.HealthCheckResponse.ServingStatus
import io.grpc.health.v1.{HealthCheckRequest, HealthGrpc}
import java.nio.file.attribute.PosixFilePermissions
import java.nio.file.{Files, Path}
import java.util.logging.{Handler, LogRecord, Logger}
import scala.collection.mutable
import scala.util.Using

class SecuritySuite extends Fixtures:
  private val Ec = "ec -pkeyopt ec_paramgen_curve:P-256"

  private def file(text: String): Path = Files.writeString(folder().resolve("file"), text)
  private def copy(from: Path, to: Path): Unit = Files.write(to, Files.readAllBytes(from)): Unit
  private def openssl(words: String): Unit = Child(s"openssl $words".split(' ').toSeq).exits(): Unit

  private class Pair(kind: String, options: String):
    val cert: Path = file("")
    val key: Path = file("")
    openssl(s"req -x509 -nodes -days 1 -newkey $kind -keyout $key -out $cert $options")

  // They all have one name, so that only the signature tells them apart.
  private class Authority extends Pair(Ec, "-subj /CN=authority"):
    def issue(names: String = "IP:127.0.0.1", kind: String = Ec): Pair =
      val extensions = s"-addext subjectAltName=$names -addext basicConstraints=CA:FALSE"
      Pair(kind, s"-subj /CN=leaf -CA $cert -CAkey $key $extensions")

  private def serving(own: Pair) = ServerSecurity(Some(own.cert), Some(own.key))
  private def trusting(ca: Pair) = ClientSecurity(Some(ca.cert))
  private def showing(ca: Pair, own: Pair) =
    ClientSecurity(Some(ca.cert), Some(own.cert), Some(own.key))
  private def bearing(token: String) = ClientSecurity(tokenFile = Some(file(token)))

  private def secured(security: ServerSecurity, address: String = "127.0.0.1:0"): Server =
    closing(Server.start(Graph(), address = address, security = security))

  private def answer(client: Client): String =
    try
      client.get(GetQuery(Seq("n")))
      "OK"
    catch case error: CallFailed => error.code

  private def answer(server: Server, security: ClientSecurity): String =
    Using.resource(Client(server.address, security = security))(answer(_))

  private def health(server: Server, security: ClientSecurity): ServingStatus =
    val calls = HealthGrpc.newBlockingStub(connect(server.address, security))
    calls.check(HealthCheckRequest.getDefaultInstance).getStatus

  private def refusal(start: => Any): String = intercept[IllegalArgumentException](start).getMessage

  private def warnings(body: => Any): Seq[String] =
    val lines = mutable.Buffer.empty[String]
    val logger = Logger.getLogger("graphsink")
    val handler = new Handler:
      def publish(record: LogRecord): Unit = lines.append(record.getMessage): Unit
      def flush(): Unit = ()
      def close(): Unit = ()
    logger.addHandler(handler)
    try body: Unit
    finally logger.removeHandler(handler)
    lines.toSeq

  test("a token guards all but health, from loopback too"):
    val security = ServerSecurity(tokenFile = Some(file("\ufeffsesame\r\n")))
    val server = secured(security)
    assertEquals(answer(server, bearing("sesame")), "OK")
    for wrong <- Seq(ClientSecurity(), bearing("sesam"), bearing("sesame2")) do
      assertEquals(answer(server, wrong), "UNAUTHENTICATED")
    assertEquals(failure(stub(server).applyDelta(request())).getCode.name, "UNAUTHENTICATED")
    assertEquals(health(server, ClientSecurity()), ServingStatus.SERVING)
    val consumer = closing(Server.startConsumer(_ => Result.Done, 1, "127.0.0.1:0", security))
    val calls = v1.ConsumerGrpc.newBlockingStub(connect(consumer.address))
    val refused = failure(calls.consume(v1.ConsumeRequest.getDefaultInstance))
    assertEquals(refused.getCode.name, "UNAUTHENTICATED")
    assertEquals(health(consumer, ClientSecurity()), ServingStatus.SERVING)

  test("a token rotates on both sides, and an emptied file keeps the old one"):
    val (theirs, ours) = (file("old"), file("old"))
    val server = secured(ServerSecurity(tokenFile = Some(theirs)))
    val client = closing(Client(server.address, security = ClientSecurity(tokenFile = Some(ours))))
    Files.writeString(theirs, "")
    val logged = warnings(assertEquals(Seq.fill(2)(answer(client)), Seq("OK", "OK")))
    assertEquals(logged.map(_.contains("is empty")), Seq(true))
    Files.writeString(theirs, "new")
    intercept[CallFailed.Unauthenticated](client.get(GetQuery()))
    Files.writeString(ours, "new")
    assertEquals(answer(client), "OK")

  test("a client checks the server's issuer and name"):
    val ca = Authority()
    val server = secured(serving(ca.issue()))
    assertEquals(answer(server, trusting(ca)), "OK")
    assertEquals(answer(server, trusting(Authority())), "UNAVAILABLE")
    assertEquals(answer(server, ClientSecurity()), "UNAVAILABLE")
    val misnamed = secured(serving(ca.issue("DNS:other.invalid")))
    assertEquals(answer(misnamed, trusting(ca)), "UNAVAILABLE")

  test("a client certificate or the token will do, and health needs neither"):
    val ca = Authority()
    val token = Some(file("sesame"))
    val server = secured(serving(ca.issue()).copy(clientCa = Some(ca.cert), tokenFile = token))
    assertEquals(answer(server, showing(ca, ca.issue())), "OK")
    assertEquals(answer(server, trusting(ca).copy(tokenFile = token)), "OK")
    assertEquals(answer(server, trusting(ca)), "UNAUTHENTICATED")
    assertEquals(answer(server, showing(ca, Authority().issue())), "UNAVAILABLE")
    assertEquals(health(server, trusting(ca)), ServingStatus.SERVING)
    val tokenOnly = secured(serving(ca.issue()).copy(tokenFile = token))
    assertEquals(answer(tokenOnly, showing(ca, ca.issue())), "UNAUTHENTICATED")

  test("a server's certificate and client CA rotate, and half a pair keeps the old one"):
    val (old, next) = (Authority(), Authority())
    val (own, replacement, clientCa) = (old.issue(), next.issue(), file(Files.readString(old.cert)))
    val server = secured(serving(own).copy(clientCa = Some(clientCa)))
    val caller = old.issue()
    copy(replacement.cert, own.cert)
    assertEquals(answer(server, showing(old, caller)), "OK")
    copy(replacement.key, own.key)
    assertEquals(answer(server, showing(old, caller)), "UNAVAILABLE")
    assertEquals(answer(server, showing(next, caller)), "OK")
    copy(next.cert, clientCa)
    assertEquals(answer(server, showing(next, caller)), "UNAVAILABLE")
    assertEquals(answer(server, showing(next, next.issue())), "OK")

  test("a client's certificate and CA rotate"):
    val (old, next) = (Authority(), Authority())
    val server = secured(serving(next.issue()).copy(clientCa = Some(next.cert)))
    val (own, replacement) = (old.issue(), next.issue())
    val client = closing(Client(server.address, security = showing(old, own)))
    assertEquals(answer(client), "UNAVAILABLE")
    copy(next.cert, old.cert)
    copy(replacement.cert, own.cert)
    copy(replacement.key, own.key)
    eventually(Some(answer(client)).filter(_ == "OK"))

  test("keys in the older forms are read, with a byte-order mark and CRLF too"):
    val ca = Authority()
    for kind <- Seq(Ec, "rsa:2048") do
      val (own, older) = (ca.issue(kind = kind), file(""))
      openssl(s"pkey -traditional -in ${own.key} -out $older")
      assert(!Files.readString(older).contains("BEGIN PRIVATE KEY"))
      for (from, to) <- Seq(older -> own.key, own.cert -> own.cert) do
        Files.writeString(to, "\ufeff" + Files.readString(from).replace("\n", "\r\n"))
      assertEquals(answer(secured(serving(own)), trusting(ca)), "OK")

  test("a wrong setting is named at the start"):
    val ca = Authority()
    val good = serving(ca.issue())
    val locked = file("")
    openssl(s"pkey -aes128 -passout pass:unused -in ${good.key.get} -out $locked")
    val cut = file(Files.readString(good.cert.get) + Files.readString(ca.cert).take(99))
    val cases = Seq(
      good.copy(key = None) -> "GRAPHSINK_SERVE_CERT and GRAPHSINK_SERVE_KEY go together",
      good.copy(key = Some(ca.key)) -> "(GRAPHSINK_SERVE_KEY) is not the certificate's key",
      good.copy(key = good.cert) -> "has no PEM private key",
      good.copy(key = Some(locked)) -> "is encrypted",
      good.copy(cert = Some(cut)) -> "is cut short",
      good.copy(clientCa = good.key) -> "(GRAPHSINK_SERVE_CLIENT_CA) has no PEM certificate",
      ServerSecurity(clientCa = Some(ca.cert)) -> "needs GRAPHSINK_SERVE_CERT",
      ServerSecurity(tokenFile = Some(folder().resolve("absent"))) -> "does not exist",
      ServerSecurity(tokenFile = Some(file(" \n"))) -> "is empty",
      ServerSecurity(tokenFile = Some(file("x" * ((4 << 20) + 1)))) -> "is over 4 MiB",
      ServerSecurity(tokenFile = Some(file("two\nlines"))) -> "one line of printable ASCII"
    )
    for (security, reason) <- cases do mentions(refusal(secured(security)), reason)
    val noCa = ClientSecurity(None, good.cert, good.key)
    mentions(refusal(Client(secured(good).address, security = noCa)), "needs GRAPHSINK_CLIENT_CA")

  test("beyond loopback, a server needs a guard and a client warns of a token in the clear"):
    val token = Some(file("sesame"))
    for host <- Seq("0.0.0.0", "::", "192.0.2.1", "127.0.0.1.invalid") do
      val reason = refusal(Guard(host, ServerSecurity()))
      mentions(reason, "GRAPHSINK_STORE_TOKEN_FILE or GRAPHSINK_SERVE_CLIENT_CA")
      assert(Guard(host, ServerSecurity(tokenFile = token)).nonEmpty)
      val logged = warnings(Bearer(host, ClientSecurity(tokenFile = token)))
      assertEquals(logged.map(_.contains("in the clear")), Seq(true))
      assertEquals(warnings(Bearer(host, ClientSecurity(ca = token, tokenFile = token))), Nil)
    for host <- Seq("127.0.0.1", "127.8.8.8", "::1", "localhost") do
      assertEquals(Guard(host, ServerSecurity()), None)
      assertEquals(warnings(Bearer(host, ClientSecurity(tokenFile = token))), Nil)

  test("a Unix socket is guarded by its mode alone"):
    val absent = Some(folder().resolve("absent"))
    val path = folder().resolve("s.sock")
    val server = secured(ServerSecurity(absent, absent, absent, absent, "660"), s"unix:$path")
    assertEquals(answer(server, ClientSecurity(absent, absent, absent, absent)), "OK")
    for made <- Seq(path, Path.of(s"$path.lock")) do
      assertEquals(PosixFilePermissions.toString(Files.getPosixFilePermissions(made)), "rw-rw----")
    for mode <- Seq("rw", "680", "060", "4660") do
      mentions(refusal(secured(ServerSecurity(socketMode = mode), socket())), "SOCKET_MODE")

  test("the variables are the defaults, and a Unix socket loads no TLS"):
    val ca = Authority()
    val own = ca.issue()
    val token = file("sesame")
    val variables = Seq(
      "GRAPHSINK_SERVE_CERT" -> own.cert,
      "GRAPHSINK_SERVE_KEY" -> own.key,
      "GRAPHSINK_SERVE_CLIENT_CA" -> ca.cert,
      "GRAPHSINK_STORE_TOKEN_FILE" -> token,
      "GRAPHSINK_SOCKET_MODE" -> "660",
      "GRAPHSINK_CLIENT_CA" -> ca.cert,
      "GRAPHSINK_CLIENT_CERT" -> own.cert,
      "GRAPHSINK_CLIENT_KEY" -> own.key,
      "GRAPHSINK_TOKEN_FILE" -> token
    ).map((name, value) => name -> value.toString)
    val command = jvm(sys.props("java.class.path"), "graphsink.FromVariables") :+ socket()
    val output = Child(command, (variables :+ ("JDK_JAVA_OPTIONS" -> "-verbose:class"))*).exits()
    val server = ServerSecurity(Some(own.cert), Some(own.key), Some(ca.cert), Some(token), "660")
    mentions(output, server.toString)
    mentions(output, showing(ca, own).copy(tokenFile = Some(token)).toString)
    mentions(output, "graphsink.internal.SocketClaim")
    assert(!output.contains("graphsink.internal.Tls") && !output.contains("tcnative"))

/** Starts a store at the address that it is given, and prints the default settings. */
object FromVariables:
  def main(arguments: Array[String]): Unit =
    Server.start(_ => (), address = arguments(0)).close()
    println(s"${ServerSecurity()} ${ClientSecurity()}")
