package graphsink

import com.google.protobuf.ByteString

/** Any record, to produce to a topic or to ingest. Produced with no key, it is keyed by the subject
  * of the record that was consumed.
  */
final case class Message(
    value: Option[ByteString],
    key: Option[ByteString],
    headers: Seq[(String, ByteString)]
):
  def withKey(key: Message.Payload): Message = copy(key = Some(Message.bytes(key)))

  def withHeader(name: String, value: Message.Payload): Message =
    copy(headers = headers :+ (name -> Message.bytes(value)))

object Message:
  /** Text is sent as UTF-8. */
  type Payload = String | Array[Byte] | ByteString

  def apply(value: Payload): Message = Message(Some(bytes(value)), None, Nil)

  /** A record with no value. */
  val deletion: Message = Message(None, None, Nil)

  private def bytes(payload: Payload): ByteString = payload match
    case text: String =>
      require(internal.Rules.isUnicode(text), "text has a lone surrogate, which UTF-8 cannot hold")
      ByteString.copyFromUtf8(text)
    case array: Array[Byte] => ByteString.copyFrom(array)
    case same: ByteString => same
