package io.fluxstreams.benchmarks;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.samples.host.GroupProgress;
import io.fluxstreams.samples.host.WholeTopic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import tools.jackson.databind.node.ObjectNode;

/**
 * Time grows no faster than the work: Flux Streams alone, with default settings, counts a usual input and then inputs
 * with ten times as much of one thing. Some runs then stay idle, and must write nothing to the brokers.
 */
final class Scale implements Workload {
    private static final long RECORDS = 2_000_000;
    private static final int KEYS = 100_000;
    private static final List<String> JVM_FLAGS = List.of("-Xmx512m", "-XX:+ExitOnOutOfMemoryError");
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    /** The JIT compilers have work left over from the busy time, and then compile the idle loop. */
    private static final Duration SETTLING = Duration.ofSeconds(60);

    private static final Duration IDLING = Duration.ofSeconds(30);

    /** A prime, so that the keys take turns, out of order, and each is used as often as any other. */
    private static final long STRIDE = 7_919;

    private record Case(String name, Job job, long records, int keys, int partitions, boolean idles) {
        Event event(long index) {
            return Event.at(index, "key-" + index * STRIDE % keys, Dice.letters(index, 8));
        }
    }

    @Override
    public String name() {
        return "scale";
    }

    @Override
    public void run(Bench bench) throws Exception {
        Long fixed = bench.options().records;
        long records = fixed == null ? RECORDS : fixed;
        int few = Bench.PARTITIONS;
        // A window spans a million records, so each key has one open.
        for (Case next : List.of(
                new Case("usual", new Count(), records, KEYS, few, true),
                new Case("records", new Count(), 10 * records, KEYS, few, false),
                new Case("keys", new Count(), records, 10 * KEYS, few, false),
                new Case("usual-windows", new WindowCount(), records, KEYS, few, false),
                new Case("windows", new WindowCount(), records, 10 * KEYS, few, false),
                new Case("partitions", new Count(), records, KEYS, 10 * few, false),
                new Case("most-partitions", new Count(), records, KEYS, 256, true))) {
            new Trial(bench, next).run();
        }
    }

    /** One case, as a new application in a fresh JVM, on the clock of a {@link Run}. */
    private static final class Trial {
        private final Bench bench;
        private final Case size;
        private final Guarantee guarantee;
        private final String id;
        private final Path dir;
        private final Job.Topics topics;
        private final CompletableFuture<Long> started = new CompletableFuture<>();
        private int threads;
        private int files;

        Trial(Bench bench, Case size) {
            this.bench = bench;
            this.size = size;
            this.guarantee = bench.options().guarantees.get(0);
            this.id = bench.uniqueName("scale");
            this.dir = bench.dir().resolve(id);
            this.topics = new Job.Topics(id + "-input", id + "-table", id + "-output");
        }

        void run() throws Exception {
            bench.broker().createTopic(topics.input(), size.partitions());
            bench.broker().createTopic(topics.output(), Bench.PARTITIONS);
            Tally.Digest expected = writeInput();
            Files.createDirectories(dir);
            ObjectNode line = Bench.line("scale", guarantee)
                    .put("case", size.name())
                    .put("records", size.records())
                    .put("keys", Math.min(size.keys(), size.records()))
                    .put("partitions", size.partitions());
            boolean quiet;
            try (GroupProgress progress = new GroupProgress(bench.admin(), bench.connection(), id);
                    Jvm jvm = fork()) {
                work(jvm, progress, line);
                quiet = !size.idles() || idle(jvm, line);
                jvm.release();
                if (jvm.awaitExit(PATIENCE) != 0) {
                    throw failed();
                }
            }
            Tally actual = new Tally();
            WholeTopic.read(bench.connection(), topics.output(), row -> actual.set(row.key(), row.value()));
            bench.report(line, quiet && actual.digest().equals(expected));
            bench.deleteTopicsOf(id);
            Utils.delete(dir.toFile());
        }

        /** A record that is lost here shows as a wrong result. */
        @SuppressWarnings("FutureReturnValueIgnored")
        private Tally.Digest writeInput() {
            Tally expected = new Tally();
            Consumer<Event> model = size.job().model(expected);
            Map<String, Object> config = new HashMap<>(bench.connection());
            config.putAll(Map.of("batch.size", 64 << 10, "linger.ms", 200));
            try (Producer<byte[], byte[]> producer =
                    new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
                for (long index = 0; index < size.records(); index++) {
                    Event event = size.event(index);
                    model.accept(event);
                    producer.send(
                            new ProducerRecord<>(topics.input(), null, event.timestamp(), event.key(), event.value()));
                }
            }
            return expected.digest();
        }

