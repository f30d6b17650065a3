package io.fluxstreams.internal.topics;

import static io.fluxstreams.internal.topics.RunningApplication.topic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Blueprints;
import io.fluxstreams.DeploymentCheck;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.kafka.GroupAssignor;
import io.fluxstreams.internal.plan.OperatorSides;
import io.fluxstreams.status.State;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InconsistentGroupProtocolException;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The later version moves a map across a repartition, so a record that passes from one version to the other is mapped
 * twice or not at all. Each test holds an instance between its checks and its joining, where no other can see it.
 */
@SuppressWarnings("try")
@Tag("slow")
class DeploymentRaceTest {
    private final BrokerFixture fixture = new BrokerFixture();
    private final String input = fixture.create("in", 1, Map.of());
    private final String repartition = fixture.name("moved-repartition");
    private final List<Held> instances = new ArrayList<>();
    private String unread = "";

    @TempDir
    private Path directory;

    @AfterEach
    void stop() {
        instances.forEach(Held::stop);
        fixture.close();
    }

    @Test
    void anEarlierInstanceRunsNeitherBesideTheLaterVersionNorAfterIt() {
        run(earlier(), "a");
        Held beside = new Held(earlier());
        Held after = new Held(earlier());

        try (RunningApplication later = new RunningApplication(later(), settings("later"))) {
            assertThat(beside.failure()).hasMessageContaining("cannot run beside this one");
            assertThatThrownBy(() -> fixture.join(input, GroupAssignor.NAME))
                    .as("a member that joins as release 0.1.0 does")
                    .isInstanceOf(InconsistentGroupProtocolException.class);
            assertThat(later.app.health().state()).isEqualTo(State.RUNNING);
        }
        leaveUnread("b", "v");

        assertThat(after.failure()).hasMessageContaining("Another version of application");
        run(later(), "a", "b");
    }

