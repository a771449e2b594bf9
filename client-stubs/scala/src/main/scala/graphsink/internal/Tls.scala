package graphsink
package internal

import graphsink.internal.Variable.*
import io.grpc.netty.shaded.io.grpc.netty.GrpcSslContexts
import io.grpc.netty.shaded.io.netty.buffer.ByteBufAllocator
import io.grpc.netty.shaded.io.netty.handler.ssl.{ClientAuth, SslContext, SslContextBuilder}
import java.nio.file.Path
import java.security.PrivateKey
import java.security.cert.X509Certificate
import javax.net.ssl.{SSLEngine, SSLSessionContext}
import scala.jdk.CollectionConverters.*

/** TLS from PEM files. Each method gives None if the settings leave it off. */
private[graphsink] object Tls:
  def forServer(security: ServerSecurity): Option[SslContext] =
    val identity = Identity.of(ServeCert -> security.cert, ServeKey -> security.key)
    val ca = security.clientCa.map(SecretFile(ServeClientCa, _))
    if ca.nonEmpty && identity.isEmpty then refuse(s"$ServeClientCa needs $ServeCert and $ServeKey")
    identity.map: own =>
      rotating(own.files ++ ca): texts =>
        val (key, chain) = own.read(texts)
        val builder = GrpcSslContexts.configure(SslContextBuilder.forServer(key, chain))
        // Optional, since health needs no certificate and a token may stand in for one.
        ca.foreach(file => trust(builder, file, texts).clientAuth(ClientAuth.OPTIONAL))
        builder.build()

  def forClient(security: ClientSecurity): Option[SslContext] =
    val identity = Identity.of(ClientCert -> security.cert, ClientKey -> security.key)
    if identity.nonEmpty && security.ca.isEmpty then refuse(s"$ClientCert needs $ClientCa")
    security.ca.map(SecretFile(ClientCa, _)).map: ca =>
      rotating(ca +: identity.toSeq.flatMap(_.files)): texts =>
        val builder = trust(GrpcSslContexts.forClient(), ca, texts)
        identity.map(_.read(texts)).foreach((key, chain) => builder.keyManager(key, chain))
        builder.build()

  private def trust(builder: SslContextBuilder, ca: SecretFile, texts: Map[SecretFile, String]) =
    builder.trustManager(Pem.certificates(ca, texts(ca)).asJava)

  private def refuse(reason: String): Nothing = throw IllegalArgumentException(reason)

  private final class Identity(cert: SecretFile, key: SecretFile):
    def files: Seq[SecretFile] = Seq(cert, key)

    def read(texts: Map[SecretFile, String]): (PrivateKey, java.util.List[X509Certificate]) =
      val chain = Pem.certificates(cert, texts(cert))
      (Pem.privateKey(key, texts(key), chain.head.getPublicKey), chain.asJava)

  private object Identity:
    def of(cert: (Variable, Option[Path]), key: (Variable, Option[Path])): Option[Identity] =
      if cert._2.isEmpty != key._2.isEmpty then refuse(s"${cert._1} and ${key._1} go together")
      for certPath <- cert._2; keyPath <- key._2
      yield Identity(SecretFile(cert._1, certPath), SecretFile(key._1, keyPath))

  // Each connection takes the newest context. Swapping only the key and trust managers would let a
  // caller resume a session from a CA that has since been removed.
  private def rotating(files: Seq[SecretFile])(
      make: Map[SecretFile, String] => SslContext
  ): SslContext =
    val contexts = Rotating(files)(make)
    val first = contexts.current()
    new SslContext:
      def isClient: Boolean = first.isClient
      def cipherSuites: java.util.List[String] = first.cipherSuites
      def applicationProtocolNegotiator = first.applicationProtocolNegotiator
      def sessionContext: SSLSessionContext = contexts.current().sessionContext
      def newEngine(buffers: ByteBufAllocator): SSLEngine = contexts.current().newEngine(buffers)
      def newEngine(buffers: ByteBufAllocator, host: String, port: Int): SSLEngine =
        contexts.current().newEngine(buffers, host, port)
