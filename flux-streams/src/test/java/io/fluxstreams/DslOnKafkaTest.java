package io.fluxstreams;

import static io.fluxstreams.DriverFixture.PATIENCE;
import static io.fluxstreams.DriverFixture.STRINGS;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.OffsetReset;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.reset.Reset;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

/** What the test driver shows of the DSL holds on a real broker too. */
@Tag("slow")
class DslOnKafkaTest {
    private static final LocalBroker BROKER = LocalBroker.shared();

    private final String id = "dsl-" + UUID.randomUUID();
    private final Topology.Builder builder = Topology.builder();
    private final List<FluxStreams> apps = new ArrayList<>();

    @TempDir
    Path directory;

    @AfterEach
    void stop() {
        Flux.fromIterable(apps).flatMap(FluxStreams::stop).blockLast(PATIENCE);
    }

    @Test
    void callsAroundStateAndDeadLettersAreExactlyOnceThroughAFailure() {
        Topic<String, String> in = create("in", 2);
        Topic<String, String> out = create("out", 1);
        Topic<String, String> dead = create("dead", 1);
        AtomicInteger results = new AtomicInteger();
        builder.stream(in)
                .mapAsync(
                        (key, value) ->
                                Mono.just(value).delayElement(ofMillis(2)).map(DriverFixture::refuseBad),
                        AsyncOptions.defaults().withConcurrency(8))
                .groupBy((key, value) -> value, STRINGS)
                .count("n")
                .toStream()
                .mapAsync((key, count) -> Mono.just("" + count).delayElement(ofMillis(1)))
                .peek((key, count) -> assertThat(results.incrementAndGet()).isNotEqualTo(500))
                .to(out);
        Topology topology = builder.build();
        UnaryOperator<Settings.Builder> options = settings -> settings.errorPolicy(ErrorPolicy.deadLetter(dead.name()));
        send(IntStream.range(0, 1100)
                .mapToObj(i -> new ProducerRecord<>(in.name(), "k" + i, i % 11 == 10 ? "bad" : "g" + i % 11)));

        FluxStreams first = create(topology, options);
        StepVerifier.create(first.start().then(first.terminated()))
                .expectError()
                .verify(PATIENCE);
        FluxStreams second = create(topology, options);
        second.start().block(PATIENCE);
        eventually(() -> assertThat(read(out)).hasSizeGreaterThanOrEqualTo(1000));
        eventually(() -> assertThat(second.health().lag()).isZero());
        second.stop().block(PATIENCE);

        assertThat(read(out).stream()
                        .collect(Collectors.groupingBy(
                                ConsumerRecord::key, Collectors.mapping(ConsumerRecord::value, Collectors.toList())))
                        .values())
                .hasSize(10)
                .containsOnly(
                        IntStream.rangeClosed(1, 100).mapToObj(String::valueOf).toList());
        assertThat(read(dead)).extracting(ConsumerRecord::key).hasSize(100).doesNotHaveDuplicates();
    }

    @Test
    void aStuckCallAndAStalledSubscriberHoldUpNoOtherPartition() {
        Topic<String, String> in = create("in", 2);
        Topic<String, String> unread = create("unread", 1);
        Topic<String, String> out = create("out", 1);
        Sinks.One<String> answer = Sinks.one();
        builder.stream(in)
                .mapAsync(
                        (key, value) -> value.equals("stuck") ? answer.asMono() : Mono.just(value),
                        AsyncOptions.defaults().withTimeout(Duration.ofHours(1)))
                .to(out);
        Flux<StreamRecord<String, String>> records = builder.stream(unread).toFlux();
        send(Stream.of(new ProducerRecord<>(unread.name(), "k", "waiting")));
        send(Stream.of(
                new ProducerRecord<>(in.name(), 0, "a", "stuck"),
                new ProducerRecord<>(in.name(), 0, "b", "behind"),
                new ProducerRecord<>(in.name(), 1, "c", "free")));
        create(builder.build(), UnaryOperator.identity()).start().block(PATIENCE);

        eventually(() -> assertThat(read(out)).extracting(ConsumerRecord::value).containsExactly("free"));
        answer.tryEmitValue("answered").orThrow();

        eventually(() ->
                assertThat(read(out)).extracting(ConsumerRecord::value).containsExactly("free", "answered", "behind"));
        assertThat(records.blockFirst(PATIENCE).value()).isEqualTo("waiting");
    }

