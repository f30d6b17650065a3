package io.fluxstreams.samples;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.samples.host.Host;
import io.fluxstreams.samples.host.SampleOptions;
import io.fluxstreams.samples.host.Workspace;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.serialization.Serdes;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import reactor.core.publisher.Flux;

@Command(name = "pageviews", description = "Counts each user's page views by the minute in the table views-per-minute.")
final class PageViews implements Callable<Integer> {
    /** A value of the topic, whose key is the page. The time is in epoch milliseconds. */
    record View(String user, Long time) {
        View {
            Objects.requireNonNull(user, "a page view needs a \"user\"");
            Objects.requireNonNull(time, "a page view needs a \"time\"");
        }
    }

    static final String TABLE = "views-per-minute";
    static final Topic<String, View> VIEWS = Topic.of("pageviews", Serdes.String(), JsonSerde.of(View.class))
            .withTimestamps((page, view, timestamp) -> view == null ? 0 : view.time());

    private static final List<String> PAGES = List.of("/", "/prices", "/docs", "/contact");

    @Mixin
    SampleOptions options = new SampleOptions();

    static Topology topology() {
        Topology.Builder builder = Topology.builder();
        builder.stream(VIEWS)
                .filter((page, view) -> view != null)
                .groupBy((page, view) -> view.user(), Serdes.String())
                .windowedBy(Windows.tumbling(Duration.ofMinutes(1))
                        .withGrace(Duration.ofSeconds(5))
                        .withRetention(Duration.ofDays(1)))
                .count(TABLE);
        return builder.build();
    }

    @Override
    public Integer call() throws InterruptedException {
        try (Workspace workspace = new Workspace(options.dataDir())) {
            Host host = new Host(options, "pageviews", workspace);
            host.createTopic(VIEWS.name());
            FluxStreams app = host.serve(topology(), TABLE);
            if (host.ownsBroker()) {
                Flux<Long> ticks = Flux.interval(Duration.ofMillis(100)).onBackpressureDrop();
                Host.await(app, app.send(VIEWS, ticks.map(tick -> randomView())).then());
            }
            app.terminated().block();
        }
        return 0;
    }

    private static StreamRecord<String, View> randomView() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long now = System.currentTimeMillis();
        View view = new View("u" + random.nextInt(1, 6), now - random.nextInt(2_000));
        return StreamRecord.of(PAGES.get(random.nextInt(PAGES.size())), view, now);
    }
}