        private Jvm fork() {
            List<String> flags = new ArrayList<>(JVM_FLAGS);
            flags.addAll(List.of("-Djava.io.tmpdir=" + dir, "-Dlog.level=WARN"));
            bench.options().jvmFlags.forEach(flag -> flags.add(flag.replace("{side}", size.name())));
            Map<String, String> settings = new HashMap<>(bench.options().fluxSettings);
            settings.put("processing.guarantee", guarantee.toString());
            settings.put("application.id", id);
            settings.put("bootstrap.servers", bench.broker().bootstrapServers());
            settings.put("state.dir", dir.resolve("state").toString());
            settings.put("consumer.interceptor.classes", StartSignal.class.getName());
            return Jvm.start(
                    flags,
                    Contender.class,
                    Contender.arguments(Side.FLUX, size.job(), topics, settings),
                    text -> {
                        if (text.equals(StartSignal.LINE)) {
                            started.complete(System.nanoTime());
                        } else {
                            System.err.println(text);
                        }
                    },
                    System.err::println);
        }

        private void work(Jvm jvm, GroupProgress progress, ObjectNode line)
                throws InterruptedException, ExecutionException {
            CompletableFuture<Duration> cpuAtStart = started.thenApply(time -> jvm.cpuTime());
            Optional<Path> process = process();
            long finished = progress.awaitDrained(PATIENCE, () -> {
                if (!jvm.isAlive()) {
                    throw failed();
                }
                process.ifPresent(this::observe);
            });
            line.put("start_cpu_ms", cpuAtStart.get().toMillis())
                    .put(
                            "cpu_ns_per_record",
                            jvm.cpuTime().minus(cpuAtStart.get()).toNanos() / size.records())
                    .put("wall_ns_per_record", (finished - started.get()) / size.records());
            jvm.peakBytes().ifPresent(peak -> line.put("peak_mib", peak >> 20));
            if (threads > 0) {
                line.put("peak_threads", threads).put("peak_open_files", files);
            }
        }

        /** Returns whether nothing was written meanwhile. */
        private boolean idle(Jvm jvm, ObjectNode line) throws InterruptedException, ExecutionException {
            Thread.sleep(SETTLING.toMillis());
            long before = recordsOnTheBroker();
            Duration cpu = jvm.cpuTime();
            long start = System.nanoTime();
            Thread.sleep(IDLING.toMillis());
            double share = (double) jvm.cpuTime().minus(cpu).toNanos() / (System.nanoTime() - start);
            long written = recordsOnTheBroker() - before;
            line.put("idle_percent_of_core", Math.round(share * 1000) / 10.0).put("idle_records_written", written);
            return written == 0;
        }

        /** Kafka's own topics count too, since that is where a commit of nothing but offsets shows. */
        private long recordsOnTheBroker() throws InterruptedException, ExecutionException {
            var names = bench.admin()
                    .listTopics(new ListTopicsOptions().listInternal(true))
                    .names()
                    .get();
            Map<TopicPartition, OffsetSpec> all =
                    bench.admin().describeTopics(names).allTopicNames().get().values().stream()
                            .flatMap(topic -> topic.partitions().stream()
                                    .map(its -> new TopicPartition(topic.name(), its.partition())))
                            .collect(toMap(identity(), any -> OffsetSpec.latest()));
            return bench.admin().listOffsets(all).all().get().values().stream()
                    .mapToLong(end -> end.offset())
                    .sum();
        }

        /** Where Linux describes the application's JVM. */
        private Optional<Path> process() {
            return ProcessHandle.current()
                    .children()
                    .filter(child -> child.info().commandLine().orElse("").contains(dir.toString()))
                    .map(child -> Path.of("/proc", String.valueOf(child.pid())))
                    .findFirst();
        }

        private void observe(Path process) {
            threads = Math.max(threads, entries(process.resolve("task")));
            files = Math.max(files, entries(process.resolve("fd")));
        }

        private static int entries(Path directory) {
            String[] names = directory.toFile().list();
            return names == null ? 0 : names.length;
        }

        private FluxStreamsException failed() {
            return new FluxStreamsException("The case " + size.name() + " of scale failed. See its log above.");
        }
    }
}