    @Test
    void eachSourceHasItsOwnOffsetResetAndAMissingTargetMeetsThePolicy() {
        Topic<String, String> early = create("early", 1);
        Topic<String, String> late = create("late", 1);
        Topic<String, String> out = create("out", 1);
        Topic<String, String> dead = create("dead", 1);
        builder.stream(List.of(early.withOffsetReset(OffsetReset.EARLIEST), late.withOffsetReset(OffsetReset.LATEST)))
                .to(record -> record.value().equals("lost") ? DriverFixture.topic(id + "-missing") : out);
        send(Stream.of(new ProducerRecord<>(early.name(), "k", "old in early")));
        send(Stream.of(new ProducerRecord<>(late.name(), "k", "old in late")));
        FluxStreams app = create(
                builder.build(),
                settings -> settings.offsetReset(OffsetReset.NONE).errorPolicy(ErrorPolicy.deadLetter(dead.name())));
        app.start().block(PATIENCE);

        app.send(
                        late,
                        Flux.just("lost", "new in late")
                                .map(value -> StreamRecord.of("k", value, System.currentTimeMillis())))
                .blockLast(PATIENCE);

        eventually(() ->
                assertThat(read(out)).extracting(ConsumerRecord::value).containsExactly("old in early", "new in late"));
        eventually(
                () -> assertThat(read(dead)).extracting(ConsumerRecord::value).containsExactly("lost"));
    }

    @Test
    void aWaitingTaskCommitsWhatCameBeforeAndHandsOverAtAStop() {
        Topic<String, String> in = create("in", 2);
        Topic<String, String> out = create("out", 1);
        AtomicBoolean down = new AtomicBoolean(true);
        AtomicInteger failures = new AtomicInteger();
        builder.stream(in)
                .mapAsync((key, value) -> down.get() && value.equals("db")
                        ? Mono.<String>error(new SQLException("Failure " + failures.incrementAndGet()))
                        : Mono.just(value))
                .onError(ErrorPolicy.retry())
                .groupByKey()
                .count("n")
                .toStream()
                .mapValues((key, count) -> key + count)
                .to(out);
        Topology topology = builder.build();
        send(Stream.of("1", "db", "3").map(value -> new ProducerRecord<>(in.name(), 0, "a", value)));
        FluxStreams first = create(topology, UnaryOperator.identity());
        first.start().block(PATIENCE);
        eventually(() -> assertThat(failures).hasValueGreaterThan(2));
        send(Stream.of(new ProducerRecord<>(in.name(), 1, "b", "free")));

        eventually(() -> assertThat(read(out)).extracting(ConsumerRecord::value).containsExactly("a1", "b1"));
        assertThat(first.health().waiting()).singleElement().asString().contains("offset 1", "SQLException");

        first.stop().block(PATIENCE);
        down.set(false);
        create(topology, UnaryOperator.identity()).start().block(PATIENCE);

        eventually(
                () -> assertThat(read(out)).extracting(ConsumerRecord::value).containsExactly("a1", "b1", "a2", "a3"));
    }

