package graphsink
package internal

import io.grpc.netty.shaded.io.grpc.netty.{NettyChannelBuilder, NettyServerBuilder}
import io.grpc.netty.shaded.io.netty.channel.epoll.*
import io.grpc.netty.shaded.io.netty.channel.unix.DomainSocketAddress
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup
import io.grpc.netty.shaded.io.netty.channel.{ChannelOption, EventLoopGroup}
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory
import io.grpc.{BindableService, ManagedChannel}
import java.io.IOException
import java.net.InetSocketAddress
import java.nio.file.Path
import java.util.concurrent.TimeUnit.SECONDS
import scala.util.Try

/** gRPC servers and channels over Netty. */
private[graphsink] object Transport:
  private val MostMessageBytes = 64 << 20

  // A whole batch fits, so the sender never waits for the window to open.
  private val WindowBytes = 32 << 20

  /** The services run on the network's thread, and must hand their work to [[Workers]]. */
  def listen(
      address: Address,
      services: Seq[BindableService],
      security: ServerSecurity
  ): io.grpc.Server =
    val builder = address match
      case Address.Tcp(host, port) =>
        val guard = Guard(host, security)
        val resolved = InetSocketAddress(host, port)
        if resolved.isUnresolved then throw IOException("the host is not known")
        val tcp = NettyServerBuilder.forAddress(resolved)
        guard.foreach(tcp.intercept)
        Tls.forServer(security).fold(tcp)(tcp.sslContext)
      case Address.Unix(path) =>
        NettyServerBuilder
          .forAddress(DomainSocketAddress(path.toString))
          .channelFactory(() => privateSocket())
          .bossEventLoopGroup(unixLoop)
          .workerEventLoopGroup(unixLoop)
          // grpc-java would set this TCP option, and Netty would warn on each connection.
          .withChildOption(ChannelOption.SO_KEEPALIVE, null)
    services.foreach(builder.addService(_))
    val server = builder
      .directExecutor()
      .maxInboundMessageSize(MostMessageBytes)
      .flowControlWindow(WindowBytes)
      .build()
      .start()
    undoOnFailure(server.shutdownNow().awaitTermination(1, SECONDS): Unit):
      address match
        case Address.Unix(path) => SocketMode(security.socketMode).set(path)
        case _: Address.Tcp => ()
    server

  def connect(address: Address, security: ClientSecurity): ManagedChannel =
    val builder = address match
      case Address.Tcp(host, port) =>
        val tcp = NettyChannelBuilder.forAddress(host, port).proxyDetector(_ => null)
        Bearer(host, security).foreach(tcp.intercept(_))
        Tls.forClient(security).fold(tcp.usePlaintext())(tcp.sslContext)
      case Address.Unix(path) =>
        NettyChannelBuilder
          .forAddress(DomainSocketAddress(path.toString))
          .channelType(classOf[EpollDomainSocketChannel], classOf[DomainSocketAddress])
          .eventLoopGroup(unixLoop)
          .withOption(ChannelOption.SO_KEEPALIVE, null)
          .overrideAuthority("localhost")
          .usePlaintext()
    builder.maxInboundMessageSize(MostMessageBytes).build()

  // One daemon thread serves every Unix socket of the process.
  private lazy val unixLoop: EventLoopGroup =
    if !Epoll.isAvailable then
      throw IOException(s"Unix sockets need Linux; use HOST:PORT (${Epoll.unavailabilityCause})")
    val threads = DefaultThreadFactory("graphsink-network", true)
    MultiThreadIoEventLoopGroup(1, threads, EpollIoHandler.newFactory())

  // Java has no umask, but Linux gives the file the mode that the socket had before it was bound.
  // Without /proc, the file becomes private just after.
  private def privateSocket(): EpollServerDomainSocketChannel =
    val channel = EpollServerDomainSocketChannel()
    val socket = Path.of(s"/proc/self/fd/${channel.fd.intValue}")
    Try(SocketMode("600").set(socket))
    channel
