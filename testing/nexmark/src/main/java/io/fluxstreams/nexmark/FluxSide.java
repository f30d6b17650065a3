package io.fluxstreams.nexmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.config.Settings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;

/** The main class of Flux Streams' JVM in a race. A query is paused until every task has opened, so that is not timed. */
public final class FluxSide {
    private FluxSide() {}

    /** Does as {@link Engine} says. A query's arguments are its name and then settings. */
    public static void main(String[] args) throws IOException {
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {

            FluxStreams app = start(line.split("\t", -1));
            System.out.println(Engine.STARTED);
            app.resume();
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

        FluxQuery query = new FluxQuery(new Query(args[0]), settings.get("application.id") + "-");
        FluxStreams app = FluxStreams.create(query.sql().topology(), Settings.from(settings));
        app.pause();
        FluxStreams.createTopics(app.settings(), query.sql().topics())
                .then(app.start())
                .block();
        app.terminated().subscribe(null, error -> {
            error.printStackTrace();
            System.exit(1);
        });
        return app;
    }
}
