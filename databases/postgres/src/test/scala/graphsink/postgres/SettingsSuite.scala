package graphsink.postgres

import java.nio.file.Files

class SettingsSuite extends munit.FunSuite:
  private val Url = "POSTGRES_URL" -> "postgres://ann:old@db/shop"

  private def refusal(variables: (String, String)*): String =
    intercept[BadSetting](Settings(variables.toMap)).getMessage

  test("libpq's URLs are read"):
    val login = Login.parse("postgresql://a%40b:p+%2F:@x@one:1,[::1]:2/my%20db?connect_timeout=9")
    assertEquals(login.jdbcUrl, "jdbc:postgresql://one:1,[::1]:2/my+db")
    val expected = Map("user" -> "a@b", "password" -> "p+/:@x", "connectTimeout" -> "9")
    assertEquals(login.properties, expected)

  test("a password has its question mark percent-encoded"):
    val login = Login.parse("postgres://ann:a%3Fb=c@db/shop?sslmode=require")
    assertEquals(login.jdbcUrl, "jdbc:postgresql://db/shop")
    assertEquals(login.properties("password"), "a?b=c")

  test("JDBC's URLs are read, and their secrets are kept out of the driver's URL"):
    val login = Login.parse("jdbc:postgresql://db/shop?user=a@b&password=x+y=&sslmode=require")
    assertEquals(login.jdbcUrl, "jdbc:postgresql://db/shop")
    val expected = Map("user" -> "a@b", "password" -> "x y=", "sslmode" -> "require")
    assertEquals(login.properties, expected)

  test("a URL that cannot be read is refused without being quoted"):
    val urls = Seq(
      "mysql://ann:hunter2@db/shop",
      "postgres://ann:12/hunter2@db/shop",
      "postgres://ann:hunter2%@db/shop",
      "postgres://ann:hunter2?x@db/shop",
      "postgres://ann:12?hunter2@db/shop",
      "postgres://ann:12?hunter2=x@db/shop",
      "postgres://ann:x@y?hunter2=z@db/shop",
      "postgres://ann:hunter2/shop",
      "postgres://db/shop?password=x&hunter2"
    )
    for url <- urls do
      val message = refusal("POSTGRES_URL" -> url)
      assert(message.startsWith("POSTGRES_URL") && !message.contains("hunter2"), message)

  test("mistakes are named"):
    assert(refusal().contains("POSTGRES_URL is not set"))
    assert(refusal("POSTGRES_URL" -> "postgres://db/shop?sslmod=require").endsWith("sslmod"))
    assert(refusal(Url, "POSTGRES_URL_FILE" -> "url").contains("not both"))
    assert(refusal(Url, "POSTGRES_USER_FILE" -> "/no/such").contains("POSTGRES_USER_FILE"))
    assert(refusal(Url, "POSTGRES_USER_FILE" -> "/dev/zero").contains("4 MiB"))
    assert(refusal(Url, "POSTGRES_SCHEMA" -> " ").contains("POSTGRES_SCHEMA is blank"))
    assert(refusal(Url, "POSTGRES_SCHEMA" -> "ž" * 32).contains("63 bytes"))

  test("a file wins over the URL, loses its mark and blank lines, and is read each time"):
    val file = Files.writeString(Files.createTempFile("secret", ""), "\ufeff\n first \r\n \r\n")
    try
      val settings = Settings(Map(Url, "POSTGRES_PASSWORD_FILE" -> file.toString))
      assertEquals(settings.login().properties("password"), " first ")
      Files.writeString(file, "second\n")
      assertEquals(settings.login().properties("password"), "second")
    finally Files.delete(file)

  test("a file in UTF-16 is named, with a byte-order mark or without"):
    for charset <- Seq("UTF-16", "UTF-16LE") do
      val file = Files.write(Files.createTempFile("secret", ""), "hunter2".getBytes(charset))
      try assert(refusal(Url, "POSTGRES_PASSWORD_FILE" -> file.toString).contains("UTF-8 text"))
      finally Files.delete(file)

  test("the schema and the user lose the spaces around them"):
    val settings = Settings(Map(Url, "POSTGRES_SCHEMA" -> " my shop\t", "POSTGRES_USER" -> "bo "))
    assertEquals((settings.schema, settings.login().properties("user")), ("my shop", "bo"))

  test("the schema comes from its variable, the URL or the default"):
    val inUrl = "POSTGRES_URL" -> "jdbc:postgresql://db/shop?currentSchema=b"
    val cases = Seq(Map(inUrl, "POSTGRES_SCHEMA" -> "a"), Map(inUrl), Map(Url))
    assertEquals(cases.map(Settings(_).schema), Seq("a", "b", "graphsink"))
