<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphsink</groupId>
  <artifactId>graphsink-postgres</artifactId>
  <version>0.1.0</version>
  <description>The graphsink store for PostgreSQL.</description>

  <properties>
    <!-- Where `client-stubs/scala/tasks build` leaves the SDK. -->
    <graphsink.repository>${project.basedir}/../../build/scala/repository</graphsink.repository>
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
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <version>42.7.15</version>
    </dependency>
    <dependency>
      <groupId>org.scalameta</groupId>
      <artifactId>munit_3</artifactId>
      <version>1.3.6</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>src/main/scala</sourceDirectory>
    <testSourceDirectory>src/test/scala</testSourceDirectory>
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
            <arg>-feature</arg>
            <arg>-unchecked</arg>
          </args>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>compile</goal>
              <goal>testCompile</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.7.0</version>
        <configuration>
          <includes>
            <include>**/*Suite.class</include>
          </includes>
          <failIfNoTests>true</failIfNoTests>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
