package graphsink

import graphsink.internal.Address
import java.io.IOException
import java.net.{StandardProtocolFamily, UnixDomainSocketAddress}
import java.nio.channels.ServerSocketChannel
import java.nio.file.attribute.PosixFilePermissions
import java.nio.file.{Files, Path}

class AddressSuite extends Fixtures:
  private def refusal(address: String) =
    intercept[IOException](start(ignore, address = address)).getMessage

  private def bind(path: Path) =
    ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(path))

  test("addresses are read as the sidecar reads them"):
    assertEquals(Address.parse(":80"), Address.Tcp("127.0.0.1", 80))
    assertEquals(Address.parse("[::1]:80"), Address.Tcp("::1", 80))
    assertEquals(Address.parse("unix:///a/b"), Address.Unix(Path.of("/a/b")))
    assertEquals(Address.parse("unix:a b"), Address.Unix(Path.of("a b")))
    for bad <- Seq("", "80", "unix:", "a:65536", "a:b:1", "http://a:1", s"unix:${"x" * 108}") do
      intercept[IllegalArgumentException](Address.parse(bad))

  test("a socket is private, is not taken over, and leaves nothing behind"):
    val path = folder().resolve("s.sock")
    val server = start(ignore, address = s"unix:$path")
    assertEquals(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)), "rw-------")
    mentions(refusal(server.address), "in use")
    assert(report(server).status.serving)
    server.close()
    assertEquals(path.getParent.toFile.list.toList, Nil)
    assert(report(start(ignore, address = server.address)).status.serving)

  test("a live socket with no lock of ours is left alone, and a stale one is replaced"):
    val path = folder().resolve("s.sock")
    val other = closing(bind(path))
    mentions(refusal(s"unix:$path"), "in use")
    other.close()
    assert(report(start(ignore, address = s"unix:$path")).status.serving)

  test("a file is never replaced"):
    val path = Files.writeString(folder().resolve("notes"), "keep")
    mentions(refusal(s"unix:$path"), "not a socket")
    assertEquals(Files.readString(path), "keep")

  test("a missing folder is named"):
    mentions(refusal(s"unix:${folder()}/absent/s.sock"), "its folder must exist")

  test("a port is on loopback, and is not shared"):
    val server = start(ignore, address = ":0")
    assert(server.address.startsWith("127.0.0.1:"))
    assert(report(server).status.serving)
    mentions(refusal(server.address), "in use")
