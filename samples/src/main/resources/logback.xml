<!-- For more, run with -Dlog.level=DEBUG, -Dlog.kafka=INFO or -Dlog.traces=full. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <filter class="io.fluxstreams.samples.host.FatalErrorFilter"/>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level %logger{0}: %msg%n%ex{${log.traces:-0}}</pattern>
    </encoder>
  </appender>

  <logger name="io.fluxstreams" level="${log.level:-INFO}"/>
  <logger name="org.apache.kafka.streams" level="${log.kafka:-WARN}"/>
  <logger name="org.apache.kafka.streams.StreamsConfig" level="${log.kafka:-ERROR}"/>
  <logger name="org.apache.kafka.streams.processor.internals.StateDirectory" level="${log.kafka:-ERROR}"/>
  <logger name="org.apache.kafka" level="${log.kafka:-OFF}"/>
  <logger name="reactor.kafka" level="${log.kafka:-OFF}"/>
  <logger name="kafka" level="${log.kafka:-ERROR}"/>
  <logger name="kafka.server.ReplicaManager" level="${log.kafka:-OFF}"/>
  <logger name="state.change.logger" level="${log.kafka:-OFF}"/>

  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
