package io.fluxstreams.nexmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.config.Settings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The main class of Flux Streams' JVM in a race. It sits in its own consumers, to tell when the first record comes. */
public final class FluxSide implements ConsumerInterceptor<Object, Object> {
    private static final AtomicBoolean FETCHED = new AtomicBoolean();

    /** Does as {@link Engine} says. A query's arguments are its name and then settings. */
    public static void main(String[] args) throws IOException {
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            FETCHED.set(false);
            FluxStreams app = start(line.split("\t", -1));
            commands.readLine();
            app.stop().block();
            System.gc();
            System.out.println(Engine.STOPPED);
        }
        System.exit(0);
    }

    private static FluxStreams start(String[] args) {
        Map<String, String> settings = new HashMap<>();
        for (int i = 1; i < args.length; i++) {
            String[] setting = args[i].split("=", 2);
            settings.put(setting[0], setting[1]);
        }
        settings.put("main.consumer.interceptor.classes", FluxSide.class.getName());
        FluxQuery query = new FluxQuery(new Query(args[0]), settings.get("application.id") + "-");
        FluxStreams app = FluxStreams.create(query.sql().topology(), Settings.from(settings));
        FluxStreams.createTopics(app.settings(), query.sql().topics())
                .then(app.start())
                .block();
        app.terminated().subscribe(null, error -> {
            error.printStackTrace();
            System.exit(1);
        });
        return app;
    }

    @Override
    public ConsumerRecords<Object, Object> onConsume(ConsumerRecords<Object, Object> records) {
        if (!records.isEmpty() && !FETCHED.getAndSet(true)) {
            System.out.println(Engine.STARTED);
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
