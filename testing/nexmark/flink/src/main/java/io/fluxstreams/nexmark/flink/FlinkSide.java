package io.fluxstreams.nexmark.flink;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.catalog.Column;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The main class of Flink's JVM in a race. It sits in its own consumers, and holds their first records back until a
 * checkpoint shows that every operator has opened. So planning, code generation and deployment are not timed.
 */
public final class FlinkSide implements ConsumerInterceptor<Object, Object> {
    private static final Pattern KEY = Pattern.compile("(?m)^-- Key: (.*)$");
    private static volatile CompletableFuture<Void> running = new CompletableFuture<>();
    private static volatile boolean stopping;
    private static CompletableFuture<?> ended;

    /**
     * Starts a job for a line of standard input, and stops it at the next. The line has the path of a script and then
     * settings, with tabs between them: the topic {@code output}, those of Kafka's clients after {@code consumer.} and
     * {@code producer.}, and Flink's own.
     */
    public static void main(String[] args) {
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try {
            for (String line = commands.readLine(); line != null; line = commands.readLine()) {
                JobClient job = start(line.split("\t"));
                commands.readLine();
                stop(job);
            }
        } catch (Exception | Error e) {
            fail(e);
        }
        System.exit(0);
    }

    private static JobClient start(String[] args) throws IOException, InterruptedException {
        Map<String, String> settings = new HashMap<>();
        for (int i = 1; i < args.length; i++) {
            String[] setting = args[i].split("=", 2);
            settings.put(setting[0], setting[1]);
        }
        settings.put("consumer.interceptor.classes", FlinkSide.class.getName());
        running = new CompletableFuture<>();
        stopping = false;
        JobClient job = submit(Files.readString(Path.of(args[0])), settings);
        ended = job.getJobExecutionResult().handle((result, error) -> {
            if (!stopping) {
                fail(error == null ? new IllegalStateException("The job has ended.") : error);
            }
            return null;
        });
        Path checkpoints = Path.of(URI.create(settings.get("execution.checkpointing.dir")))
                .resolve(job.getJobID().toString());
        while (!hasCheckpoint(checkpoints)) {
            Thread.sleep(20);
        }
        System.out.println("started");
        running.complete(null);
        return job;
    }

    private static void stop(JobClient job) {
        stopping = true;
        job.cancel();
        ended.join();
        System.gc();
        System.out.println("stopped");
    }

    private static void fail(Throwable error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private static JobClient submit(String script, Map<String, String> settings) {
        TableEnvironment tables = StreamTableEnvironment.create(
                StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(settings)));
        String consumer = client("consumer.", settings).entrySet().stream()
                .map(option -> "'" + option.getKey() + "' = '" + option.getValue() + "'")
                .collect(Collectors.joining(", "));
        List<String> statements = Stream.of(script.replaceAll("(?m)^--.*$", "")
                        .replace("${consumer}", consumer)
                        .split(";"))
                .filter(statement -> !statement.isBlank())
                .toList();
        statements.subList(0, statements.size() - 1).forEach(tables::executeSql);
        Table result = tables.sqlQuery(statements.get(statements.size() - 1));
        Matcher key = KEY.matcher(script);
        return result.executeInsert(sink(result, key.find() ? List.of(key.group(1).split(", ")) : List.of(), settings))
                .getJobClient()
                .orElseThrow();
    }

    private static TableDescriptor sink(Table result, List<String> key, Map<String, String> settings) {
        Schema.Builder schema = Schema.newBuilder();
        for (Column column : result.getResolvedSchema().getColumns()) {
            // By its text, a type is no longer a time attribute.
            String type = column.getDataType().nullable().getLogicalType().asSerializableString();
            schema.column(column.getName(), key.contains(column.getName()) ? type + " NOT NULL" : type);
        }
        TableDescriptor.Builder sink = TableDescriptor.forConnector(key.isEmpty() ? "kafka" : "upsert-kafka")
                .option("topic", settings.get("output"))
                .option("value.format", "json")
                .option("sink.delivery-guarantee", "exactly-once")
                .option("sink.transactional-id-prefix", settings.get("output"))
                .option("sink.transaction-naming-strategy", "POOLING");
        client("producer.", settings).forEach(sink::option);
        if (!key.isEmpty()) {
            schema.primaryKey(key);
            // Like Flux Streams, it then writes a row that keeps changing about once for each commit.
            sink.option("key.format", "json")
                    .option("value.fields-include", "EXCEPT_KEY")
                    .option("sink.buffer-flush.max-rows", "50000")
                    .option("sink.buffer-flush.interval", "1 s");
        }
        return sink.schema(schema.build()).build();
    }

    private static Map<String, String> client(String prefix, Map<String, String> settings) {
        return settings.entrySet().stream()
                .filter(setting -> setting.getKey().startsWith(prefix))
                .collect(Collectors.toMap(
                        setting -> "properties." + setting.getKey().substring(prefix.length()), Map.Entry::getValue));
    }

    private static boolean hasCheckpoint(Path job) {
        File[] found = job.toFile().listFiles(checkpoint -> new File(checkpoint, "_metadata").exists());
        return found != null && found.length > 0;
    }

    @Override
    public ConsumerRecords<Object, Object> onConsume(ConsumerRecords<Object, Object> records) {
        if (!records.isEmpty()) {
            running.join();
        }
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
