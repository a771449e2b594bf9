package graphsink
package internal

import java.io.ByteArrayInputStream
import java.security.cert.{CertificateFactory, X509Certificate}
import java.security.spec.PKCS8EncodedKeySpec
import java.security.{KeyFactory, PrivateKey, PublicKey, Signature}
import java.util.Base64
import scala.util.Try

/** Reads certificates and keys. Java, Netty and gRPC read only PKCS#8 keys, but OpenSSL and
  * cert-manager also write PKCS#1 and SEC 1.
  */
private[graphsink] object Pem:
  private val Block = "(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----".r
  private val Signatures = Map("RSA" -> "SHA256withRSA", "EC" -> "SHA256withECDSA")

  def certificates(file: SecretFile, text: String): Seq[X509Certificate] =
    val factory = CertificateFactory.getInstance("X.509")
    val found = blocks(file, text).collect:
      case ("CERTIFICATE", body) =>
        Try(factory.generateCertificate(ByteArrayInputStream(decode(body))))
          .getOrElse(file.refuse("has a damaged certificate"))
          .asInstanceOf[X509Certificate]
    if found.isEmpty then file.refuse("has no PEM certificate")
    found

  /** The private half of `public`. */
  def privateKey(file: SecretFile, text: String, public: PublicKey): PrivateKey =
    val (label, body) = blocks(file, text)
      .find(_._1.endsWith("PRIVATE KEY"))
      .getOrElse(file.refuse("has no PEM private key"))
    if label.contains("ENCRYPTED") || body.contains("Proc-Type:") then
      file.refuse("is encrypted; give a key with no passphrase")
    if !Signatures.contains(public.getAlgorithm) then
      file.refuse(s"is for a certificate of type ${public.getAlgorithm}; use RSA or EC")
    val key = Try:
      val pkcs8 = if label == "PRIVATE KEY" then decode(body) else wrap(decode(body), public)
      val factory = KeyFactory.getInstance(public.getAlgorithm)
      factory.generatePrivate(PKCS8EncodedKeySpec(pkcs8))
    key.filter(pairs(_, public)).getOrElse(file.refuse("is not the certificate's key"))

  private def blocks(file: SecretFile, text: String): Seq[(String, String)] =
    val whole = Block.findAllMatchIn(text).map(block => (block.group(1), block.group(2))).toVector
    if whole.size != "-----BEGIN".r.findAllIn(text).size then file.refuse("is cut short")
    whole

  private def decode(body: String): Array[Byte] = Base64.getMimeDecoder.decode(body)

  private def pairs(key: PrivateKey, public: PublicKey): Boolean =
    val signature = Signature.getInstance(Signatures(public.getAlgorithm))
    signature.initSign(key)
    val signed = signature.sign()
    signature.initVerify(public)
    signature.verify(signed)

  // PKCS#8 is a sequence of a version, the algorithm and the older form's bytes. The algorithm is
  // the first item of the public key's own sequence.
  private def wrap(key: Array[Byte], public: PublicKey): Array[Byte] =
    val info = public.getEncoded
    val start = if info(1) < 0 then 2 + (info(1) & 0x7f) else 2
    val algorithm = info.slice(start, start + 2 + info(start + 1))
    der(0x30, der(0x02, Array[Byte](0)) ++ algorithm ++ der(0x04, key))

  private def der(tag: Int, content: Array[Byte]): Array[Byte] =
    val size = BigInt(content.length).toByteArray.dropWhile(_ == 0)
    val length = if content.length < 0x80 then size else (0x80 + size.length).toByte +: size
    (tag.toByte +: length) ++ content
