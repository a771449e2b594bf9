package graphsink
package internal

import graphsink.internal.Variable.{ClientCa, ServeClientCa, StoreTokenFile, TokenFile}
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall
import io.grpc.health.v1.HealthGrpc
import io.grpc.netty.shaded.io.netty.util.NetUtil
import io.grpc.{CallOptions, Channel, ClientCall, ClientInterceptor, Grpc, Metadata}
import io.grpc.{MethodDescriptor, ServerCall, ServerCallHandler, ServerInterceptor}
import java.nio.charset.StandardCharsets.UTF_8
import java.security.MessageDigest
import scala.util.Try

/** Lets in gRPC health, and the calls that have the token or a client certificate. */
private[graphsink] final class Guard private (token: Option[Token]) extends ServerInterceptor:
  def interceptCall[Q, A](
      call: ServerCall[Q, A],
      headers: Metadata,
      next: ServerCallHandler[Q, A]
  ): ServerCall.Listener[Q] =
    val open = call.getMethodDescriptor.getServiceName == HealthGrpc.SERVICE_NAME
    if open || hasCertificate(call) || token.exists(_.isIn(headers)) then
      next.startCall(call, headers)
    else
      val reason = "the token or the client certificate is missing or wrong"
      call.close(io.grpc.Status.UNAUTHENTICATED.withDescription(reason), Metadata())
      new ServerCall.Listener[Q] {}

  // One is asked for only if there is a client CA, and the handshake fails unless it is from that.
  private def hasCertificate(call: ServerCall[?, ?]): Boolean =
    val session = Option(call.getAttributes.get(Grpc.TRANSPORT_ATTR_SSL_SESSION))
    session.exists(tls => Try(tls.getPeerCertificates.nonEmpty).getOrElse(false))

private[graphsink] object Guard:
  /** None if every caller is let in, which only a server on loopback may do. */
  def apply(host: String, security: ServerSecurity): Option[Guard] =
    val token = security.tokenFile.map(path => Token(SecretFile(StoreTokenFile, path)))
    val guarded = token.nonEmpty || security.clientCa.nonEmpty
    if !guarded && !isLoopback(host) then
      throw IllegalArgumentException(
        s"$host is not a loopback address, so anyone could call this server; set " +
          s"$StoreTokenFile or $ServeClientCa, or use a Unix socket"
      )
    Option.when(guarded)(new Guard(token))

/** Adds the token to each call. */
private[graphsink] final class Bearer private (token: Token) extends ClientInterceptor:
  def interceptCall[Q, A](
      method: MethodDescriptor[Q, A],
      options: CallOptions,
      next: Channel
  ): ClientCall[Q, A] = new SimpleForwardingClientCall[Q, A](next.newCall(method, options)):
    override def start(listener: ClientCall.Listener[A], headers: Metadata): Unit =
      token.addTo(headers)
      super.start(listener, headers)

private[graphsink] object Bearer:
  def apply(host: String, security: ClientSecurity): Option[Bearer] =
    security.tokenFile.map: path =>
      val bearer = new Bearer(Token(SecretFile(TokenFile, path)))
      if security.ca.isEmpty && !isLoopback(host) then
        val warning = s"the token goes to $host in the clear; set $ClientCa to use TLS"
        logger.log(System.Logger.Level.WARNING, warning)
      bearer

private[graphsink] final class Token(file: SecretFile):
  private val Header = Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER)
  private val Scheme = "Bearer "

  private val secret = Rotating(Seq(file)): texts =>
    if texts(file).exists(char => char < ' ' || char > '~') then
      file.refuse("must hold one line of printable ASCII")
    texts(file)

  def addTo(headers: Metadata): Unit = headers.put(Header, Scheme + secret.current())

  def isIn(headers: Metadata): Boolean = Option(headers.get(Header)).exists: sent =>
    val (scheme, token) = sent.splitAt(Scheme.length)
    scheme.equalsIgnoreCase(Scheme) &&
    MessageDigest.isEqual(token.getBytes(UTF_8), secret.current().getBytes(UTF_8))

// No other name is looked up, since its answer could change.
private def isLoopback(host: String): Boolean =
  host.equalsIgnoreCase("localhost") ||
    Option(NetUtil.createInetAddressFromIpAddressString(host)).exists(_.isLoopbackAddress)
