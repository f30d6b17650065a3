package io.fluxstreams.internal.topics;

import static io.fluxstreams.internal.topics.BrokerFixture.TIMEOUT;
import static io.fluxstreams.internal.topics.BrokerFixture.eventually;
import static io.fluxstreams.internal.topics.RunningApplication.topic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.ClusterRequirements;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.commit.WriterFactory;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.replay.TopicAccess;
import io.fluxstreams.reset.Reset;
import io.fluxstreams.status.State;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A broker with the standard authorizer and a topic policy. Each test grants the rights for an application of its own. */
@Tag("slow")
class RestrictedClusterTest {
    private static final AtomicInteger IDS = new AtomicInteger(100);
    private static final String OMITTED =
            "segment.bytes, message.timestamp.before.max.ms, message.timestamp.after.max.ms, retention.ms, retention.bytes";

    private static LocalBroker broker;

    @TempDir
    Path state;

    private String id = "app" + IDS.incrementAndGet();
    // These lie outside the application's prefix, so that its rights on internal topics do not cover them.
    private final String in = "in-" + id;
    private final String out = "out-" + id;
    private final String names = "names-" + id;

    /** Like a managed cluster's, for the topics of applications whose id begins with "managed". */
    public static final class Policy implements CreateTopicPolicy {
        @Override
        public void validate(RequestMetadata request) {
            request.configs().forEach((name, value) -> {
                boolean refused = name.equals("segment.bytes")
                        || name.endsWith(".max.ms")
                        || (name.startsWith("retention.") && value.equals("-1"));
                if (refused && request.topic().startsWith("managed")) {
                    throw new PolicyViolationException(name + "=" + value + " is not allowed here");
                }
            });
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    @BeforeAll
    static void startBroker(@TempDir Path dir) {
        broker = LocalBroker.start(
                dir,
                BrokerOptions.defaults()
                        .withSaslPlain("app", "secret")
                        .withAuthorizer()
                        .with("create.topic.policy.class.name", Policy.class.getName()));
        allow(AclOperation.WRITE, new ResourcePattern(ResourceType.TOPIC, "in-", PatternType.PREFIXED));
    }

    @AfterAll
    static void stopBroker() {
        broker.close();
    }

    @Test
    void runsAndRestoresOnTopicsMadeBeforehandWithOnlyTheRequiredAcls() throws Exception {
        ClusterRequirements requirements = grantRequired();
        requirements.topics().forEach(topic -> broker.createTopic(topic.name(), topic.partitions(), topic.configs()));
        assertThat(ClusterRequirements.of(topology().build(), settings().build())
                        .block(TIMEOUT))
                .hasToString(requirements.toString());

        countOneRecord(settings());
        try (RunningApplication restored =
                new RunningApplication(topology(), settings().stateDir(state.resolve("new")))) {
            restored.awaitRows("counts", Map.of("value", 1L));
            assertThat(restored.app.view("counts").subscribe().blockFirst(TIMEOUT))
                    .isNotNull();
            assertThat(restored.app.view("names").subscribe().blockFirst(TIMEOUT))
                    .isNotNull();
        }

        EngineConfig config = EngineConfig.of(settings().build());
        try (ClusterAdmin admin = ClusterAdmin.connect(config)) {
            assertThat(WriterFactory.transactionalIds(config, "departed"))
                    .allMatch(transactionalId -> admin.tryFence(transactionalId, TIMEOUT));
        }
    }

    @Test
    void deadLettersAreWrittenWithTheRequiredAclsAndReplayedWithTheOptionalOnes() {
        String dead = "dead-" + id;
        Stream.of(in, dead).forEach(name -> broker.createTopic(name, 1));
        AtomicInteger attempts = new AtomicInteger();
        Supplier<Topology.Builder> failingOnce = () -> {
            Topology.Builder builder = Topology.builder();
            builder.stream(topic(in)).foreach((key, value) -> Objects.checkIndex(0, attempts.getAndIncrement()));
            return builder;
        };
        Settings.Builder settings = settings().errorPolicy(ErrorPolicy.deadLetter(dead));
        ClusterRequirements needed = ClusterRequirements.of(failingOnce.get().build(), settings.build(), Map.of(in, 1));
        needed.acls().stream()
                .filter(ClusterRequirements.Acl::required)
                .forEach(acl -> allow(acl.operation(), acl.resource()));
        send(in);
        try (RunningApplication running = new RunningApplication(failingOnce.get(), settings)) {
            eventually().until(() -> attempts.get() == 1);
            assertThat(running.app.health().live()).isTrue();
        }

        needed.acls().stream().filter(acl -> !acl.required()).forEach(acl -> allow(acl.operation(), acl.resource()));
        assertThat(needed.optionalTopics()).singleElement().satisfies(topic -> {
            assertThat(needed.toString()).contains(id + "-flux-replay --partitions 1 --config cleanup.policy=compact");
            broker.createTopic(topic.name(), topic.partitions(), topic.configs());
        });
        try (RunningApplication running = new RunningApplication(failingOnce.get(), settings)) {
            running.app.replay(dead, letter -> true).blockLast(TIMEOUT);
            eventually().until(() -> attempts.get() == 2);
        }
    }

    @Test
    void aReplayTopicThatWouldForgetItsAnswersIsRefused() {
        allow(AclOperation.ALL, ownTopics());
        broker.createTopic(id + "-flux-replay", 1);
        try (TopicAccess topics =
                KafkaTopicAccess.connect(EngineConfig.of(settings().build()))) {
            assertThatThrownBy(() -> topics.writeRequests(List.of()))
                    .hasMessageContainingAll(id + "-flux-replay", "Set cleanup.policy=compact");
        }
    }

    @Test
    void aResetNeedsDeleteOnTheTopicsButNotOnTheGroup() throws Exception {
        grantRequired();
        allow(AclOperation.CREATE, ownTopics());
        countOneRecord(settings());
        Reset reset = Reset.of(settings().build());
        assertThatThrownBy(() -> reset.run().block(TIMEOUT))
                .hasMessageContainingAll("may not delete " + id + "-counts-changelog", "Grant it Delete");
        try (AdminCalls cluster =
                ConnectionCheck.connect(EngineConfig.of(settings().build()))) {
            assertThat(Manifest.read(cluster, id)).doesNotContainKey(Manifest.topicOf(id));

            allow(AclOperation.DELETE, ownTopics());
            assertThat(reset.run().block(TIMEOUT).deletedTopics()).hasSize(2);
            assertThat(cluster.committedOffsets()).containsOnlyKeys(new TopicPartition(in, 0));
        }
    }

    @Test
    void withoutTheRightToCreateTheMissingTopicsAreListed() {
        grantRequired();
        assertRefused(
                settings(),
                "Grant this user Create",
                id + "-counts-changelog with 1 partitions and {cleanup.policy=compact",
                id + "-counts-repartition with 1 partitions and {cleanup.policy=delete",
                id + "-flux-manifest with 1 partitions");
    }

    @Test
    void aMissingRightIsNamedAndNotTakenForAMissingTopic() {
        createUserTopics();
        allow(AclOperation.READ, literal(in));
        assertRefused(settings(), "Cannot describe topic " + names, "Grant this user Read");
        allow(AclOperation.READ, literal(names));
        assertRefused(settings(), "Grant this user Read on the group " + id);
        allow(AclOperation.READ, new ResourcePattern(ResourceType.GROUP, id, PatternType.LITERAL));
        assertRefused(settings(), "Output topic " + out + " may not be described", "Grant Write");
        allow(AclOperation.WRITE, literal(out));
        Stream.of(AclOperation.CREATE, AclOperation.READ).forEach(right -> allow(right, ownTopics()));
        assertRefused(settings(), "Cannot write to topic " + Manifest.topicOf(id), "Grant this user Write");
        allow(AclOperation.WRITE, ownTopics());
        assertRefused(settings(), "Cannot start transactions", "Write", "transactional ids");
    }

    @ParameterizedTest
    @CsvSource({"false, exactly_once_v2", "false, at_least_once", "true, exactly_once_v2"})
    void anInputThatMayBeDescribedButNotReadStopsTheInstance(boolean global, String guarantee) {
        String unreadable = global ? names : in;
        createUserTopics();
        requirements()
                .acls()
                .forEach(acl -> allow(
                        acl.resource().name().equals(unreadable) ? AclOperation.DESCRIBE : acl.operation(),
                        acl.resource()));
        allow(AclOperation.WRITE, literal(unreadable));
        send(unreadable);
        assertThatThrownBy(() -> {
                    try (RunningApplication running =
                            new RunningApplication(topology(), settings().set("processing.guarantee", guarantee))) {
                        running.app.terminated().block(TIMEOUT);
                    }
                })
                .hasMessageContainingAll(unreadable, "Not authorized");
    }

    @Test
    void settingsThatAPolicyRefusesCanBeLeftOut() throws Exception {
        id = "managed" + id;
        grantRequired();
        allow(AclOperation.CREATE, ownTopics());
        allow(AclOperation.DESCRIBE_CONFIGS, ownTopics());
        assertRefused(settings(), "is not allowed here", "internal.topic.omit.configs");

        Settings.Builder settings =
                settings().set("internal.topic.omit.configs", OMITTED).set("topic.retention.ms", 2_592_000_000L);
        countOneRecord(settings);
        prepare(settings);
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings.build()))) {
            assertThat(cluster.topicConfig(id + "-counts-repartition").number("retention.ms"))
                    .contains(2_592_000_000L);
        }
    }

    @Test
    void aSettingThatCannotBeCorrectedIsRefusedOnlyIfItCouldLoseRecords() {
        grantRequired();
        allow(AclOperation.DESCRIBE_CONFIGS, ownTopics());
        broker.createTopic(id + "-flux-manifest", 1, Map.of("cleanup.policy", "compact"));
        broker.createTopic(id + "-counts-changelog", 1, Map.of("cleanup.policy", "compact"));
        broker.createTopic(id + "-counts-repartition", 1);
        assertRefused(settings(), "retention.ms=-1", id + "-counts-repartition", "AlterConfigs");
        prepare(settings().set("internal.topic.omit.configs", "retention.ms"));
    }

    @Test
    void anotherApplicationsManifestNeedNotBeReadable() {
        String neighbour = id;
        id = neighbour + "-v2";
        broker.createTopic(Manifest.topicOf(neighbour), 1, Map.of("cleanup.policy", "compact"));
        allow(AclOperation.WRITE, literal(Manifest.topicOf(neighbour)));
        send(Manifest.topicOf(neighbour));
        grantRequired()
                .topics()
                .forEach(topic -> broker.createTopic(topic.name(), topic.partitions(), topic.configs()));
        prepare(settings());
    }

    private Topology.Builder topology() {
        Topology.Builder builder = Topology.builder();
        var input = builder.stream(topic(in));
        input.groupBy((key, value) -> value, Serdes.String()).count("counts");
        input.to(topic(out));
        builder.globalTable("names", topic(names));
        return builder;
    }

    private Settings.Builder settings() {
        return Settings.builder(id, broker.bootstrapServers())
                .setAll(login())
                .set("repartition.purge.interval.ms", 10)
                .stateDir(state);
    }

    private static Map<String, Object> login() {
        return Map.of(
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"app\" password=\"secret\";");
    }

    private void createUserTopics() {
        Stream.of(in, out, names).forEach(name -> broker.createTopic(name, 1));
    }

    private ClusterRequirements requirements() {
        return ClusterRequirements.of(topology().build(), settings().build(), Map.of(in, 1, names, 1));
    }

    private ClusterRequirements grantRequired() {
        createUserTopics();
        requirements().acls().stream()
                .filter(ClusterRequirements.Acl::required)
                .forEach(acl -> allow(acl.operation(), acl.resource()));
        return requirements();
    }

    private void countOneRecord(Settings.Builder settings) throws Exception {
        try (RunningApplication running = new RunningApplication(topology(), settings)) {
            send(in);
            running.awaitRows("counts", Map.of("value", 1L));
        }
        TopicPartition output = new TopicPartition(out, 0);
        assertThat(broker.admin()
                        .listOffsets(Map.of(output, OffsetSpec.latest()))
                        .partitionResult(output)
                        .get()
                        .offset())
                .isPositive();
    }

    /** Starts and stops, which checks and sets up the topics. */
    private void prepare(Settings.Builder settings) {
        try (RunningApplication running = new RunningApplication(topology(), settings)) {
            assertThat(running.app.health().state()).isEqualTo(State.RUNNING);
        }
    }

    private void assertRefused(Settings.Builder settings, String... words) {
        assertThatThrownBy(() -> new RunningApplication(topology(), settings).close())
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll(words)
                .hasMessageNotContaining("does not exist");
    }

    private static void send(String topic) {
        Map<String, Object> settings = new HashMap<>(login());
        settings.put("bootstrap.servers", broker.bootstrapServers());
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            assertThat(producer.send(new ProducerRecord<>(topic, "key", "value")))
                    .succeedsWithin(TIMEOUT);
        }
    }

    private ResourcePattern ownTopics() {
        return new ResourcePattern(ResourceType.TOPIC, id + "-", PatternType.PREFIXED);
    }

    private static ResourcePattern literal(String topic) {
        return new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL);
    }

    private static void allow(AclOperation operation, ResourcePattern resource) {
        AclBinding acl =
                new AclBinding(resource, new AccessControlEntry("User:app", "*", operation, AclPermissionType.ALLOW));
        assertThat(broker.admin().createAcls(List.of(acl)).all()).succeedsWithin(TIMEOUT);
        eventually()
                .until(() -> !broker.admin()
                        .describeAcls(acl.toFilter())
                        .values()
                        .get()
                        .isEmpty());
    }
}
