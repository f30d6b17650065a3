package io.fluxstreams.sql.internal.command;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.Phase;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.session.Insert;
import io.fluxstreams.sql.internal.session.PersistentQuery;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.type.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One job of {@code simulate}: statements, run over given records on the test driver. */
final class Simulation {
    private static final int MOST_PARTITIONS = 1_000;

    /** As ksqlDB does, it logs and skips a record that cannot be read or has no valid time. */
    private static final ErrorPolicy POLICY =
            ErrorPolicy.fail().when(Phase.READING, ErrorPolicy.skip()).when(Phase.TIMESTAMP, ErrorPolicy.skip());

    private final Session session = new Session();
    private final List<Object> outputs = new ArrayList<>();
    private final List<Object> results = new ArrayList<>();
    private final List<Object> reports = new ArrayList<>();
    private @Nullable Object id;
    private @Nullable Integer statement;

    private Simulation() {}

    /** The answer to a job. Whatever is wrong with the job is in the answer too. */
    static String answer(String job) {
        Simulation simulation = new Simulation();
        Object failed = null;
        try {
            simulation.run(JobJson.asObject(JobJson.read(job), "A job"));
        } catch (RuntimeException e) {
            failed = JobJson.object("statement", simulation.statement, "message", message(e));
        }
        Map<String, @Nullable Object> answer = JobJson.object(
                "id", simulation.id, "failed", failed, "outputs", simulation.outputs, "results", simulation.results);
        if (!simulation.reports.isEmpty()) {
            answer.put("reports", simulation.reports);
        }
        return JobJson.write(answer);
    }

    private static String message(Throwable failure) {
        String message = failure.getMessage() == null ? failure.toString() : failure.getMessage();
        Throwable cause = failure.getCause();
        return failure instanceof RecordFailedException && cause != null && !message.contains(message(cause))
                ? message + " " + message(cause)
                : message;
    }

    private void run(Map<?, ?> job) {
        id = job.get("id");
        for (Object entry : JobJson.list(job, "topics")) {
            Map<?, ?> topic = JobJson.asObject(entry, "A topic");
            session.addTopic(JobJson.text(topic.get("name"), "A topic's name"), (int)
                    JobJson.number(topic, "partitions", 1, 1, MOST_PARTITIONS));
        }
        if (job.get("properties") != null) {
            JobJson.asObject(job.get("properties"), "'properties'")
                    .forEach((name, value) -> session.set(name.toString(), Objects.toString(value, null)));
        }
        List<?> statements = JobJson.list(job, "statements");
        for (int i = 0; i < statements.size(); i++) {
            statement = i;
            session.execute(JobJson.text(statements.get(i), "A statement"), rows -> reports.add(show(rows)));
        }
        statement = null;
        try (TestDriver driver = start()) {
            process(driver, job);
            for (Object query : JobJson.list(job, "queries")) {
                Statement parsed = session.parse(JobJson.text(query, "A query"));
                List<Row> report = session.report(parsed);
                results.add(show(
                        report != null
                                ? report
                                : session.pull(parsed, Map.of())
                                        .rows(driver.app())
                                        .toStream()
                                        .toList()));
            }
        }
    }

    private TestDriver start() {
        Topology.Builder builder = Topology.builder();
        session.addTo(builder);
        if (session.queries().isEmpty()) {
            // A topology must read something, though statements that only insert need it for its topics alone.
            builder.stream(Topic.of("flux-sql-idle", Serdes.ByteArray(), Serdes.ByteArray()));
        }
        TestDriver.Builder driver =
                TestDriver.builder(builder.build()).settings(settings -> settings.errorPolicy(POLICY));
        for (TopicDefinition topic : session.topics()) {
            driver.partitions(topic.name(), topic.partitions() == null ? 1 : topic.partitions());
        }
        return driver.create();
    }

    private void process(TestDriver driver, Map<?, ?> job) {
        Map<String, ShownRecords> written = new LinkedHashMap<>();
        for (PersistentQuery query : session.queries()) {
            if (query.writes()) {
                written.putIfAbsent(query.sink().topic(), new ShownRecords(query.sink(), query.codecs()));
            }
        }
        Set<Receipt> given = new HashSet<>();
        try {
            for (Insert insert : session.inserts()) {
                written.putIfAbsent(insert.topic().name(), new ShownRecords(insert.target(), session.codecs()));
                await(driver, insert.send(driver.app()));
            }
            Map<String, ShownRecords> read = new HashMap<>(written);
            for (Object entry : JobJson.list(job, "inputs")) {
                Map<?, ?> input = JobJson.asObject(entry, "An input");
                ShownRecords topic =
                        read.computeIfAbsent(JobJson.text(input.get("topic"), "An input's topic"), this::shown);
                given.add(await(
                        driver,
                        driver.app()
                                .send(topic.topic(), Mono.just(topic.parse(input)))
                                .single()));
            }
        } finally {
            for (ShownRecords topic : written.values()) {
                for (StreamRecord<Object, byte[]> record : driver.records(topic.topic())) {
                    Origin at = Objects.requireNonNull(record.origin());
                    if (!given.contains(new Receipt(at.topic(), at.partition(), at.offset()))) {
                        outputs.add(topic.show(record));
                    }
                }
            }
        }
    }

    private static Receipt await(TestDriver driver, Mono<Receipt> sending) {
        Receipt receipt = sending.block();
        driver.commit();
        return Objects.requireNonNull(receipt);
    }

    private ShownRecords shown(String topic) {
        Collection<Source> sources = session.catalog().sources().values();
        return new ShownRecords(
                sources.stream()
                        .filter(source -> topic.equals(source.topic()))
                        .findFirst()
                        .orElseThrow(() -> new IllegalArgumentException("An input is for the topic '" + topic
                                + "', which no stream or table has. They have "
                                + sources.stream().map(Source::topic).distinct().toList() + ".")),
                session.codecs());
    }

    private List<?> show(List<Row> rows) {
        Codecs codecs = session.codecs();
        return rows.stream().map(row -> ShownRecords.show(row, codecs)).toList();
    }
}
