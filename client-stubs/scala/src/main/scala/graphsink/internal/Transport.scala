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
import java.nio.file.{Files, Path}
import java.util.concurrent.TimeUnit.SECONDS
import scala.util.Try

/** gRPC servers and channels over Netty. */
private[graphsink] object Transport:
  private val MostMessageBytes = 64 << 20

  // A whole batch fits, so the sender never waits for the window to open.
  private val WindowBytes = 32 << 20

  /** The services run on the network's thread, and must hand their work to [[Workers]]. */
  def listen(address: Address, services: Seq[BindableService]): io.grpc.Server =
    val builder = address match
      case Address.Tcp(host, port) =>
        val resolved = InetSocketAddress(host, port)
        if resolved.isUnresolved then throw IOException("the host is not known")
        NettyServerBuilder.forAddress(resolved)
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
        case Address.Unix(path) => Files.setPosixFilePermissions(path, SocketClaim.OwnerOnly): Unit
        case _: Address.Tcp => ()
    server

  def connect(address: Address): ManagedChannel =
    val builder = address match
      case Address.Tcp(host, port) =>
        NettyChannelBuilder.forAddress(host, port).proxyDetector(_ => null)
      case Address.Unix(path) =>
        NettyChannelBuilder
          .forAddress(DomainSocketAddress(path.toString))
          .channelType(classOf[EpollDomainSocketChannel], classOf[DomainSocketAddress])
          .eventLoopGroup(unixLoop)
          .withOption(ChannelOption.SO_KEEPALIVE, null)
          .overrideAuthority("localhost")
    builder.usePlaintext().maxInboundMessageSize(MostMessageBytes).build()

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
    Try(Files.setPosixFilePermissions(socket, SocketClaim.OwnerOnly))
    channel
