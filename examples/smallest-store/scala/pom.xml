<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>smallest-store</artifactId>
  <version>0</version>

  <properties>
    <!-- Where `client-stubs/scala/tasks build` leaves the SDK. -->
    <graphsink.repository>${project.basedir}/../../../build/scala/repository</graphsink.repository>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <repositories>
    <repository>
      <id>graphsink</id>
      <url>file://${graphsink.repository}</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>graphsink</groupId>
      <artifactId>graphsink_3</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>src/main/scala</sourceDirectory>
    <plugins>
      <plugin>
        <groupId>net.alchim31.maven</groupId>
        <artifactId>scala-maven-plugin</artifactId>
        <version>4.10.2</version>
        <configuration>
          <scalaVersion>3.3.7</scalaVersion>
          <args>
            <arg>-Werror</arg>
            <arg>-Wunused:all</arg>
            <arg>-Wvalue-discard</arg>
            <arg>-deprecation</arg>
          </args>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>compile</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
