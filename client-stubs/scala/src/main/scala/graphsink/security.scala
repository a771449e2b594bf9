package graphsink

import graphsink.internal.Variable
import java.nio.file.Path

/** How a store's or consumer's server is guarded. Each setting defaults to its variable. The files
  * are used only on TCP, and are read again when they change.
  *
  * @param cert
  *   with `key`, turns TLS on
  * @param clientCa
  *   a caller with a certificate from this CA is let in
  * @param tokenFile
  *   a caller with this token is let in
  * @param socketMode
  *   of a Unix socket, in octal; "660" shares it with its group
  */
final case class ServerSecurity(
    cert: Option[Path] = Variable.ServeCert.path,
    key: Option[Path] = Variable.ServeKey.path,
    clientCa: Option[Path] = Variable.ServeClientCa.path,
    tokenFile: Option[Path] = Variable.StoreTokenFile.path,
    socketMode: String = Variable.SocketMode.value.getOrElse("600")
)

/** How a [[Client]] is let in. Each setting defaults to its variable. The files are used only on
  * TCP, and are read again when they change.
  *
  * @param ca
  *   turns TLS on, and is what the sidecar's certificate must come from
  */
final case class ClientSecurity(
    ca: Option[Path] = Variable.ClientCa.path,
    cert: Option[Path] = Variable.ClientCert.path,
    key: Option[Path] = Variable.ClientKey.path,
    tokenFile: Option[Path] = Variable.TokenFile.path
)