    @Test
    void theCommandReplaysEachLetterOnceAcrossReleasesButNotAcrossAReset() {
        Topic<String, String> in = create("in", 1);
        Topic<String, String> out = create("out", 1);
        Topic<String, String> dead = create("dead", 1);
        send(Stream.of("a", "b", "c").map(key -> new ProducerRecord<>(in.name(), key, "bad")));
        FluxStreams broken = create(charging(in, out, dead, false), UnaryOperator.identity());
        broken.start().block(PATIENCE);
        eventually(() -> assertThat(read(dead)).hasSize(3));
        broken.stop().block(PATIENCE);

        assertThat(command(dead, "--operator", "charge")).contains("0:2 NEW", "from " + in.name() + "-0@2", "{NEW=3}");
        assertThat(command(dead, "--replay", "--letter", "0:0")).contains("{REQUESTED=1}");
        FluxStreams mended = create(charging(in, out, dead, true), UnaryOperator.identity());
        mended.start().block(PATIENCE);
        eventually(() -> assertThat(read(out)).hasSize(1));
        mended.stop().block(PATIENCE);

        FluxStreams next = create(charging(in, out, dead, true), UnaryOperator.identity());
        next.start().block(PATIENCE);
        assertThat(command(dead, "--replay", "--letter", "0:0", "--letter", "0:1"))
                .contains("{REQUESTED=1, REPLAYED=1}");
        eventually(() -> assertThat(read(out)).extracting(ConsumerRecord::key).containsExactly("a", "b"));
        next.stop().block(PATIENCE);

        Reset.of(next.settings()).run().block(PATIENCE);
        FluxStreams reset = create(charging(in, out, dead, true), UnaryOperator.identity());
        reset.replay(dead.name(), letter -> true).blockLast(PATIENCE);
        reset.start().block(PATIENCE);
        eventually(() -> assertThat(
                        reset.deadLetters(dead.name()).blockLast(PATIENCE).reason())
                .contains("reset"));
        assertThat(read(out)).extracting(ConsumerRecord::key).containsExactly("a", "b", "a", "b", "c");
    }

    /** The mended release also has an operator more, which moves the one that failed. */
    private static Topology charging(
            Topic<String, String> in, Topic<String, String> out, Topic<String, String> dead, boolean mended) {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> unique = builder.stream(in).deduplicate("ids", (key, value) -> key, STRINGS, PATIENCE);
        (mended ? unique.filter((key, value) -> value != null) : unique)
                .mapAsync((key, value) -> Mono.fromCallable(() -> mended ? value : DriverFixture.refuseBad(value)))
                .named("charge")
                .onError(ErrorPolicy.deadLetter(dead.name()))
                .to(out);
        return builder.build();
    }

    private String command(Topic<String, String> dead, String... options) {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        PrintStream stream = new PrintStream(printed, true, StandardCharsets.UTF_8);
        List<String> args = new ArrayList<>(List.of(
                "--application-id", id, "--bootstrap-servers", BROKER.bootstrapServers(), "--topic", dead.name()));
        args.addAll(List.of(options));
        assertThat(DeadLetterCommand.run(args, stream, stream))
                .as("%s", printed)
                .isZero();
        return printed.toString(StandardCharsets.UTF_8);
    }

    private Topic<String, String> create(String name, int partitions) {
        BROKER.createTopic(id + "-" + name, partitions);
        return DriverFixture.topic(id + "-" + name);
    }

    private FluxStreams create(Topology topology, UnaryOperator<Settings.Builder> options) {
        Settings settings = options.apply(
                        Settings.builder(id, BROKER.bootstrapServers()).stateDir(directory))
                .build();
        apps.add(FluxStreams.create(topology, settings));
        return apps.get(apps.size() - 1);
    }

    private static void send(Stream<ProducerRecord<String, String>> records) {
        Map<String, Object> properties = Map.of("bootstrap.servers", BROKER.bootstrapServers());
        try (var producer = new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer())) {
            var acknowledgements = records.map(producer::send).toList();
            acknowledgements.forEach(sent -> assertThat(sent).succeedsWithin(PATIENCE));
        }
    }

    /** The committed records of a topic with one partition. */
    private static List<ConsumerRecord<String, String>> read(Topic<String, String> topic) {
        Map<String, Object> properties = Map.of(
                "bootstrap.servers",
                BROKER.bootstrapServers(),
                "isolation.level",
                "read_committed",
                "fetch.max.wait.ms",
                10);
        List<TopicPartition> partitions = List.of(new TopicPartition(topic.name(), 0));
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        try (var consumer = new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            long end = consumer.endOffsets(partitions).get(partitions.get(0));
            while (consumer.position(partitions.get(0)) < end) {
                consumer.poll(ofMillis(20)).forEach(records::add);
            }
        }
        return records;
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().atMost(PATIENCE).pollInSameThread().untilAsserted(assertion);
    }
}