    @Test
    void theLaterVersionIsRefusedIfTheEarlierGetsInFirstUntilThatHasDrained() {
        run(earlier(), "a");
        Held beside = new Held(later());
        Held after = new Held(later());

        try (RunningApplication earlier = new RunningApplication(earlier(), settings("earlier"))) {
            assertThat(beside.failure()).hasMessageContaining("cannot run beside this one");
            assertThat(refusals(later())).singleElement().asString().contains("now comes before a map", "still runs");
        }
        leaveUnread("b", "v!");

        assertThat(after.failure()).hasMessageContainingAll("now comes before a map", "unread records");
        assertThat(refusals(later())).singleElement().asString().contains("unread records");
        run(earlier(), "a", "b");
        run(later(), "a", "b", "c");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStalledInstanceThatRecordsItsVersionAfterTheEarlierHasRunAgainStopsBoth(boolean earlierHadStarted) {
        run(earlier(), "a");
        Held started = earlierHadStarted ? new Held(earlier()) : null;
        String name = prepare(later());
        Held earlier = started == null ? new Held(earlier()) : started;
        earlier.released.complete(null);
        earlier.app.start().block(BrokerFixture.TIMEOUT);
        earlier.stop();
        leaveUnread("b", "v!");

        // The second step of the later version, whose checks had passed before it stalled.
        recordLater(name);

        assertThat(refusals(later())).singleElement().asString().contains("either of two versions", "unread records");
        assertThat(refusals(earlier())).singleElement().asString().contains("either of two versions");
        Settings.Builder accepting = settings("accepting").set("repartition.accept.loss", repartition);
        try (RunningApplication app = new RunningApplication(earlier(), accepting)) {
            app.awaitRows("all", Map.of("a", "v!", "b", "v!"));
        }
        run(later(), "a", "b", "c");
    }

    @Test
    void anEarlierInstanceThatStartsButNeverGetsInLeavesTheLaterVersionRunning() {
        run(earlier(), "a");
        String name = prepare(later());
        Held earlier = new Held(earlier());
        recordLater(name);
        leaveUnread("b", "v");

        assertThat(earlier.failure()).hasMessageContaining("Another version of application");
        run(later(), "a", "b");
    }

    @Test
    void instancesOfTheLaterVersionMayStartTogetherAndItsSuccessorRolls() {
        run(earlier(), "a");
        List<Held> together = List.of(new Held(later()), new Held(later()));

        together.forEach(instance -> instance.released.complete(null));
        together.forEach(instance -> instance.app.start().block(BrokerFixture.TIMEOUT));

        Topology.Builder successor = later();
        successor.table("more", topic(fixture.create("more", 1, Map.of())));
        try (RunningApplication next = new RunningApplication(successor, settings("next"))) {
            together.forEach(Held::stop);
            fixture.send(List.of(new ProducerRecord<>(input, "b", "v")));
            next.awaitRows("all", Map.of("a", "v!", "b", "v!"));
        }
    }

    @Test
    void anInstanceThatListedTheTopicsBeforeAnotherCreatedThemJoinsUnderTheSameName() {
        String first = prepare(earlier());
        fixture.delete(repartition);

        assertThat(prepare(earlier())).isEqualTo(first);
    }

    @Test
    void instancesThatStartTogetherAfterAResetJoinUnderTheSameName() {
        Supplier<Topology.Builder> counting = () -> {
            Topology.Builder builder = Topology.builder();
            builder.stream(topic(input)).groupByKey().count("counts");
            return builder;
        };
        fixture.sendOne(input);
        prepare(counting.get());
        new ApplicationReset(fixture.cluster, Instant.now().plusSeconds(60), Set.of()).apply();
        String first = prepare(counting.get());
        // As if the first had claimed its changelog, and had yet to create it.
        String changelog = fixture.name("counts-changelog");
        fixture.delete(changelog);
        Manifest.write(fixture.cluster, Map.of(changelog, new Manifest.Entry(Manifest.Role.KEY_VALUE)));

        assertThat(prepare(counting.get())).isEqualTo(first);
    }

    @Test
    void aTableIsStillFilledIfTheFirstReleaseReadsOnWhileItsInstanceIsStarting() {
        fixture.send(List.of(new ProducerRecord<>(input, "a", "v"), new ProducerRecord<>(input, "b", "v")));
        commitAsFirstRelease(1);
        Topology.Builder table = Topology.builder();
        table.table("rows", topic(input));
        Held starting = new Held(table);

        commitAsFirstRelease(2);

        assertThat(starting.failure()).hasMessageContainingAll("0.1.0", "has run since");
        table = Topology.builder();
        table.table("rows", topic(input));
        try (RunningApplication again = new RunningApplication(table, settings("again"))) {
            again.awaitRows("rows", Map.of("a", "v", "b", "v"));
        }
    }

    @Test
    void anInstanceThatAResizeHasOvertakenDoesNotRun() {
        run(earlier(), "a");
        Held starting = new Held(earlier());

        new ApplicationResize(
                        fixture.cluster, Blueprints.of(earlier().build()), Map.of(input, 2), List.of(), step -> {})
                .run();

        assertThat(starting.failure()).hasMessageContaining("was reset or resized");
    }

    @Test
    void theFirstUpgradeGoesAheadWithUnreadRecordsAndSaysWhatItCannotCheck() {
        run(earlier(), "a");
        Manifest.Entry entry = Manifest.read(fixture.cluster, fixture.id).get(repartition);
        RepartitionContents old = new RepartitionContents(
                false, false, entry.contents().stores(), "", null, Map.of(), OperatorSides.NONE);
        Manifest.write(fixture.cluster, Map.of(repartition, new Manifest.Entry(entry.role(), entry.id(), old)));
        leaveUnread("b", "v!");

        assertThat(check(earlier()).toString())
                .contains("Warning: Release 0.1.0 did not record the operators around", repartition, "would go ahead");
        run(earlier(), "a", "b");
        assertThat(check(earlier()).toString()).doesNotContain("Warning");
    }

    /** Holds the creation of the group's consumer, which comes after the checks. */
    public static final class Gate implements ConsumerInterceptor<byte[], byte[]> {
        private static final String SETTING = "test.gate";

        @Override
        public void configure(Map<String, ?> settings) {
            if (settings.get("group.id") != null) {
                ((Runnable) settings.get(SETTING)).run();
            }
        }

        @Override
        public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
            return records;
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

        @Override
        public void close() {}
    }

    /** An instance that has passed its checks, and has not joined the group. */
    private final class Held {
        final CompletableFuture<Void> released = new CompletableFuture<>();
        final FluxStreams app;

        Held(Topology.Builder topology) {
            CompletableFuture<Void> reached = new CompletableFuture<>();
            Runnable gate = () -> {
                reached.complete(null);
                released.join();
            };
            Settings.Builder settings = settings("held" + instances.size())
                    .set("consumer.interceptor.classes", Gate.class.getName())
                    .set("consumer." + Gate.SETTING, gate);
            app = FluxStreams.create(topology.build(), settings.build());
            instances.add(this);
            app.start().subscribe(null, reached::completeExceptionally);
            assertThat(reached).succeedsWithin(BrokerFixture.TIMEOUT);
        }

        /** Lets it go on, and waits for the error that ends it. */
        Throwable failure() {
            released.complete(null);
            return app.start().materialize().block(BrokerFixture.TIMEOUT).getThrowable();
        }

        void stop() {
            released.complete(null);
            app.stop().block(BrokerFixture.TIMEOUT);
        }
    }

    /** Sends the last key unless a record of it is on its way, and runs until each has been mapped once. */
    private void run(Topology.Builder topology, String... keys) {
        String last = keys[keys.length - 1];
        if (!last.equals(unread)) {
            fixture.send(List.of(new ProducerRecord<>(input, last, "v")));
        }
        try (RunningApplication app = new RunningApplication(topology, settings("run"))) {
            app.awaitRows("all", Stream.of(keys).collect(Collectors.toMap(key -> key, key -> "v!")));
        }
    }

    /** As if the version that ran last had stopped with a record on its way. */
    private void leaveUnread(String key, String value) {
        unread = key;
        byte[] wrapped = RepartitionFormat.wrap(value.getBytes(StandardCharsets.UTF_8), false);
        OneShotClients.write(
                fixture.cluster,
                List.of(new ProducerRecord<>(repartition, key.getBytes(StandardCharsets.UTF_8), wrapped)));
    }

    /** Does what a start does before it joins, and gives the name of its assignor. */
    private String prepare(Topology.Builder topology) {
        ClusterAdmin admin = new ClusterAdmin(fixture.cluster);
        admin.prepare(Blueprints.of(topology.build()).plan(fixture.id, Map.of(input, 1)));
        return admin.assignorName();
    }

    /** Writes what the later version does once it is a member and has passed its checks. */
    private void recordLater(String name) {
        Manifest.Entry entry = Manifest.read(fixture.cluster, fixture.id).get(repartition);
        TopicSpec spec = TopicSpec.of(Blueprints.of(later().build()).plan(fixture.id, Map.of(input, 1)))
                .get(repartition);
        Manifest.write(
                fixture.cluster,
                List.of(Manifest.toRecord(fixture.id, Manifest.Note.ASSIGNOR, name)),
                Map.of(repartition, new Manifest.Entry(entry.role(), entry.id(), spec.contents())));
    }

    private void commitAsFirstRelease(long offset) {
        try (KafkaConsumer<String, String> member = fixture.join(input, GroupAssignor.NAME)) {
            member.commitSync(Map.of(new TopicPartition(input, 0), new OffsetAndMetadata(offset)));
        }
    }

    private Topology.Builder earlier() {
        Topology.Builder builder = Topology.builder();
        mapped(builder.stream(topic(input))).repartition("moved").groupByKey().reduce("all", String::concat);
        return builder;
    }

    private Topology.Builder later() {
        Topology.Builder builder = Topology.builder();
        mapped(builder.stream(topic(input)).repartition("moved")).groupByKey().reduce("all", String::concat);
        return builder;
    }

    private static KStream<String, String> mapped(KStream<String, String> stream) {
        return stream.mapValues((key, value) -> value + "!").withValueSerde(Serdes.String());
    }

    private DeploymentCheck check(Topology.Builder topology) {
        return DeploymentCheck.of(topology.build(), fixture.settings().build()).block();
    }

    private List<String> refusals(Topology.Builder topology) {
        return check(topology).refusals();
    }

    private Settings.Builder settings(String instance) {
        return fixture.settings().stateDir(directory.resolve(instance)).set("heartbeat.interval.ms", 100);
    }
}
