package io.fluxstreams.nexmark;

import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.samples.host.Launcher;
import io.fluxstreams.samples.host.Workspace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Races the queries one after another, on one broker and one input. */
@Command(
        name = "samples/run nexmark-sql",
        sortOptions = false,
        description = "Races NEXMark's queries in SQL against Flink, checks both sides' results against DuckDB, and"
                + " prints one JSON line for each query.")
public final class NexmarkCommand implements Callable<Integer> {
    static final int PARTITIONS = 4;

    private static final Logger LOG = LoggerFactory.getLogger(NexmarkCommand.class);
    private static final int LABELS = 10_000;

    /** A new JVM is warmed up so many times longer than a query is. */
    private static final int COLD_FACTOR = 8;

    @Option(names = "--queries", split = ",", paramLabel = "NAME", description = "Of q0 to q22. Default: all.")
    List<String> names = new ArrayList<>();

    @Option(names = "--events", description = "People, auctions and bids together. Default: ${DEFAULT-VALUE}.")
    long events = 1_000_000;

    @Option(names = "--pairs", description = "Runs of each side, in turns. Default: ${DEFAULT-VALUE}.")
    int pairs = 1;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "Of each query, on each side. Default: ${DEFAULT-VALUE}.")
    int warmUp = 2;

    @Option(names = "--sides", split = ",", paramLabel = "SIDE", description = "flux, flink. Default: both.")
    List<Side> sides = List.of(Side.FLUX, Side.FLINK);

    @Option(names = "--flux-set", paramLabel = "NAME=VALUE", description = "A setting of Flux Streams.")
    Map<String, String> fluxSettings = new HashMap<>();

    @Option(names = "--flink-set", paramLabel = "NAME=VALUE", description = "A setting of Flink.")
    Map<String, String> flinkSettings = new HashMap<>();

    @Option(names = "--jvm", paramLabel = "FLAG", description = "For both sides' JVMs. {side} is the side's name.")
    List<String> jvmFlags = new ArrayList<>();

    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec spec;

    private final Map<Side, Engine> engines = new EnumMap<>(Side.class);
    private final List<Double> ratios = new ArrayList<>();
    private final List<String> faults = new ArrayList<>();

    NexmarkCommand() {}

    /** Runs the benchmark, and exits with its status. */
    public static void main(String[] args) {
        Launcher.run(Launcher.commandLine(new NexmarkCommand()), args);
    }

    @Override
    public Integer call() throws Exception {
        List<Query> queries = checkedQueries();
        Generator input = new Generator(events, LABELS, 1);
        CompletableFuture<Map<Query, Result>> answering = CompletableFuture.supplyAsync(() -> answers(queries, input));
        try (Workspace workspace = new Workspace(null)) {
            LocalBroker broker = workspace.startBroker(BrokerOptions.defaults()
                    // The input has old timestamps, and must stay.
                    .with("log.retention.ms", "-1")
                    .with("log.cleaner.enable", "false")
                    .with("log.segment.delete.delay.ms", "0")
                    .with("log.index.size.max.bytes", String.valueOf(10 << 20)));
            write(input, broker);
            Map<Query, Result> answers = answering.get();
            try {
                for (Query query : queries) {
                    print(race(query, Objects.requireNonNull(answers.get(query)), broker, workspace.dir()));
                }
            } finally {
                for (Engine engine : engines.values()) {
                    engine.close();
                }
            }
        }
        if (!ratios.isEmpty()) {
            double logs = ratios.stream().mapToDouble(Math::log).sum();
            print(line("all")
                    .put("queries_compared", ratios.size())
                    .put("geometric_mean", hundredths(Math.exp(logs / ratios.size())))
                    .put("least_ratio", hundredths(Collections.min(ratios))));
        }
        if (!faults.isEmpty()) {
            throw new FluxStreamsException("These runs failed or gave wrong results, and are not compared: "
                    + String.join(", ", faults) + ".");
        }
        return 0;
    }

    private List<Query> checkedQueries() {
        if (events < 1_000 || pairs < 1 || warmUp < 0) {
            throw new FluxStreamsException("Give --events 1000 or more, --pairs 1 or more, and --warm-up 0 or more.");
        }
        if (sides.contains(Side.FLINK) && !Files.exists(Side.flinkJar())) {
            throw new FluxStreamsException(
                    "There is no " + Side.flinkJar() + ". Start this with samples/run nexmark-sql, which builds it.");
        }
        for (String name : names) {
            if (!Query.ALL.contains(new Query(name))) {
                throw new FluxStreamsException("There is no query " + name + ". Choose from q0 to q22.");
            }
        }
        return names.isEmpty() ? Query.ALL : names.stream().map(Query::new).toList();
    }

    /** DuckDB is closed again before anything is timed. */
    private static Map<Query, Result> answers(List<Query> queries, Generator input) {
        LOG.info("Working out the answers in DuckDB");
        Map<Query, Result> answers = new LinkedHashMap<>();
        try (Reference reference = new Reference(input)) {
            for (Query query : queries) {
                answers.put(query, reference.answer(query, columns -> new Result(query, columns, input.end())));
            }
        } catch (SQLException e) {
            throw new FluxStreamsException("DuckDB failed: " + e, e);
        }
        return answers;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void write(Generator input, LocalBroker broker) {
        LOG.info("Writing {} events", input.events());
        for (Event.Kind kind : Event.Kind.values()) {
            broker.createTopic(kind.topic, PARTITIONS);
        }
        Map<String, Object> settings =
                Map.of("bootstrap.servers", broker.bootstrapServers(), "batch.size", 256 << 10, "linger.ms", 200);
        AtomicReference<Exception> failure = new AtomicReference<>();
        try (Producer<byte[], byte[]> producer =
                new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            input.forEach(event -> producer.send(
                    new ProducerRecord<>(event.kind().topic, null, event.time(), event.key(), event.json()),
                    (written, error) -> failure.compareAndSet(null, error)));
        }
        if (failure.get() != null) {
            throw new FluxStreamsException("Cannot write the input: " + failure.get(), failure.get());
        }
    }

    private ObjectNode race(Query query, Result expected, LocalBroker broker, Path dir) throws Exception {
        ObjectNode line = line(query.name()).put("events", events).put("result_rows", expected.size());
        Map<Side, List<Run.Outcome>> outcomes = new EnumMap<>(Side.class);
        List<Side> turns = new ArrayList<>(sides.stream().distinct().toList());
        for (int pair = 0; pair < pairs; pair++) {
            for (Side side : List.copyOf(turns)) {
                String id = side + "-" + query + "-" + pair;
                String mistake;
                try {
                    if (pair == 0) {
                        warmUp(side, query, broker, dir);
                    }
                    Run.Outcome outcome = run(side, query, id, broker, dir).measure(expected);
                    outcomes.computeIfAbsent(side, first -> new ArrayList<>()).add(outcome);
                    mistake = outcome.mistake();
                } catch (FluxStreamsException e) {
                    mistake = e.getMessage();
                    Objects.requireNonNull(engines.remove(side)).close();
                }
                if (mistake != null) {
                    line.put(side + "_error", mistake);
                    faults.add(id);
                    outcomes.remove(side);
                    turns.remove(side);
                }
            }
            Collections.reverse(turns);
        }
        return summarize(line, outcomes).put("results_agree", outcomes.keySet().containsAll(sides));
    }

    private void warmUp(Side side, Query query, LocalBroker broker, Path dir) throws Exception {
        Duration time = Duration.ofSeconds(warmUp);
        if (!engines.containsKey(side)) {
            engines.put(side, new Engine(side, dir.resolve(side.toString()), jvmFlags));
            time = time.multipliedBy(COLD_FACTOR);
        }
        if (!time.isZero()) {
            run(side, query, side + "-" + query + "-warm", broker, dir).warmUp(time);
        }
    }

    private Run run(Side side, Query query, String id, LocalBroker broker, Path dir) {
        Side.Place place = new Side.Place(
                id, broker.bootstrapServers(), dir.resolve(id), side == Side.FLUX ? fluxSettings : flinkSettings);
        return new Run(broker, Objects.requireNonNull(engines.get(side)), query, place);
    }

    private ObjectNode summarize(ObjectNode line, Map<Side, List<Run.Outcome>> outcomes) {
        outcomes.forEach((side, runs) -> {
            double seconds = median(runs.stream().mapToDouble(Run.Outcome::seconds));
            double cpu =
                    median(runs.stream().mapToDouble(run -> (double) run.cpu().toNanos()));
            line.put(side + "_per_s", Math.round(events / seconds))
                    .put(side + "_seconds", hundredths(seconds))
                    .put(side + "_cpu_ns_per_event", Math.round(cpu / events));
        });
        List<Run.Outcome> flux = outcomes.get(Side.FLUX);
        List<Run.Outcome> flink = outcomes.get(Side.FLINK);
        if (flux != null && flink != null) {
            double[] each = IntStream.range(0, pairs)
                    .mapToDouble(
                            pair -> flink.get(pair).seconds() / flux.get(pair).seconds())
                    .sorted()
                    .toArray();
            double ratio = median(DoubleStream.of(each));
            ratios.add(ratio);
            line.put("ratio", hundredths(ratio))
                    .put("ratio_min", hundredths(each[0]))
                    .put("ratio_max", hundredths(each[pairs - 1]));
        }
        return line;
    }

    private void print(ObjectNode line) {
        spec.commandLine().getOut().println(line);
    }

    private static ObjectNode line(String query) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("workload", "nexmark-sql")
                .put("query", query);
    }

    private static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    private static double hundredths(double value) {
        return Math.round(value * 100) / 100.0;
    }
}
