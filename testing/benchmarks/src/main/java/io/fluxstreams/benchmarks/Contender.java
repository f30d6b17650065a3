package io.fluxstreams.benchmarks;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.config.Settings;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.query.QueryServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;

/** The main class of a side's JVM. It runs a job until the harness releases it. */
final class Contender {
    private static final int FIXED_ARGUMENTS = 5;

    private Contender() {}

    static List<String> arguments(Side side, Job job, Job.Topics topics, Map<String, String> settings) {
        List<String> arguments = new ArrayList<>(
                List.of(side.name(), job.getClass().getName(), topics.input(), topics.table(), topics.output()));
        settings.forEach((key, value) -> arguments.add(key + "=" + value));
        return arguments;
    }

    public static void main(String[] args) {
        try {
            Job job = Class.forName(args[1])
                    .asSubclass(Job.class)
                    .getDeclaredConstructor()
                    .newInstance();
            Job.Topics topics = new Job.Topics(args[2], args[3], args[4]);
            Map<String, String> settings = new HashMap<>();
            for (int i = FIXED_ARGUMENTS; i < args.length; i++) {
                String[] setting = args[i].split("=", 2);
                settings.put(setting[0], setting[1]);
            }
            switch (Side.valueOf(args[0])) {
                case FLUX -> flux(job, topics, settings);
                case PEER -> peer((Comparison) job, topics, settings);
                case BARE -> bare((Comparison) job, topics, settings);
            }
            System.exit(0);
        } catch (Throwable e) {
            die(e);
        }
    }

    private static void flux(Job job, Job.Topics topics, Map<String, String> settings) {
        FluxStreams app = FluxStreams.create(job.flux(topics), Settings.from(settings));
        String address = app.settings().applicationServer();
        if (address != null) {
            serve(app, address);
        }
        if (settings.containsKey(SnapshotRestore.DIRECTORY)) {
            app.states().subscribe(state -> System.out.println(state.name()));
        }
        app.start().then(app.terminated()).subscribe(null, Contender::die);
        Jvm.awaitRelease();
        ThreadTimes.print();
        app.stop().block();
    }

    private static void serve(FluxStreams app, String address) {
        int port = Integer.parseInt(address.substring(address.lastIndexOf(':') + 1));
        QueryServer.start(app, QueryOptions.defaults().withPort(port).exposeAll())
                .block();
    }

    private static void peer(Comparison job, Job.Topics topics, Map<String, String> settings) {
        Properties properties = new Properties();
        properties.putAll(settings);
        StreamsBuilder builder = new StreamsBuilder();
        job.peer(builder, topics);
        try (KafkaStreams app = new KafkaStreams(builder.build(properties), properties)) {
            app.setUncaughtExceptionHandler(error -> {
                die(error);
                return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
            });
            app.start();
            Jvm.awaitRelease();
            // By default it would stay in the group, and its tasks would wait for the session to time out.
            app.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        }
    }

    private static void bare(Comparison job, Job.Topics topics, Map<String, String> settings) {
        Thread loop = new Thread(() -> BareLoop.run(job, topics, settings), "bare-loop");
        loop.setUncaughtExceptionHandler((thread, error) -> die(error));
        loop.start();
        Jvm.awaitRelease();
    }

    private static void die(Throwable error) {
        error.printStackTrace();
        System.exit(1);
    }
}
