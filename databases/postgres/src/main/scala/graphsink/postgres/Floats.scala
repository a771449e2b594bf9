package graphsink.postgres

/** jsonb keeps a number's digits but not its exponent, so 1e300 would come back as an integer, and
  * 1e-99999 is out of its range. Written out with a point, a float stays a float.
  */
private object Floats:
  // More than any double needs, and far less than jsonb takes.
  private val MostCharacters = 1200

  /** Returns valid JSON with such floats written out, and is quick if it has none. */
  def keep(json: String): String =
    var rewritten: java.lang.StringBuilder = null
    var copied = 0
    var at = 0
    while at < json.length do
      val first = json.charAt(at)
      if first == '"' then at = afterText(json, at)
      else if first != '-' && !isDigit(first) then at += 1
      else
        val digitsEnd = afterDigits(json, at + 1)
        val hasExponent = json.charAt(digitsEnd).toLower == 'e'
        // What follows the 'e' is a sign or a digit.
        val end = if hasExponent then afterDigits(json, digitsEnd + 2) else digitsEnd
        if hasExponent || end - at > MostCharacters then
          if rewritten == null then rewritten = java.lang.StringBuilder()
          rewritten.append(json, copied, at).append(writtenOut(json.substring(at, end)))
          copied = end
        at = end
    if rewritten == null then json else rewritten.append(json, copied, json.length).toString

  private def writtenOut(float: String): String =
    val decimal = java.math.BigDecimal.valueOf(java.lang.Double.parseDouble(float))
    decimal.setScale(decimal.scale.max(1)).toPlainString

  private def afterText(json: String, quote: Int): Int =
    var at = quote + 1
    while json.charAt(at) != '"' do at += (if json.charAt(at) == '\\' then 2 else 1)
    at + 1

  private def afterDigits(json: String, start: Int): Int =
    var at = start
    while isDigit(json.charAt(at)) || json.charAt(at) == '.' do at += 1
    at

  private def isDigit(character: Char): Boolean = character >= '0' && character <= '9'
