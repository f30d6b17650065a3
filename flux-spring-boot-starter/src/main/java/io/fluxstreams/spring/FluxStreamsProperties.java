package io.fluxstreams.spring;

import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Readiness;
import io.fluxstreams.record.OffsetReset;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code flux-streams.*} properties. What is null keeps the library's default. A misspelt name stops the start.
 *
 * @param enabled Whether to run the topology bean.
 * @param autoStartup Whether to start with the context. Otherwise call start() on the FluxStreams bean.
 * @param applicationId Names the consumer group, and prefixes the internal topics. Falls back on
 *     spring.kafka.streams.application-id, then on spring.application.name.
 * @param bootstrapServers The brokers, each as HOST:PORT. Falls back on spring.kafka.streams.bootstrap-servers, then on
 *     spring.kafka.bootstrap-servers, then on localhost:9092.
 * @param applicationServer The HOST:PORT at which other instances reach this one. By default, the web server's.
 * @param guarantee The processing guarantee. By default, exactly once.
 * @param stateDir Where the local stores are kept. Each instance needs its own. By default, flux-streams in the
 *     temporary directory.
 * @param threads The number of workers that run tasks. By default, the number of cores.
 * @param standbyReplicas The spare copies of each task's state on other instances. By default, none.
 * @param replicationFactor The replicas of internal topics. By default, the brokers decide.
 * @param commitInterval The longest that results wait for a commit under a backlog. By default, 100ms.
 * @param cacheSize The heap for the cached rows of all stores. By default, a quarter of it, and at most 512MB.
 * @param offsetReset Where a partition without a committed offset starts. By default, at the earliest record.
 * @param errorPolicy What becomes of a record that fails. By default it stops the application.
 * @param deadLetterTopic The topic for records that fail, if the error policy is dead-letter. It must exist.
 * @param retryOn The phases, such as call, and the exception classes that are retried whatever the error policy.
 * @param readiness When the readiness probe passes. By default, running: while every task runs and none is stalled.
 *     With started, it passes from the first time that they run until the service stops.
 * @param tracing Tracing, which needs a Micrometer Tracer bean.
 * @param properties Any setting of Flux Streams or of its Kafka clients, by its own name. These override all others.
 * @param http The HTTP contract.
 */
@ConfigurationProperties(prefix = "flux-streams", ignoreUnknownFields = false)
record FluxStreamsProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("true") boolean autoStartup,
        @Nullable String applicationId,
        @Nullable List<String> bootstrapServers,
        @Nullable String applicationServer,
        @Nullable Guarantee guarantee,
        @Nullable String stateDir,
        @Nullable Integer threads,
        @Nullable Integer standbyReplicas,
        @Nullable Integer replicationFactor,
        @Nullable Duration commitInterval,
        @Nullable DataSize cacheSize,
        @Nullable OffsetReset offsetReset,
        @Nullable OnError errorPolicy,
        @Nullable String deadLetterTopic,
        @Nullable List<String> retryOn,
        @Nullable Readiness readiness,
        @DefaultValue Traces tracing,
        @DefaultValue Map<String, String> properties,
        @DefaultValue Http http) {

    /** Leaves out the values, among which are passwords. */
    @Override
    public String toString() {
        return "FluxStreamsProperties";
    }

    /** What becomes of a record that fails. */
    enum OnError {
        /** Stop the application, leaving the record uncommitted. */
        FAIL,
        /** Log and count the record, and go on. */
        SKIP,
        /** Write the record to the dead-letter topic, and go on. */
        DEAD_LETTER,
        /** Make the partition wait, and try the record again. */
        RETRY
    }

    /** Which records with a trace header are traced. */
    enum Follow {
        /** Those whose trace is sampled. */
        SAMPLED,
        /** All of them, so that logs carry the ids of unsampled traces too. */
        ALL
    }

    /**
     * The {@code flux-streams.tracing.*} properties.
     *
     * @param enabled Whether to trace records if the service has a tracer.
     * @param follow Which records with a traceparent header are traced. By default, those whose trace is sampled.
     * @param startProbability The share of input records without that header that start a trace, which the tracer then
     *     samples. By default, none.
     */
    record Traces(
            @DefaultValue("true") boolean enabled,
            @Nullable Follow follow,
            @Nullable Double startProbability) {}

    /**
     * The {@code flux-streams.http.*} properties.
     *
     * @param expose The tables that HTTP clients may read, or * for all. With none, only other instances are answered.
     * @param basePath Where the routes are, below spring.webflux.base-path. It must be the same on every instance.
     * @param corsOrigins The origins whose pages may call, such as https://app.example.com. By default, none.
     * @param allowedHosts The names that the Host header may have besides localhost and IP addresses, or * for any. By
     *     default, none if server.address is a loopback one, and otherwise any.
     * @param multiTableStreams Whether one connection may follow several tables. Security rules on the path of one
     *     table do not cover that route, so an Authorizer must then decide who reads which.
     * @param deadline How long a query waits for a partition before it is answered with 503. By default, 5s.
     * @param maxSubscribers How many event streams may be open. By default, 10000.
     * @param maxKeys How many keys one request may name. By default, 256.
     * @param scanMemory The memory that all scans share. By default, 64MB.
     * @param subscriptionMemory The memory that all subscriptions share. By default, 64MB.
     * @param catchUpReaders How many Kafka consumers may serve subscribers that are far behind. By default, 4.
     * @param peerSecret What instances sign their requests to each other with: at least 16 characters, and the same on
     *     all. Instances on different machines need it.
     * @param peerTrust A PEM file of the certificates to trust when calling other instances over HTTPS. By default,
     *     those that the JVM trusts.
     * @param peersSkipFilters Whether the signed requests of other instances are answered ahead of the service's web
     *     filters, Spring Security's included.
     */
    record Http(
            @DefaultValue List<String> expose,
            @DefaultValue("/streams") String basePath,
            @DefaultValue List<String> corsOrigins,
            @DefaultValue List<String> allowedHosts,
            @DefaultValue("false") boolean multiTableStreams,
            @Nullable Duration deadline,
            @Nullable Integer maxSubscribers,
            @Nullable Integer maxKeys,
            @Nullable DataSize scanMemory,
            @Nullable DataSize subscriptionMemory,
            @Nullable Integer catchUpReaders,
            @Nullable String peerSecret,
            @Nullable String peerTrust,
            @DefaultValue("true") boolean peersSkipFilters) {

        /** Leaves out the secret. */
        @Override
        public String toString() {
            return "Http[basePath=" + basePath + ", expose=" + expose + "]";
        }
    }
}
