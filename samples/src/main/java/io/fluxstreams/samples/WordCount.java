package io.fluxstreams.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.samples.host.Host;
import io.fluxstreams.samples.host.SampleOptions;
import io.fluxstreams.samples.host.WholeTopic;
import io.fluxstreams.samples.host.Workspace;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

@Command(name = "wordcount", description = "Counts the words of the topic lines in the table and topic word-counts.")
final class WordCount implements Callable<Integer> {
    static final Topic<String, String> LINES = Topic.of("lines", Serdes.String(), Serdes.String());
    static final Topic<String, Long> COUNTS = Topic.of("word-counts", Serdes.String(), Serdes.Long());

    private static final List<String> OWN_TEXT = List.of(
            "A stream is a table in motion, and a table is a stream at rest.",
            "Every word is counted once, even if the process dies.",
            "Subscribe to the table, and watch each count change.");

    @Mixin
    SampleOptions options = new SampleOptions();

    @Option(names = "--input", paramLabel = "FILE", description = "A text file to add to the topic lines.")
    @Nullable
    Path input;

    @Option(names = "--once", description = "When the input is done, print word<TAB>count for every word and exit.")
    boolean once;

    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec spec;

    static Topology topology() {
        Topology.Builder builder = Topology.builder();
        builder.stream(LINES)
                .flatMapValues((key, line) -> Words.in(line))
                .groupBy((key, word) -> word, Serdes.String())
                .count("word-counts")
                .to(COUNTS);
        return builder.build();
    }

    @Override
    public Integer call() throws InterruptedException {
        try (Workspace workspace = new Workspace(options.dataDir())) {
            Flux<String> file = input == null ? null : linesOf(TextFile.check(input, workspace::scratch), input);
            Host host = new Host(options, "wordcount", workspace);
            run(host, file != null ? file : host.ownsBroker() ? ownText() : Flux.empty());
        }
        return 0;
    }

    private void run(Host host, Flux<String> lines) throws InterruptedException {
        host.createTopic(LINES.name());
        host.createTableTopic(COUNTS.name());
        FluxStreams app = once && !options.hasPort() ? host.start(topology()) : host.serve(topology(), "word-counts");

        Flux<StreamRecord<String, String>> records =
                lines.map(line -> StreamRecord.of(null, line, System.currentTimeMillis()));
        Host.await(app, app.send(LINES, records).then());
        if (once) {
            host.awaitDrained(app);
            printCounts(host);
        } else {
            app.terminated().block();
        }
    }

    private Flux<String> ownText() {
        return once
                ? Flux.fromIterable(OWN_TEXT)
                : Flux.interval(Duration.ofMillis(250))
                        .onBackpressureDrop()
                        .map(tick -> OWN_TEXT.get((int) (tick % OWN_TEXT.size())));
    }

    private static Flux<String> linesOf(Path file, Path name) {
        return Flux.<String, TextFile>generate(
                        () -> TextFile.open(file, name),
                        (text, sink) -> {
                            String line = text.nextLine();
                            if (line == null) {
                                sink.complete();
                            } else {
                                sink.next(line);
                            }
                            return text;
                        },
                        TextFile::close)
                .subscribeOn(Schedulers.boundedElastic());
    }

    /** Reads the output topic, since a view learns of the last commit a moment after the brokers do. */
    private void printCounts(Host host) {
        Map<String, Long> counts = new HashMap<>();
        WholeTopic.read(
                host.connection(),
                COUNTS.name(),
                record -> counts.put(
                        new String(record.key(), UTF_8),
                        ByteBuffer.wrap(record.value()).getLong()));
        PrintWriter out = spec.commandLine().getOut();
        counts.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .forEach(row -> out.print(row.getKey() + "\t" + row.getValue() + "\n"));
        out.flush();
    }
}
