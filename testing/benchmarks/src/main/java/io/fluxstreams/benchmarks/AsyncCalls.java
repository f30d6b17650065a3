package io.fluxstreams.benchmarks;

import io.fluxstreams.Topology;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import reactor.core.publisher.Mono;

/**
 * Makes a 10 ms call for each record, over 100,000 equally likely keys. A call reads the key's last value when it starts
 * and stores its own when it ends, so two calls for one key that overlap or swap places give a wrong output.
 */
final class AsyncCalls implements Comparison {
    private static final Duration CALL = Duration.ofMillis(10);

    private final Map<String, String> service = new ConcurrentHashMap<>();

    @Override
    public Event event(long index) {
        return Event.at(index, "key-" + Dice.uniform(index, 100_000), Event.bytes(Long.toString(index)));
    }

    @Override
    public long probeRecords() {
        return 1_000;
    }

    @Override
    public int peerThreads() {
        return Bench.PARTITIONS;
    }

    @Override
    public boolean writesTable() {
        return false;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        Map<String, String> last = new HashMap<>();
        return event -> {
            String value = Event.text(event.value());
            String before = last.put(Event.text(event.keyOrEmpty()), value);
            expected.append(event.keyOrEmpty(), Event.bytes(value + " after " + before));
        };
    }

    @Override
    public Topology flux(Topics topics) {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.of(topics.input(), Serdes.String(), Serdes.String()))
                .mapAsync(this::call, AsyncOptions.defaults().withConcurrency(256))
                .to(Topic.of(topics.output(), Serdes.String(), Serdes.String()));
        return builder.build();
    }

    @Override
    public void peer(StreamsBuilder builder, Topics topics) {
        builder.stream(topics.input(), Consumed.with(Serdes.String(), Serdes.String()))
                .mapValues(this::callAndWait)
                .to(topics.output(), Produced.with(Serdes.String(), Serdes.String()));
    }

    private Mono<String> call(String key, String value) {
        return Mono.defer(() -> {
            String answer = begin(key, value);
            return Mono.delay(CALL).map(tick -> end(key, value, answer));
        });
    }

    private String callAndWait(String key, String value) {
        String answer = begin(key, value);
        Utils.sleep(CALL.toMillis());
        return end(key, value, answer);
    }

    private String begin(String key, String value) {
        return value + " after " + service.get(key);
    }

    private String end(String key, String value, String answer) {
        service.put(key, value);
        return answer;
    }
}
