<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.fluxstreams</groupId>
    <artifactId>flux-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>flux-schemas</artifactId>
  <description>Avro, Protobuf and JSON Schema, with a schema registry.</description>

  <properties>
    <module.name>io.fluxstreams.schemas</module.name>
    <!-- The last release has no such module to compare with. -->
    <japicmp.skip>true</japicmp.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.fluxstreams</groupId>
      <artifactId>flux-streams</artifactId>
    </dependency>
    <!-- An application adds those of the formats that it uses. -->
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.squareup.wire</groupId>
      <artifactId>wire-schema-jvm</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.networknt</groupId>
      <artifactId>json-schema-validator</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.fluxstreams</groupId>
      <artifactId>flux-query</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fluxstreams</groupId>
      <artifactId>test-support</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fluxstreams</groupId>
      <artifactId>local-broker</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fluxstreams</groupId>
      <artifactId>local-registry</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
